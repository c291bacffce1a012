"""Fixtures that run a test on SQLite and on a real, throw-away PostgreSQL."""

import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest


def _find_postgres_directory():
    pg_ctl_path = shutil.which("pg_ctl")
    if pg_ctl_path:
        return Path(pg_ctl_path).parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")
    return max(
        (path.parent for path in installed), key=lambda path: float(path.parent.name), default=None
    )


class PostgresServer:
    """A server on a free loopback port, which a test may stop and start."""

    def __init__(self, bin_directory, directory):
        self._bin_directory = bin_directory
        self._directory = directory
        self._database_numbers = itertools.count()
        self._user_options = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(directory, nobody.pw_uid, nobody.pw_gid)
            self._user_options = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.running = False
        self._run_program(
            "initdb", "-U", "seedgrade", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )

    def _run_program(self, program, *arguments):
        command = [self._bin_directory / program, "-D", self._directory / "data", *arguments]
        result = subprocess.run(
            command, cwd=self._directory, capture_output=True, text=True, **self._user_options
        )
        assert result.returncode == 0, result.stdout + result.stderr

    def start(self):
        if not self.running:
            # Committed data survives the crash of a process without fsync, and tests run faster.
            options = f"-h 127.0.0.1 -p {self.port} -k {self._directory} -c fsync=off"
            self._run_program("pg_ctl", "start", "-w", "-l", self._directory / "log", "-o", options)
            self.running = True

    def stop(self):
        """Stops as a crash would, with no checkpoint and no notice to clients."""
        if self.running:
            self._run_program("pg_ctl", "stop", "-w", "-m", "immediate")
            self.running = False

    def get_url(self, name):
        return f"postgresql://seedgrade@127.0.0.1:{self.port}/{name}"

    def create_database(self):
        self.start()
        name = f"test_{next(self._database_numbers)}"
        with psycopg.connect(self.get_url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.get_url(name)


@pytest.fixture(scope="session")
def postgres():
    bin_directory = _find_postgres_directory()
    if bin_directory is None:
        pytest.skip("PostgreSQL is not installed")
    # Not under pytest's directory, which another user may not enter.
    with tempfile.TemporaryDirectory(prefix="seedgrade-pg-") as directory:
        server = PostgresServer(bin_directory, Path(directory))
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture
def postgres_url(postgres):
    """An empty database on a running server."""
    return postgres.create_database()


@pytest.fixture
def same_seeds_every_run(monkeypatch):
    """Otherwise a wrong answer would now and then match by chance."""
    fixed_secrets = SimpleNamespace(token_hex=lambda size: "0" * size)
    monkeypatch.setattr("seedgrade.courses.offerings.seeds.secrets", fixed_secrets)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path, same_seeds_every_run):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'seedgrade.db'}"
    return request.getfixturevalue("postgres_url")
