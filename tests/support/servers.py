"""Live `seedgrade serve` processes on free loopback ports, for tests and benchmarks."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

ADMIN_TOKEN = "admin-token-for-the-tests-0123456789"


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def build_auth_headers(token):
    return {"Authorization": f"Bearer {token}"}


class LiveServer:
    """Settings are given by their full names; None unsets one. Restarts keep the port and data."""

    def __init__(self, directory, *arguments, port=None, **settings):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.port = port or find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = self.directory / "data"
        program = Path(sys.executable).with_name("seedgrade")
        self.command = [program, "serve", "--port", str(self.port), *map(str, arguments)]
        environment = {
            **{
                name: value
                for name, value in os.environ.items()
                if not name.startswith("SEEDGRADE_")
            },
            "SEEDGRADE_DATA_DIR": self.data_dir,
            "SEEDGRADE_ADMIN_TOKEN": ADMIN_TOKEN,
            **settings,
        }
        self.environment = {
            name: str(value) for name, value in environment.items() if value is not None
        }
        self.admin_token = self.environment.get("SEEDGRADE_ADMIN_TOKEN")
        self.process = None
        self._clients = []

    @property
    def log(self):
        """The server's combined standard output and standard error."""
        return (self.directory / "server.log").read_text()

    def launch(self):
        with (self.directory / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        return self

    def wait_until_healthy(self):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success:
                    return self
            time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    def start(self):
        return self.launch().wait_until_healthy()

    def create_client(self, token=None):
        """An httpx client for this server, closed when the server is."""
        headers = build_auth_headers(token) if token else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        self._clients.append(client)
        return client

    def stop(self):
        """Send SIGTERM and return the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        """Send SIGKILL to the server's process group."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.stop()


@pytest.fixture
def serve(tmp_path):
    """`serve(*arguments, **settings)` starts a server that lasts for one test."""
    with contextlib.ExitStack() as servers:

        def start(*arguments, **settings):
            port = settings.pop("port", None) or find_free_port()
            server = LiveServer(tmp_path / f"server-{port}", *arguments, port=port, **settings)
            return servers.enter_context(server)

        yield start


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server for a whole test module."""
    with LiveServer(tmp_path_factory.mktemp("server")) as live_server:
        yield live_server


@pytest.fixture
def make_app(tmp_path, same_seeds_every_run):
    """`make_app(**settings)` gives a client of an app in this process, which is much quicker."""
    from fastapi.testclient import TestClient

    from seedgrade.app import create_app
    from seedgrade.settings import Settings

    with contextlib.ExitStack() as apps:

        def create_client(**settings):
            settings = {"data_dir": tmp_path / "data", "admin_token": ADMIN_TOKEN, **settings}
            return apps.enter_context(TestClient(create_app(Settings(**settings))))

        yield create_client
