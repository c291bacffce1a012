"""Backup and restore. A backup is a SQLite file, whichever database it is made from."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, LargeBinary, exc, func, inspect, select

from seedgrade.errors import UserError
from seedgrade.store import tables
from seedgrade.store.database import Database
from seedgrade.store.migrations import migrate_database

COPY_BATCH_SIZE = 2000


def create_backup(database: Database, path: Path) -> None:
    """Write a consistent snapshot of a live database to `path`, atomically.

    Raises:
        UserError: `path` exists, or its directory does not.
    """
    if path.exists():
        raise UserError(f"{path} already exists. Choose another name.")
    if not path.parent.is_dir():
        raise UserError(f"There is no directory {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
        temporary_path = Path(temporary_directory, "backup")
        with closing(Database.from_path(temporary_path)) as backup:
            migrate_database(backup)
            with database.snapshot() as source, backup.write("schema") as target:
                _copy_tables(source, target)
        temporary_path.rename(path)
    os.sync()


def restore_backup(database: Database, path: Path) -> None:
    """Load the backup at `path` into `database`, in one transaction.

    Raises:
        UserError: The file is not an intact backup, or `database` already has courses.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        # Migrating an older backup modifies it, so open a copy.
        temporary_path = shutil.copyfile(path, Path(temporary_directory, "backup"))
        with closing(Database.from_path(temporary_path)) as backup:
            if not _is_valid_backup(backup):
                raise UserError(f"{path} is not a seedgrade backup, or it is damaged.")
            migrate_database(backup)
            with backup.snapshot() as source, database.write("schema") as target:
                if target.scalar(select(func.count()).select_from(tables.courses)):
                    raise UserError("This database already has courses. Restore into a new one.")
                _copy_tables(source, target)


def _is_valid_backup(backup: Database) -> bool:
    try:
        with backup.engine.connect() as connection:
            is_intact = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            return is_intact and inspect(connection).has_table(tables.grade_records.name)
    except exc.DatabaseError:
        return False


def _copy_tables(source: Connection, target: Connection) -> None:
    for table in reversed(tables.metadata.sorted_tables):
        target.execute(table.delete())
    for table in tables.metadata.sorted_tables:
        holds_files = any(isinstance(column.type, LargeBinary) for column in table.columns)
        batch_size = 1 if holds_files else COPY_BATCH_SIZE
        rows = source.execute(select(table).execution_options(yield_per=batch_size))
        for batch in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
        id_column = table.autoincrement_column
        if id_column is not None and target.dialect.name == "postgresql":
            sequence = func.pg_get_serial_sequence(table.name, id_column.name)
            target.execute(select(func.setval(sequence, func.max(id_column))))
