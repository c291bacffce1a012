"""Marks made with a rubric, on both databases."""

import pytest

from seedgrade.courses import ConflictError, InvalidValueError
from seedgrade.courses.domain.rubric import RubricLineInput


def save_line_points(course, points_by_line):
    lines = [RubricLineInput(f"Line {id}", points, id) for id, points in points_by_line.items()]
    course.services.rubrics.save_rubric(course.staff, "stats", "hw1", "k", lines)


def list_scores(course):
    return [course.get_grade(student).score for student in ("ann", "bob", "00429")]


def test_editing_a_rubric_updates_the_marks_made_with_it(course):
    course.publish()
    for student in ("ann", "bob", "00429"):
        course.submit(student, k="Noise.")
    course.mark_answer("ann", "k", ticks=[1, 2])
    course.mark_answer("bob", "k", 0.75, ticks=[1])
    course.mark_answer("00429", "k", 1.5)
    assert list_scores(course) == [1, 0.75, 1.5]
    old_version = course.list_manual_answers(include_marked=True)[0].rubric_version

    save_line_points(course, {1: 1.25, 2: None, 3: None, 4: None})
    assert list_scores(course) == [1.5, 1.5, 1.5]
    save_line_points(course, {3: None, 2: 0.5})
    assert list_scores(course) == [0.5, 0.25, 1.5]
    ticks = {each.student: each.ticks for each in course.list_manual_answers(include_marked=True)}
    assert ticks == {"ann": [2], "bob": [], "00429": []}
    changes = [
        (e.before, e.after) for e in course.list_audit_entries("rubric") if e.student == "ann"
    ]
    assert sorted(changes) == [(1, 1.5), (1.5, 0.5)]

    with pytest.raises(ConflictError, match="rubric was changed"):
        course.mark_answer("ann", "k", 1, ticks=[2], rubric_version=old_version)
    with pytest.raises(InvalidValueError, match="no line 1"):
        course.mark_answer("ann", "k", ticks=[1])
    course.publish(points={"k": 4})
    course.apply_regrade()
    assert list_scores(course) == [1, 0.5, 3]


def test_an_earlier_version_keeps_a_mark_that_staff_can_change(course):
    course.publish()
    course.submit("ann", k="First thoughts.")
    course.mark_answer("ann", "k", 2, "Good")
    course.submit("ann", k="Second thoughts.")
    course.mark_answer("ann", "k", 1)
    (answer,) = course.list_manual_answers(include_marked=True)
    assert [(mark.points, mark.counts) for mark in answer.marks] == [(2, True), (1, False)]

    service = course.services.manual_grading
    first = service.get_answer_version(course.staff, "stats", "hw1", "ann", "k", 1)
    assert (first.answer, first.comment) == ("First thoughts.", "Good")
    assert course.mark_answer("ann", "k", 0.5, number=1, earlier=True).score == 1


def test_the_queue_and_the_dashboard_count_the_same_answers(course):
    course.publish()
    course.submit("ann", k="Noise.", a_code="f <- sin")
    course.submit("bob", k="Noise.")

    def count_waiting():
        return len(course.list_manual_answers()), course.get_dashboard().to_mark

    assert count_waiting() == (2, 2)
    course.set_override("bob", 5)
    assert count_waiting() == (1, 1)
    assert all(part.pass_rate is None for part in course.get_dashboard().parts)
    course.publish(points={"a_code": 1})
    assert count_waiting() == (2, 2)
