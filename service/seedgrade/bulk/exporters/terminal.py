"""Plain-text summaries of class results and gradebooks, for a terminal."""

import textwrap
from collections.abc import Iterator

from seedgrade.bulk.exporters.gradebooks import GradebookFile
from seedgrade.bulk.import_errors import ImportIssue, replace_control_characters
from seedgrade.bulk.results import ClassResults
from seedgrade.bulk.summary import PartSummary, summarize_class
from seedgrade.formatting import format_count, format_points

_BAR_WIDTH = 24
_MAX_NAMED_STUDENTS = 20


def format_class_summary(results: ClassResults) -> Iterator[str]:
    """Yield the lines of a class's summary: scores, pass rates, causes and issues."""
    summary = summarize_class(results)
    yield f"{results.loaded_assignment.id}: {results.loaded_assignment.assignment.title}"
    yield (
        f"{format_count(summary.student_count, 'student')} · "
        f"mean {format_points(summary.mean)} · "
        f"median {format_points(summary.median)} · out of {format_points(summary.max_score)}"
    )
    yield from summary.notes

    yield from ("", "Scores")
    max_count = max(bar.value for bar in summary.distribution) or 1
    width = max(len(bar.label) for bar in summary.distribution)
    count_width = len(f"{summary.student_count:,}")
    for bar in summary.distribution:
        blocks = _format_bar(bar.value / max_count)
        yield f"  {bar.label:>{width}}  {bar.text:>{count_width}}  {blocks}".rstrip()

    yield from ("", "Pass rates")
    width = max((len(part.id) for part in summary.parts), default=0)
    for part in summary.parts:
        yield f"  {part.id:<{width}}  {_format_pass_rate(part)}".rstrip()

    if summary.causes:
        yield from ("", "Most common causes")
    for cause in summary.causes:
        part_ids = ", ".join(cause.parts)
        yield f"  {cause.students:>{count_width},}  {cause.summary} ({part_ids})"

    if results.issues:
        yield from ("", format_count(len(results.issues), "problem"))
    yield from _format_issues(results.issues)


def format_gradebook_summary(gradebook: GradebookFile) -> Iterator[str]:
    """Yield the lines that report a filled gradebook's counts, issues and ungraded students."""
    yield ""
    yield replace_control_characters(
        f"{gradebook.lms} gradebook: {format_count(gradebook.filled, 'grade')} "
        f'in "{gradebook.column}"'
    )
    yield from (f"  {note}" for note in gradebook.notes)
    if gradebook.withheld:
        yield (
            f"  Left unchanged until their answers are settled or marked: {gradebook.withheld:,}. "
            "--include-pending counts those answers as 0."
        )
    yield from _format_issues(gradebook.problems)
    if gradebook.ungraded:
        names = ", ".join(map(str, gradebook.ungraded[:_MAX_NAMED_STUDENTS]))
        remaining_count = len(gradebook.ungraded) - _MAX_NAMED_STUDENTS
        names += f" and {remaining_count:,} more" if remaining_count > 0 else ""
        line = replace_control_characters(f"No submission, so left as they are: {names}")
        yield textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="    ")


def _format_issues(issues: list[ImportIssue]) -> Iterator[str]:
    return (replace_control_characters(f"  {issue.where}: {issue.message}") for issue in issues)


def _format_pass_rate(part: PartSummary) -> str:
    other_statuses = [
        f"{count:,} {status}"
        for status, count in part.status_counts.most_common()
        if status != "correct"
    ]
    if part.pass_rate is None:
        return f"{'':4}  {'marked by a person':<{_BAR_WIDTH}}  {', '.join(other_statuses)}"
    blocks = _format_bar(part.pass_rate)
    return f"{part.pass_rate:>4.0%}  {blocks:·<{_BAR_WIDTH}}  {', '.join(other_statuses)}"


def _format_bar(fraction: float) -> str:
    if fraction == 0:
        return ""
    return "█" * max(round(fraction * _BAR_WIDTH), 1)
