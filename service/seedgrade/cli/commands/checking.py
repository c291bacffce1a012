"""`seedgrade check` and `seedgrade key`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.arguments import AssignmentName, open_assignment
from seedgrade.cli.context import print_json
from seedgrade.errors import UserError
lazy from seedgrade.cli.tables import print_answer_key, print_report
lazy from seedgrade.grading.parsing.submission_json import (
    MAX_BYTES,
    InvalidSubmissionError,
    decode_submission,
)

commands = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


@commands.command("check")
def check_submission(
    assignment: AssignmentName,
    file: Annotated[Path, typer.Argument(help="A JSON submission, or - for standard input.")],
    as_json: AsJson = False,
) -> None:
    """Grade one JSON submission."""
    loaded_assignment = open_assignment(assignment)
    is_stdin = str(file) == "-"
    with sys.stdin.buffer if is_stdin else file.open("rb") as stream:
        body = stream.read(MAX_BYTES + 1)
    try:
        answers = decode_submission(body, allow_bare=True)
    except InvalidSubmissionError as error:
        raise UserError(f"{'standard input' if is_stdin else file}: {error}") from None
    report = loaded_assignment.grader.grade(answers)
    if as_json:
        print_json(report)
    else:
        print_report(loaded_assignment, report)


@commands.command("key")
def show_answer_key(
    assignment: AssignmentName,
    as_json: AsJson = False,
    route: Annotated[
        str | None, typer.Option(help="The route to compute it on, such as numpy or r/noise-first.")
    ] = None,
) -> None:
    """Print an assignment's answer key. The JSON is a valid submission."""
    loaded_assignment = open_assignment(assignment)
    answers = loaded_assignment.grader.compute_answer_key(route=route)
    if as_json:
        print_json({"answers": answers})
    else:
        print_answer_key(loaded_assignment, answers)
