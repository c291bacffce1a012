"""`seedgrade course`: courses and their members."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.context import (
    AsJson,
    CourseId,
    Section,
    open_services,
    print_json,
    print_lines,
    print_score_changes,
    print_table,
)
from seedgrade.errors import UserError
from seedgrade.formatting import format_count
lazy from seedgrade.bulk.course_files import CourseFileService, TableFormat
lazy from seedgrade.bulk.exporters.output import validate_output_path, write_atomically
lazy from seedgrade.bulk.import_errors import ImportIssue
lazy from seedgrade.courses.membership.roster import RosterUpdate
lazy from seedgrade.courses.membership.roster_plan import MemberDetails, RosterOptions
lazy from seedgrade.courses.pagination import fetch_all_items
lazy from seedgrade.store.members import Member

commands = typer.Typer()
group = typer.Typer(help="Create courses, and enrol their members.", no_args_is_help=True)
commands.add_typer(group, name="course")

MemberId = Annotated[str, typer.Argument(metavar="ID", help="The member's id.")]


class RoleChoice(StrEnum):
    """The choices of `--role`."""

    student = "student"
    staff = "staff"


@group.command("create")
def create_course(
    course: CourseId,
    timezone: Annotated[str, typer.Option(help="For deadlines, such as America/New_York.")],
    title: Annotated[str, typer.Option(show_default="its id")] = "",
) -> None:
    """Create a course, or change its title or time zone."""
    with open_services(create=True) as (services, principal):
        title = title or next(
            (
                existing.title
                for existing in services.courses.list_visible_courses(principal)
                if existing.id == course
            ),
            "",
        )
        saved_course, is_new = services.courses.save_course(principal, course, title, timezone)
    action = "Created" if is_new else "Updated"
    print_lines(f"{action} {saved_course.id}: {saved_course.title} ({saved_course.timezone})")


@group.command("list")
def list_courses(as_json: AsJson = False) -> None:
    """List the courses."""
    with open_services() as (services, principal):
        courses = services.courses.list_visible_courses(principal)
    if as_json:
        return print_json(courses)
    rows = [(course.id, course.title, course.timezone) for course in courses]
    return print_table(["course", "title", "time zone"], rows, "There are no courses.")


@group.command("enrol")
def enrol_roster(
    course: CourseId,
    roster: Annotated[
        Path, typer.Argument(metavar="FILE", help="A class list, or an LMS's gradebook export.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A new .csv or .xlsx for tokens and sign-in links.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Store nothing.")] = False,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Remove the students not listed.")
    ] = False,
    merge_duplicates: Annotated[
        bool,
        typer.Option("--merge-duplicates", help="Update the student whom a duplicate resembles."),
    ] = False,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Apply this duplicate, conflict or removal. Repeatable."),
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Don't apply this row. Repeatable.")
    ] = None,
) -> None:
    """Apply a class list, and name who is new, changed, returning, missing or a duplicate."""
    options = RosterOptions(drop_missing, merge_duplicates, set(accept or ()), set(skip or ()))
    if dry_run:
        with open_services() as (services, principal):
            file_service = CourseFileService(services, principal, course)
            _print_roster_update(*file_service.import_roster(roster, options, dry_run=True))
        print_lines("Nothing was stored.")
        return
    if output is None:
        raise UserError("Give --output for the tokens, or --dry-run for a preview.")
    validate_output_path(output, [roster])
    if output.is_file():
        raise UserError(f"{output} already exists, and may hold the only copy of some tokens.")
    table_format: TableFormat = "xlsx" if output.suffix.lower() == ".xlsx" else "csv"
    # Tokens are shown only once, so the file is opened before any is generated.
    with open_services() as (services, principal), write_atomically(output) as stream:
        if not output.exists():  # A pipe or a terminal keeps its own permissions.
            os.fchmod(stream.fileno(), 0o600)
        file_service = CourseFileService(services, principal, course)
        update, issues = file_service.import_roster(roster, options)
        stream.write(file_service.export_tokens(update.students, table_format))
    new_token_count = sum(student.token is not None for student in update.students)
    print_lines(f"Enrolled {format_count(len(update.students), 'student')}.")
    _print_roster_update(update, issues)
    print_lines(f"Wrote {format_count(new_token_count, 'new token')} to {output}")


def _print_roster_update(update: RosterUpdate, issues: list[ImportIssue]) -> None:
    rows = [
        (row.id, row.name, row.outcome, "; ".join(map(str, row.changes)))
        for row in update.rows
        if row.status != "unchanged"
    ]
    print_table(["id", "name", "outcome", "changes"], rows, "No student changes.")
    print_lines(*(f"  {issue.where}: {issue.message}" for issue in issues))
    for assignment_id, changes in update.score_changes.items():
        print_score_changes(assignment_id, changes)
    print_lines(update.describe_counts())


@group.command("add")
def add_member(
    course: CourseId,
    member: MemberId,
    role: RoleChoice = RoleChoice.student,
    name: str = "",
    email: str = "",
    section: str = "",
) -> None:
    """Add one student or member of staff, and print their token."""
    with open_services() as (services, principal):
        details = MemberDetails(member, name, email, section)
        (enrolled,) = services.roster.enrol_members(
            principal, course, [details], "staff" if role is RoleChoice.staff else "student"
        )
    if enrolled.token is None:
        print_lines(f"{enrolled.id} is already in {course}, and keeps their token.")
    else:
        print_lines(enrolled.token, services.accounts.build_sign_in_link(enrolled.token))


@group.command("edit")
def edit_member(
    course: CourseId,
    member: MemberId,
    name: str | None = None,
    email: str | None = None,
    section: str | None = None,
) -> None:
    """Change a member's details. An empty value clears one."""
    with open_services() as (services, principal):
        edited = services.roster.edit_member(
            principal, course, member, name=name, email=email, section=section
        )
    _print_members([edited])


@group.command("people")
def list_members(course: CourseId, section: Section = None, as_json: AsJson = False) -> None:
    """List a course's students and staff."""
    with open_services() as (services, principal):
        members = services.roster.list_members(principal, course, section=section)
    return print_json(members) if as_json else _print_members(members)


def _print_members(members: list[Member]) -> None:
    rows = [
        (member.id, member.role, member.name, member.email, member.section) for member in members
    ]
    print_table(["id", "role", "name", "email", "section"], rows, "Nobody is enrolled.")


@group.command("token")
def reissue_token(course: CourseId, member: MemberId) -> None:
    """Replace a member's token, which also signs them out."""
    with open_services() as (services, principal):
        token = services.accounts.reissue_member_token(principal, course, member)
    print_lines(token, services.accounts.build_sign_in_link(token))


@group.command("remove")
def remove_member(course: CourseId, member: MemberId) -> None:
    """Revoke a member's access. Their work is kept."""
    with open_services() as (services, principal):
        services.roster.remove_member(principal, course, member)
    print_lines(f"Removed {member} from {course}.")


@group.command("audit")
def show_audit_log(
    course: CourseId,
    assignment: str | None = None,
    student: str | None = None,
    section: Section = None,
    as_json: AsJson = False,
) -> None:
    """Show who changed what, newest first."""
    with open_services() as (services, principal):
        entries = fetch_all_items(
            lambda cursor: services.courses.list_audit_entries(
                principal, course, assignment, student, cursor, section=section
            )
        )
        timezone = services.courses.get_course(principal, course).timezone
    if as_json:
        return print_json(entries)
    return print_table(
        ["when", "who", "action", "assignment", "student", "before", "after", "detail"],
        [
            (
                entry.at,
                f"{entry.actor} ({entry.actor_name})" if entry.actor_name else entry.actor,
                entry.action,
                entry.assignment,
                entry.student,
                entry.before,
                entry.after,
                "; ".join(filter(None, [entry.detail, *map(str, entry.changes)])),
            )
            for entry in entries
        ],
        "Nothing has been changed.",
        timezone,
    )
