"""The autograder zip's content, and its two scripts in new virtual environments."""

import os
import shutil
import subprocess
import zipfile

import pytest

from seedgrade.gradescope.bundle import write_autograder
from tests.support.gradescope import (
    EXPECTED_SCORE,
    PYTHON,
    create_bin_directory,
    read_requirement_names,
    run_autograder_scripts,
    run_command,
)


@pytest.fixture(scope="module")
def zip_path(hw1, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "autograder.zip"
    with path.open("wb") as stream:
        write_autograder(hw1, 10, stream)
    return path


def find_older_python():
    """Return a Python 3 that is older than 3.15 and can create a virtual environment with pip."""
    probe = "import ensurepip, sys; sys.exit(sys.version_info >= (3, 15))"
    search_path = os.pathsep.join([os.defpath, os.environ["PATH"]])
    for name in ["python3", *(f"python3.{minor}" for minor in range(10, 15))]:
        python = shutil.which(name, path=search_path)
        if python and subprocess.run([python, "-c", probe], capture_output=True).returncode == 0:
            return python
    pytest.skip("no Python older than 3.15 is installed")


def read_venv_config(root):
    lines = (root / "source/venv/pyvenv.cfg").read_text().splitlines()
    return dict(line.split(" = ", 1) for line in lines)


def test_zip_holds_no_server_code_or_server_libraries(zip_path):
    with zipfile.ZipFile(zip_path) as archive:
        names = archive.namelist()
    assert "assignments/hw1/assignment.py" in names
    assert not [name for name in names if name.startswith(("seedgrade/store", "seedgrade/http"))]
    requirement_names = read_requirement_names(zip_path)
    assert {"numpy", "scipy"} <= requirement_names
    assert requirement_names.isdisjoint({"seedgrade", "fastapi", "sqlalchemy", "pandas"})


def test_scripts_use_a_supported_python_on_path(zip_path, tmp_path):
    bin_directory = create_bin_directory(tmp_path / "bin", **{"python3.15": PYTHON})
    results = run_autograder_scripts(zip_path, tmp_path, PATH=bin_directory)
    assert "uv" not in read_venv_config(tmp_path)
    assert (results["score"], results["output_format"]) == (EXPECTED_SCORE, "text")
    tests = {test["name"][1]: test for test in results["tests"]}
    assert sum(test["max_score"] for test in tests.values()) == 12
    assert (tests["d"]["status"], tests["e"]["score"]) == ("passed", 0.5)


def test_scripts_install_uv_when_path_has_only_an_older_python(zip_path, tmp_path):
    """As on Ubuntu 22.04, except that uv finds this test's Python instead of downloading one."""
    system_directory = tmp_path / "system"
    run_command(find_older_python(), "-m", "venv", system_directory)
    bin_directory = create_bin_directory(tmp_path / "bin")
    results = run_autograder_scripts(
        zip_path,
        tmp_path,
        PATH=f"{system_directory / 'bin'}{os.pathsep}{bin_directory}",
        UV_PYTHON_SEARCH_PATH=PYTHON.parent,
        UV_PYTHON_DOWNLOADS="never",
    )
    assert (tmp_path / "source/uv/bin/uv").is_file()
    config = read_venv_config(tmp_path)
    assert "uv" in config
    assert config["version_info"].startswith("3.15")
    assert results["score"] == EXPECTED_SCORE
