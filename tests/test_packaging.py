"""The wheel and a git install, each used from a virtual environment outside the checkout."""

import json
import os
import shutil
import sys
import venv
from pathlib import Path

import pytest

from tests.support.gradescope import (
    EXPECTED_SCORE,
    PYTHON,
    create_bin_directory,
    read_requirement_names,
    run_autograder_scripts,
    run_command,
)

ROOT = Path(__file__).parents[1]


def run_installed(environment_directory, program, *arguments, **options):
    """Run a program of the virtual environment, with no access to the checkout's modules."""
    options = {"cwd": environment_directory, "env": os.environ | {"PYTHONPATH": ""}, **options}
    return run_command(environment_directory / "bin" / program, *arguments, **options).stdout


@pytest.fixture(scope="module")
def shared_environment(tmp_path_factory):
    """One virtual environment for both installs, so that the dependencies are installed once."""
    directory = tmp_path_factory.mktemp("environment")
    venv.create(directory, symlinks=True, with_pip=True)
    yield directory
    shutil.rmtree(directory)


@pytest.fixture(scope="module", params=["wheel", "git"])
def environment(request, shared_environment, tmp_path_factory):
    """The virtual environment's directory, with seedgrade installed from one source."""
    if request.param == "wheel":
        wheel_directory = tmp_path_factory.mktemp("wheel")
        run_command(sys.executable, "-m", "build", "--wheel", "--outdir", wheel_directory, ROOT)
        (package,) = wheel_directory.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    options = ["--no-compile", "--only-binary", ":all:", "--constraint", ROOT / "constraints.txt"]
    run_installed(shared_environment, "pip", "install", *options, package)
    yield shared_environment
    run_installed(shared_environment, "pip", "uninstall", "--yes", "seedgrade")


def test_top_level_packages_are_only_seedgrade_and_reference(environment):
    (record,) = environment.glob("lib/*/site-packages/seedgrade-*.dist-info/RECORD")
    top_level_names = {line.partition("/")[0] for line in record.read_text().splitlines()}
    # ".." leads to the console script.
    assert top_level_names - {"..", record.parent.name} == {"seedgrade", "reference"}


def test_commands_grade_hw1_and_find_their_data_files(environment, tmp_path):
    submission = (ROOT / "assignments/hw1/examples/right.json").read_text()
    report = run_installed(
        environment, "seedgrade", "check", "hw1", "-", "--json", input=submission
    )
    assert json.loads(report)["score"] == 12
    run_installed(environment, "seedgrade", "new", tmp_path / "first")
    assert (tmp_path / "first/assignment.py").is_file()
    run_installed(environment, "seedgrade", "course", "--help")


def test_gradescope_zip_runs_without_seedgrade_installed(environment, tmp_path):
    zip_path = tmp_path / "autograder.zip"
    run_installed(environment, "seedgrade", "gradescope", "hw1", "--output", zip_path)
    assert "seedgrade" not in read_requirement_names(zip_path)
    bin_directory = create_bin_directory(tmp_path / "bin", python3=PYTHON)
    results = run_autograder_scripts(zip_path, tmp_path, PATH=bin_directory)
    assert results["score"] == EXPECTED_SCORE
