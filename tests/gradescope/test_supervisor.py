"""Uploads whose grading crashes or never ends."""

import json

import pytest

from seedgrade.gradescope import supervisor
from tests.gradescope.test_autograder import (
    CORRECT_ANSWERS,
    GradescopeStudent,
    get_test_result,
)
from tests.workers import slow_assignment


def run_supervisor(root, student, answers, assignment_id):
    """Grade an upload in `root`, which is laid out as `/autograder` is."""
    for name in ("source/assignments", "submission"):
        (root / name).mkdir(parents=True, exist_ok=True)
    settings = {"assignment": assignment_id, "max_attempts": student.max_attempts}
    (root / "source/autograder.json").write_text(json.dumps(settings))
    (root / "submission/answers.json").write_text(json.dumps(answers))
    metadata = {"previous_submissions": student.previous}
    (root / "submission_metadata.json").write_text(json.dumps(metadata))
    supervisor.supervise_grading(root)
    results = json.loads((root / "results/results.json").read_text())
    student.add_upload(results)
    return results


@pytest.mark.parametrize("failure", ["crash", "timeout"])
def test_failed_run_keeps_best_answers_and_attempts(hw1, tmp_path, monkeypatch, failure):
    (tmp_path / "uploads").mkdir()
    student = GradescopeStudent(hw1, tmp_path / "uploads", max_attempts=2)
    if failure == "timeout":
        monkeypatch.setattr(supervisor, "TIMEOUT_SECONDS", 0)
    assignment_id = "hw1" if failure == "timeout" else "missing"
    if failure == "timeout":  # Even before any history exists.
        assert run_supervisor(tmp_path, student, {"e": 4.44444}, assignment_id)["score"] == 0
    student.upload({"d": CORRECT_ANSWERS["d"], "e": 5.55555})
    results = run_supervisor(tmp_path, student, {"e": 6.66666}, assignment_id)
    assert (results["score"], get_test_result(results, "d")["score"]) == (3, 3)
    assert "No attempt was used" in results["output"]
    assert "Attempts left: 1" in get_test_result(student.upload({"a": 0.8}), "e")["output"]
    assert student.upload({"e": CORRECT_ANSWERS["e"]})["score"] == 4


def test_answers_are_checked_when_only_their_diagnosis_crashes(tmp_path):
    slow_assignment.write_slow_assignment(tmp_path / "source/assignments", slow_assignment.CRASH)
    student = GradescopeStudent(None, tmp_path, max_attempts=2)
    results = run_supervisor(tmp_path, student, {"a": 1.23456789}, "slow")
    assert "Attempts left: 1" in get_test_result(results, "a")["output"]
    assert "search for a cause" in results["output"]
