from seedgrade.courses import (
    PracticeDisabledError,
)
from tests.courses.course_fixture import parse_naive


def is_practice_enabled(services):
    try:
        if services.practice.get_cached_restrictions("hw1") is None:
            services.practice.require_practice_enabled("hw1")
    except PracticeDisabledError as error:
        assert "/api/v1/courses/stats/assignments/hw1/submissions" in str(error)
        return False
    return True


def test_practice_is_disabled_on_all_replicas_during_shared_seed_grading(course, catalog):
    with course.create_replica(catalog) as replica:
        for change, is_enabled in [
            (lambda: course.publish(seeds="personal"), True),
            (lambda: course.publish(opens=parse_naive("2030-01-01")), False),
            (lambda: course.publish(due=parse_naive("2020-01-01")), False),
            (course.release_solution, True),
            (lambda: course.release_solution(released=False), False),
            (course.withdraw_offering, True),
            (course.publish, False),
        ]:
            change()
            assert (
                is_practice_enabled(replica) == is_practice_enabled(course.services) == is_enabled
            )


def test_practice_locks_graded_parts_that_are_independent_of_seeds(course, hw1, answer_key):
    def check_answers(**answers):
        restrictions = course.services.practice.require_practice_enabled("hw1")
        return restrictions.grade_answers(hw1, answers)

    course.publish(seeds="personal")
    assert check_answers(a=answer_key["a"]).parts["a"].status == "correct"
    course.publish(seeds="personal", points={"a": 1})
    correct_report, incorrect_report = (
        check_answers(part_a=answer_key["a"], d=answer_key["d"]),
        check_answers(a=5, d=answer_key["d"]),
    )
    assert correct_report == incorrect_report
    assert (correct_report.parts["a"].status, correct_report.parts["d"].status) == (
        "locked",
        "correct",
    )
    course.release_solution()
    assert check_answers(a=answer_key["a"]).parts["a"].status == "correct"
