"""`seedgrade serve`."""

import logging
import os
import signal
import socket
import sys
import tempfile
from typing import Annotated

import typer
lazy import uvicorn
lazy from uvicorn.supervisors import Multiprocess

from seedgrade.errors import UserError
lazy from seedgrade.app import prepare_server
lazy from seedgrade.http.logs import build_log_config
lazy from seedgrade.http.protocol import LimitedHttpProtocol

commands = typer.Typer()

# Docker sends SIGKILL 10 s after SIGTERM. Unfinished work is in the database by then.
SHUTDOWN_TIMEOUT_SECONDS = 5


@commands.command("serve")
def run_server(
    host: Annotated[
        str, typer.Option(help="Use 0.0.0.0 to accept remote connections.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that serve HTTP.")] = 1,
) -> None:
    """Run the service."""
    # uvicorn drains in-flight requests and then re-raises SIGTERM, which is a normal exit.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        _create_listener(host, port) as listener,
        tempfile.TemporaryDirectory() as metrics_directory,
    ):
        if workers > 1:
            # Each server process has its own grading workers, so they divide the cores.
            core_share = max(1, (os.process_cpu_count() or 1) // workers)
            os.environ.setdefault("SEEDGRADE_GRADING_WORKERS", str(core_share))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_directory
        _run_uvicorn(listener, workers)


def _create_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UserError(f"Can't listen on {host}, port {port}: {error.strerror}.") from error


def _run_uvicorn(listener: socket.socket, workers: int) -> None:
    config = uvicorn.Config(
        "seedgrade.app:create_worker",
        factory=True,
        workers=workers,
        lifespan="on",
        http=LimitedHttpProtocol,
        ws="none",
        log_config=build_log_config(),
        access_log=False,
        server_header=False,
        # Longer than a typical proxy's idle timeout, so that it never reuses a closed connection.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
        timeout_worker_healthcheck=60,
    )
    prepare_server()
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    logging.getLogger("service").info("Serving at %s, with the API's manual at /docs", url)
    if workers > 1:
        Multiprocess(config, sockets=[listener]).run()
    else:
        uvicorn.Server(config).run([listener])
