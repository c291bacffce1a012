"""Entry point of the `seedgrade` command.

Command modules import the rest of the package lazily, so that `--help` starts quickly.
"""

import atexit
import gc
import io
import os
import sys

import typer

from seedgrade.cli.commands import (
    authoring,
    build,
    bulk,
    checking,
    compiled_uploads,
    courses,
    database,
    grades,
    gradescope,
    lti,
    offerings,
    serve,
)
from seedgrade.errors import UserError


def create_cli() -> typer.Typer:
    """Build the Typer application and register every command."""
    cli = typer.Typer(
        help="Grade seeded statistics homework, and name the slip behind a wrong number.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    cli.add_typer(authoring.commands)
    cli.add_typer(build.commands)
    cli.add_typer(bulk.commands)
    cli.add_typer(checking.commands)
    cli.add_typer(compiled_uploads.commands)
    cli.add_typer(courses.commands)
    cli.add_typer(database.commands)
    cli.add_typer(grades.commands)
    cli.add_typer(gradescope.commands)
    cli.add_typer(lti.commands)
    cli.add_typer(offerings.commands)
    cli.add_typer(serve.commands)
    return cli


def main() -> None:
    """Run the command in `sys.argv`. A user or OS error prints one line and exits with status 2."""
    # The arrays are small: more BLAS threads would only busy-wait, and slow NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports create few cycles, so collecting during them, or at exit, would only cost time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe's encoding may lack "σ".
    try:
        create_cli()(prog_name="seedgrade")
    except (UserError, OSError) as error:
        hint = error.cli_hint if isinstance(error, UserError) else ""
        print(f"seedgrade: {error} {hint}".rstrip(), file=sys.stderr)
        sys.exit(2)
