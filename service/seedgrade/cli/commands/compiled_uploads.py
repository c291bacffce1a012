"""`seedgrade compiled`: the compiled assignments that belong to a course."""

from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.context import (
    AsJson,
    AssignmentId,
    CourseId,
    open_services,
    print_json,
    print_lines,
    print_table,
)
lazy from seedgrade.bulk.exporters.output import write_atomically
lazy from seedgrade.catalog.compiled.limits import MAX_ARCHIVE_BYTES

commands = typer.Typer()
group = typer.Typer(help="Upload and manage a course's compiled assignments.", no_args_is_help=True)
commands.add_typer(group, name="compiled")


@group.command("upload")
def upload_assignment(
    course: CourseId,
    file: Annotated[Path, typer.Argument(help="A zip from seedgrade build.")],
    assignment_id: Annotated[
        str | None, typer.Option("--id", help="Its id in the course.", show_default="as built")
    ] = None,
) -> None:
    """Store a compiled assignment in a course, or a new version of one."""
    with file.open("rb") as stream:
        content = stream.read(MAX_ARCHIVE_BYTES + 1)
    with open_services() as (services, principal):
        result = services.compiled_uploads.upload_assignment(
            principal, course, assignment_id, content
        )
    upload = result.upload
    print_lines(f"{upload.assignment} is at version {upload.number} in {course}.")
    if result.needs_regrade:
        print_lines(f"Preview the regrade: seedgrade grades regrade {course} {upload.assignment}")


@group.command("list")
def list_uploads(course: CourseId, as_json: AsJson = False) -> None:
    """List the stored versions of a course's uploaded assignments."""
    with open_services() as (services, principal):
        uploads = services.compiled_uploads.list_uploads(principal, course)
        timezone = services.courses.get_course(principal, course).timezone
    if as_json:
        return print_json(uploads)
    rows = [(u.assignment, u.number, u.title, u.uploaded_at, u.uploaded_by) for u in uploads]
    header = ["Assignment", "Version", "Title", "Uploaded", "By"]
    return print_table(header, rows, "Nothing has been uploaded.", timezone)


@group.command("download")
def download_upload(
    course: CourseId,
    assignment: AssignmentId,
    output: Annotated[Path, typer.Option("--output", "-o", help="The zip to write.")],
    number: Annotated[int | None, typer.Option(help="The version.", show_default="newest")] = None,
) -> None:
    """Write a stored version's zip to a file."""
    with open_services() as (services, principal):
        content = services.compiled_uploads.read_zip(principal, course, assignment, number)
    with write_atomically(output) as stream:
        stream.write(content)


@group.command("delete")
def delete_upload(course: CourseId, assignment: AssignmentId) -> None:
    """Delete all versions of an assignment that has never been published."""
    with open_services() as (services, principal):
        services.compiled_uploads.delete_assignment(principal, course, assignment)
    print_lines(f"Deleted {assignment}.")
