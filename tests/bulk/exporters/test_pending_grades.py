"""A filled gradebook leaves out a score that still depends on a person's decision."""

import pytest
from typer.testing import CliRunner

from seedgrade.cli import create_cli
from tests.support.class_documents import build_document, build_zip

EXPORT = "Student,ID,Section,Homework 1 (55)\n    Points Possible,,,14\nAnn,901,A,\nBo,902,A,11\n"


def get_filled_ids(text):
    return [line.split(",")[1] for line in text.splitlines()[1:]]


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    """Run a command beside an export and two documents, of which 902's has an ambiguous answer."""
    monkeypatch.chdir(tmp_path)
    documents = {
        f"{name}_{student_id}_7{student_id}_hw1.html": build_document(
            "An essay.", is_ambiguous=student_id == 902
        )
        for name, student_id in [("ann", 901), ("bo", 902)]
    }
    (tmp_path / "class.zip").write_bytes(build_zip(documents))
    (tmp_path / "export.csv").write_text(EXPORT)

    def run(command):
        result = CliRunner().invoke(
            create_cli(), command, env={"SEEDGRADE_DATA_DIR": "data"}, catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_bulk_withholds_an_ambiguous_score_but_leaves_prose_to_the_lms(run_command, tmp_path):
    command = "bulk hw1 class.zip --gradebook export.csv"
    output = run_command(command)
    assert get_filled_ids((tmp_path / "export-filled.csv").read_text()) == ["901"]
    assert "ambiguous or unmarked answer to part d" in output
    assert "No score includes marks for part k" in output
    run_command(f"{command} --include-pending")
    assert get_filled_ids((tmp_path / "export-filled.csv").read_text()) == ["901", "902"]


def test_a_course_withholds_an_ambiguous_score(run_command, tmp_path):
    def export(options=""):
        run_command(f"grades export stats hw1 --gradebook export.csv -o filled.csv {options}")
        return get_filled_ids((tmp_path / "filled.csv").read_text())

    run_command("course create stats --title Statistics --timezone UTC")
    run_command("course enrol stats export.csv -o tokens.csv")
    run_command("assignment publish stats hw1 --seeds shared")
    run_command("grades record stats hw1 class.zip")
    assert export() == ["901"]
    assert export("--include-pending") == ["901", "902"]
