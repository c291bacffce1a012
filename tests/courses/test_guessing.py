import copy
from statistics import fmean

import pytest

from tests.support.guesser import Guesser

# The digits sent, and the length to which they are padded with zeros. None is the minimum allowed.
PRECISIONS = [(None, 0), (3, 0), (3, 9), (5, 0), (15, 0)]
MAX_FRACTIONS = {
    "hw1": 0.05,
    "bias-variance": 0.15,
    "classification": 0.15,
    "overfitting": 0.15,
    "resampling": 0.15,
}


@pytest.mark.parametrize("assignment_id", MAX_FRACTIONS)
def test_guessing_earns_little_at_any_number_of_digits(catalog, assignment_id):
    # A diagnosis of every guess takes seconds; the test below and the benchmark include it.
    loaded = copy.copy(catalog.get(assignment_id))
    loaded.grader = loaded.grader.without_diagnosis()
    guesser = Guesser(loaded)
    seeds = range(40 if assignment_id == "classification" else 8)
    for precision in PRECISIONS:
        fractions = [guesser.play(seed, *precision) for seed in seeds]
        assert fmean(fractions) <= MAX_FRACTIONS[assignment_id], precision


def test_causes_do_not_help_a_guesser(catalog):
    guesser = Guesser(catalog.get("classification"))
    assert fmean(guesser.play(seed) for seed in range(10)) <= MAX_FRACTIONS["classification"]


def test_strategy_succeeds_when_the_limits_are_lifted(catalog):
    loaded = copy.copy(catalog.get("classification"))
    loaded.grader = loaded.grader.without_diagnosis()
    guesser = Guesser(loaded, max_attempts=None)
    assert fmean(guesser.play(seed) for seed in range(10)) > 0.4
