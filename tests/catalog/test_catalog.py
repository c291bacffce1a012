import json
import shutil

import pytest

from seedgrade.catalog import BrokenAssignmentError, Catalog, UnknownAssignmentError
from seedgrade.errors import UserError

VALID_SOURCE = '''from reference import Assignment, Normal, Number

homework = Assignment("Means", seeds={"data": 1}, settings={"n": 10})

@homework.data(seed="data")
def sample(stream, n):
    return stream.draw(Normal(n))

@homework.part("a", Number())
def mean(sample):
    """The mean of {n} draws."""
    return sample.mean()
'''


def create_catalog(tmp_path, source, handout=None):
    (tmp_path / "mine").mkdir(exist_ok=True)
    (tmp_path / "mine/assignment.py").write_text(source)
    if handout:
        (tmp_path / "mine/handout.md").write_text(handout)
    return Catalog(tmp_path)


def test_custom_assignment_is_listed_with_the_bundled_ones(tmp_path):
    catalog = create_catalog(tmp_path, VALID_SOURCE)
    assert {"hw1", "mine"} <= {loaded.id for loaded in catalog.list_assignments()}
    assert catalog.get("mine").grader.grade({"a": 0.132}).score == 1
    assert catalog.get("mine").render_handout().markdown == (
        "The data seed is 1.\n\n## (a)\n\nThe mean of 10 draws.\n"
    )


@pytest.mark.parametrize(
    ("original", "replacement", "line", "cause"),
    [
        ("def mean(sample):", "def mean(sample)", 10, "SyntaxError"),
        ("sample.mean()", "sample.maen()", 12, "maen"),
        ("def mean(sample)", "def mean(smaple)", 9, "'smaple', which is not a setting"),
        ('seed="data"', 'seed="date"', 5, "seed must be one of .*, got 'date'"),
        ("sample.mean()", "sample", 9, "must have 1 value"),
        ("sample.mean()", "float('nan')", 9, "not a finite number"),
        ('"""The mean of {n} draws."""', "", 9, "needs a docstring"),
        ("Number())", "Number(), m=3)", 9, "overrides m, which it never uses"),
        ('{"data": 1}', '{"data": 2**31}', 3, "integer from 0"),
        ("sample.mean()", "exit(1)", 12, "SystemExit"),
    ],
)
def test_load_error_names_the_line_and_affects_no_other_assignment(
    tmp_path, original, replacement, line, cause
):
    catalog = create_catalog(tmp_path, VALID_SOURCE.replace(original, replacement))
    with pytest.raises(BrokenAssignmentError, match=f"assignment.py, line {line}: .*{cause}"):
        catalog.get("mine")
    assert catalog.get("hw1").grader.grade({"a": 0.8}).parts["a"].status == "correct"


def test_handout_error_names_the_line(tmp_path):
    with pytest.raises(BrokenAssignmentError, match=r"handout.md, line 2: 'm' is undefined"):
        create_catalog(tmp_path, VALID_SOURCE, "Draw\n{{ m }} values.").get("mine").render_handout()


def test_handout_syntax_error_names_the_line(tmp_path):
    with pytest.raises(BrokenAssignmentError, match=r"handout.md, line 2: unexpected"):
        create_catalog(tmp_path, VALID_SOURCE, "Draw\n{{ n } values.").get("mine").render_handout()


def test_only_the_command_line_may_name_a_path(tmp_path, catalog):
    create_catalog(tmp_path, VALID_SOURCE)
    assert catalog.open_assignment(str(tmp_path / "mine")).id == "mine"
    with pytest.raises(UnknownAssignmentError, match="hw1"):
        catalog.get(str(tmp_path / "mine"))
    with pytest.raises(UserError, match="does not exist"):
        Catalog(tmp_path / "absent")


def test_the_version_follows_the_source_but_not_its_line_endings(tmp_path):
    sources = (VALID_SOURCE, VALID_SOURCE.replace("\n", "\r\n"), VALID_SOURCE.replace("10", "20"))
    same, crlf, changed = (
        create_catalog(tmp_path, source).get("mine").version for source in sources
    )
    assert same == crlf != changed


def test_handout_key_and_r_solution_all_follow_a_one_line_edit(tmp_path, hw1, rscript):
    source = shutil.copytree(hw1.directory, tmp_path / "hw1") / "assignment.py"
    source.write_text(source.read_text().replace("n=300", "n=200"))
    edited, seeds = Catalog(tmp_path).get("hw1"), {"train": 5, "test": 66, "replication": 777}
    assert "$n = 200$" in edited.render_handout().parts["j"]
    assert "**66**" in edited.render_handout(seeds).parts["d"]
    assert "f(x) = -1 + 0.5x + 0.2x^{2}" in edited.render_handout().intro
    answers = json.loads(rscript(edited.render_r_solution(seeds)))["answers"]
    assert edited.grader.grade(answers, seeds).score == 12
    assert hw1.grader.grade(answers, seeds).parts["j"].status == "incorrect"


def test_handout_encoding_error_names_the_line(tmp_path):
    catalog = create_catalog(tmp_path, VALID_SOURCE)
    (tmp_path / "mine/handout.md").write_text("Draw\n10 ± 2 values.", encoding="cp1252")
    with pytest.raises(BrokenAssignmentError, match=r"handout.md, line 2: this file isn't UTF-8"):
        catalog.get("mine").render_handout()


@pytest.mark.parametrize(
    ("source_text", "expected"),
    [
        ("n <- 40  # rows\nn <- n + 1", "n <- 10  # rows\nn <- n + 1"),
        ("seed_data=7; n = 40; k <- 1", "seed_data=1; n = 10; k <- 1"),
        ("n <- c(1,\n       2)\nx <- rnorm(n)", "n <- 10\nx <- rnorm(n)"),
        ("f(k = 1,\nn = 40,\nm = 2)", "f(k = 1,\nn = 40,\nm = 2)"),
    ],
)
def test_settings_in_solution_r_are_updated_however_they_are_written(
    tmp_path, source_text, expected
):
    catalog = create_catalog(tmp_path, VALID_SOURCE)
    (tmp_path / "mine/solution.R").write_text(source_text)
    assert catalog.get("mine").render_r_solution() == expected
