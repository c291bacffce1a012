"""The commands for courses, from an empty directory to a gradebook."""

import csv
import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from seedgrade.catalog import Catalog
from seedgrade.cli import main
from seedgrade.courses import UnauthenticatedError
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from tests.courses.course_fixture import write_quiz


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, and return its output."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("SEEDGRADE_")]:
        monkeypatch.delenv(name)
    write_quiz(tmp_path / "own")
    monkeypatch.setenv("SEEDGRADE_ASSIGNMENTS", "own")
    monkeypatch.setenv("SEEDGRADE_PUBLIC_URL", "https://grades.example.edu")

    def run_command(line, status=0):
        monkeypatch.setattr(sys, "argv", ["seedgrade", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        captured = capsys.readouterr()
        assert exit_info.value.code == status, captured.err
        return captured.err if status else captured.out

    return run_command


@pytest.fixture
def course(run_command, tmp_path):
    (tmp_path / "roster.csv").write_text("student,name\n00429,=Ann\nbob,Bob\ncy,Cy\n")
    (tmp_path / "class.csv").write_text("student,a,c\n00429,111,Be\x1b[2Jcause\nbob,222,\n77,1,\n")
    run_command("course create stats --title Statistics --timezone America/New_York")
    run_command("course enrol stats roster.csv -o tokens.csv")
    run_command("assignment publish stats quiz --seeds personal")


def read_csv_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def authenticate_token(token):
    with CourseServices(Settings(), Catalog()) as services:
        principal = services.accounts.authenticate(token)
    return principal.role, principal.id


def get_scores(run_command):
    return [grade["score"] for grade in json.loads(run_command("grades show stats quiz --json"))]


def test_member_and_token_commands(run_command, course, tmp_path):
    ann = read_csv_rows(tmp_path / "tokens.csv")[0]
    assert (authenticate_token(ann["token"]), ann["name"]) == (("student", "00429"), "'=Ann")
    assert ann["sign_in_link"] == f"https://grades.example.edu/signin#{ann['token']}"
    assert (tmp_path / "tokens.csv").stat().st_mode & 0o077 == 0
    assert "only copy" in run_command("course enrol stats roster.csv -o tokens.csv", 2)
    assert "0 new tokens" in run_command("course enrol stats roster.csv -o again.xlsx")

    assert authenticate_token(run_command("course add stats ta --role staff").split()[0]) == (
        "staff",
        "ta",
    )
    assert "keeps their token" in run_command("course add stats bob")
    assert authenticate_token(run_command("course token stats 00429").split()[0]) == (
        "student",
        "00429",
    )
    with pytest.raises(UnauthenticatedError):
        authenticate_token(ann["token"])
    run_command("course remove stats cy")
    member_ids = [line.split()[0] for line in run_command("course people stats").splitlines()]
    assert member_ids == ["id", "00429", "bob", "ta"]
    assert authenticate_token(run_command("admin-token").strip()) == ("admin", "admin")
    assert "Statistics (UTC)" in run_command("course create stats --timezone utc")


def test_publish_changes_only_given_options(run_command, course):
    def get_policy():
        return json.loads(run_command("assignment list stats --json"))[0]["policy"]

    output = run_command(
        "assignment publish stats quiz --due 2999-02-01 --late-penalty 10% --points a=5"
    )
    assert "2999-02-01 23:59 EST" in output
    run_command("assignment publish stats quiz --attempts none --points b=3")
    assert get_policy() == {
        **get_policy(),
        "seeds": "personal",
        "max_attempts": None,
        "late_penalty": 0.1,
        "points": {"a": 5, "b": 3},
    }
    assert "2999-02-03 23:59" in run_command("assignment extend stats quiz bob --days 2")
    assert "2999-02-03 23:59" in run_command("assignment extend stats quiz bob --attempts 1")
    assert "2999-02-03 23:59" not in run_command(
        "assignment extend stats quiz bob --due 2999-02-09"
    )
    assert "bob" in run_command("assignment release stats quiz", 2)
    run_command("assignment extend stats quiz bob --undo")
    assert "released" in run_command("assignment release stats quiz")
    run_command("assignment publish stats quiz --due none --late-penalty none --points a=none")
    assert (get_policy()["due"], get_policy()["points"]) == (None, {"b": 3})
    assert run_command("assignment handout stats quiz bob") != run_command(
        "assignment handout stats quiz cy"
    )
    run_command("assignment withdraw stats quiz")
    assert "withdrawn" in run_command("assignment list stats")


def test_record_mark_regrade_and_export(run_command, course, tmp_path):
    assert "Nothing was stored" in run_command("grades record stats quiz class.csv --dry-run")
    assert get_scores(run_command) == [None, None, None]
    recorded = run_command("grades record stats quiz class.csv")
    assert "Recorded 2 students" in recorded
    assert "row 4" in recorded
    queue = run_command("grades queue stats quiz")
    assert "Gives a reason." in queue
    assert "\x1b" not in queue
    run_command("grades mark stats quiz 00429 c 3 --comment Good --answer 1")
    run_command("grades override stats quiz bob 1 --part b")
    assert get_scores(run_command) == [5, 1, None]
    assert "Started: 2 of 3" in run_command("assignment status stats quiz")
    assert len(run_command("grades history stats quiz").splitlines()) == 3
    assert " UTC" not in run_command("grades history stats quiz") + run_command(
        "course audit stats"
    )
    assert "Nobody is flagged" in run_command("grades flags stats quiz")

    write_quiz(tmp_path / "own", key=222)
    assert "has changed" in run_command("assignment status stats quiz")
    regrade_row = run_command("grades regrade stats quiz").splitlines()[1]
    assert regrade_row.split() == ["00429", "5", "3", "a:", "2", "->", "0"]
    assert get_scores(run_command) == [5, 1, None]
    run_command("grades regrade stats quiz --apply")
    run_command("grades override stats quiz bob --part b --undo")
    assert "Part c: 3 of 4. Good" in run_command("course audit stats --student 00429")

    run_command("grades export stats quiz -o grades.csv")
    assert [
        row["score"] and float(row["score"]) for row in read_csv_rows(tmp_path / "grades.csv")
    ] == [
        3,
        2,
        "",
    ]
    (tmp_path / "lms.csv").write_text("student,Quiz\nbob,\n00429,\n")
    run_command("grades export stats quiz --gradebook lms.csv --out-of 70 -o filled.csv")
    assert [row["Quiz"] for row in read_csv_rows(tmp_path / "filled.csv")] == ["20", "30"]


def test_backup_restores_into_postgresql(run_command, course, monkeypatch, postgres_url):
    run_command("grades record stats quiz class.csv")
    run_command("backup copy.db")
    assert "already has courses" in run_command("restore copy.db", 2)
    monkeypatch.setenv("SEEDGRADE_DATABASE_URL", postgres_url)
    assert "no courses" in run_command("course list")
    assert run_command("restore copy.db") == "Restored stats.\n"
    assert get_scores(run_command) == [2, 0, None]


def test_missing_database_is_error_and_is_not_created(run_command, tmp_path):
    assert "SEEDGRADE_DATA_DIR" in run_command("backup copy.db", 2)
    assert not (tmp_path / "seedgrade-data").exists()


def test_invalid_arguments_print_one_error_line(run_command, course):
    for line, expected in [
        ("course create x --timezone Mars", "time zone"),
        ("course people nothing", "no course"),
        ("course enrol stats missing.csv -o new.csv", "no such file"),
        ("assignment publish stats hw1", "--seeds"),
        ("assignment publish stats hw9 --seeds shared", "no assignment"),
        ("assignment publish stats quiz --seeds none", "shared"),
        ("assignment publish stats quiz --due soon", "not a time"),
        ("assignment publish stats quiz --attempts 2.5", "whole number"),
        ("assignment publish stats quiz --points 3", "PART=NUMBER"),
        ("assignment publish stats quiz --due 2027-01-01 --late-penalty 10", "from 0 to 1"),
        ("grades override stats quiz bob", "--undo"),
        ("grades export stats quiz -o grades.pdf", ".csv"),
        ("restore roster.csv", "not a seedgrade backup"),
    ]:
        (error_line,) = run_command(line, 2).splitlines()
        assert expected in error_line


def test_first_example_in_manual_runs(seedgrade, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/courses.md").read_text()
    (tmp_path / "roster.csv").write_text("id,name\n00429,Ann Lee\n")
    for line in manual.split("```sh\n")[1].split("```")[0].splitlines():
        process = seedgrade(*line.split()[1:])
        assert process.returncode == 0, process.stderr
    assert "00429,Ann Lee" in (tmp_path / "grades.csv").read_text(encoding="utf-8-sig")
    seedgrade("assignment", "publish", "stat101", "hw1", "--part-attempts", "e=3")
    (offering,) = json.loads(seedgrade("assignment", "list", "stat101", "--json").stdout)
    assert (offering["attempts"]["d"], offering["attempts"]["e"]) == (10, 3)
