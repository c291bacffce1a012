"""`seedgrade assignment`: the assignments that a course offers."""

from typing import Annotated

import typer

from seedgrade.cli.commands import publishing, student_work
from seedgrade.cli.commands.offering_table import print_offerings
from seedgrade.cli.context import (
    AsJson,
    AssignmentId,
    CourseId,
    Section,
    StudentId,
    format_cell,
    open_services,
    print_json,
    print_lines,
    print_table,
)
lazy from seedgrade.courses import Extension, ExtensionInput

commands = typer.Typer()
group = typer.Typer(help="Publish and manage a course's assignments.", no_args_is_help=True)
commands.add_typer(group, name="assignment")
group.add_typer(publishing.commands)
group.add_typer(student_work.commands)


@group.command("list")
def list_offerings(course: CourseId, as_json: AsJson = False) -> None:
    """List a course's assignments."""
    with open_services() as (services, principal):
        offerings = services.offerings.list_offerings(principal, course)
    return print_json(offerings) if as_json else print_offerings(offerings)


@group.command("status")
def show_dashboard(
    course: CourseId, assignment: AssignmentId, section: Section = None, as_json: AsJson = False
) -> None:
    """Show the class's progress, pass rates and most common causes."""
    with open_services() as (services, principal):
        dashboard = services.dashboards.get_dashboard(principal, course, assignment, section)
    if as_json:
        return print_json(dashboard)
    print_offerings([dashboard.offering])
    print_lines(
        "",
        f"Started: {dashboard.started:,} of {dashboard.enrolled:,}. "
        f"Submissions: {dashboard.submissions:,}. To mark: {dashboard.to_mark:,}.",
        f"Mean: {format_cell(dashboard.mean)}. Median: {format_cell(dashboard.median)}.",
    )
    if dashboard.needs_regrade:
        print_lines(
            f"{assignment} has changed. See: seedgrade grades regrade {course} {assignment}"
        )
    print_lines("")
    part_rows = [
        (
            part.part,
            part.points,
            part.attempted,
            None if part.pass_rate is None else f"{part.pass_rate:.0%}",
        )
        for part in dashboard.parts
    ]
    print_table(["part", "points", "attempted", "passed"], part_rows, "")
    print_lines("")
    cause_rows = [
        (cause.students, cause.fixed, ", ".join(cause.parts), prefix + cause.summary)
        for prefix, causes in (("", dashboard.causes), ("Possible: ", dashboard.possible_causes))
        for cause in causes[:10]
    ]
    headings = ["students", "fixed", "parts", "cause"]
    return print_table(headings, cause_rows, "No causes have been found.")


@group.command("handout")
def show_handout(course: CourseId, assignment: AssignmentId, student: StudentId) -> None:
    """Print a student's handout, with their own seeds."""
    with open_services() as (services, principal):
        print_lines(
            *services.student_assignments.get_assignment(
                principal, course, assignment, student
            ).handout.markdown.splitlines()
        )


@group.command("extend")
def set_extension(
    course: CourseId,
    assignment: AssignmentId,
    student: StudentId,
    days: Annotated[int | None, typer.Option(help="Total extra calendar days.")] = None,
    due: Annotated[str | None, typer.Option(metavar="TIME", help="A new due time.")] = None,
    attempts: Annotated[
        int | None, typer.Option(help="Total extra attempts for each part.")
    ] = None,
    reason: str = "",
    undo: Annotated[bool, typer.Option("--undo", help="Revoke the extension.")] = False,
) -> None:
    """Give one student more time or attempts, or change the options given."""
    changes: dict[str, object] = {}
    if days is not None or due:
        changes |= {"days": days or 0, "due": due or None}
    if attempts is not None:
        changes["attempts"] = attempts
    if reason:
        changes["reason"] = reason
    with open_services() as (services, principal):
        if undo:
            services.extensions.revoke_extension(principal, course, assignment, student)
        else:
            version = services.courses.get_version(principal, course)
            extensions = services.extensions.list_extensions(principal, course, assignment)
            extension = ExtensionInput.from_fields(
                **vars(extensions.get(student, Extension())) | changes
            ).to_extension()
            services.extensions.grant_extension(
                principal, course, assignment, student, extension, expected_version=version
            )
        view = services.student_assignments.get_assignment(principal, course, assignment, student)
    print_offerings([view.offering])


@group.command("release")
def release_solution(
    course: CourseId,
    assignment: AssignmentId,
    undo: Annotated[bool, typer.Option("--undo", help="Hide them again.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Even while another offering accepts the same answers.")
    ] = False,
) -> None:
    """Show students the key and the worked solution. This closes the assignment."""
    with open_services() as (services, principal):
        offering = services.offerings.release_solution(
            principal, course, assignment, released=not undo, force=force
        )
    print_offerings([offering])


@group.command("withdraw")
def withdraw_offering(course: CourseId, assignment: AssignmentId) -> None:
    """Hide an assignment from students. All work is kept, and publishing restores it."""
    with open_services() as (services, principal):
        services.offerings.withdraw_offering(principal, course, assignment)
    print_lines(f"Withdrew {assignment} from {course}.")
