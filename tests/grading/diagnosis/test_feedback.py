import random

import pytest

from reference import Assignment, Normal, Number
from seedgrade.grading.grader import Grader
from seedgrade.grading.sources.reference_source import ReferenceSource, sample_seeds
from tests.support.hw1_answers import ANSWER_KEY, by_model, round_values

HW1_IN_R = """
    generate <- function(n) {
      x <- rnorm(n); data.frame(x, y = -1 + 0.5 * x + 0.2 * x^2 + rnorm(n, sd = 3))
    }
    set.seed(612); test <- generate(10000); powers <- outer(test$x, 0:3, "^")
    score <- function(train, degree) {
      fit <- lm.fit(outer(train$x, 0:degree, "^"), train$y)
      mean((test$y - powers[, 0:degree + 1] %*% fit$coefficients)^2)
    }
    set.seed(613)
"""


def get_cause_ids(part_report):
    return [cause.id for cause in part_report.causes]


@pytest.mark.parametrize(
    ("assignment_id", "part_id", "answer"),
    [
        ("classification", "c", 0.15),
        ("classification", "e", 0.15),
        ("classification", "e", 0.14),
        ("classification", "a", 0.4),
        ("hw1", "d", [9.3, 9.6, 9.6]),
        ("hw1", "e", 8.9),
        ("resampling", "i", 0.67),
    ],
)
def test_correct_value_with_too_few_digits_gets_no_cause(catalog, assignment_id, part_id, answer):
    part = catalog.get(assignment_id).grader.grade({part_id: answer}).parts[part_id]
    assert part.causes == []
    assert "significant digits" in part.feedback


def test_request_for_digits_does_not_show_that_a_value_is_close(catalog):
    grader = catalog.get("classification").grader
    close, far = (grader.grade({"c": value}).parts["c"].feedback for value in (0.15, 71))
    assert close == far


def test_short_value_that_a_slip_gives_keeps_its_cause(catalog, hw1):
    assert get_cause_ids(hw1.grader.grade({"e": 9}).parts["e"]) == ["noise-variance"]
    floor = catalog.get("bias-variance").grader.grade({"i": 0.6}).parts["i"]
    assert get_cause_ids(floor)[0] == "result=root"


def test_cause_that_a_correct_part_rules_out_is_not_offered(hw1):
    counts = {"g": by_model(100, 0, 0)}
    assert "powers-without-i" in get_cause_ids(hw1.grader.grade(counts).parts["g"])
    report = hw1.grader.grade(counts | {"d": ANSWER_KEY["d"]})
    assert "powers-without-i" not in get_cause_ids(report.parts["g"])


def test_later_correct_part_rules_out_a_slip_in_the_data_that_it_shares(hw1):
    answers = round_values({"g": by_model(100, 0, 0), "e": 2.9907064918})
    assert "sigma=sqrt" in get_cause_ids(hw1.grader.grade(answers).parts["e"])
    report = hw1.grader.grade(answers | {"g": ANSWER_KEY["g"]})
    assert "sigma=sqrt" not in get_cause_ids(report.parts["e"])


def test_correct_part_rules_out_only_slips_in_its_own_data(hw1):
    answers = {"d": ANSWER_KEY["d"], "i": by_model(18, 59, 23)}
    assert get_cause_ids(hw1.grader.grade(answers).parts["i"])[0] == "test_rows=1000"


@pytest.mark.parametrize("other_answers", [{}, {"d": ANSWER_KEY["d"]}])
def test_both_slips_that_give_the_same_values_are_named(hw1, other_answers):
    part = hw1.grader.grade(other_answers | {"f": ANSWER_KEY["d"], "g": by_model(100, 0, 0)})
    assert get_cause_ids(part.parts["f"]) == [
        "data@replicated_training_sets=training_set",
        "loop@replicated_training_sets=seed-train",
    ]


def test_one_wrong_setting_is_named_once(hw1):
    assert get_cause_ids(hw1.grader.grade({"e": 2.9907064918}).parts["e"]) == ["sigma=sqrt"]


def test_seed_is_not_blamed_when_other_labels_match(catalog):
    grader = catalog.get("overfitting").grader
    answer_key = grader.compute_answer_key()
    answers = {part_id: answer_key[part_id] | {"degree_15": 0.0621229} for part_id in "cd"}
    for part_id in "cd":
        feedback = grader.grade(answers).parts[part_id].feedback
        assert "differently for degree_15" in feedback
        assert "seed" not in feedback


def test_label_that_is_the_same_on_any_seeds_does_not_verify_them(catalog):
    answer = [0, 0.3151, 0.3252, 0.3353, 0.3454]
    part = catalog.get("classification").grader.grade({"f": answer}).parts["f"]
    assert "Check the seed" in part.feedback


def test_match_within_a_tolerance_is_not_called_exact():
    assignment = Assignment("Mean", seeds={"data": 1})

    @assignment.data(seed="data")
    def sample(stream):
        return stream.draw(Normal(1000, 100))

    @assignment.part("a", Number(relative=0.08))
    def mean(sample):
        """The mean."""
        return sample.mean()

    grader = Grader("mean", ReferenceSource(assignment))
    root = grader.compute_answer_key()["a"] ** 0.5
    exact, near = (grader.grade({"a": value}).parts["a"].causes[0] for value in (root, root * 1.05))
    assert "square root gives exactly this value" in exact.message
    assert "square root gives this value, within the tolerance" in near.message


@pytest.mark.parametrize("part_id", ["e", "g"])
def test_chance_match_does_not_mention_numpy_to_an_r_student(hw1, part_id):
    grader = hw1.grader
    for route in grader.list_routes():
        answers = {"d": ANSWER_KEY["d"], part_id: grader.compute_answer_key(route=route)[part_id]}
        causes = grader.grade(round_values(answers)).parts[part_id].causes
        assert not [cause for cause in causes if "numpy" in cause.message]


def test_unrelated_answers_get_no_possible_cause_on_numpy(hw1):
    rng = random.Random(0)
    for _ in range(30):
        answer = hw1.grader.compute_answer_key(sample_seeds(hw1.assignment, rng))["e"]
        report = hw1.grader.grade(round_values({"e": answer}))
        if report.route.startswith("r"):
            assert not [cause for cause in report.parts["e"].causes if "numpy" in cause.message]


def test_precise_match_on_another_generator_is_reported(hw1):
    answers = {"d": ANSWER_KEY["d"], "e": hw1.grader.compute_answer_key(route="numpy")["e"]}
    assert get_cause_ids(hw1.grader.grade(answers).parts["e"]) == ["route=numpy"]


def test_new_data_for_each_model_is_diagnosed(hw1, r_json):
    in_one_loop, in_separate_loops = r_json(f"""{HW1_IN_R}
        first <- rowMeans(replicate(100, sapply(1:3, function(d) score(generate(100), d))))
        set.seed(613)
        list(first, sapply(1:3, function(d) mean(replicate(100, score(generate(100), d)))))""")
    for tag, answer in (("each-model", in_one_loop), ("loop-per-model", in_separate_loops)):
        (cause,) = hw1.grader.grade({"f": answer}).parts["f"].causes
        assert (cause.id, cause.certainty) == (f"data@replicated_training_sets={tag}", "confirmed")
