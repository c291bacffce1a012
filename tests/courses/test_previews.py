"""A preview stores nothing, and equals the result of applying the same change."""

from dataclasses import replace
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from seedgrade.courses import Extension
from seedgrade.courses.submissions.submission_service import ClassFileRow
from seedgrade.courses.versions import StaleVersionError
from tests.courses.course_fixture import ADMIN, parse_naive, write_quiz

ROWS = st.lists(
    st.builds(
        ClassFileRow,
        student=st.sampled_from([0, 1, 2]),
        answers=st.fixed_dictionaries(
            {"a": st.sampled_from([111, 222, 333, "?"])},
            optional={"b": st.just(51.23456), "c": st.sampled_from(["Because.", "Since."])},
        ),
        sent_at=st.sampled_from(
            [None, *map(parse_naive, ["2026-08-19", "2026-08-22", "2026-08-30"])]
        ),
    ),
    min_size=1,
    max_size=3,
)
POLICY = {"due": parse_naive("2026-08-20 23:59"), "late_penalty": 0.25, "max_attempts": 2}
STUDENT_NUMBERS = count()


def configure_examples(example_count):
    return settings(
        max_examples=example_count,
        phases=[Phase.generate],
        suppress_health_check=[HealthCheck.function_scoped_fixture],
    )


def enrol_new_students(course, files):
    """Enrol two new students, one with an extension. The files' third student is not enrolled."""
    ids = [f"s{next(STUDENT_NUMBERS)}" for _ in range(3)]
    course.enrol(*ids[:2])
    course.grant_extension(ids[0], Extension(days=1, attempts=1))
    return [[replace(row, student=ids[row.student]) for row in rows] for rows in files]


def get_stored_state(course):
    version = course.services.courses.get_version(ADMIN, "stats")
    return course.get_gradebook().grades, len(course.list_submissions()), version


def remove_storage_fields(result):
    reports = {student: replace(report, id=0) for student, report in result.reports.items()}
    return replace(result, reports=reports)


@configure_examples(12)
@given(files=st.lists(ROWS, min_size=3, max_size=4))
def test_class_file_preview_equals_recording(quiz, files):
    quiz.publish(**POLICY)
    files = enrol_new_students(quiz, files)
    for rows in [*files, files[-1], files[0]]:
        state = get_stored_state(quiz)
        preview = quiz.record_class_file(rows, dry_run=True)
        assert get_stored_state(quiz) == state
        recorded = quiz.record_class_file(rows)
        assert remove_storage_fields(preview) == remove_storage_fields(recorded)
        assert len(quiz.list_submissions()) == state[1] + preview.new_count
        for student, change in preview.score_changes.items():
            assert quiz.get_grade(student).score == change.after


@configure_examples(6)
@given(files=st.lists(ROWS, min_size=2, max_size=3), points=st.sampled_from([1, 2, 5]))
def test_regrade_preview_equals_regrade(quiz, tmp_path, files, points):
    quiz.publish(**POLICY)
    for rows in enrol_new_students(quiz, files):
        quiz.record_class_file(rows)
    quiz.record_class_file([ClassFileRow("ann", {"a": 111}), ClassFileRow("bob", {"a": 222})])
    number = next(STUDENT_NUMBERS)
    key = 111 if quiz.get_grade("bob").score else 222
    quiz.restart(write_quiz(tmp_path / f"version{number}", key, points, f"# {number}\n"))
    state = get_stored_state(quiz)
    preview = quiz.preview_regrade()
    assert get_stored_state(quiz) == state
    assert preview.changes
    assert quiz.apply_regrade(preview.version) == replace(preview, applied=True)
    for change in preview.changes:
        assert [part.part for part in preview.part_changes[change.student]] == ["a"]
        assert quiz.get_grade(change.student).score == change.after


def test_earlier_file_can_be_recorded_again(quiz):
    first, second = ([ClassFileRow("ann", {"a": value, "c": str(value)})] for value in (222, 333))
    new_counts = [quiz.record_class_file(rows).new_count for rows in (first, second, first, first)]
    assert new_counts == [1, 1, 1, 0]
    parts = quiz.get_student_assignment("ann").parts
    assert (parts["a"].answer, parts["a"].attempts_used, parts["c"].answer) == (222, 2, "222")


def test_repeated_file_does_not_replace_a_students_own_later_answer(quiz):
    rows = [ClassFileRow("ann", {"a": 222})]
    quiz.record_class_file(rows)
    quiz.submit("ann", a=111)
    assert quiz.record_class_file(rows).score_changes["ann"].after == 2
    assert quiz.get_student_assignment("ann").parts["a"].answer == 111


def test_recording_is_refused_if_the_policy_changed_after_the_preview(quiz):
    version = quiz.services.courses.get_version(ADMIN, "stats")
    quiz.publish(max_attempts=1)
    with pytest.raises(StaleVersionError, match="10 -> 1"):
        quiz.record_class_file([ClassFileRow("ann", {"a": 222})], expected_version=version)
    assert quiz.list_submissions() == []
