"""`seedgrade gradescope`: builds an autograder zip."""

from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.arguments import AssignmentName, open_assignment
from seedgrade.formatting import format_points
lazy from seedgrade.bulk.exporters.output import validate_output_path, write_atomically
lazy from seedgrade.gradescope.autograder import get_autograded_parts
lazy from seedgrade.gradescope.bundle import write_autograder

commands = typer.Typer()


@commands.command("gradescope")
def build_autograder(
    assignment: AssignmentName,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The zip to write.", show_default="ID-autograder.zip"),
    ] = None,
    max_attempts: Annotated[
        int, typer.Option(min=1, help="How many different answers a student may try for a part.")
    ] = 10,
) -> None:
    """Build an autograder zip for Gradescope."""
    loaded_assignment = open_assignment(assignment)
    output = output or Path(f"{loaded_assignment.id}-autograder.zip")
    validate_output_path(output, [loaded_assignment.path] if loaded_assignment.path else [])
    with write_atomically(output) as stream:
        write_autograder(loaded_assignment, max_attempts, stream)
    parts = loaded_assignment.assignment.parts
    autograded_part_ids = get_autograded_parts(loaded_assignment)
    total_points = format_points(sum(parts[part].points for part in autograded_part_ids))
    print(f"Wrote {output}. It holds the key, so give it only to Gradescope.")
    print(f"Set the autograder's points to {total_points}. Students upload answers.json.")
    for part in parts.values():
        if part.points and part.id not in autograded_part_ids:
            points = format_points(part.points)
            print(f"Part {part.id} is marked by a person: add a manual question worth {points}.")
