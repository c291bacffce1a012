from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from filelock import FileLock

from seedgrade.errors import UserError
from seedgrade.store.database import Database, UnavailableError, has_wal_reset_bug
from seedgrade.store.migrations import migrate_database


@pytest.fixture
def counter_database(database_url):
    with closing(Database(database_url)) as database:
        with database.write("count") as connection:
            connection.exec_driver_sql("CREATE TABLE counter AS SELECT 0 AS n")
        yield database


def read_counter(connection):
    return connection.exec_driver_sql("SELECT n FROM counter").scalar()


def increment_counter(database):
    with database.write("count") as connection:
        connection.exec_driver_sql(f"UPDATE counter SET n = {read_counter(connection) + 1}")


def test_write_transactions_are_serialized_across_pools(counter_database, database_url):
    with closing(Database(database_url)) as other_database, ThreadPoolExecutor(6) as executor:
        list(executor.map(increment_counter, [counter_database, other_database] * 30))
    with counter_database.read() as connection:
        assert read_counter(connection) == 60


def test_failed_write_is_rolled_back(counter_database):
    with pytest.raises(KeyError), counter_database.write("count") as connection:
        connection.exec_driver_sql("UPDATE counter SET n = 5")
        raise KeyError
    with counter_database.read() as connection:
        assert read_counter(connection) == 0


def test_snapshot_is_isolated_and_does_not_block_writers(counter_database):
    with counter_database.snapshot() as connection:
        assert read_counter(connection) == 0
        increment_counter(counter_database)
        assert read_counter(connection) == 0
    with counter_database.read() as connection:
        assert read_counter(connection) == 1


def test_commits_are_synchronous(counter_database):
    query, expected = (
        ("PRAGMA synchronous", 2)
        if counter_database.is_sqlite
        else ("SHOW synchronous_commit", "on")
    )
    with counter_database.read() as connection:
        assert connection.exec_driver_sql(query).scalar() == expected


def test_new_database_file_is_private(tmp_path):
    Database.from_path(tmp_path / "odd ?name%20.db").close()
    assert (tmp_path / "odd ?name%20.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("url", ["hunter2", "mysql://me:hunter2@db/x", "sqlite://"])
def test_invalid_url_is_rejected_without_echoing_it(url):
    with pytest.raises(UserError, match="SEEDGRADE_DATABASE_URL") as raised:
        Database(url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("3.40.1", True),
        ("3.44.6", False),
        ("3.46.1", True),
        ("3.50.7", False),
        ("3.51.2", True),
        ("3.51.3", False),
    ],
)
def test_sqlite_versions_with_the_wal_reset_bug(version, expected):
    assert has_wal_reset_bug(tuple(map(int, version.split(".")))) == expected


def test_old_sqlite_holds_a_file_lock_until_the_commit_ends(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 46, 1))
    database, lock = Database.from_path(tmp_path / "db"), FileLock(tmp_path / "db-lock")
    with database.write("any"), pytest.raises(TimeoutError):
        lock.acquire(blocking=False)
    with lock.acquire(blocking=False):
        assert lock.is_locked
    database.close()


def test_full_database_is_not_ready_and_logs_the_cause(tmp_path, caplog):
    database = Database.from_path(tmp_path / "db")
    migrate_database(database)
    with database.read() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1").all()
    with pytest.raises(UnavailableError), database.write("any") as connection:
        connection.exec_driver_sql("INSERT INTO secrets VALUES ('large', hex(zeroblob(100000)))")
    assert "disk is full" in caplog.text
    with pytest.raises(UnavailableError):
        database.ping()
    database.close()  # A new connection has no page limit.
    database.ping()
    database.close()
