"""The ASSIGNMENT argument of the commands that need no database."""

import os
from pathlib import Path
from typing import Annotated

import typer

lazy from seedgrade.catalog import Catalog, LoadedAssignment

AssignmentName = Annotated[
    str, typer.Argument(metavar="ASSIGNMENT", help="An assignment's id, directory or compiled zip.")
]


def open_assignment(name: str) -> LoadedAssignment:
    """Load an assignment by id or path. Ids are also looked up in `SEEDGRADE_ASSIGNMENTS`."""
    custom_directory = os.environ.get("SEEDGRADE_ASSIGNMENTS")
    return Catalog(Path(custom_directory) if custom_directory else None).open_assignment(name)
