import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.browsers", "tests.support.databases", "tests.support.servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def catalog():
    from seedgrade.catalog import Catalog

    return Catalog()


@pytest.fixture(scope="session")
def hw1(catalog):
    return catalog.get("hw1")


@pytest.fixture(scope="session")
def rscript():
    """Runs R code and returns what it prints."""
    packages = (
        "for (p in c('jsonlite', 'curl', 'boot', 'class', 'tibble', 'knitr')) find.package(p)"
    )
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    if subprocess.run(["Rscript", "-e", packages], capture_output=True).returncode:
        pytest.skip("R lacks one of jsonlite, curl, boot, class, tibble and knitr")

    def run(code, **env):
        result = subprocess.run(
            ["Rscript", "-e", "source(file('stdin'), print.eval = TRUE)"],
            input=code,
            capture_output=True,
            text=True,
            env={**os.environ, "LC_ALL": "C.UTF-8", **env},
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def r_json(rscript):
    """Evaluates an R expression, at full precision."""
    return lambda code: json.loads(
        rscript(f"cat(jsonlite::toJSON(local({{{code}}}), digits = I(17), auto_unbox = TRUE))")
    )


@pytest.fixture
def seedgrade(tmp_path):
    """Runs the installed command in a temporary directory."""

    def run(*arguments, stdin=None, **env):
        return subprocess.run(
            [Path(sys.executable).with_name("seedgrade"), *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env={**os.environ, "SEEDGRADE_DATA_DIR": str(tmp_path / "data"), **env},
        )

    return run
