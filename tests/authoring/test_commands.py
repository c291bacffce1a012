"""`new`, `verify` and a custom assignments directory, through the installed command."""

import json
import shutil

import pytest

from seedgrade.authoring.scaffold import create_assignment
from seedgrade.catalog import Catalog
from seedgrade.errors import UserError


def test_a_new_assignment_verifies_and_is_known_by_its_id(seedgrade, tmp_path):
    assert "seedgrade verify course/week-2" in seedgrade("new", "course/week-2").stdout
    environment = {"SEEDGRADE_ASSIGNMENTS": str(tmp_path / "course")}
    process = seedgrade("verify", "week-2", "--seeds", "5", **environment)
    assert (process.returncode, "week-2 verifies" in process.stdout) == (0, True)
    answer_key = seedgrade("key", "week-2", "--json", **environment).stdout
    report = json.loads(
        seedgrade("check", "week-2", "-", "--json", stdin=answer_key, **environment).stdout
    )
    assert (report["assignment"], report["score"], report["max_score"]) == ("week-2", 5, 5)


def test_a_failed_check_exits_with_1(seedgrade, assignment_directory, edit_file):
    edit_file("{{ seeds.sample }}", "42", "handout.md")
    process = seedgrade("verify", assignment_directory, "--seeds", "2")
    assert (process.returncode, "line failed 1 of" in process.stdout) == (1, True)


def test_new_overwrites_nothing(assignment_directory, edit_file):
    edit_file("Fitting a line", "Mine")
    with pytest.raises(UserError, match="already exists"):
        create_assignment(assignment_directory)
    assert "Mine" in (assignment_directory / "assignment.py").read_text()


def test_new_rejects_a_name_that_is_not_a_valid_id(tmp_path):
    with pytest.raises(UserError, match="the directory name is the assignment id"):
        create_assignment(tmp_path / "week 2")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("original", "replacement", "line", "cause"),
    [
        ("def estimates(sample):", "def estimates(sample)", 20, "SyntaxError"),
        ("sample.y.mean()", "sample.z.mean()", 16, "AttributeError"),
        ("def estimates(sample)", "def estimates(smaple)", 19, "takes 'smaple'"),
        ('    """The mean of y."""\n', "", 13, "needs a docstring"),
        ("sample.y.mean()", "sample.y", 13, "got 40"),
        ("sample.y.mean()", "float('inf')", 13, "not a finite number"),
        ('seed="sample"', 'seed="train"', 7, "seed must be one of .*, got 'train'"),
        ("settings = {", "raise SystemExit('stop')\nsettings = {", 3, "stop"),
    ],
)
def test_a_broken_assignment_leaves_the_others_working(
    assignment_directory, edit_file, original, replacement, line, cause
):
    shutil.copytree(assignment_directory, assignment_directory.with_name("valid"))
    edit_file(original, replacement)
    catalog = Catalog(assignment_directory.parent)
    with pytest.raises(UserError, match=rf"assignment\.py, line {line}: .*{cause}"):
        catalog.get("line")
    assert catalog.get("valid").grader.compute_answer_key().keys() == {"a", "b", "c"}


def test_a_broken_assignment_is_one_line_in_the_terminal(
    seedgrade, assignment_directory, edit_file
):
    edit_file("sample.y.mean()", "sample.z.mean()")
    environment = {"SEEDGRADE_ASSIGNMENTS": str(assignment_directory.parent)}
    process = seedgrade("verify", "line", **environment)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "assignment.py, line 16" in process.stderr
    assert seedgrade("key", "hw1", **environment).returncode == 0
