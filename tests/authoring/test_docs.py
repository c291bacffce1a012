"""Runs the examples of docs/authoring.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import reference
from seedgrade.authoring.verify import verify_assignment
from seedgrade.catalog.loading import load_assignment

PAGE = (Path(__file__).parents[2] / "docs" / "authoring.md").read_text(encoding="utf-8")
TUTORIAL, API = PAGE.partition("\n## A first assignment\n")[2].split("\n## The API\n")


def extract_code_blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_tutorial_runs_as_documented(tmp_path, rscript):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "COLUMNS": "1000"}

    def run_shell(script):
        return subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env, text=True)

    create_script, check_script = extract_code_blocks(TUTORIAL, "sh")
    run_shell(create_script)
    for language, name in (
        ("python", "assignment.py"),
        ("markdown", "handout.md"),
        ("r", "solution.R"),
    ):
        [text] = extract_code_blocks(TUTORIAL, language)
        (tmp_path / "coverage" / name).write_text(text, encoding="utf-8")
    output = run_shell(check_script)
    assert "coverage verifies.\n" in output
    assert " ".join(extract_code_blocks(TUTORIAL, "text")[0].split()) in output


def test_three_numeric_parts_take_at_most_30_lines(assignment_directory):
    assert len(extract_code_blocks(TUTORIAL, "python")[0].splitlines()) <= 30
    assert len((assignment_directory / "assignment.py").read_text().splitlines()) <= 30


@pytest.fixture
def simulation(tmp_path):
    (tmp_path / "assignment.py").write_text(
        "\n".join(extract_code_blocks(API, "python")), encoding="utf-8"
    )
    return load_assignment(tmp_path)


def test_the_simulation_verifies(simulation):
    assert [
        result for result in verify_assignment(simulation, 20) if result.failures or result.warnings
    ] == []


R_SIMULATION = """
simulate <- function(n) {{
  set.seed(11)
  replicate(500, {{ x <- rnorm(n, sd = 8); c(mean(x), {quantile} * sd(x) / sqrt(n)) }})
}}
count <- function(s) list(covers = sum(abs(s[1, ]) <= s[2, ]), misses = sum(abs(s[1, ]) > s[2, ]))
list(a = {times} * mean(simulate(12)[2, ]), b = count(simulate(12)), c = count(simulate(40)))
"""


@pytest.mark.parametrize(
    ("quantile", "times", "scores", "cause"),
    [
        ("qt(0.95, n - 1)", 2, [2, 2, 2], None),
        ("qnorm(0.95)", 2, [0, 1, 1], "z-for-t"),
        ("qt(0.95, n - 1)", 1, [1, 2, 2], "half-width"),
    ],
)
def test_slips_and_follow_through_score_as_described(
    simulation, r_json, quantile, times, scores, cause
):
    parts = simulation.grader.grade(
        r_json(R_SIMULATION.format(quantile=quantile, times=times))
    ).parts
    assert [parts[part_id].score for part_id in "abc"] == scores
    assert next((reported.id for reported in parts["a"].causes), None) == cause


def test_every_public_name_is_documented():
    annotation_only_names = {"Array", "Criteria", "Draws", "Prose"}
    assert {
        n for n in reference.__all__ if not re.search(rf"`{n}\b", PAGE)
    } <= annotation_only_names
