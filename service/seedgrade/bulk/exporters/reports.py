"""Export of a class's results as CSV, JSON, XLSX or HTML."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO, Literal

from seedgrade.bulk.exporters.charts import render_bar_chart, render_column_chart
from seedgrade.bulk.exporters.spreadsheets import (
    CellValue,
    WorkbookWriter,
    create_workbook,
    write_csv,
)
from seedgrade.bulk.rendering import load_template
from seedgrade.bulk.results import ClassResults, GradedRow
from seedgrade.bulk.summary import (
    ClassSummary,
    build_cause_bars,
    build_pass_rate_bars,
    summarize_class,
)
from seedgrade.grading.parsing.uploads import list_file_references
from seedgrade.grading.report import PartReport
from seedgrade.json_codec import dump_json

ReportFormat = Literal["csv", "json", "xlsx", "html"]

MAX_HTML_STUDENTS = 10_000  # About 25 MB. Browsers cannot open a page ten times that size.

_STATUSES = ("correct", "partial", "incorrect", "invalid", "missing", "pending")
_STATUS_COLOURS = {
    "correct": "#d9f0dd",
    "partial": "#fdf0c8",
    "incorrect": "#fadbd8",
    "invalid": "#e8dcf5",
}


def write_results(results: ClassResults, format: ReportFormat, stream: BinaryIO) -> None:
    """Write `results` to `stream` in `format`."""
    if format == "csv":
        write_csv(stream, _build_header(results), _iter_rows(results))
    else:
        {"json": _write_json, "xlsx": _write_workbook, "html": _write_html}[format](results, stream)


def render_results(results: ClassResults, format: ReportFormat) -> bytes:
    """Return `results` as the content of a file in `format`."""
    stream = io.BytesIO()
    write_results(results, format, stream)
    return stream.getvalue()


def _build_header(results: ClassResults) -> list[str]:
    part_headings = [f"{part}_{field}" for field in ("score", "status") for part in results.parts]
    return [
        "student",
        "name",
        "email",
        "score",
        "max_score",
        *part_headings,
        "route",
        "causes",
        "source",
    ]


def _iter_rows(results: ClassResults) -> Iterator[list[CellValue]]:
    for row in results.rows:
        student, report = row.student, row.report
        part_reports = report.parts.values()
        causes = [
            f"{part}: {part_report.causes[0].id}"
            for part, part_report in report.parts.items()
            if part_report.causes
        ]
        yield [
            student.id,
            student.name,
            student.email,
            row.score,
            report.max_score,
            *[part_report.score for part_report in part_reports],
            *[part_report.status for part_report in part_reports],
            report.route,
            "; ".join(causes),
            row.submission.location,
        ]


def _write_json(results: ClassResults, stream: BinaryIO) -> None:
    """Write one record at a time, so that the whole document is never in memory."""
    stream.write(b'{"results": [')
    for index, row in enumerate(results.rows):
        student = row.student
        identity = {"student": student.id, "name": student.name, "email": student.email}
        record = {field: text for field, text in identity.items() if text} | vars(row.report)
        stream.write((b",\n" if index else b"\n") + dump_json(record))
    issues = [{"where": issue.where, "message": issue.message} for issue in results.issues]
    stream.write(b'\n], "problems": ' + dump_json(issues))
    stream.write(b', "left_out": ' + dump_json(results.omitted_parts) + b"}\n")


def _iter_answers(results: ClassResults, row: GradedRow) -> Iterator[tuple[str, str, PartReport]]:
    """Yield each part's id, submitted answer as text, and report.

    For an ambiguous part of a document, the text is all that the student printed.
    """
    find_part_id = results.loaded_assignment.grader.find_part_id
    answers = {find_part_id(name): raw for name, raw in row.submission.answers.items()}
    document = row.submission.document
    for part, part_report in row.report.parts.items():
        if document and part in document.ambiguous:
            yield (
                part,
                document.ambiguous[part].output or document.ambiguous[part].prose,
                part_report,
            )
            continue
        is_prose = results.loaded_assignment.assignment.parts[part].kind.name == "prose"
        text = format_raw_answer(answers.get(part))
        yield part, text if is_prose or len(text) <= 200 else f"{text[:199]}…", part_report


def format_raw_answer(raw: Any) -> str:
    """Format an unparsed JSON answer as plain text."""
    if references := list_file_references(raw):
        return ", ".join(reference.name for reference in references)
    if isinstance(raw, dict):
        return ", ".join(f"{label} {format_raw_answer(value)}" for label, value in raw.items())
    if isinstance(raw, list):
        return ", ".join(map(format_raw_answer, raw))
    return "" if raw is None else str(raw)


def _write_workbook(results: ClassResults, stream: BinaryIO) -> None:
    part_count = len(results.parts)
    with create_workbook(stream) as workbook:
        widths = [14, 22, 26, 9, 13, *[11] * part_count, *[12] * part_count, 12, 40, 26]
        grades_sheet = workbook.add_table(
            "Grades", _build_header(results), _iter_rows(results), widths
        )
        for status, colour in _STATUS_COLOURS.items():
            fill = workbook.book.add_format({"bg_color": colour})
            rule = {"type": "cell", "criteria": "==", "value": f'"{status}"', "format": fill}
            grades_sheet.conditional_format(
                1, 5 + part_count, len(results.rows), 4 + 2 * part_count, rule
            )
        _add_summary(workbook, summarize_class(results))
        feedback_rows = (
            [
                row.student.id,
                part,
                part_report.status,
                answer,
                part_report.feedback,
                *(cause.message for cause in part_report.causes),
            ]
            for row in results.rows
            for part, answer, part_report in _iter_answers(results, row)
            if part_report.status not in ("correct", "missing")
        )
        header = ["student", "part", "status", "answer", "feedback", "cause", "or", "or else"]
        workbook.add_table(
            "Feedback", header, feedback_rows, [14, 8, 11, 45, 50, 70, 50, 50], wrap=True
        )
        issue_rows = ([issue.where, issue.message] for issue in results.issues)
        workbook.add_table("Problems", ["where", "problem"], issue_rows, [45, 120], wrap=True)


def _add_summary(workbook: WorkbookWriter, summary: ClassSummary) -> None:
    sheet = workbook.add_sheet("Summary", [75, *[12] * 8])
    part_rows: list[list[CellValue]] = [
        [
            part.id,
            part.max_score,
            None if part.pass_rate is None else round(100 * part.pass_rate, 1),
            *(part.status_counts[status] for status in _STATUSES),
        ]
        for part in summary.parts
    ]
    total_rows: list[list[CellValue]] = [
        ["Students", summary.student_count],
        ["Out of", summary.max_score],
        ["Mean", round(summary.mean, 2)],
        ["Median", summary.median],
    ]
    total_rows += [[note] for note in summary.notes]
    blocks: list[tuple[list[str], list[list[CellValue]]]] = [
        (["class", ""], total_rows),
        (["part", "points", "% right", *_STATUSES], part_rows),
        (["score", "students"], [[bar.label, bar.value] for bar in summary.distribution]),
        (
            ["cause", "students", "parts"],
            [[cause.summary, cause.students, ", ".join(cause.parts)] for cause in summary.causes],
        ),
    ]
    row_index = 0
    for header, rows in blocks:
        workbook.write_header(sheet, row_index, header)
        for offset, cells in enumerate(rows, 1):
            workbook.write_row(sheet, row_index + offset, cells)
        row_index += len(rows) + 2


def _write_html(results: ClassResults, stream: BinaryIO) -> None:
    summary = summarize_class(results)
    pass_rate_bars, cause_bars = (
        build_pass_rate_bars(summary.parts),
        build_cause_bars(summary.causes),
    )
    page = load_template("report.html").generate(
        results=results,
        summary=summary,
        distribution=render_column_chart("Students by score", summary.distribution),
        pass_rates=render_bar_chart("Pass rate of each part", pass_rate_bars, maximum=1),
        causes=render_bar_chart("Students by cause", cause_bars),
        iter_answers=_iter_answers,
        max_students=MAX_HTML_STUDENTS,
    )
    stream.writelines(chunk.encode(errors="replace") for chunk in page)
