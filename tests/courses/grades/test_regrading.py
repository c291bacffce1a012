import random

import pytest

from seedgrade.courses import ConflictError, Extension
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.grades.regrading import RegradeService
from tests.courses.course_fixture import parse_naive, write_quiz


@pytest.fixture
def edit_quiz(quiz, tmp_path):
    return lambda **changes: quiz.restart(write_quiz(tmp_path / "assignments", **changes))


def get_scores(course):
    return {grade.student: grade.score for grade in course.get_gradebook().grades}


def test_regrade_applies_corrected_key_and_is_idempotent(quiz, edit_quiz):
    quiz.submit("ann", a=111)
    quiz.submit("bob", a=222)
    quiz.submit("bob", a=333)
    submissions = quiz.list_submissions()
    edit_quiz(key=222, points=3)
    quiz.publish(max_attempts=5)
    original_scores = {"00429": None, "ann": 2, "bob": 0}
    assert get_scores(quiz) == original_scores
    assert quiz.get_dashboard().needs_regrade

    preview = quiz.preview_regrade()
    assert preview.changes == [ScoreChange("ann", 2, 0), ScoreChange("bob", 0, 3)]
    assert (preview.old_max_score, preview.max_score, get_scores(quiz)) == (7, 8, original_scores)
    with pytest.raises(ConflictError):
        quiz.apply_regrade(preview.old_version)

    assert quiz.apply_regrade(preview.version).changes == preview.changes
    assert get_scores(quiz) == {"00429": None, "ann": 0, "bob": 3}
    assert quiz.list_submissions() == submissions
    audit_entries = quiz.list_audit_entries("regrade")
    assert {(entry.student, entry.before) for entry in audit_entries} == {
        (None, None),
        ("ann", 2),
        ("bob", 0),
    }
    assert not quiz.get_dashboard().needs_regrade

    assert quiz.apply_regrade().changes == []
    assert quiz.list_audit_entries("regrade") == audit_entries


def test_regrade_preserves_marks_overrides_and_extensions(quiz, edit_quiz):
    quiz.publish(due=parse_naive("2026-08-31 23:59"), late_penalty=0.5)
    quiz.submit("ann", c="First thoughts.")
    quiz.submit("ann", a=222, b=1, c="A reason.")
    quiz.mark_answer("ann", "c", 3, "Good")
    quiz.set_override("ann", 1, "b")
    quiz.grant_extension("ann", Extension(days=1))
    quiz.set_override("bob", 6)
    edit_quiz(key=222)
    quiz.apply_regrade()
    assert get_scores(quiz) == {"00429": None, "ann": 6, "bob": 6}
    assert quiz.get_student_assignment("ann").parts["c"].report.feedback == "Good"
    assert quiz.list_manual_answers() == []


def test_changed_key_does_not_affect_stored_answers_before_regrade(quiz, edit_quiz):
    quiz.submit("ann", a=222)
    edit_quiz(key=222)
    assert quiz.submit("ann", c="Text.").grade == 0
    assert quiz.submit("bob", a=222).grade == 2


def test_locked_answer_earns_nothing_in_regrade(quiz):
    quiz.publish(max_attempts=1)
    quiz.submit("ann", a=5)
    quiz.submit("ann", a=111, c="Text.")
    quiz.publish(max_attempts=9)
    assert quiz.apply_regrade().changes == []


def test_regrade_grades_stored_answers_to_new_part(quiz, edit_quiz):
    quiz.submit("ann", a=111)
    edit_quiz(extra_source='homework.choice("d", "Which?", ["up", "down"], answer="up")\n')
    assert quiz.submit("ann", d="up").max_score == 7
    assert quiz.apply_regrade().changes == [ScoreChange("ann", 2, 3)]


def test_submissions_during_regrade_are_preserved(quiz, edit_quiz, monkeypatch):
    quiz.submit("ann", a=222)
    edit_quiz(key=222)
    load_offering = RegradeService._load_offering

    def load_then_submit(*arguments):
        loaded = load_offering(*arguments)
        quiz.submit("ann", c="Just in time.")
        quiz.submit("bob", a=222)
        quiz.mark_answer("ann", "c", 1)
        return loaded

    monkeypatch.setattr(RegradeService, "_load_offering", load_then_submit)
    quiz.apply_regrade()
    assert get_scores(quiz) == {"00429": None, "ann": 3, "bob": 2}


def test_regrade_of_unchanged_assignment_changes_nothing(course, hw1, answer_key):
    course.publish(max_attempts=3, due=course.now, late_penalty=0.05)
    rng = random.Random(3)
    sources = [
        answer_key,
        hw1.grader.compute_answer_key(route="numpy"),
        hw1.build_example_answers(),
        dict.fromkeys(answer_key, "?"),
    ]
    for _ in range(40):
        course.now += (course.now - course.now.replace(hour=0)) / 4
        answers = {part: rng.choice(sources).get(part) for part in rng.sample("adegk", 2)}
        course.submit_async(rng.choice(["ann", "bob"]), answers).exception(60)
    views = [course.get_student_assignment("ann"), course.get_student_assignment("bob")]
    assert len(course.list_submissions()) > 15
    assert course.apply_regrade().changes == []
    assert [course.get_student_assignment("ann"), course.get_student_assignment("bob")] == views


def test_attempt_limit_applies_to_previously_ungraded_part(quiz):
    quiz.publish(max_attempts=2, parts=("b", "c"))
    for guess in (109, 110, 111):
        quiz.submit("ann", a=guess)
    quiz.submit("bob", a=111)
    quiz.publish(max_attempts=2)
    assert quiz.get_dashboard().needs_regrade
    quiz.apply_regrade()
    assert get_scores(quiz) == {"00429": None, "ann": 0, "bob": 2}


def test_lowered_limit_does_not_revoke_counted_attempts(quiz):
    for guess in (109, 110, 111):
        quiz.submit("ann", a=guess)
    quiz.publish(max_attempts=1)
    assert quiz.apply_regrade().changes == []


def test_students_can_submit_during_catch_up_passes(quiz, edit_quiz, monkeypatch):
    quiz.submit("ann", a=222)
    edit_quiz(key=222)
    remaining_students = ["bob", "00429"]

    def submit_another(done, total):
        if remaining_students and done == total:
            quiz.submit_async(remaining_students.pop(), {"a": 222}).result(20)

    quiz.apply_regrade(on_progress=submit_another)
    assert get_scores(quiz) == {"00429": 2, "ann": 2, "bob": 2}
