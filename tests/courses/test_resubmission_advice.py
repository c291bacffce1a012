"""Feedback asks for another submission only while the student can make one."""

import re

import pytest

from seedgrade.grading.report import PartReport
from seedgrade.grading.resubmission_advice import remove_resubmission_advice
from tests.web.staff.factories import SIGMA_AS_VARIANCE

ADVICE = re.compile(r"\bsend|\bgive at least", re.IGNORECASE)


@pytest.mark.parametrize(
    "answers",
    [
        SIGMA_AS_VARIANCE,
        {"i": {"linear": 18, "quadratic": 59, "cubic": 23}},
        {"d": [1.23456, 2.34567, 3.45678]},
        {"d": {"linear": 9.29378}},
    ],
    ids=["confirmed", "possible", "unexplained", "incomplete"],
)
def test_graders_advice_is_removed(hw1, answers):
    reports = [hw1.grader.grade(answers).parts[part] for part in answers]
    assert any(ADVICE.search(report.feedback) for report in reports)
    for report in map(remove_resubmission_advice, reports):
        assert report.feedback
        assert not ADVICE.search(report.feedback)


def test_advice_stored_by_release_0_1_is_removed():
    feedback = "These values don't match. Mend the cause, and send this part again."
    report = remove_resubmission_advice(PartReport("incorrect", 0, 1, feedback))
    assert report.feedback == "These values don't match."


def test_advice_disappears_on_release(course):
    course.publish()
    assert ADVICE.search(course.submit("ann", **SIGMA_AS_VARIANCE).parts["d"].feedback)
    course.release_solution()
    assert not ADVICE.search(course.get_student_assignment("ann").parts["d"].report.feedback)
