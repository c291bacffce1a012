"""`seedgrade backup`, `seedgrade restore` and `seedgrade admin-token`."""

from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.context import open_services, print_lines

commands = typer.Typer()

BackupFile = Annotated[Path, typer.Argument(metavar="FILE")]


@commands.command("backup")
def create_backup(file: BackupFile) -> None:
    """Copy the database into one new file, even while the service runs."""
    with open_services() as (services, principal):
        services.create_backup(principal, file)
    print_lines(f"Wrote {file}")


@commands.command("restore")
def restore_backup(file: BackupFile) -> None:
    """Restore a backup into a database that has no courses."""
    with open_services(create=True) as (services, principal):
        services.restore_backup(principal, file)
        course_ids = ", ".join(
            course.id for course in services.courses.list_visible_courses(principal)
        )
    print_lines(f"Restored {course_ids or 'no courses'}.")


@commands.command("admin-token")
def reissue_admin_token() -> None:
    """Replace the admin's token, and print the new one."""
    with open_services() as (services, principal):
        print_lines(services.accounts.reissue_admin_token(principal))
