"""`seedgrade bulk`: grades a class from files, and fills a gradebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, BinaryIO

import typer
lazy from rich.console import Console
lazy from rich.progress import Progress

from seedgrade.cli.arguments import AssignmentName, open_assignment
from seedgrade.errors import UserError
from seedgrade.formatting import format_list, quote_value
lazy from seedgrade.bulk.documents.feedback import StudentFeedback, write_feedback_zip
lazy from seedgrade.bulk.exporters.gradebooks import (
    GradebookEntry,
    GradebookFile,
    describe_unmarked_parts,
    fill_gradebook,
    validate_gradebook_path,
)
lazy from seedgrade.bulk.exporters.output import validate_output_path, write_atomically
lazy from seedgrade.bulk.exporters.reports import write_results
lazy from seedgrade.bulk.exporters.terminal import format_class_summary, format_gradebook_summary
lazy from seedgrade.bulk.importers.answers.column_matching import parse_mapping
lazy from seedgrade.bulk.importers.class_file import read_class
lazy from seedgrade.bulk.importers.rosters import read_roster
lazy from seedgrade.bulk.importers.sources import MAX_FILE_BYTES, FileInput
lazy from seedgrade.bulk.results import ClassResults, GradedRow, grade_class
lazy from seedgrade.catalog import LoadedAssignment
lazy from seedgrade.grading.grader import ScoringOptions

commands = typer.Typer()

_MIN_STUDENTS_FOR_PROGRESS_BAR = 2_000


class OutputFormat(StrEnum):
    """The choices of `--format`."""

    csv = "csv"
    json = "json"
    xlsx = "xlsx"
    html = "html"


@commands.command("bulk")
def grade_files(
    assignment: AssignmentName,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Rendered HTML, notebooks, PDFs, CSV, TSV, XLSX, JSON or JSON Lines files, "
            "directories, or an LMS's zip; - is standard input.",
        ),
    ],
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output", "-o", metavar="OUT", help="Write a .csv, .json, .xlsx or .html. Repeatable."
        ),
    ] = None,
    format: Annotated[
        OutputFormat | None,
        typer.Option(help="Overrides OUT's extension. With no -o, writes to standard output."),
    ] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="COLUMN=TARGET",
            help="What a column holds: a part (e), one of its values (d.linear), student, name, "
            "email, timestamp or ignore. Repeatable.",
        ),
    ] = None,
    roster: Annotated[
        Path | None, typer.Option(help="A class list. Anyone who isn't on it is reported.")
    ] = None,
    gradebook: Annotated[
        Path | None,
        typer.Option(help="A Canvas, Moodle, Blackboard or Brightspace export to fill."),
    ] = None,
    gradebook_out: Annotated[
        Path | None,
        typer.Option(
            help="Where the filled gradebook goes.", show_default="NAME-filled, beside it"
        ),
    ] = None,
    column: Annotated[
        str | None, typer.Option(help="The gradebook's column, if its name isn't the assignment's.")
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(min=0.01, max=1e6, help="The column's maximum, if the export doesn't say."),
    ] = None,
    include_pending: Annotated[
        bool,
        typer.Option("--include-pending", help="In the gradebook, count ambiguous answers as 0."),
    ] = False,
    feedback: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.zip",
            help="Write a feedback page for each student, named for Canvas's or Moodle's upload.",
        ),
    ] = None,
    omit: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="Leave a part out of every total. Repeatable."),
    ] = None,
) -> None:
    """Grade a whole class from its documents, a spreadsheet or an LMS download."""
    if not gradebook and (gradebook_out or column or out_of or include_pending):
        raise UserError(
            "--gradebook-out, --column, --out-of and --include-pending need --gradebook."
        )
    if format is OutputFormat.xlsx and not outputs and sys.stdout.isatty():
        raise UserError("A workbook needs a file. Add -o grades.xlsx.")
    formats = {path: format or _infer_format(path) for path in outputs or ()}
    input_paths = [*files, *filter(None, (roster, gradebook))]
    output_paths = [*formats, *filter(None, [feedback])]
    for path in output_paths:
        validate_output_path(path, input_paths)
    if feedback and (feedback.suffix.lower() != ".zip" or feedback in formats):
        raise UserError(f"--feedback needs a .zip file of its own, got {feedback}.")

    loaded_assignment = open_assignment(assignment)
    scoring = ScoringOptions(parts=_list_graded_parts(loaded_assignment, omit or []))
    inputs: list[FileInput] = [
        ("stdin", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)) if str(path) == "-" else path
        for path in files
    ]
    roster_file = read_roster(roster) if roster else None
    class_file = read_class(
        loaded_assignment,
        inputs,
        mapping=parse_mapping(mapping or ()),
        roster=roster_file.students if roster_file else None,
    )
    class_file.issues += roster_file.issues if roster_file else []
    with _show_progress(len(class_file.submissions)) as on_progress:
        results = grade_class(
            loaded_assignment, class_file, scoring=scoring, on_progress=on_progress
        )
    lines = [*format_class_summary(results), *_format_document_advice(results)]

    # The stack renames the temporary files on exit, so a failure leaves every output untouched.
    with ExitStack() as pending_writes:
        if gradebook:
            gradebook_file = _fill_gradebook(results, gradebook, column, out_of, include_pending)
            gradebook_path = gradebook_out or gradebook.with_name(gradebook_file.file_name)
            validate_output_path(gradebook_path, input_paths)
            validate_gradebook_path(gradebook_path, gradebook_file)
            if gradebook_path.resolve() in map(Path.resolve, output_paths):
                raise UserError(f"{gradebook_path} can't hold both the results and the gradebook.")
            pending_writes.enter_context(write_atomically(gradebook_path)).write(
                gradebook_file.data
            )
            output_paths.append(gradebook_path)
            lines += format_gradebook_summary(gradebook_file)
            results.issues += gradebook_file.problems
        if feedback:
            _write_feedback(results, pending_writes.enter_context(write_atomically(feedback)))
        for path, output_format in formats.items():
            stream = pending_writes.enter_context(write_atomically(path))
            write_results(results, output_format.value, stream)
    if output_paths:
        lines += ["", *(f"Wrote {path}" for path in output_paths)]
    if format and not outputs:
        write_results(results, format.value, sys.stdout.buffer)
    print("\n".join(lines), file=sys.stderr if format and not outputs else sys.stdout)


def _list_graded_parts(loaded_assignment: LoadedAssignment, omitted: list[str]) -> frozenset[str]:
    part_ids = set(loaded_assignment.assignment.parts)
    for name in omitted:
        part_id = loaded_assignment.grader.find_part_id(name)
        if part_id is None:
            known = format_list(loaded_assignment.assignment.parts)
            raise UserError(f"--omit must name one of the parts {known}, got {quote_value(name)}.")
        part_ids.discard(part_id)
    return frozenset(part_ids)


def _format_document_advice(results: ClassResults) -> Iterator[str]:
    """Yield how to settle ambiguous parts, and name parts that the template may not ask for."""
    rows = [row for row in results.rows if row.submission.document]
    ambiguous_count = sum(len(_list_ambiguous_parts(row)) for row in rows)
    if ambiguous_count:
        yield ""
        yield (
            f"Ambiguous answers earn nothing until they are settled ({ambiguous_count:,}). Put "
            "them in a CSV with the columns student,part,label,value, and give it as another FILE."
        )
    for part_id in results.parts:
        reports = [row.report.parts[part_id] for row in rows]
        missing_count = sum(each.status == "missing" and each.max_score > 0 for each in reports)
        if 2 * missing_count > len(rows):
            yield ""
            yield (
                f"Part {part_id} has no answer in {missing_count:,} of {len(rows):,} documents. "
                f"If the template doesn't ask for one, add --omit {part_id}."
            )


def _write_feedback(results: ClassResults, stream: BinaryIO) -> None:
    feedback = (
        StudentFeedback(row.student.id, row.student.name, row.report, row.submission.upload_path)
        for row in results.rows
        if not row.is_blank
    )
    write_feedback_zip(stream, results.loaded_assignment.assignment.title, feedback)


def _fill_gradebook(
    results: ClassResults,
    export: Path,
    column: str | None,
    out_of: float | None,
    include_pending: bool,
) -> GradebookFile:
    entries = [
        GradebookEntry(
            row.student, row.report.score, row.report.max_score, _list_ambiguous_parts(row)
        )
        for row in results.rows
        if not row.is_blank
    ]
    names = (results.loaded_assignment.id, results.loaded_assignment.assignment.title)
    gradebook_file = fill_gradebook(
        export,
        entries,
        assignment_names=names,
        column=column,
        out_of=out_of,
        include_pending=include_pending,
    )
    gradebook_file.notes += describe_unmarked_parts(
        part_id
        for row in results.rows
        for part_id, report in row.report.parts.items()
        if report.status == "pending" and report.max_score
        if part_id not in _list_ambiguous_parts(row)
    )
    return gradebook_file


def _list_ambiguous_parts(row: GradedRow) -> list[str]:
    """Return the parts that score 0 until a person chooses the answer from the document."""
    document, reports = row.submission.document, row.report.parts
    return [
        part_id
        for part_id in (document.ambiguous if document else ())
        if part_id in reports and reports[part_id].status == "pending"
    ]


def _infer_format(path: Path) -> OutputFormat:
    try:
        return OutputFormat(path.suffix.lower().removeprefix("."))
    except ValueError:
        raise UserError(f"End {path} with .csv, .json, .xlsx or .html, or add --format.") from None


@contextmanager
def _show_progress(student_count: int) -> Iterator[Callable[[], None] | None]:
    """Show a progress bar for a large class on a terminal, and yield its update callback."""
    if student_count < _MIN_STUDENTS_FOR_PROGRESS_BAR or not sys.stderr.isatty():
        yield None
        return
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(f"Grading {student_count:,} students", total=student_count)
        yield lambda: progress.advance(task)
