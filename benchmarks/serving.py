"""Shared by the HTTP benchmarks: the wrk load generator, an echo baseline and a live server."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.servers import LiveServer


@dataclass
class HttpRequest:
    """A POST request with a JSON body and an optional bearer token."""

    path: str
    body: object
    token: str = ""


@dataclass
class LoadResult:
    """The totals of one wrk run."""

    requests: int
    requests_per_second: float
    errors: int


@contextmanager
def run_seedgrade_server(**settings: str) -> Iterator[LiveServer]:
    """Run seedgrade with one worker, default logs and metrics, and no rate limits."""
    with (
        tempfile.TemporaryDirectory() as directory,
        LiveServer(directory, SEEDGRADE_RATE_LIMIT="off", **settings) as server,
    ):
        yield server


def create_echo_server(directory: str) -> LiveServer:
    """Create, but don't start, the FastAPI baseline with one worker and no access log."""
    server = LiveServer(directory)
    server.command = [
        *(sys.executable, "-m", "uvicorn", "benchmarks.echo:app"),
        *("--port", str(server.port), "--no-access-log"),
    ]
    return server


@contextmanager
def run_echo_server() -> Iterator[LiveServer]:
    """Run the FastAPI baseline."""
    with tempfile.TemporaryDirectory() as directory, create_echo_server(directory) as server:
        yield server


_WRK_SCRIPT = """
local calls, index = {}, 0
function init()
  for line in io.lines(%s) do
    local path, token, body = line:match("([^\\t]*)\\t([^\\t]*)\\t(.*)")
    local headers = {["Content-Type"] = "application/json"}
    if token ~= "" then headers["Authorization"] = "Bearer " .. token end
    calls[#calls + 1] = wrk.format("POST", path, headers, body)
  end
end
function request()
  index = index %% #calls + 1
  return calls[index]
end
function done(summary)
  local e = summary.errors
  print("RESULT", summary.requests, summary.duration,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


def run_wrk(
    server: LiveServer, requests: Sequence[HttpRequest], seconds: int, connections: int = 64
) -> LoadResult:
    """Post `requests` to `server` in round-robin order for `seconds`."""
    if not shutil.which("wrk"):
        sys.exit("This benchmark needs wrk.")
    requests_path, script_path = (
        Path(server.directory, "calls.tsv"),
        Path(server.directory, "calls.lua"),
    )
    requests_path.write_text(
        "".join(
            f"{request.path}\t{request.token}\t{json.dumps(request.body)}\n" for request in requests
        )
    )
    script_path.write_text(_WRK_SCRIPT % json.dumps(str(requests_path)))
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{script_path}"]
    output = subprocess.check_output(["wrk", *options, server.url], text=True)
    count, microseconds, errors = map(int, re.findall(r"\d+", output.split("RESULT")[1]))
    return LoadResult(count, count / microseconds * 1e6, errors)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
