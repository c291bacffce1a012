"""The commands that take a class's documents through marking to feedback."""

import json

from tests.cli.test_courses import run_command
from tests.support.class_documents import build_document, read_zip

__all__ = ["run_command"]


def test_from_a_document_to_feedback(run_command, tmp_path):
    document = build_document(is_ambiguous=True)
    (tmp_path / "ann.html").write_bytes(document)
    (tmp_path / "roster.csv").write_text("id,name\nann,Ann Lee\n")
    run_command("course create stat --title Statistics --timezone UTC")
    run_command("course enrol stat roster.csv -o tokens.csv")
    run_command("assignment publish stat hw1 --seeds shared")
    run_command("grades record stat hw1 ann.html")

    assert "2. second: linear 9.293776" in run_command("grades ambiguous stat hw1")
    run_command("grades settle stat hw1 ann d 2")
    assert "Noise favours the line." in run_command("grades queue stat hw1")
    run_command("grades mark stat hw1 ann k --tick 1 --tick 2 --comment Thin")
    run_command("grades rubric stat hw1 k --line 1 --points 1.25")
    run_command("grades rubric stat hw1 k --text Vague --points -1")
    assert "--line must be one of" in run_command("grades rubric stat hw1 k --delete", status=2)
    (grade,) = json.loads(run_command("grades show stat hw1 --json"))
    assert grade["score"] == 3 + 1 + 1.25 + 0.25

    run_command("grades files stat hw1 ann -o saved")
    assert next((tmp_path / "saved").glob("*-ann.html")).read_bytes() == document
    run_command("grades feedback stat hw1 -o feedback.zip")
    assert "Thin" in read_zip((tmp_path / "feedback.zip").read_bytes())["ann.html"]
