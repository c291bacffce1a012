"""`seedgrade assignment try` and `seedgrade assignment seed-groups`."""

from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.context import (
    AsJson,
    AssignmentId,
    CourseId,
    Section,
    open_services,
    print_json,
    print_table,
)
lazy from seedgrade.cli.tables import print_report
lazy from seedgrade.courses.domain.reported_seeds import decode_seeded_submission
lazy from seedgrade.courses.offerings.trial_task import TrialSubmission
lazy from seedgrade.grading.parsing.submission_json import MAX_BYTES

commands = typer.Typer()


@commands.command("try")
def try_answers(
    course: CourseId,
    assignment: AssignmentId,
    file: Annotated[Path, typer.Argument(help="A JSON submission.")],
    student: Annotated[str | None, typer.Option(metavar="ID", help="As this student.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a student would get for these answers, and store nothing."""
    with file.open("rb") as stream:
        trial = TrialSubmission(*decode_seeded_submission(stream.read(MAX_BYTES + 1)))
    with open_services() as (services, principal):
        _, result = services.student_assignments.preview_assignment(
            principal, course, assignment, student, [trial]
        )
        loaded_assignment = services.assignments.get_assignment(course, assignment)
    assert result is not None
    return print_json(result) if as_json else print_report(loaded_assignment, result)


@commands.command("seed-groups")
def list_seed_groups(
    course: CourseId, assignment: AssignmentId, section: Section = None, as_json: AsJson = False
) -> None:
    """List the students who chose the same seeds."""
    with open_services() as (services, principal):
        groups = services.student_assignments.list_seed_groups(
            principal, course, assignment, section
        )
    if as_json:
        return print_json(groups)
    rows = [
        (" ".join(f"{name}={seed}" for name, seed in group.seeds.items()), " ".join(group.students))
        for group in groups
    ]
    return print_table(["seeds", "students"], rows, "No two students have the same seeds.")
