from datetime import UTC, datetime

import pytest

from tests.courses.domain.student import Student

WRONG_COUNTS = [{"linear": 50 + index, "quadratic": 49 - index, "cubic": 1} for index in range(3)]


@pytest.fixture
def classification(catalog):
    return catalog.get("classification")


def test_computed_choice_is_withheld_at_no_cost_until_there_is_evidence(classification):
    student = Student(classification, seed=1)
    key = student.compute_key()
    results = [student.submit(h=option) for option in (1, 3, 9, 25, 125, key["h"])]
    assert all(result == results[0] for result in results)
    assert (results[0].parts["h"].status, results[0].grade, results[0].counted) == (
        "pending",
        0,
        [],
    )
    result = student.submit(g=key["g"])
    assert (result.parts["h"].status, result.grade, result.attempts_left["h"]) == ("correct", 4, 1)
    assert result.notes == ["Part h has now been checked: it is correct."]


def test_unseeded_answers_are_no_evidence(classification):
    student = Student(classification, seed=1)
    key = student.compute_key()
    result = student.submit(**{part: key[part] for part in "abchi"})
    assert result.parts["h"].status == "pending"


def test_answers_that_need_no_code_are_no_evidence(hw1, answer_key):
    for answers in ({"e": "9.00000"}, {"d": answer_key["d"]}):
        student = Student(hw1, seed=4)
        results = [student.submit(g=counts, **answers) for counts in WRONG_COUNTS]
        assert all(results[0].parts[part].causes for part in answers)
        assert results[-1].parts["g"].status == "pending"


def test_computed_choice_does_not_fall_to_elimination_after_a_checkpoint(classification):
    student = Student(classification)
    student.submit(d=student.compute_key()["d"])
    statuses = [student.submit(h=option).parts["h"].status for option in (1, 3, 9, 25, 125)]
    assert statuses == ["incorrect"] * 2 + ["locked"] * 3


def test_withheld_answer_is_as_late_as_its_own_submission(classification):
    due = datetime(2027, 1, 1, tzinfo=UTC)
    student = Student(classification, due=due, late_penalty=0.5)
    key = student.compute_key()
    student.submit(sent_at=due.timestamp() - 100, h=key["h"])
    assert student.submit(sent_at=due.timestamp() + 100, g=key["g"]).grade == 1 + 3 / 2


def test_third_counts_are_withheld_whether_or_not_they_are_correct(hw1, answer_key):
    results = []
    for third_answer in (WRONG_COUNTS[2], answer_key["g"]):
        student = Student(hw1)
        statuses = [student.submit(g=counts).parts["g"].status for counts in WRONG_COUNTS[:2]]
        assert statuses == ["incorrect"] * 2
        results.append(student.submit(g=third_answer, e=1.23456))
    assert results[0] == results[1]
    assert (results[0].parts["g"].status, results[0].attempts_left["g"]) == ("pending", 7)
    assert student.submit(b=answer_key["b"]).grade == 2


def test_guess_at_one_part_does_not_test_another_parts_key(hw1, answer_key):
    def list_cause_ids(**answers):
        result = Student(hw1).submit(h=answer_key["i"], **answers)
        return [cause.id for cause in result.parts["h"].causes]

    assert "part=i" not in list_cause_ids()
    assert "part=i" in list_cause_ids(i=answer_key["i"])
    assert "part=i" in list_cause_ids(d=answer_key["d"])


def test_attempts_that_a_confirmed_slip_explains_are_refunded(classification):
    student = Student(classification, seed=2)
    key = student.compute_key()
    accuracies = {part: {k: 1 - rate for k, rate in key[part].items()} for part in "fg"}
    result = student.submit(**accuracies)
    assert [result.parts[part].causes[0].certainty for part in "fg"] == ["confirmed"] * 2
    assert (result.counted, result.attempts_left["f"]) == ([], student.config.limits["f"].attempts)
    result = student.submit(**key)
    assert {result.parts[part].status for part in key} == {"correct"}


@pytest.mark.parametrize("assignment_id", ["hw1", "classification", "overfitting", "resampling"])
@pytest.mark.parametrize("route", ["r", "numpy"])
def test_student_who_first_uses_the_wrong_seeds_still_earns_full_marks(
    catalog, assignment_id, route
):
    loaded = catalog.get(assignment_id)
    student = Student(loaded, seed=3)
    result = student.submit(**loaded.grader.compute_answer_key(route=route))
    causes = {cause.id for part in result.parts.values() for cause in part.causes}
    assert "shared-seeds" in causes
    key = student.compute_key(route)
    result = student.submit(**key)
    assert {result.parts[part].status for part in key} == {"correct"}


def test_staff_limits_are_applied_as_given(classification):
    for policy, attempts in (({"part_attempts": {"h": 5}}, 5), ({"max_attempts": None}, None)):
        student = Student(classification, **policy)
        assert student.config.limits["h"].attempts == attempts
        assert student.submit(h=student.compute_key()["h"]).grade == 1


def test_nothing_is_withheld_if_no_graded_part_could_be_evidence(classification):
    student = Student(classification, parts=("e", "h"))
    key = student.compute_key("numpy")
    assert student.submit(e=key["e"], h=key["h"]).grade == 2


def test_report_says_when_a_submission_changes_another_verdict(hw1, answer_key):
    student = Student(hw1)
    assert student.submit(e=student.compute_key("numpy")["e"]).parts["e"].status == "correct"
    result = student.submit(d=answer_key["d"])
    assert result.notes[0].startswith("Part e was correct, and is now incorrect.")
    assert student.submit(f=answer_key["f"]).notes == []
