"""Starts one R or Python worker process, and exchanges requests with it."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from seedgrade.compiler.execution.protocol import RESPONSE_PREFIX
from seedgrade.compiler.syntax.dialects import Language

_PYTHON_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); from seedgrade_worker.session import main; main()"
)
# There is one worker for each core, so numerical libraries must not start threads of their own.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    "MPLBACKEND": "Agg",
    "PYTHONIOENCODING": "utf-8",
}
_MAX_STDERR_CHARACTERS = 300


class WorkerExitError(Exception):
    """The worker process exited, or was killed at its timeout, before it responded."""


@dataclass(frozen=True)
class WorkerConfig:
    """How to start the workers of one source.

    A worker starts in `source_directory`, so that a project's `.Rprofile` and modules apply. It
    runs the solution in a temporary directory, so that the solution overwrites no file. `files`
    maps paths relative to that directory to the files or directories that are copied there.
    """

    language: Language
    executable: str
    source_directory: Path
    files: Mapping[PurePath, Path] = field(default_factory=dict)


class Worker:
    """A worker process, which is started on demand and again after it exits."""

    def __init__(self, config: WorkerConfig) -> None:
        self.config = config
        self.traced_codes: list[str] | None = None  # The statements whose snapshots it holds.
        self._process: subprocess.Popen[bytes] | None = None
        self._resources = contextlib.ExitStack()
        self._stderr_path = Path()
        self._is_cancelled = False

    def send_request(self, operation: str, timeout_seconds: float, /, **arguments: object) -> bytes:
        """Run `operation`, and return its JSON response.

        Raises:
            WorkerExitError: The process exited, or ran for longer than `timeout_seconds`.
            CancelledError: `cancel` was called.
        """
        if self._is_cancelled:
            raise CancelledError
        process = self._process or self._start()
        assert process.stdin is not None and process.stdout is not None
        request = {"operation": operation, "arguments": arguments}
        line = _format_r_value(request) if self.config.language == "r" else json.dumps(request)
        timer = threading.Timer(timeout_seconds, process.kill)
        timer.start()
        try:
            with contextlib.suppress(OSError):
                process.stdin.write(line.encode() + b"\n")
                process.stdin.flush()
            while response := process.stdout.readline():
                if response.startswith(RESPONSE_PREFIX):
                    return response.removeprefix(RESPONSE_PREFIX)
        finally:
            timer.cancel()
        exit_code = process.wait()
        stderr = self._stderr_path.read_text(encoding="utf-8", errors="replace")
        self.close()
        raise WorkerExitError(
            f"{self.config.executable} exited with code {exit_code}, or exceeded the time limit "
            f"of {timeout_seconds:.0f} s. {stderr[-_MAX_STDERR_CHARACTERS:]}"
        )

    def cancel(self) -> None:
        """Fail the request in progress and every later one. Any thread can call this."""
        self._is_cancelled = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        """Stop the process, and remove its temporary directory."""
        if self._process is not None:
            self._process.kill()
        self._process = self.traced_codes = None
        with contextlib.suppress(BrokenPipeError):
            self._resources.close()

    def _start(self) -> subprocess.Popen[bytes]:
        temporary = tempfile.TemporaryDirectory(prefix="seedgrade-", ignore_cleanup_errors=True)
        root = Path(self._resources.enter_context(temporary))
        working_directory = self._copy_files(root)
        package_directory = Path(__file__).parent
        if self.config.language == "r":
            arguments = [str(package_directory / "worker.R")]
        else:
            arguments = ["-c", _PYTHON_BOOTSTRAP, str(package_directory)]
        self._stderr_path = root / "stderr.txt"
        with self._stderr_path.open("wb") as stderr:
            process = subprocess.Popen(
                [self.config.executable, *arguments, str(working_directory)],
                cwd=self.config.source_directory,
                env={**os.environ, **_ENVIRONMENT, "TMPDIR": str(root)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        self._process = self._resources.enter_context(process)
        return process

    def _copy_files(self, root: Path) -> Path:
        """Create the working directory, deep enough for paths that begin with `..`."""
        depth = max((path.parts.count("..") for path in self.config.files), default=0)
        working_directory = root.joinpath(*["work"] * (depth + 1))
        working_directory.mkdir(parents=True)
        for relative_path, original in self.config.files.items():
            target = (working_directory / relative_path).resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            if original.is_dir():
                shutil.copytree(original, target, dirs_exist_ok=True)
            else:
                shutil.copyfile(original, target)
        return working_directory


def _format_r_value(value: object) -> str:
    """Return ASCII R code, on one line, that evaluates to `value`."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case str() if not value.isascii():
            return f"intToUtf8(c({','.join(str(ord(character)) for character in value)}))"
        case dict():
            return f"list({','.join(f'{k}={_format_r_value(v)}' for k, v in value.items())})"
        case list() | tuple():
            return f"list({','.join(map(_format_r_value, value))})"
    return json.dumps(value)
