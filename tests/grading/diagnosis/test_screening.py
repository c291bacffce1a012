import random
from itertools import cycle, islice

import pytest

from reference import Assignment, Number, Uniform
from seedgrade.grading.grader import Grader
from seedgrade.grading.sources.reference_source import ReferenceSource, sample_seeds
from tests.support.mistaken_submissions import (
    create_exhaustive_grader,
    generate_mistaken_answers,
    get_first_cause,
)

SEEDS = {"line": 81, "curve": 92, "split": 73}
SUBMISSION_COUNTS = {"hw1": 80, "overfitting": 160, "bias-variance": 80, "classification": 80}


def create_cold_grader(grader):
    return Grader(grader.id, ReferenceSource(grader.assignment))


def list_mistaken_answers(grader, seeds, count, rng):
    """Return submissions, half on the default route and half on two others."""
    default, second, *others = grader.cache.create_context(seeds).get_route_keys().routes
    routes = default, default, second, rng.choice(others)
    generators = [generate_mistaken_answers(grader, seeds, route, rng) for route in routes]
    return [next(generator) for generator in islice(cycle(generators), count)]


def test_screened_search_agrees_with_an_exhaustive_one(catalog):
    rng, pairs = random.Random(0), []
    for assignment_id, count in SUBMISSION_COUNTS.items():
        grader = catalog.get(assignment_id).grader
        graders = grader, create_exhaustive_grader(grader)
        seeds = sample_seeds(grader.assignment, rng)
        for answers in list_mistaken_answers(grader, seeds, count, rng):
            pairs.append([get_first_cause(each.grade(answers, seeds)) for each in graders])
    assert sum(exhaustive is not None for _, exhaustive in pairs) > 0.8 * len(pairs)
    disagreements = [pair for pair in pairs if pair[0] != pair[1]]
    assert len(disagreements) <= 0.01 * len(pairs), disagreements


def test_reports_do_not_depend_on_what_was_graded_or_imported_before(catalog):
    grader = catalog.get("overfitting").grader
    submissions = list_mistaken_answers(grader, SEEDS, 20, random.Random(1))
    expected = [grader.grade(answers, SEEDS) for answers in submissions]
    exported = grader.source.slip_samples.export_samples()
    for answers, report in zip(submissions, expected, strict=True):
        cold_grader = create_cold_grader(grader)
        cold_grader.source.slip_samples.import_samples(exported)
        assert cold_grader.grade(answers, SEEDS) == report


def test_samples_of_another_assignment_are_ignored(catalog):
    grader = catalog.get("overfitting").grader
    cold_grader = create_cold_grader(grader)
    assignment = Assignment("Constant", seeds={}, settings={"n": 3})

    @assignment.part("a", Number())
    def double(n):
        """Twice n."""
        return 2 * n

    exported = ReferenceSource(assignment).slip_samples.export_samples()
    cold_grader.source.slip_samples.import_samples(exported)
    answers = {"a": [10 * value for value in grader.compute_answer_key(SEEDS)["a"].values()]}
    assert cold_grader.grade(answers, SEEDS) == grader.grade(answers, SEEDS)


def test_default_seeds_need_no_samples(catalog, monkeypatch):
    grader = create_cold_grader(catalog.get("overfitting").grader)
    monkeypatch.setattr(grader.source.slip_samples, "get_distributions", pytest.fail)
    assert grader.grade({"a": [1.2345, 2.3456]}).parts["a"].status == "incorrect"


def test_grader_without_screening_needs_no_samples(catalog, monkeypatch):
    grader = create_cold_grader(catalog.get("overfitting").grader)
    monkeypatch.setattr(grader.source.slip_samples, "get_distributions", pytest.fail)
    answers = grader.compute_answer_key(SEEDS | {"line": SEEDS["curve"]})
    report = grader.without_screening().grade(answers, SEEDS)
    assert get_first_cause(report) == ("a", "seed@line_sample=curve")


@pytest.mark.parametrize("assignment_id", ["overfitting", "bias-variance", "hw1"])
def test_results_that_are_shared_between_students_are_the_same_on_any_seeds(catalog, assignment_id):
    source, rng = catalog.get(assignment_id).grader.source, random.Random(0)
    parts = source.assignment.computed_parts
    jobs = [(slip, list(filter(slip.ignores_seeds, parts))) for slip in source.get_slips()]
    solutions = [source.open_solution(sample_seeds(source.assignment, rng)) for _ in range(2)]
    first, second = (
        solution.compute_slip_rows(source.default_route, "rare", jobs)[0] for solution in solutions
    )
    assert first
    assert first == second


def test_rejection_sampler_is_diagnosed_though_some_slips_never_accept(r_json):
    assignment = Assignment("Beta(2, 2)", seeds={"draws": 9}, settings={"n": 40, "bound": 1.5})

    @assignment.data(seed="draws")
    def accepted(stream, n, bound):
        values = []
        while len(values) < n:
            (x,), (u,) = stream.in_order(x=Uniform(1), u=Uniform(1))
            if u <= 6 * x * (1 - x) / bound:
                values.append(x)
        return values

    @assignment.part("a", Number())
    def mean(accepted):
        """The mean of the accepted values."""
        return sum(accepted) / len(accepted)

    answer = r_json("""set.seed(9); x <- c()
        while (length(x) < 40) {v <- runif(1); if (runif(1) <= 6 * v * (1 - v)) x <- c(x, v)}
        mean(x)""")
    report = Grader("sampler", ReferenceSource(assignment)).grade({"a": answer})
    assert get_first_cause(report) == ("a", "bound=1")
