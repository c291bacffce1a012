"""Runs the autograder in a child process, so that a crash or a hang can't lose the history.

It imports only the standard library and `history`.
"""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from seedgrade.gradescope.history import UploadHistory

SETTINGS_FILENAME = "autograder.json"
# For each of two runs. Gradescope's default timeout is 10 minutes.
TIMEOUT_SECONDS = 240

_AUTOGRADER_COMMAND = (sys.executable, "-m", "seedgrade.gradescope.autograder")
_FAILURE_MESSAGE = (
    "This upload could not be graded. No attempt was used, and your earlier results still count. "
    "Upload it again, and tell your instructor if this repeats."
)


def read_metadata(root: Path) -> dict[str, Any]:
    """Return Gradescope's submission metadata, which is empty outside Gradescope."""
    path = root / "submission_metadata.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def read_settings(root: Path) -> dict[str, Any]:
    """Return the assignment's id and the attempt limit, as the zip states them."""
    settings: dict[str, Any] = json.loads((root / "source" / SETTINGS_FILENAME).read_bytes())
    return settings


def write_results(root: Path, results: dict[str, Any]) -> None:
    """Replace `results.json` atomically. The results are text, and the output is hidden."""
    formats = dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text")
    partial_path = root / "results" / "results.partial"
    partial_path.parent.mkdir(exist_ok=True)
    partial_path.write_text(
        json.dumps({**results, **formats, "stdout_visibility": "hidden"}, indent=1)
    )
    partial_path.replace(partial_path.with_suffix(".json"))


def supervise_grading(root: Path) -> None:
    """Write results that repeat the previous upload's, then let the autograder replace them.

    If it fails, it runs again without diagnosis, which is most of the author's code that it runs.
    """
    history = UploadHistory.from_metadata(read_metadata(root), read_settings(root)["max_attempts"])
    previous_results = history.previous_results
    write_results(
        root,
        {
            "score": previous_results.get("score", history.min_score),
            "output": _FAILURE_MESSAGE,
            "tests": previous_results.get("tests", []),
            "extra_data": history.build_extra_data(),
        },
    )
    for options in ([], ["--no-diagnosis"]):
        with suppress(subprocess.SubprocessError):
            command = [*_AUTOGRADER_COMMAND, *options]
            subprocess.run(command, cwd=root / "source", timeout=TIMEOUT_SECONDS, check=True)
            return


if __name__ == "__main__":
    supervise_grading(Path.cwd().parent)
