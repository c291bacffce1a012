"""Arguments, service access and output functions shared by the commands."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from seedgrade.errors import UserError
from seedgrade.formatting import format_points
lazy from seedgrade.bulk.import_errors import replace_control_characters
lazy from seedgrade.catalog import Catalog
lazy from seedgrade.courses import Grade, Principal
lazy from seedgrade.courses.domain.datetimes import format_datetime, get_time_zone
lazy from seedgrade.courses.grades.grade_records import ScoreChange
lazy from seedgrade.courses.services import CourseServices, has_database
lazy from seedgrade.json_codec import dump_json
lazy from seedgrade.settings import Settings

CourseId = Annotated[str, typer.Argument(metavar="COURSE", help="The course's id.")]
AssignmentId = Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="The assignment's id.")]
StudentId = Annotated[str, typer.Argument(metavar="STUDENT", help="The student's id.")]
Section = Annotated[str | None, typer.Option(metavar="NAME", help="Only this section.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@contextmanager
def open_services(create: bool = False) -> Iterator[tuple[CourseServices, Principal]]:
    """Open the course services, and yield them with an admin principal.

    Anyone who can open the database acts as the admin.

    Args:
        create: Whether to create the database if it does not exist.

    Raises:
        UserError: If there is no database and `create` is false.
    """
    settings = Settings.from_environment()
    if not (create or has_database(settings)):
        raise UserError(
            f"There is no database in {settings.data_dir.resolve()}. "
            "Set SEEDGRADE_DATA_DIR to the service's data directory."
        )
    with CourseServices(settings, Catalog(settings.assignments)) as services:
        yield services, Principal.system("command line")


def print_lines(*lines: str) -> None:
    """Print `lines` without control characters, since they may contain student input."""
    encoding = sys.stdout.encoding
    for line in lines:
        print(replace_control_characters(line).encode(encoding, errors="replace").decode(encoding))


def print_json(value: object) -> None:
    """Print `value` as indented UTF-8 JSON."""
    sys.stdout.buffer.write(dump_json(value, indent=2) + b"\n")


def print_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    empty_message: str,
    timezone: str | None = None,
) -> None:
    """Print `rows` in aligned columns, or `empty_message` if there are no rows.

    Datetimes are converted to `timezone`, if it is given.
    """
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(
            *(Text(replace_control_characters(format_cell(cell, timezone))) for cell in row)
        )
    if not table.row_count:
        print_lines(empty_message)
        return
    # The width is unbounded so that each row stays on one line, for tools such as grep.
    console = Console(width=sys.maxsize, color_system=None)
    with console.capture() as capture:
        console.print(table)
    print_lines(*(line.rstrip() for line in capture.get().splitlines()))


def print_score_changes(assignment_id: str, changes: Sequence[ScoreChange]) -> None:
    """Print each student's score before and after a change, if there are any."""
    if changes:
        print_lines(f"Scores that change in {assignment_id}:")
        rows = [(change.student, change.before, change.after) for change in changes]
        print_table(["student", "before", "after"], rows, "")


def format_cell(value: object, timezone: str | None = None) -> str:
    """Format a table cell: a datetime in `timezone`, a float as points, an empty value as "-"."""
    if isinstance(value, datetime):
        return format_datetime(value.astimezone(get_time_zone(timezone)) if timezone else value)
    if isinstance(value, float):
        return format_points(value)
    return "-" if value in (None, "") else str(value)


def print_grades(grades: list[Grade]) -> None:
    """Print a table of `grades`."""
    rows = [
        (
            grade.student,
            grade.name,
            grade.score,
            grade.max_score,
            grade.submissions,
            " ".join(grade.pending),
        )
        for grade in grades
    ]
    header = ["student", "name", "score", "out of", "submissions", "to mark"]
    print_table(header, rows, "Nobody is enrolled.")
