"""Score histogram, pass rate and cause counts of a class.

The course dashboard and the bulk reports both use these functions, so their figures agree.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

lazy import pandas as pd

MAX_BIN_COUNT = 12

# Scores are rounded before binning, so that 2.9999999999 counts as 3.
_SCORE_DECIMALS = 6


@dataclass
class HistogramBin:
    """The number of students whose score is at least `low` and less than `high`.

    The last bin counts full marks: its `low` and `high` both equal the maximum score.
    """

    low: float
    high: float
    students: int


@dataclass
class ScoreStatistics:
    """The distribution of a class's scores. `mean` and `median` are None if there are none."""

    mean: float | None
    median: float | None
    histogram: list[HistogramBin]


class CauseOccurrence(NamedTuple):
    """The likeliest cause of one student's wrong answer to one part."""

    student_id: str
    part_id: str
    cause_id: str
    summary: str


@dataclass
class CauseCount:
    """How many students had this as the likeliest cause of a wrong answer, and in which parts."""

    id: str
    summary: str
    parts: list[str]
    students: int


def compute_score_statistics(scores: Sequence[float], max_score: float) -> ScoreStatistics:
    """Compute the mean, median and histogram of `scores`.

    The histogram has at most `MAX_BIN_COUNT` bins. Each starts at a whole number of points,
    except the last, which counts the scores of `max_score` or more.
    """
    series = pd.Series(scores, dtype=float)
    histogram = _compute_histogram(series, max_score)
    if series.empty:
        return ScoreStatistics(None, None, histogram)
    mean = round(float(series.mean()), _SCORE_DECIMALS)
    median = round(float(series.median()), _SCORE_DECIMALS)
    return ScoreStatistics(mean, median, histogram)


def _compute_histogram(scores: pd.Series[float], max_score: float) -> list[HistogramBin]:
    max_score = round(float(max_score), _SCORE_DECIMALS)
    bin_width = max(1, math.ceil(max_score / (MAX_BIN_COUNT - 1)))
    lower_edges = [float(edge) for edge in range(0, math.ceil(max_score), bin_width)]
    lower_edges.append(max_score)
    edges = [-math.inf, *lower_edges[1:], math.inf]
    counts = pd.cut(scores.round(_SCORE_DECIMALS), edges, right=False, labels=False).value_counts()
    return [
        HistogramBin(low, min(low + bin_width, max_score), int(counts.get(index, 0)))
        for index, low in enumerate(lower_edges)
    ]


def compute_pass_rate(status_counts: Counter[str]) -> float | None:
    """Return the fraction of graded answers that are correct, or None if none is graded.

    Args:
        status_counts: The number of students with each status on one part. Answers with the
            status "pending" await a manual score, and are excluded.
    """
    graded_count = status_counts.total() - status_counts["pending"]
    return status_counts["correct"] / graded_count if graded_count else None


def count_causes(
    occurrences: Iterable[CauseOccurrence], part_ids: Sequence[str]
) -> list[CauseCount]:
    """Count the distinct students for each cause, most common first.

    Ties are ordered by cause id, and each cause's parts are in the order of `part_ids`.
    """
    frame = pd.DataFrame(list(occurrences), columns=CauseOccurrence._fields, dtype=object)
    by_cause = frame.groupby("cause_id")
    student_counts = by_cause["student_id"].nunique().sort_values(ascending=False, kind="stable")
    summaries = by_cause["summary"].last()
    affected_parts = set(zip(frame["cause_id"], frame["part_id"], strict=True))
    return [
        CauseCount(
            id=cause_id,
            summary=summaries[cause_id],
            parts=[part_id for part_id in part_ids if (cause_id, part_id) in affected_parts],
            students=student_count,
        )
        for cause_id, student_count in zip(student_counts.index, student_counts, strict=True)
    ]
