import random
from dataclasses import asdict
from datetime import timedelta

import pytest

from seedgrade.courses import ConflictError, Extension, Policy
from seedgrade.courses.domain.offering_config import AssignmentSnapshot
from seedgrade.json_codec import dump_json
from tests.courses.course_fixture import write_quiz

OTHER_ROUTE = "numpy"
WRONG_MSES = [1.11111, 2.22222, 3.33333]


@pytest.fixture(scope="session")
def other_route_key(hw1):
    return hw1.grader.compute_answer_key(route=OTHER_ROUTE)


def test_answer_key_earns_all_points_except_prose(course, answer_key):
    course.publish()
    result = course.submit("ann", **{**answer_key, "k": "Variance."})
    assert (result.score, result.grade, result.max_score) == (12, 12, 14)
    statuses = {part_id: result.parts[part_id].status for part_id in [*answer_key, "k"]}
    assert statuses == dict.fromkeys(answer_key, "correct") | {"k": "pending"}
    assert course.list_submissions("ann") == [result]
    assert result.answers["d"] == answer_key["d"]
    assert result.version == course.services.catalog.get("hw1").version


def test_default_limit_is_ten_attempts_and_best_attempt_counts(course, answer_key):
    course.publish()
    course.submit("ann", e=answer_key["e"])
    for guess in range(9):
        last_result = course.submit("ann", e=20.12345 + guess)
    assert (last_result.parts["e"].status, last_result.score, last_result.grade) == (
        "incorrect",
        0,
        1,
    )
    assert (last_result.attempts_left["e"], last_result.attempts_left["d"]) == (0, 10)
    with pytest.raises(ConflictError, match="part e"):
        course.submit("ann", e=40.12345)
    assert len(course.list_submissions("ann")) == 10


def test_invalid_missing_and_repeated_answers_use_no_attempt(course, answer_key):
    course.publish(max_attempts=2)
    assert course.submit("ann", d=[1.11111, 2.22222, 3.33333]).counted == ["d"]
    reshaped_answer = {"cubic": "3.33333", "linear": 1.11111, "quadratic": [2.22222]}
    for answers in ({"D": reshaped_answer}, {"d": "soon"}, {"d": None}, {}, {"zz": 1}):
        result = course.submit_async("ann", answers).result(60)
        assert (result.counted, result.attempts_left["d"]) == ([], 1)
    assert "zz" in " ".join(result.notes)
    assert course.submit("ann", d="soon").parts["d"].status == "invalid"
    assert course.submit("ann", d=answer_key["d"]).grade == 3
    assert course.submit("ann", d=answer_key["d"]).parts["d"].status == "correct"


def test_extra_digit_uses_an_attempt_but_another_notation_does_not(course):
    course.publish()
    submitted = (8.97212, "0.897212E+01", "[1] 8.97212", 8.972119)
    assert [course.submit("ann", e=e).counted for e in submitted] == [["e"], [], [], ["e"]]


def test_part_attempt_limit_overrides_general_limit(course):
    course.publish(max_attempts=None, part_attempts={"a": 1})
    attempts_left = course.submit("ann", a=5, e=5).attempts_left
    assert (attempts_left["a"], attempts_left["e"]) == (0, None)
    assert course.submit("ann", a=0.8, e=6).parts["a"].status == "locked"
    course.grant_extension("ann", Extension(attempts=1))
    assert course.submit("ann", a=0.8).parts["a"].status == "correct"


def test_on_time_credit_transfers_to_a_route_with_the_same_answer(course, hw1, answer_key):
    route_keys = (hw1.grader.compute_answer_key(route=route) for route in hw1.grader.list_routes())
    similar_key = next(
        key for key in route_keys if key["d"] == answer_key["d"] and key["f"] != answer_key["f"]
    )
    course.publish(due=course.now, late_penalty=0.5)
    assert course.submit("ann", d=answer_key["d"]).route == "r"
    course.submit("ann", d=WRONG_MSES)
    course.now += timedelta(hours=1)
    result = course.submit("ann", f=similar_key["f"], g=similar_key["g"])
    assert (result.route != "r", result.grade) == (True, 3 + 4 / 2)


def test_correct_answers_on_default_route_compute_no_other_answer_key(course, hw1, monkeypatch):
    course.publish(seeds="personal")
    personal_key = hw1.grader.compute_answer_key(course.get_student_assignment("ann").seeds)
    monkeypatch.delattr(type(hw1.grader), "compute_credit_by_route")
    assert course.submit("ann", **personal_key).grade == 12


def test_locked_part_result_is_independent_of_new_answer(course, answer_key):
    course.publish(max_attempts=1)
    results = []
    for student, late_answer in (
        ("ann", answer_key["d"]),
        ("bob", [5.55555, 6.66666, 7.77777]),
        ("00429", "junk"),
    ):
        course.submit(student, d=WRONG_MSES)
        results.append(course.submit(student, d=late_answer, e=answer_key["e"]))
    assert results[0].parts["d"].status == "locked"
    responses = [{**asdict(result), "id": 0, "student": "", "answers": {}} for result in results]
    assert responses[0] == responses[1] == responses[2]
    assert course.get_student_assignment("ann").parts["d"].answer == WRONG_MSES


def test_zero_point_parts_have_attempt_limits(course, answer_key):
    course.publish(max_attempts=1)
    assert course.submit("ann", a=answer_key["a"]).parts["a"].status == "correct"
    with pytest.raises(ConflictError):
        course.submit("ann", a=5)


def test_unlimited_attempts_and_extra_attempts(course):
    course.publish(max_attempts=None)
    results = [course.submit("ann", e=guess + 0.123456) for guess in range(12)]
    assert [result.attempts_left["e"] for result in results] == [None] * 12
    course.publish(max_attempts=12)
    with pytest.raises(ConflictError):
        course.submit("ann", e=50.12345)
    course.grant_extension("ann", Extension(attempts=2))
    assert course.submit("ann", e=50.12345).attempts_left["e"] == 1


def test_alternative_route_earns_full_credit_across_submissions(course, other_route_key):
    course.publish()
    for part in "gedfij":
        result = course.submit("ann", **{part: other_route_key[part]})
    assert (result.route, result.grade) == (OTHER_ROUTE, 12)


def test_credit_on_different_routes_is_not_summed(course, answer_key, other_route_key):
    course.publish()
    assert course.submit("ann", e=other_route_key["e"]).grade == 1
    assert course.submit("ann", e=77.77777).grade == 1
    assert course.submit("ann", g=answer_key["g"]).grade == 2
    assert course.submit("ann", g=[1, 1, 98], d=other_route_key["d"]).grade == 4


def test_grade_never_exceeds_best_single_route(course, answer_key, other_route_key):
    course.publish(max_attempts=None)
    points = course.get_student_assignment("ann").offering.points
    rng = random.Random(6)
    for student in ("ann", "bob", "00429"):
        submitted = [set(), set()]
        for _ in range(6):
            route_index, part = rng.randrange(2), rng.choice("defgij")
            submitted[route_index].add(part)
            result = course.submit(
                student, **{part: (answer_key, other_route_key)[route_index][part]}
            )
            best_total = max(sum(map(points.get, parts)) for parts in submitted)
            assert result.score <= result.grade <= best_total


def test_policy_sets_points_and_graded_parts(course, answer_key):
    offering = course.publish(points={"a": 0.5, "d": 6}, parts=("a", "d", "e"))
    assert offering.max_score == 7.5
    result = course.submit(
        "ann", a=answer_key["a"], d=answer_key["d"], e="9.00000", g=answer_key["g"]
    )
    assert (list(result.parts), result.grade) == (["a", "d", "e"], 7)
    assert "Part g isn't graded" in result.notes[0]
    course.publish(points={"d": 1}, parts=("a", "d", "e"))
    assert course.get_grade("ann").score == 1.5
    entries = course.list_audit_entries("publish")
    assert [(entry.before, entry.after) for entry in entries if entry.student] == [(7, 1.5)]


def test_student_responses_do_not_contain_answer_key(course, answer_key):
    course.publish()
    result = course.submit("ann", d=WRONG_MSES, e=4.44444, f=[5.55555, 6.66666, 7.77777])
    serialized = dump_json(
        [result, course.get_student_assignment("ann"), course.list_submissions("ann")]
    ).decode()
    for value in (*answer_key["d"].values(), answer_key["e"], *answer_key["f"].values()):
        assert f"{value:.6f}"[:4] not in serialized
    assert "More noise favours" not in serialized


def test_seeded_choice_has_no_option_based_limit(catalog):
    snapshot = AssignmentSnapshot.from_assignment(catalog.get("resampling"), Policy("shared"))
    assert snapshot.options == {"k": 4}  # Excludes part g, the seeded choice of model by BIC.


def test_choice_limit_prevents_elimination(quiz, tmp_path):
    extra_source = """
homework.choice("d", "Which?", ["up", "down"], answer="up")
homework.choice("e", "Which?", ["red", "green", "blue", "black", "white"], answer="red")
"""
    quiz.restart(write_quiz(tmp_path / "assignments", extra_source=extra_source))
    for policy, limits in [
        ({"max_attempts": None}, [None, None, None]),
        ({"max_attempts": 1}, [1, 1, 1]),
        ({"part_attempts": {"e": 4}}, [10, 1, 4]),
        ({}, [10, 1, 2]),
    ]:
        assert [*map(quiz.publish(**policy).attempts.get, "ade")] == limits
    quiz.submit("ann", d="down", e="blue")
    result = quiz.submit("ann", d="up", e="red")
    assert (result.parts["d"].status, result.parts["e"].status) == ("locked", "correct")
    assert result.grade == 1
