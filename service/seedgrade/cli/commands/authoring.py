"""`seedgrade new` and `seedgrade verify`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.arguments import AssignmentName, open_assignment
lazy from seedgrade.authoring.scaffold import TEMPLATE_FILENAMES, create_assignment
lazy from seedgrade.authoring.verify import verify_assignment

commands = typer.Typer()

_STATUS_COLOURS = {"ok": "green", "warning": "yellow", "skipped": "yellow", "failed": "red"}
_MAX_DETAIL_LINES = 8


@commands.command("new")
def scaffold_assignment(
    directory: Annotated[Path, typer.Argument(help="Its name becomes the assignment's id.")],
) -> None:
    """Create an assignment from a template that passes verification."""
    create_assignment(directory)
    # A bare name could be confused with the id of another assignment.
    path = str(directory) if len(directory.parts) != 1 else f"./{directory}"
    typer.echo(f"Wrote {', '.join(TEMPLATE_FILENAMES)} in {directory}. Edit them, and then run:")
    typer.echo(f"  seedgrade verify {shlex.quote(path)}")


@commands.command("verify")
def run_verification(
    assignment: AssignmentName,
    seeds: Annotated[int, typer.Option(min=1, help="How many other sets of seeds to try.")] = 200,
) -> None:
    """Test an assignment. Exits with 1 if a check fails."""
    loaded_assignment = open_assignment(assignment)
    statuses = []
    for result in verify_assignment(loaded_assignment, seeds):
        statuses.append(result.status)
        status = typer.style(f"{result.status:<8}", fg=_STATUS_COLOURS[result.status])
        typer.echo(f"{status} {result.subject}")
        details = [line for line in (*result.failures, result.skipped, *result.warnings) if line]
        if len(details) > _MAX_DETAIL_LINES:
            details[_MAX_DETAIL_LINES:] = [f"And {len(details) - _MAX_DETAIL_LINES} more."]
        for line in (*details, *result.details):
            typer.echo(f"{'':<8}   {line}")
    if "failed" in statuses:
        typer.echo(
            f"{loaded_assignment.id} failed {statuses.count('failed')} of {len(statuses)} checks."
        )
        raise typer.Exit(1)
    caveat = ", but was not compared with R" if "skipped" in statuses else ""
    typer.echo(f"{loaded_assignment.id} verifies{caveat}.")
