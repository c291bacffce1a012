"""Schema migrations, with Alembic."""

import threading
from pathlib import Path

from sqlalchemy import inspect
lazy from alembic import command
lazy from alembic.config import Config

from seedgrade.errors import UserError
from seedgrade.store.database import Connection, Database

_MIGRATIONS_DIRECTORY = Path(__file__).parent
# Alembic keeps the running migration in module globals.
_ALEMBIC_LOCK = threading.Lock()


def migrate_database(database: Database) -> None:
    """Upgrade `database` to the latest revision.

    It runs in one locked transaction, so replicas can start concurrently.

    Raises:
        UserError: The database has a revision that this version does not know.
    """
    # Each file's name starts with its revision.
    known_revisions = sorted(
        script.name[:4] for script in _MIGRATIONS_DIRECTORY.glob("versions/[0-9]*.py")
    )
    with database.write("schema") as connection:
        current_revision = _get_revision(connection)
        if current_revision not in (None, *known_revisions):
            raise UserError("A later version of seedgrade made this database. Upgrade seedgrade.")
        if current_revision != known_revisions[-1]:
            _run_upgrade(connection)


def _get_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _run_upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS_DIRECTORY).replace("%", "%%"))
    with _ALEMBIC_LOCK:
        command.upgrade(config, "head")
