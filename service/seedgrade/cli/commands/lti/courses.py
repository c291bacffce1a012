"""Commands for the grade delivery and roster sync of a course that is linked to an LMS."""

from contextlib import closing
from typing import Annotated

import typer

from seedgrade.cli.context import (
    AsJson,
    CourseId,
    open_services,
    print_json,
    print_lines,
    print_table,
)
from seedgrade.formatting import format_count
lazy from seedgrade.lti.outbound.roster import sync_roster
lazy from seedgrade.lti.outbound.service_client import LtiServiceClient

commands = typer.Typer()


@commands.command("status")
def show_status(course: CourseId, as_json: AsJson = False) -> None:
    """Show which grades have not reached the LMS, and why."""
    with open_services() as (services, principal):
        status = services.lms.sync_status.get_status(principal, course)
    if as_json:
        return print_json(status)
    print_table(
        ["link", "title", "assignment", "delivered", "waiting", "parked"],
        [
            (
                link.id,
                link.title,
                link.assignment,
                link.delivered,
                len(link.waiting),
                len(link.parked),
            )
            for link in status.links
        ],
        "Nobody has opened a link from the LMS yet.",
    )
    if status.unlinked:
        print_lines(
            f"No link to {', '.join(status.unlinked)} has been opened from the LMS, so those "
            "grades reach no column."
        )
    for link in status.links:
        if link.needs_permission:
            print_lines(
                f"The LMS's grades for link {link.id} can't be read, so sending could overwrite a "
                f"teacher's. To send anyway, run: seedgrade lti unchecked {course} {link.id} --on"
            )
        if link.has_extra_column:
            print_lines(
                f"Link {link.id} has two columns in the LMS, and both count. Copy the teachers' "
                "grades and feedback from the one that seedgrade added, and delete it."
            )
    print_lines("")
    return print_table(
        ["link", "student", "name", "score", "state", "why"],
        [
            (
                delivery.link,
                delivery.student,
                delivery.name,
                delivery.score,
                delivery.state,
                delivery.problem,
            )
            for link in status.links
            for delivery in link.parked + link.waiting
        ],
        "" if status.unlinked else "No grade is waiting or parked.",
    )


@commands.command("resend")
def resend_grades(
    course: CourseId,
    link: Annotated[str | None, typer.Option(metavar="ID", help="Only this link's grades.")] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this student's grades.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Include delivered grades.")] = False,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Overwrite grades changed in the LMS, and clear those deleted here."
        ),
    ] = False,
) -> None:
    """Queue the waiting and parked grades for the running service to send now."""
    with open_services() as (services, principal):
        grade_count = services.lms.sync_status.resend_grades(
            principal,
            course,
            link_id=link,
            student_id=student,
            include_delivered=everything,
            force=force,
        )
    print_lines(f"{format_count(grade_count, 'grade')} will be sent again.")


@commands.command("unchecked")
def allow_unchecked_scores(
    course: CourseId,
    link: Annotated[str, typer.Argument(metavar="LINK", help="Its id in `status`.")],
    is_allowed: Annotated[bool, typer.Option("--on/--off", show_default=False)],
) -> None:
    """Send a link's grades even when the LMS's can't be read, which may overwrite a teacher's."""
    with open_services() as (services, principal):
        services.lms.sync_status.allow_unchecked_scores(principal, course, link, is_allowed)
    print_lines(f"Unchecked grades are {'on' if is_allowed else 'off'} for link {link}.")


@commands.command("sync")
def sync_course_roster(course: CourseId) -> None:
    """Add the LMS's students to a course, and remove those who have left."""
    with (
        open_services() as (services, principal),
        closing(LtiServiceClient(services.lms.signing_keys)) as client,
    ):
        print_lines(str(sync_roster(services.lms, client, principal, course)))
