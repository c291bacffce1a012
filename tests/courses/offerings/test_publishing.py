import pytest

from seedgrade.courses import (
    ConflictError,
    Extension,
    ForbiddenError,
    NotFoundError,
)
from tests.courses.course_fixture import parse_naive, parse_utc


def test_seeds_mode_is_fixed_by_first_submission(course):
    course.publish(seeds="personal")
    course.get_student_assignment("ann")
    course.publish(seeds="shared")
    assert course.get_student_assignment("ann").seeds == {
        "train": 611,
        "test": 612,
        "replication": 613,
    }
    course.submit("ann", e=1)
    with pytest.raises(ConflictError, match="shared seeds"):
        course.publish(seeds="personal")


def test_release_shows_solution_and_closes_offering(course, answer_key):
    course.publish()
    with pytest.raises(ForbiddenError):
        course.get_solution("ann")
    assert course.get_solution("prof").key == answer_key
    course.release_solution()
    solution = course.get_solution("ann")
    assert (solution.key, len(solution.figures)) == (answer_key, 3)
    assert "611" in solution.code
    course.publish(due=parse_naive("2030-01-01"))
    with pytest.raises(ConflictError, match="released"):
        course.submit("ann", d=answer_key["d"])


def test_release_is_rejected_during_extension(course):
    course.publish(due=parse_naive("2026-08-31 23:59"))
    course.grant_extension("bob", Extension(days=3))
    with pytest.raises(ConflictError, match="bob"):
        course.release_solution()
    course.now = parse_utc("2026-09-05")
    assert course.release_solution().state == "released"


def test_withdrawn_offering_is_hidden_and_retained(course, answer_key):
    course.publish()
    course.submit("ann", d=answer_key["d"])
    course.withdraw_offering()
    assert course.services.offerings.list_offerings(course.get_principal("ann"), "stats") == []
    with pytest.raises(NotFoundError):
        course.submit("ann", e=1)
    assert course.get_grade("ann").score == 3
    course.publish()
    assert course.get_student_assignment("ann").parts["d"].attempts_left == 9


def test_audit_entry_describes_policy(course):
    course.publish(
        max_attempts=None, due=parse_naive("2027-02-09 23:59"), points={"d": 4.0}, parts=("d",)
    )
    course.publish(due=parse_naive("2027-02-10 23:59"), late_penalty=0.1, parts=("d",))
    assert list(map(str, course.list_audit_entries("publish")[0].changes)) == [
        "Attempts at each part: unlimited -> 10",
        "Late penalty: none -> 10% a day",
        "Due: 2027-02-09 23:59 EST -> 2027-02-10 23:59 EST",
        "Points for part d: 4 -> 3",
    ]


def test_republishing_an_equal_policy_adds_no_audit_entry(course):
    for _ in range(2):
        course.publish(due=parse_naive("2027-02-09 23:59"), points={"d": 4}, parts=("d",))
    assert len(course.list_audit_entries("publish")) == 1


def test_due_time_can_move_within_the_repeated_hour(course):
    # Both instants are 01:30 in New York.
    for due in (parse_utc("2026-11-01 05:30"), parse_utc("2026-11-01 06:30")):
        course.publish(due=due)
        assert course.get_student_assignment("ann").offering.due.timestamp() == due.timestamp()
