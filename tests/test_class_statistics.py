from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from seedgrade.class_statistics import (
    MAX_BIN_COUNT,
    CauseCount,
    CauseOccurrence,
    compute_pass_rate,
    compute_score_statistics,
    count_causes,
)


@given(st.floats(0, 200), st.lists(st.floats(0, 1), max_size=20))
def test_each_score_is_counted_in_the_bin_that_contains_it(max_score, fractions):
    scores = [round(fraction * max_score, 6) for fraction in fractions]
    *bins, full_marks = compute_score_statistics(scores, max_score).histogram
    assert len(bins) < MAX_BIN_COUNT
    for score_bin in bins:
        contained = [score for score in scores if score_bin.low <= score < score_bin.high]
        assert score_bin.students == len(contained)
    assert full_marks.low == full_marks.high == round(max_score, 6)
    assert full_marks.students + sum(score_bin.students for score_bin in bins) == len(scores)


def test_floating_point_error_does_not_change_the_bin():
    histogram = compute_score_statistics([1 - 1e-12, 2 - 1e-12], 2 + 1e-12).histogram
    assert [score_bin.students for score_bin in histogram] == [0, 1, 1]


def test_empty_class_has_no_statistics():
    statistics = compute_score_statistics([], 2)
    assert (statistics.mean, statistics.median) == (None, None)
    assert [score_bin.students for score_bin in statistics.histogram] == [0, 0, 0]
    assert count_causes([], ["a"]) == []


def test_pass_rate_excludes_pending_answers():
    assert compute_pass_rate(Counter(correct=1, partial=2, missing=1, pending=5)) == 0.25
    assert compute_pass_rate(Counter(pending=5)) is None


def test_causes_count_distinct_students_and_sort_by_count_then_id():
    occurrences = [
        CauseOccurrence("ann", "b", "size", "Size"),
        CauseOccurrence("ann", "a", "size", "Size"),
        CauseOccurrence("ann", "c", "variance", "Variance"),
        CauseOccurrence("bob", "c", "variance", "Variance"),
        CauseOccurrence("bob", "a", "seed", "Seed"),
    ]
    assert count_causes(occurrences, ["a", "b", "c"]) == [
        CauseCount("variance", "Variance", ["c"], 2),
        CauseCount("seed", "Seed", ["a"], 1),
        CauseCount("size", "Size", ["a", "b"], 1),
    ]
