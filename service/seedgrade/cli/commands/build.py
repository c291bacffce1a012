"""`seedgrade build`."""

from pathlib import Path
from typing import Annotated
lazy import dataclasses

import typer
lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

from seedgrade.compiler.options import (
    DEFAULT_BUDGET_SECONDS,
    DEFAULT_MAX_MUTANT_COUNT,
    BuildOptions,
)
from seedgrade.errors import UserError
lazy from seedgrade.bulk.exporters.output import validate_output_path, write_atomically
lazy from seedgrade.compiler.build import build_assignment
lazy from seedgrade.compiler.summary import format_summary

commands = typer.Typer()


class _ProgressBar:
    def __init__(self, display: Progress) -> None:
        self._display = display
        self._task_id = display.add_task("Starting")

    def start_stage(self, description: str, step_count: int) -> None:
        self._display.reset(self._task_id, description=description, total=step_count)

    def advance_stage(self) -> None:
        self._display.advance(self._task_id)


@commands.command("build")
def build_archive(
    sources: Annotated[
        list[Path],
        typer.Argument(help="Solutions in .R, .Rmd, .qmd, .py or .ipynb files. Each is a route."),
    ],
    output_path: Annotated[
        Path, typer.Option("--output", "-o", help="ID.zip, where ID is the assignment's id.")
    ],
    variant_count: Annotated[
        int, typer.Option("--variants", help="The size of the pool of personal seeds.")
    ] = 1,
    data_files: Annotated[
        list[Path] | None, typer.Option("--data", help="A file that students download. Repeatable.")
    ] = None,
    python: Annotated[
        str | None, typer.Option(help="The interpreter that runs a Python source.")
    ] = None,
    job_count: Annotated[
        int | None,
        typer.Option("--jobs", min=1, help="Worker processes.", show_default="one for each core"),
    ] = None,
    budget_seconds: Annotated[
        float,
        typer.Option("--budget", min=0, help="CPU seconds for the mutants of each source."),
    ] = DEFAULT_BUDGET_SECONDS,
    max_mutant_count: Annotated[
        int, typer.Option("--max-mutants", min=0, help="How many to run; 0 gives a quick draft.")
    ] = DEFAULT_MAX_MUTANT_COUNT,
) -> None:
    """Compile an R or Python solution into an assignment."""
    if output_path.suffix.lower() != ".zip":
        raise UserError(f"--output must end in .zip, got {output_path}.")
    options = BuildOptions(
        assignment_id=output_path.stem,
        sources=tuple(sources),
        variant_count=variant_count,
        data_files=tuple(data_files or ()),
        python=python,
        budget_seconds=budget_seconds,
        max_mutant_count=max_mutant_count,
    )
    if job_count is not None:
        options = dataclasses.replace(options, job_count=job_count)
    validate_output_path(output_path, [*options.sources, *options.data_files])
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        result = build_assignment(options, _ProgressBar(bar))
    with write_atomically(output_path) as stream:
        stream.write(result.archive.content)
    typer.echo(format_summary(result))
    typer.echo(f"Wrote {output_path}.")
