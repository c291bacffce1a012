"""Slips made in R, by editing solution.R, are diagnosed with no assignment-specific code."""

import pytest

from reference.execution.runner import SolutionRunner
from seedgrade.grading.slips import generate_slips

# The assignment, the edit, a part that it affects, and the cause.
EDITS = [
    ("overfitting", "data = train)", "data = points)", "c", "fitted-to-every-row"),
    ("bias-variance", "  y <- f(x) +", "  x <- runif(n)\n  y <- f(x) +", "c", "random-x"),
    ("classification", ", sd = sigma), y = y", "), y = y", "g", "sigma=1"),
    ("resampling", "set.seed(seed_folds)", "set.seed(seed_split)", "d", "seed@folds=split"),
    ("overfitting", "set.seed(seed_curve)", "set.seed(seed_line)", "c", "seed@curve_sample=line"),
    ("overfitting", "set.seed(seed_split)", "", "d", "seed@train_test_split=none"),
    ("overfitting", "\nn <- 50", "\nn <- 500", "d", "n=500"),
    (
        "overfitting",
        "abs(test$y - predict(fit, test))",
        "abs(train$y - fitted(fit))",
        "e",
        "data@train_test_split=train",
    ),
    (
        "bias-variance",
        "set.seed(seed_test)",
        "set.seed(seed_train)",
        "g",
        "seed@new_responses=train",
    ),
    ("bias-variance", "replications <- 300", "replications <- 30", "c", "replications=30"),
    (
        "bias-variance",
        "  y <- f(x) +",
        "  set.seed(seed_train)\n  y <- f(x) +",
        "b",
        "loop@training_sets=same-seed",
    ),
    ("classification", "set.seed(seed_test)", "", "g", "seed@test_set=none"),
    ("classification", "test_rows <- 2000", "test_rows <- 200", "g", "test_rows=200"),
    (
        "classification",
        "test_error <- error_rates(test)",
        "test_error <- training_error",
        "g",
        "part=f",
    ),
    (
        "classification",
        'knn(train["x"], data["x"], train$y',
        'knn(test["x"], data["x"], test$y',
        "g",
        "data@training_set=test_set",
    ),
    (
        "resampling",
        "set.seed(seed_split)",
        "set.seed(seed_data)",
        "b",
        "seed@validation_split=data",
    ),
    ("resampling", "resamples <- 1000", "resamples <- 100", "h", "resamples=100"),
    ("resampling", "data))[-rows]", "data))[rows]", "b", "data@validation_split=train"),
]


@pytest.mark.parametrize(("assignment_id", "original", "replacement", "part", "cause"), EDITS)
def test_wrong_seed_size_or_data_set_is_diagnosed(
    catalog, solve_in_r, assignment_id, original, replacement, part, cause
):
    loaded = catalog.get(assignment_id)
    assert original in loaded.render_r_solution()
    (answers,) = solve_in_r(loaded.render_r_solution().replace(original, replacement))
    first_cause = loaded.grader.grade(answers).parts[part].causes[0]
    assert (first_cause.id, first_cause.certainty) == (cause, "confirmed")


@pytest.mark.parametrize(
    "assignment_id", ["overfitting", "bias-variance", "classification", "resampling"]
)
def test_each_authored_slip_is_ranked_first(catalog, assignment_id):
    loaded = catalog.get(assignment_id)
    runner = SolutionRunner(loaded.assignment)
    authored_ids = {authored.name for authored in loaded.assignment.slips}
    for slip in generate_slips(loaded.assignment):
        if slip.id in authored_ids:
            mutated_runner = runner.with_mutations(slip.mutations)
            answers = {
                part.id: part.kind.format_answer(mutated_runner.compute_answer(part))
                for part in loaded.assignment.computed_parts
            }
            parts = loaded.grader.grade(answers).parts.values()
            assert slip.id in {part.causes[0].id for part in parts if part.causes}
