"""`seedgrade grades`: a course's submissions, marks and gradebook."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from seedgrade.cli.commands import marking, wrong_answers
from seedgrade.cli.context import (
    AsJson,
    AssignmentId,
    CourseId,
    Section,
    StudentId,
    open_services,
    print_grades,
    print_json,
    print_lines,
    print_score_changes,
    print_table,
)
from seedgrade.cli.progress import show_progress
from seedgrade.errors import UserError
lazy from seedgrade.bulk.course_files import CourseFileService
lazy from seedgrade.bulk.course_recording import RecordingOptions, record_class
lazy from seedgrade.bulk.exporters.gradebooks import validate_gradebook_path
lazy from seedgrade.bulk.exporters.output import validate_output_path, write_atomically
lazy from seedgrade.bulk.exporters.reports import write_results
lazy from seedgrade.bulk.exporters.terminal import format_class_summary, format_gradebook_summary
lazy from seedgrade.bulk.importers.answers.column_matching import parse_mapping
lazy from seedgrade.courses.jobs.grade_jobs import RegradeRequest, copy_detection_job, regrade_job
lazy from seedgrade.courses.pagination import fetch_all_items

commands = typer.Typer()
group = typer.Typer(help="Mark, regrade and export a course's work.", no_args_is_help=True)
group.add_typer(marking.group)
group.add_typer(wrong_answers.group)
commands.add_typer(group, name="grades")


@group.command("show")
def show_grades(
    course: CourseId, assignment: AssignmentId, section: Section = None, as_json: AsJson = False
) -> None:
    """Show every student's current grade."""
    with open_services() as (services, principal):
        grades = services.grades.get_gradebook(principal, course, assignment, section).grades
    return print_json(grades) if as_json else print_grades(grades)


@group.command("export")
def export_grades(
    course: CourseId,
    assignment: AssignmentId,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="A .csv or .xlsx to write.")
    ],
    gradebook: Annotated[
        Path | None, typer.Option(help="Fill this LMS export, instead of making a plain table.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The gradebook's column to fill.")] = None,
    out_of: Annotated[
        float | None,
        typer.Option(min=0.01, max=1e6, help="The column's maximum, if the export lacks it."),
    ] = None,
    include_pending: Annotated[
        bool,
        typer.Option(
            "--include-pending", help="In the gradebook, count ambiguous or unmarked answers as 0."
        ),
    ] = False,
    section: Section = None,
) -> None:
    """Write the grades as a table, or into an LMS's gradebook export."""
    suffix = output.suffix.lower()
    if not gradebook and (column or out_of or include_pending):
        raise UserError("--column, --out-of and --include-pending need --gradebook.")
    if not gradebook and suffix not in (".csv", ".xlsx"):
        raise UserError(f"End {output} with .csv or .xlsx.")
    validate_output_path(output, [gradebook] if gradebook else [])
    with open_services() as (services, principal), write_atomically(output) as stream:
        file_service = CourseFileService(services, principal, course)
        if gradebook:
            gradebook_file = file_service.export_gradebook(
                assignment, gradebook, column, out_of, section, include_pending
            )
            validate_gradebook_path(output, gradebook_file)
            stream.write(gradebook_file.data)
            print_lines(*"\n".join(format_gradebook_summary(gradebook_file)).strip().splitlines())
        else:
            stream.write(
                file_service.export_grades(
                    assignment, "xlsx" if suffix == ".xlsx" else "csv", section
                )
            )
    print_lines(f"Wrote {output}")


@group.command("record")
def record_submissions(
    course: CourseId,
    assignment: AssignmentId,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Class files, as for `bulk`.")
    ],
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="COLUMN=TARGET", help="What a column holds. Repeatable."),
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="How to read a date such as 01/02/2027."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Grade, but store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Record a class file as the students' submissions, each on their own seeds."""
    with open_services() as (services, principal), show_progress("Grading") as on_progress:
        options = RecordingOptions(parse_mapping(mapping or ()), date_order, dry_run=dry_run)
        results = record_class(services, principal, course, assignment, files, options, on_progress)
    if as_json:
        write_results(results, "json", sys.stdout.buffer)
        return
    print_lines(*format_class_summary(results), "")
    changes = results.recording.score_changes.values()
    print_score_changes(assignment, [change for change in changes if change.before != change.after])
    print_lines(results.describe_counts(dry_run))
    if dry_run:
        print_lines("Nothing was stored.")


@group.command("history")
def list_submissions(
    course: CourseId,
    assignment: AssignmentId,
    student: Annotated[str | None, typer.Argument(metavar="[STUDENT]")] = None,
    section: Section = None,
    as_json: Annotated[bool, typer.Option("--json", help="With answers and reports.")] = False,
) -> None:
    """List the submissions of one student, or of all."""
    with open_services() as (services, principal):
        submissions = fetch_all_items(
            lambda cursor: services.submissions.list_submissions(
                principal, course, assignment, student, cursor, section=section
            )
        )
        timezone = services.courses.get_course(principal, course).timezone
    if as_json:
        return print_json(submissions)
    return print_table(
        ["id", "student", "when", "new answers", "route", "score", "grade"],
        [
            (
                submission.id,
                submission.student,
                submission.submitted_at,
                " ".join(submission.counted),
                submission.route,
                submission.score,
                submission.grade,
            )
            for submission in submissions
        ],
        "Nothing has been submitted.",
        timezone,
    )


@group.command("override")
def override_score(
    course: CourseId,
    assignment: AssignmentId,
    student: StudentId,
    points: Annotated[float | None, typer.Argument()] = None,
    part: Annotated[str | None, typer.Option(show_default="the total")] = None,
    reason: Annotated[str, typer.Option(help="The student sees it.")] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Remove the override.")] = False,
) -> None:
    """Set a score manually. Later submissions and regrades do not change it."""
    if undo == (points is not None):
        raise UserError("Give either the points or --undo.")
    with open_services() as (services, principal):
        grade = services.manual_grading.set_override(
            principal, course, assignment, student, points, part, reason
        )
    print_grades([grade])


@group.command("regrade")
def regrade_offering(
    course: CourseId,
    assignment: AssignmentId,
    apply: Annotated[bool, typer.Option("--apply", help="Store the new grades.")] = False,
    as_json: AsJson = False,
) -> None:
    """Preview how the assignment's current answer key changes the grades."""
    with open_services() as (services, principal), show_progress(regrade_job.title) as on_progress:
        request = RegradeRequest(apply)
        result = services.jobs.run_job(
            principal, course, assignment, regrade_job, request, on_progress
        )
    if as_json:
        print_json(result)
        return
    rows = [
        (
            change.student,
            change.before,
            change.after,
            "; ".join(map(str, result.part_changes[change.student])),
        )
        for change in result.changes
    ]
    print_table(["student", "before", "after", "parts"], rows, "No grade changes.")
    if result.max_score != result.old_max_score:
        print_lines(f"The maximum goes from {result.old_max_score:g} to {result.max_score:g}.")
    print_lines("Applied." if apply else "This is a preview. Add --apply to store it.")


@group.command("flags")
def list_copy_flags(
    course: CourseId, assignment: AssignmentId, section: Section = None, as_json: AsJson = False
) -> None:
    """List students whose answers match a classmate's personal seeds."""
    with (
        open_services() as (services, principal),
        show_progress(copy_detection_job.title) as on_progress,
    ):
        flags = services.jobs.run_job(
            principal, course, assignment, copy_detection_job, section, on_progress
        )
    if as_json:
        return print_json(flags)
    rows = [
        (flag.student, flag.classmate, " ".join(flag.parts), f"{flag.chance:.0e}") for flag in flags
    ]
    return print_table(
        ["student", "matches", "parts", "chance probability"], rows, "Nobody is flagged."
    )
