import random

import pytest

from reference.execution.runner import SolutionRunner
from tests.courses.course_fixture import write_quiz


def round_answer(answer, digits):
    if isinstance(answer, dict):
        return {label: round_answer(value, digits) for label, value in answer.items()}
    return float(f"{answer:.{digits}g}")


def list_flagged_pairs(course):
    return [(flag.student, flag.classmate) for flag in course.list_copy_flags()]


def test_copied_answers_are_flagged_after_replacement(course, hw1):
    course.publish(seeds="personal")
    ann_key, bob_key = (
        hw1.grader.compute_answer_key(course.get_student_assignment(student_id).seeds)
        for student_id in ("ann", "bob")
    )
    course.submit("ann", **ann_key)
    result = course.submit("bob", d=round_answer(ann_key["d"], 6), g=ann_key["g"])
    assert "ann" not in str(result.parts).lower().split()
    (flag,) = course.list_copy_flags()
    assert (flag.student, flag.classmate, flag.parts) == ("bob", "ann", ["d", "g"])
    course.submit("bob", **bob_key)
    assert list_flagged_pairs(course) == [("bob", "ann")]


def test_evidence_accumulates_across_submissions(course, hw1):
    course.publish(seeds="personal")
    ann_key = hw1.grader.compute_answer_key(course.get_student_assignment("ann").seeds, "numpy")
    course.submit("bob", e=round_answer(ann_key["e"], 3))
    assert list_flagged_pairs(course) == []
    for part in "dfgij":
        course.submit("bob", **{part: round_answer(ann_key[part], 3)})
    assert list_flagged_pairs(course) == [("bob", "ann")]


def test_independent_guesses_are_not_flagged(course):
    course.publish(seeds="personal")
    rng = random.Random(1)
    for student in ("ann", "bob", "00429"):
        for _ in range(8):
            linear_count = rng.randrange(15, 40)
            counts = {"linear": linear_count, "quadratic": 92 - linear_count, "cubic": 8}
            course.submit(student, e=round(rng.gauss(9, 0.13), 2), g=counts)
    assert list_flagged_pairs(course) == []


def test_shared_seeds_produce_no_flags(course, answer_key):
    course.publish()
    for student in ("ann", "bob"):
        course.submit(student, **answer_key)
    assert list_flagged_pairs(course) == []


def test_copy_is_flagged_on_classmates_route(course, hw1):
    course.publish(seeds="personal")
    answers = hw1.grader.compute_answer_key(course.get_student_assignment("ann").seeds, "numpy")
    assert course.submit("ann", **answers).route == "numpy"
    course.submit("bob", d=answers["d"])
    (flag,) = course.list_copy_flags()
    assert (flag.student, flag.classmate, flag.parts) == ("bob", "ann", ["d"])


def compute_variance_slip(course, hw1, student_id):
    """Return the student's answers to d and e with the noise's SD mistaken for its variance."""
    seeds = course.get_student_assignment(student_id).seeds
    runner = SolutionRunner(hw1.assignment, seeds)
    settings = hw1.assignment.settings | {"sigma": hw1.assignment.settings["sigma"] ** 0.5}
    parts = [hw1.assignment.parts[part_id] for part_id in "de"]
    values = {part: runner.evaluate_step(part.step, settings).value for part in parts}
    return {
        part.id: part.kind.format_answer(part.kind.extract_values(value))
        for part, value in values.items()
    }


def test_copy_of_wrong_answers_is_flagged_and_stored(course, hw1):
    course.publish(seeds="personal")
    answers = compute_variance_slip(course, hw1, "ann")
    course.submit("bob", d=round_answer(answers["d"], 7))
    assert course.submit("ann", **answers).parts["d"].has_confirmed_cause
    course.submit("00429", **compute_variance_slip(course, hw1, "00429"))
    (flag,) = course.list_copy_flags()
    assert (flag.student, flag.classmate, flag.parts) == ("bob", "ann", ["d"])
    assert "square root" in flag.slip
    assert course.get_dashboard().flagged == ["bob"]
    list_student_flags = course.services.dashboards.list_student_flags
    assert [
        list_student_flags(course.staff, "stats", "hw1", student_id)
        for student_id in ("ann", "bob", "00429")
    ] == [[flag], [flag], []]


def test_slip_that_ignores_personal_seeds_is_not_flagged(course, answer_key):
    course.publish(seeds="personal")
    course.submit("ann", d=answer_key["d"], e="9.00000", g=answer_key["g"])
    course.submit("bob", d=answer_key["d"], e="9.00000")
    course.submit("00429", g=answer_key["g"], e="9.00000")
    assert list_flagged_pairs(course) == []


FAILING_PART = '''

@homework.part("d", Number(), points=1)
def smallest(sample):
    """The smallest draw."""
    if FAILING_VALUE == sample.max():
        raise ValueError("no convergence")
    return sample.min()
'''


@pytest.mark.parametrize("failing_route", ["numpy", "r"])
def test_route_that_fails_on_one_students_seeds_is_skipped(course, tmp_path, failing_route):
    def install_quiz(name, failing_value):
        source = FAILING_PART.replace("FAILING_VALUE", repr(failing_value))
        course.restart(write_quiz(tmp_path / name, extra_source=source))
        return course.services.catalog.get("quiz").grader

    grader = install_quiz("working", 0)
    course.publish("quiz", seeds="personal")
    ann_seeds, other_seeds = (
        course.get_student_assignment(student_id).seeds for student_id in ("ann", "00429")
    )
    course.submit("bob", **grader.compute_answer_key(ann_seeds))
    other_key = grader.compute_answer_key(other_seeds, failing_route)
    course.submit("00429", **other_key)
    install_quiz("failing", other_key["b"])
    assert list_flagged_pairs(course) == [("bob", "ann")]
