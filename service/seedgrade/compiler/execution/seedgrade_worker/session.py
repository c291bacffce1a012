"""The request loop of the Python worker.

Each request is one line of JSON on standard input. Each response is one line of JSON on standard
output, after `RESPONSE_PREFIX`. `execution/protocol.py` describes the operations.
"""

import _thread
import builtins
import contextlib
import json
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from .state import RANDOM_STATE, Workspace, set_random_state
from .values import describe_parameters, describe_value, encode_value

RESPONSE_PREFIX = "\nSEEDGRADE_RESPONSE "
SOLUTION_FILE_NAME = "<solution>"
WATCHDOG_INTERVAL_SECONDS = 0.1
IMPORT_GRACE_SECONDS = 0.5


class Watchdog:
    """Interrupts the main thread when the process has used its CPU time limit."""

    def __init__(self) -> None:
        self._deadline = float("inf")
        signal.signal(signal.SIGINT, self._handle_interrupt)
        threading.Thread(target=self._poll, daemon=True).start()

    @contextlib.contextmanager
    def limit(self, cpu_seconds: float) -> Iterator[None]:
        """Raise `KeyboardInterrupt` in the block once it has used `cpu_seconds`."""
        self._deadline = time.process_time() + cpu_seconds
        try:
            yield
        finally:
            self._deadline = float("inf")

    def _handle_interrupt(self, _: int, frame: FrameType | None) -> None:
        # An interrupted import would leave its modules broken for every later request.
        if any("importlib" in f.f_code.co_filename for f, _line in traceback.walk_stack(frame)):
            self._deadline = max(self._deadline, time.process_time() + IMPORT_GRACE_SECONDS)
        elif time.process_time() > self._deadline:
            raise KeyboardInterrupt

    def _poll(self) -> None:
        while True:
            time.sleep(WATCHDOG_INTERVAL_SECONDS)
            if time.process_time() > self._deadline:
                _thread.interrupt_main()


class InterpreterSession:
    """Implements the operations. Each public method is one of them."""

    def __init__(self) -> None:
        self._workspace = Workspace()
        self._watchdog = Watchdog()
        self._working_directory = Path.cwd()
        self._captured: dict[str, Any] | None = None
        self._captured_pieces: dict[int, Any] = {}
        vars(builtins).update(
            SEEDGRADE_ANSWER=self._capture_answer,
            display=print,
            __file__=str(self._working_directory / "solution.py"),
        )

    def run(
        self, statements: list[str], random_seed: int, figure_indexes: list[int]
    ) -> dict[str, Any]:
        """Run `statements` in an ordinary namespace."""
        self._reset(random_seed)
        namespace = {"__name__": "__main__"}
        results = []
        figures = {}
        for index, code in enumerate(statements):
            results.append(self._run_statement(code, namespace))
            pyplot = sys.modules.get("matplotlib.pyplot")
            if index in figure_indexes and pyplot and pyplot.get_fignums():
                figures[index] = pyplot.gcf()
            if results[-1]["error"]:
                break
        for index, figure in figures.items():
            with tempfile.NamedTemporaryFile(suffix=".png", delete=False) as file:
                figure.savefig(file, format="png", dpi=110)
            results[index]["figure_path"] = file.name
        return {"results": results}

    def trace(self, statements: list[str], random_seed: int) -> dict[str, Any]:
        """Run `statements`, recording their reads, their writes and a snapshot after each."""
        self._reset(random_seed)
        workspace = self._workspace = Workspace()
        results = []
        for index, code in enumerate(statements):
            workspace.begin_statement(index, code, keep=set(workspace.variables) | {RANDOM_STATE})
            result = self._run_statement(code, workspace.namespace)
            reads, writes = workspace.record_statement()
            variables = {
                n: describe_value(v) for n, v in workspace.variables.items() if n in writes
            }
            results.append({**result, "reads": reads, "writes": writes, "variables": variables})
            if result["error"]:
                break
        return {"results": results}

    def execute(
        self,
        index: int,
        code: str,
        dirty: list[str],
        timeout: float,
        random_seed: int | None,
        is_first: bool,
    ) -> dict[str, Any]:
        """Run `code` in place of statement `index`, keeping the variables in `dirty`."""
        if is_first:
            self._workspace.discard_variables()
        self._workspace.begin_statement(index, code, keep=set(dirty))
        if random_seed is not None:
            set_random_state(random_seed)
        result = self._run_statement(code, self._workspace.namespace, timeout)
        return {**result, "dirty": self._workspace.find_differences(index, set(dirty))}

    def inspect(self, index: int, expressions: list[str]) -> dict[str, Any]:
        """Describe each of `expressions`, as evaluated after statement `index`."""
        descriptions: list[dict[str, Any] | None] = []
        for code in expressions:
            self._workspace.discard_variables()
            self._workspace.begin_statement(index + 1, code, keep=set())
            try:
                value = eval(f"({code})", self._workspace.namespace)
                parameters = describe_parameters(value) if callable(value) else []
                descriptions.append({**describe_value(value), "parameters": parameters})
            except Exception:
                descriptions.append(None)
        return {"descriptions": descriptions}

    def _capture_answer(self, value: Any, position: int = 0) -> Any:
        self._captured_pieces[position] = value
        pieces = [piece for _, piece in sorted(self._captured_pieces.items())]
        self._captured = encode_value(pieces if position else value)
        return value

    def _reset(self, random_seed: int) -> None:
        os.chdir(self._working_directory)
        set_random_state(random_seed)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
            pyplot.show = lambda *_, **__: pyplot.close("all")  # type: ignore[attr-defined]

    def _run_statement(
        self, code: str, namespace: dict[str, Any], timeout: float = float("inf")
    ) -> dict[str, Any]:
        self._captured, self._captured_pieces = None, {}
        result: dict[str, Any] = {"error": None}
        start = time.process_time()
        try:
            with self._watchdog.limit(timeout):
                exec(compile(code, SOLUTION_FILE_NAME, "exec"), namespace)
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == SOLUTION_FILE_NAME]
            result = {"error": describe_error(error), "error_line": lines[0] if lines else 1}
        return {**result, "value": self._captured, "cpu_seconds": time.process_time() - start}


def describe_error(error: BaseException) -> str:
    """Return the cause of `error` as one message."""
    if isinstance(error, ModuleNotFoundError):
        return (
            f"the Python module {error.name} is not installed for {sys.executable}; install it, "
            "or pass another interpreter with --python"
        )
    return f"{type(error).__name__}: {error}"


def main() -> None:
    """Answer requests until standard input closes."""
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    responses = os.fdopen(os.dup(1), "w", encoding="utf-8")
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_descriptor, 0)
    os.dup2(null_descriptor, 1)
    warnings.simplefilter("ignore")
    sys.path[:2] = [str(Path.cwd())]  # The solution imports modules from its own directory.
    os.chdir(sys.argv[2])
    session = InterpreterSession()
    for line in requests:
        request = json.loads(line)
        response = getattr(session, request["operation"])(**request["arguments"])
        print(RESPONSE_PREFIX + json.dumps(response), file=responses, flush=True)
