"""Follows the README in a copy of the project, and checks the manual's links."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import LiveServer

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
IGNORED_PATTERNS = shutil.ignore_patterns(".*", "__pycache__", "seedgrade-data")


def find_code_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.DOTALL | re.MULTILINE)


def test_readme_commands_work_in_a_new_copy(tmp_path):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    project = shutil.copytree(ROOT, tmp_path / "project", ignore=IGNORED_PATTERNS)
    serve, request, test, _, _, commands = find_code_blocks("sh")
    server = LiveServer(tmp_path, MAKEFLAGS=None, PYTHONPATH=None, PIP_ONLY_BINARY=":all:")
    server.environment["ARGS"] = f"--port {server.port}"
    server.command = ["sh", "-c", f"cd {project} && exec {serve}"]
    env = server.environment | {"PATH": f"{project}/.venv/bin{os.pathsep}{os.environ['PATH']}"}

    def run(script):
        return subprocess.check_output(["sh", "-ec", script], cwd=project, env=env, text=True)

    run("make .venv/installed")  # Which may take longer than a server may to start.
    try:
        server.start()
        report = json.loads(run(request.replace("http://127.0.0.1:8000", server.url)))
    finally:
        server.kill()
    assert report["parts"]["d"] == json.loads(*find_code_blocks("json"))
    assert "A test set of 1,000 rows" in run(commands)
    assert "00429" in (project / "report.html").read_text()
    assert "pytest" in run(test.replace("make", "make --dry-run", 1))


def test_make_run_stops_with_one_line_on_an_older_python(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    older_python = tmp_path / "python3.14"
    older_python.write_text(
        f"#!{sys.executable}\nimport sys\nsys.version_info = (3, 14, 2)\nexec(sys.argv[2])\n"
    )
    older_python.chmod(0o755)
    command = ["make", "run", f"PYTHON={older_python}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "needs Python 3.15" in line
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_every_link_resolves(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
