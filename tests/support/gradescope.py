"""Runs an autograder zip's two scripts as Gradescope does, with a controlled PATH."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

PYTHON = Path(sys.executable).resolve()
# Two correct parts worth 3 and 0 points, an authored slip worth 0.5, and a prose part.
ANSWERS = {"a": 0.8, "d": [9.29378, 9.58316, 9.64819], "e": "9.00000", "k": "Because."}
EXPECTED_SCORE = 3.5


def run_command(*command, **options):
    """Run `command`, assert that it succeeds, and return the completed process."""
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process


def create_bin_directory(directory, **programs):
    """Create a PATH directory that holds only bash and symlinks to `programs`."""
    bash = shutil.which("bash")
    if bash is None:
        pytest.skip("bash is not installed")
    directory.mkdir()
    for name, target in {"bash": bash, **programs}.items():
        (directory / name).symlink_to(target)
    return directory


def read_requirement_names(zip_path):
    """Return the distribution names that the zip's requirements.txt pins."""
    with zipfile.ZipFile(zip_path) as archive:
        lines = archive.read("requirements.txt").decode().split()
    return {line.partition("==")[0].lower() for line in lines}


def run_autograder_scripts(zip_path, root, **variables):
    """Unpack an hw1 autograder under `root`, run both scripts on `ANSWERS`, and return the results.

    `variables` are added to the scripts' environment, and must include PATH.
    """
    source = root / "source"
    with zipfile.ZipFile(zip_path) as archive:
        for member in archive.infolist():
            Path(archive.extract(member, source)).chmod(member.external_attr >> 16)
    (root / "submission").mkdir()
    (root / "submission/answers.json").write_text(json.dumps({"answers": ANSWERS}))
    metadata = {"assignment": {"total_points": "12.0"}, "previous_submissions": []}
    (root / "submission_metadata.json").write_text(json.dumps(metadata))
    # Byte-compiling NumPy and SciPy would be most of pip's CPU time.
    variables = {"AUTOGRADER_ROOT": root, "PYTHONPATH": "", "PIP_COMPILE": "0", **variables}
    environment = os.environ | {name: str(value) for name, value in variables.items()}

    run_command(source / "setup.sh", env=environment, cwd=root)
    process = run_command(source / "run_autograder", env=environment, cwd=root)
    assert (process.stdout, process.stderr) == ("", "")
    for package_directory in source.glob("venv/lib/*/site-packages"):
        shutil.rmtree(package_directory)  # pytest retains temporary directories, and this is large.
    return json.loads((root / "results/results.json").read_text())
