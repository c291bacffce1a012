"""The summary of a graded class file, shared by the terminal, workbook and HTML reports."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seedgrade.bulk.exporters.charts import ChartBar
from seedgrade.bulk.results import ClassResults
from seedgrade.class_statistics import (
    CauseCount,
    CauseOccurrence,
    HistogramBin,
    compute_pass_rate,
    compute_score_statistics,
    count_causes,
)
from seedgrade.formatting import format_count, format_list, format_points

MAX_CAUSES_SHOWN = 10


@dataclass
class PartSummary:
    """The number of students with each status on one part."""

    id: str
    prompt: str
    max_score: float
    status_counts: Counter[str]
    is_manual: bool

    @property
    def pass_rate(self) -> float | None:
        """The fraction of the class that is correct, or None if answers await manual grading."""
        if self.is_manual and self.status_counts["pending"]:
            return None
        return compute_pass_rate(self.status_counts)


@dataclass
class ClassSummary:
    """Score statistics, pass rates and the most common causes of a graded class file."""

    student_count: int
    max_score: float
    mean: float
    median: float
    distribution: list[ChartBar]
    parts: list[PartSummary]
    causes: list[CauseCount]
    notes: list[str]


def summarize_class(results: ClassResults) -> ClassSummary:
    """Compute the summary of `results`. The mean and median of an empty class are 0."""
    reports = [row.report for row in results.rows]
    scores = [row.score for row in results.rows]
    max_score = reports[0].max_score if reports else 0.0
    computed_ids = {part.id for part in results.loaded_assignment.assignment.computed_parts}
    parts = [
        PartSummary(
            id=part_id,
            is_manual=part_id not in computed_ids,
            prompt=results.loaded_assignment.assignment.parts[part_id].prompt,
            max_score=reports[0].parts[part_id].max_score,
            status_counts=Counter(report.parts[part_id].status for report in reports),
        )
        for part_id in (results.parts if reports else ())
    ]
    statistics = compute_score_statistics(scores, max_score)
    return ClassSummary(
        student_count=len(reports),
        max_score=max_score,
        mean=statistics.mean or 0.0,
        median=statistics.median or 0.0,
        distribution=build_histogram_bars(statistics.histogram, scores),
        parts=parts,
        causes=_find_most_common_causes(results),
        notes=_build_notes(results.omitted_parts, parts),
    )


def build_histogram_bars(
    histogram: Sequence[HistogramBin], scores: Sequence[float]
) -> list[ChartBar]:
    """Build a bar for each bin, labelled "0–1" if all `scores` are integers and "0–<2" if not."""
    has_integer_scores = all(float(score).is_integer() for score in scores)
    return [
        ChartBar(
            _format_bin_label(score_bin, has_integer_scores),
            score_bin.students,
            f"{score_bin.students:,}",
        )
        for score_bin in histogram
    ]


def build_pass_rate_bars(parts: Sequence[PartSummary]) -> list[ChartBar]:
    """Build a bar for each part that has a pass rate."""
    return [
        ChartBar(f"{part.id}. {part.prompt}", part.pass_rate, f"{part.pass_rate:.0%}")
        for part in parts
        if part.pass_rate is not None
    ]


def build_cause_bars(causes: Sequence[CauseCount]) -> list[ChartBar]:
    """Build a bar for each cause, labelled with its summary and parts."""
    return [
        ChartBar(
            f"{cause.summary} ({', '.join(cause.parts)})", cause.students, f"{cause.students:,}"
        )
        for cause in causes
    ]


def _format_bin_label(score_bin: HistogramBin, has_integer_scores: bool) -> str:
    low = format_points(score_bin.low)
    if score_bin.low == score_bin.high:
        return low
    if not has_integer_scores:
        return f"{low}–<{format_points(score_bin.high)}"
    largest_integer = math.ceil(score_bin.high) - 1
    return f"{low}–{largest_integer:,}" if largest_integer > score_bin.low else low


def _find_most_common_causes(results: ClassResults) -> list[CauseCount]:
    occurrences = []
    confirmed_ids = set()
    for row in results.rows:
        for part_id, part_report in row.report.parts.items():
            if not part_report.causes:
                continue
            cause = part_report.causes[0]
            occurrences.append(CauseOccurrence(row.student.id, part_id, cause.id, cause.summary))
            if cause.certainty == "confirmed":
                confirmed_ids.add(cause.id)
    cause_counts = count_causes(occurrences, results.parts)[:MAX_CAUSES_SHOWN]
    # Among many wrong answers, some match a slip by chance, so unconfirmed causes are qualified.
    for cause_count in cause_counts:
        if cause_count.id not in confirmed_ids:
            cause_count.summary += ", possibly"
    return cause_counts


def _build_notes(omitted_parts: list[str], parts: list[PartSummary]) -> list[str]:
    notes = []
    if len(omitted_parts) == 1:
        notes.append(f"Part {omitted_parts[0]} is not in the file, and is left out of the total.")
    elif omitted_parts:
        names = format_list(omitted_parts)
        notes.append(f"Parts {names} are not in the file, and are left out of the total.")
    for part in parts:
        if part.is_manual and (pending_count := part.status_counts["pending"]):
            notes.append(
                f"Part {part.id} is marked by a person: {format_count(pending_count, 'answer')} to "
                f"read, worth {format_points(part.max_score)} of the total and in no score yet."
            )
    return notes
