"""Published results, reproduced with only the public authoring API."""

import pytest

from reference import Assignment, Data, Normal, Numbers, Sample, polynomial_loocv
from seedgrade.grading.grader import Grader
from seedgrade.grading.sources.reference_source import ReferenceSource


def test_islr_exercise_5_8():
    homework = Assignment("ISLR 5.8", seeds={"data": 1}, settings={"n": 100})

    @homework.data(seed="data")
    def data_set(stream, n):
        x, noise = stream.in_order(x=Normal(n), noise=Normal(n))
        return Data(x, x - 2 * x**2 + noise)

    @homework.part("c", Numbers("linear", "quadratic", "cubic", "quartic"))
    def loocv(data_set):
        """The LOOCV error of each degree."""
        return polynomial_loocv(data_set, (1, 2, 3, 4))

    errors = list(Grader("islr", ReferenceSource(homework)).compute_answer_key()["c"].values())
    assert errors == pytest.approx([7.2881616, 0.9374236, 0.9566218, 0.9539049], abs=5e-8)


@pytest.mark.parametrize(("route", "rows"), [("r", [3, 7, 4]), ("r/sampler-before-3.6", [4, 6, 7])])
def test_sample_of_three_from_ten(route, rows):
    homework = Assignment("Sampling", seeds={"rows": 611})

    @homework.data(seed="rows")
    def picked(stream):
        return stream.draw(Sample(3, rows=10)) + 1

    @homework.part("a", Numbers("first", "second", "third"))
    def three_rows(picked):
        """The rows that sample(10, 3) picks."""
        return picked

    assert (
        list(
            Grader("sampling", ReferenceSource(homework))
            .compute_answer_key(route=route)["a"]
            .values()
        )
        == rows
    )


def test_inclusion_probability_in_a_bootstrap_sample_of_five(catalog):
    assert catalog.get("resampling").grader.compute_answer_key()["i"] == pytest.approx(
        0.67232, abs=1e-12
    )
