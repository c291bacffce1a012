"""`seedgrade grades`: the students behind each cause, and shared wrong answers."""

from typing import Annotated

import typer

from seedgrade.cli.context import (
    AsJson,
    AssignmentId,
    CourseId,
    Section,
    open_services,
    print_grades,
    print_json,
    print_table,
)
lazy from seedgrade.bulk.exporters.reports import format_raw_answer

group = typer.Typer()


@group.command("causes")
def list_causes(
    course: CourseId, assignment: AssignmentId, section: Section = None, as_json: AsJson = False
) -> None:
    """List each cause's students, and whether they still have it."""
    with open_services() as (services, principal):
        records = services.wrong_answers.list_causes(principal, course, assignment, section)
    if as_json:
        return print_json(records)
    rows = [
        (entry.student, ", ".join(entry.parts), state, entry.certainty, record.summary)
        for record in records
        for state, entries in (("still has it", record.students), ("fixed", record.fixed))
        for entry in entries
    ]
    headings = ["student", "parts", "state", "certainty", "cause"]
    return print_table(headings, rows, "No causes have been found.")


@group.command("unexplained")
def list_answer_groups(
    course: CourseId, assignment: AssignmentId, section: Section = None, as_json: AsJson = False
) -> None:
    """List the wrong answers that several students share and no cause explains."""
    with open_services() as (services, principal):
        groups = services.wrong_answers.list_answer_groups(principal, course, assignment, section)
    if as_json:
        return print_json(groups)
    rows = [
        (each.part, format_raw_answer(each.answer), " ".join(a.student for a in each.answers))
        for each in groups
    ]
    return print_table(["part", "answer", "students"], rows, "No such answers are shared.")


@group.command("review")
def review_answers(
    course: CourseId,
    assignment: AssignmentId,
    part: str,
    students: Annotated[list[str], typer.Argument(metavar="STUDENT...")],
    points: Annotated[float | None, typer.Option(help="The minimum score.")] = None,
    comment: Annotated[str, typer.Option(help="The students see it.")] = "",
) -> None:
    """Give students' current answers to a part credit or a comment. Neither option removes it."""
    with open_services() as (services, principal):
        grades = services.wrong_answers.review_answers(
            principal, course, assignment, part, dict.fromkeys(students), points, comment
        )
    print_grades(grades)
