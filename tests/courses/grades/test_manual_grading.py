from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest

from seedgrade.courses import ConflictError, Extension, InvalidValueError, NotFoundError
from seedgrade.courses.submissions.submission_service import ClassFileRow


def test_prose_is_queued_until_marked_and_requeued_when_rewritten(quiz):
    quiz.submit("bob", c="Bob's reason.")
    quiz.now += timedelta(minutes=1)
    quiz.submit("ann", a=111, c="Ann's reason.")
    bob, ann = quiz.list_manual_answers()
    assert (bob.answer, bob.rubric, bob.max_points) == ("Bob's reason.", ("Gives a reason.",), 4)
    assert quiz.get_grade("ann").pending == ["c"]

    grade = quiz.mark_answer("ann", "c", 3, "Nearly.", ann.number)
    assert (grade.score, grade.pending) == (5, [])
    report = quiz.submit("ann", c="Ann's reason.").parts["c"]
    assert (report.status, report.score, report.feedback) == ("partial", 3, "Nearly.")
    assert quiz.list_manual_answers() == [bob]
    assert quiz.list_manual_answers(include_marked=True)[1].marked_by == "prof"
    assert quiz.mark_answer("ann", "c", 2).score == 4

    assert quiz.submit("ann", c="A better reason.").grade == 4
    with pytest.raises(ConflictError, match="rewritten"):
        quiz.mark_answer("ann", "c", 0, number=ann.number)
    assert quiz.list_manual_answers()[1].answer == "A better reason."
    assert quiz.mark_answer("ann", "c", 4).score == 6
    changes = [
        (entry.actor, entry.before, entry.after) for entry in quiz.list_audit_entries("mark")
    ]
    assert changes == [("prof", 4, 6), ("prof", 5, 4), ("prof", 2, 5)]


def test_late_penalty_applies_to_marks(quiz):
    quiz.publish(due=quiz.now - timedelta(hours=1), late_penalty=0.25)
    quiz.submit("ann", c="Late.")
    quiz.now += timedelta(days=30)
    assert quiz.mark_answer("ann", "c", 4).score == 3


def test_override_persists_until_removed(quiz):
    def set_override(points, part=None, reason=""):
        return quiz.set_override("ann", points, part, reason).score

    assert set_override(0.5, "a", "Copied") == 0.5
    assert quiz.submit("ann", a=111).grade == 0.5
    assert quiz.get_student_assignment("ann").parts["a"].override.reason == "Copied"
    assert set_override(0) == 0
    assert set_override(None, "a") == 0
    assert set_override(None) == 2
    assert quiz.list_audit_entries("override")[-1].detail == "Part a: 0.5. Copied"


def test_invalid_mark_changes_nothing(quiz):
    quiz.submit("ann", a=1, c="Text.")
    for student, part, points, error in [
        ("ann", "c", 5, InvalidValueError),
        ("ann", "c", float("nan"), InvalidValueError),
        ("ann", "a", 1, InvalidValueError),
        ("ann", "z", 1, NotFoundError),
        ("bob", "c", 1, ConflictError),
        ("prof", "c", 1, NotFoundError),
    ]:
        with pytest.raises(error):
            quiz.mark_answer(student, part, points)
    with pytest.raises(InvalidValueError):
        quiz.set_override("ann", 70)
    assert (quiz.get_grade("ann").score, quiz.list_audit_entries("mark")) == (0, [])


def test_resubmitted_on_time_prose_has_no_penalty(quiz):
    quiz.publish(due=quiz.now, late_penalty=0.5)
    quiz.submit("ann", c="On time.")
    quiz.now += timedelta(hours=1)
    quiz.submit("ann", c="Second thoughts.")
    quiz.submit("ann", c="On time.")
    assert quiz.mark_answer("ann", "c", 4).score == 4


def test_concurrent_marks_conflict(quiz):
    quiz.submit("ann", c="A reason.")
    (prose_answer,) = quiz.list_manual_answers()
    mark_answer = partial(quiz.mark_answer, "ann", "c")
    with ThreadPoolExecutor() as executor:
        futures = [
            executor.submit(mark_answer, points, seen=prose_answer.mark) for points in (1, 3)
        ]
    (error,) = [future.exception() for future in futures if future.exception()]
    (marked,) = quiz.list_manual_answers(include_marked=True)
    assert marked.mark in str(error)
    assert mark_answer(2, seen=marked.mark).score == 2


def test_late_rewrite_preserves_on_time_version(quiz):
    quiz.publish(due=quiz.now, late_penalty=0.25)
    for text in ("First.", "On time."):
        quiz.submit("ann", c=text)
    quiz.now += timedelta(hours=1)
    for text in ("Late.", "Late, and better."):
        quiz.submit("ann", c=text)
    quiz.apply_regrade()
    with pytest.raises(ConflictError, match="number 2 or 4"):
        quiz.mark_answer("ann", "c", 4)

    for text, points, score, pending in [
        ("On time.", 3.5, 3.5, ["c"]),
        ("Late, and better.", 4, 3.5, []),
    ]:
        (prose_answer,) = quiz.list_manual_answers()
        grade = quiz.mark_answer("ann", "c", points, "", prose_answer.number, prose_answer.mark)
        assert (prose_answer.answer, grade.score, grade.pending) == (text, score, pending)
    assert quiz.list_manual_answers() == []


def test_rewrite_within_extension_is_the_only_markable_version(quiz):
    quiz.publish(due=quiz.now, late_penalty=0.25)
    quiz.submit("ann", c="On time.")
    quiz.now += timedelta(hours=1)
    quiz.submit("ann", c="Late.")
    quiz.grant_extension("ann", Extension(days=1))
    grade = quiz.mark_answer("ann", "c", 4)
    assert (grade.score, grade.pending) == (4, [])


@pytest.mark.parametrize(("hours", "marked"), [(1, ["Newer."]), (3, ["Older.", "Newer."])])
def test_old_class_file_row_does_not_hide_newer_prose(quiz, hours, marked):
    quiz.publish(due=quiz.now - timedelta(hours=2), late_penalty=0.25)
    quiz.submit("ann", c="Newer.")
    row = ClassFileRow("ann", {"c": "Older."}, quiz.now - timedelta(hours=hours))
    quiz.record_class_file([row])
    for text in marked:
        (prose_answer,) = quiz.list_manual_answers()
        assert prose_answer.answer == text
        quiz.mark_answer("ann", "c", 4, number=prose_answer.number)
    assert quiz.get_grade("ann").pending == []
