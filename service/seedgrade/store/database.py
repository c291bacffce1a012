"""Database connections and transactions."""

import logging
import shutil
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, Table, create_engine, event, exc, make_url, text
from sqlalchemy import Connection as Connection
lazy from filelock import FileLock
lazy from sqlalchemy.dialects import postgresql, sqlite

from seedgrade.errors import UserError
from seedgrade.store.tables import secrets

LOCK_TIMEOUT_SECONDS = 30
CONNECT_TIMEOUT_SECONDS = 3
_ADVISORY_LOCK = text("SELECT pg_advisory_xact_lock(:key)")
_UNAVAILABLE_MESSAGE = "The database is unavailable. Try again shortly."
_LOG_INTERVAL_SECONDS = 30
_PROBE_BYTES = 256 * 1024
_LOW_DISK_BYTES = 16 * 1024**2
_SQLITE_STORAGE_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)
_POSTGRESQL_STORAGE_ERRORS = ("53100", "58030", "25006")  # Disk full, I/O error, read-only.

logger = logging.getLogger("service.database")


class UnavailableError(UserError):
    """The database is unreachable, or the service is shutting down. A retry may succeed."""


class Database:
    """A connection pool for a SQLite file or a PostgreSQL database.

    Raises:
        UserError: `url` is neither. The message omits the URL, which can contain a password.
    """

    def __init__(self, url: str | URL) -> None:
        try:
            parsed_url = make_url(url)
        except exc.ArgumentError, ValueError:
            parsed_url = URL.create("unreadable")
        backend = parsed_url.get_backend_name()
        self.is_sqlite = backend == "sqlite"
        # SQLite's busy handler polls, so without this lock one thread can starve the others.
        self._write_lock: AbstractContextManager[object] = nullcontext()
        self._sqlite_path: Path | None = None
        self._has_storage_error = self._is_closed = False
        self._logged_cause, self._logged_at = "", 0.0
        if self.is_sqlite and parsed_url.database not in (None, "", ":memory:"):
            self.engine = _create_sqlite_engine(parsed_url)
            self._sqlite_path = Path(str(parsed_url.database)).resolve()
            self._write_lock = threading.Lock()
        elif backend in ("postgresql", "postgres"):
            self.engine = _create_postgresql_engine(parsed_url)
        else:
            raise UserError(
                "SEEDGRADE_DATABASE_URL must look like postgresql://user:password@host/name "
                "or sqlite:///path/to/file."
            )

    @classmethod
    def from_path(cls, path: Path) -> Database:
        """Open the SQLite database at `path`, creating the file if necessary."""
        return cls(URL.create("sqlite", database=str(path)))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Provide a connection whose every statement sees all previously committed data.

        Raises:
            UnavailableError: The database is unreachable, or a timeout expired.
        """
        try:
            with self.engine.connect() as connection:
                try:
                    yield connection
                finally:
                    if self._is_closed:  # A background thread has outlived the pool.
                        connection.invalidate()
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if _is_outage(error) or _is_storage_error(error):
                self._record_outage(error)
                raise UnavailableError(_UNAVAILABLE_MESSAGE) from error
            raise

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Provide a connection whose statements all see one snapshot, without blocking writers."""
        with self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, lock_name: str) -> Iterator[Connection]:
        """Provide a transaction that is durably committed when the block exits normally.

        Transactions with the same `lock_name` are serialized across processes and machines. Nesting
        them deadlocks.
        """
        with self._write_lock, self._lock_other_processes(), self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(_ADVISORY_LOCK, {"key": zlib.crc32(lock_name.encode())})
            yield connection
            connection.commit()

    def ping(self) -> None:
        """Raise UnavailableError if the database does not respond, or cannot store anything.

        It tries a write only after a storage error, or when the disk is nearly full.
        """
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1 FROM alembic_version").all()
        path = self._sqlite_path
        if self._has_storage_error or (path and shutil.disk_usage(path).free < _LOW_DISK_BYTES):
            with self.write("secrets") as connection:
                connection.execute(secrets.insert().values(name="probe", value="0" * _PROBE_BYTES))
                connection.execute(secrets.delete().filter_by(name="probe"))
            self._has_storage_error = False

    def close(self) -> None:
        """Close all pooled connections."""
        self._is_closed = True
        self.engine.dispose()

    @contextmanager
    def _lock_other_processes(self) -> Iterator[None]:
        """Hold a file lock, if this SQLite version can't safely commit during a checkpoint.

        SQLite checkpoints within a commit, after releasing its own write lock.
        """
        if self._sqlite_path is None or not has_wal_reset_bug(sqlite3.sqlite_version_info):
            yield
            return
        lock = FileLock(f"{self._sqlite_path}-lock", mode=0o600)
        try:
            acquired_lock = lock.acquire(LOCK_TIMEOUT_SECONDS, poll_interval=0.002)
        except OSError as error:  # Includes a timeout.
            self._record_outage(error)
            raise UnavailableError(_UNAVAILABLE_MESSAGE) from error
        with acquired_lock:
            yield

    def _record_outage(self, error: Exception) -> None:
        """Log the driver's message, which responses omit, without repeating it for each request."""
        self._has_storage_error |= _is_storage_error(error)
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        now = time.monotonic()
        if cause != self._logged_cause or now - self._logged_at > _LOG_INTERVAL_SECONDS:
            self._logged_cause, self._logged_at = cause, now
            logger.error("The database is unavailable: %s", cause)


def has_wal_reset_bug(version: tuple[int, ...]) -> bool:
    """Return whether SQLite `version` can lose a commit that races a checkpoint.

    See https://sqlite.org/wal.html#the_wal_reset_bug.
    """
    has_backport = (3, 44, 6) <= version < (3, 45) or (3, 50, 7) <= version < (3, 51)
    return version < (3, 51, 3) and not has_backport


def build_upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Build the dialect's INSERT statement for `table`, which supports `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _is_outage(error: exc.DBAPIError | exc.TimeoutError) -> bool:
    if isinstance(error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError):
        return True
    return error.connection_invalidated


def _is_storage_error(error: Exception) -> bool:
    cause = getattr(error, "orig", None)
    # The low byte of an extended SQLite result code is its primary code.
    sqlite_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
    sqlstate = getattr(cause, "sqlstate", None)
    return sqlite_code in _SQLITE_STORAGE_ERRORS or sqlstate in _POSTGRESQL_STORAGE_ERRORS


def _create_sqlite_engine(url: URL) -> Engine:
    # SQLite gives its journal the permissions of this file.
    path = Path(str(url.database))
    if not path.exists():
        path.touch(mode=0o600)
    engine = create_engine(
        url,
        connect_args={"timeout": LOCK_TIMEOUT_SECONDS, "isolation_level": None},
        pool_size=8,
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure_connection(connection: sqlite3.Connection, _: object) -> None:
        _enable_write_ahead_log(connection)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def _enable_write_ahead_log(connection: sqlite3.Connection) -> None:
    # Changing the journal mode ignores the busy timeout, and two processes can race to do it.
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _create_postgresql_engine(url: URL) -> Engine:
    timeouts = {"connect_timeout": CONNECT_TIMEOUT_SECONDS, "tcp_user_timeout": 10_000}
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={name: value for name, value in timeouts.items() if name not in url.query},
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        pool_timeout=10,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure_connection(connection: Any, _: object) -> None:
        # A replica that hangs in a transaction must not block the others indefinitely.
        connection.execute(f"SET lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'")
        connection.execute(
            f"SET idle_in_transaction_session_timeout = '{2 * LOCK_TIMEOUT_SECONDS}s'"
        )
        connection.execute(
            "SELECT set_config('synchronous_commit', 'on', false) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )
        connection.commit()

    return engine
