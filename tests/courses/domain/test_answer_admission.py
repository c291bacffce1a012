from dataclasses import asdict

import pytest

from seedgrade.courses.domain.answer_admission import AttemptDecision
from seedgrade.courses.domain.attempts import apply_submission
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.scoring import compute_score
from tests.courses.domain.student import Student

SHORT_MSES = [9.29, 9.58, 9.65]


def test_short_answer_is_invalid_and_free_whether_or_not_it_is_correct(hw1):
    correct, wrong = (Student(hw1).submit(e=value) for value in (8.9721, 5.5555))
    assert asdict(correct) == asdict(wrong)
    assert (correct.parts["e"].status, correct.attempts_left["e"]) == ("invalid", 10)
    for phrase in ("at least 6 significant digits", "in R", "in Python"):
        assert phrase in correct.parts["e"].feedback


@pytest.mark.parametrize("assignment_id", ["hw1", "bias-variance", "classification", "overfitting"])
def test_key_rounded_to_the_required_digits_earns_full_marks(catalog, assignment_id):
    for seed in range(5):
        student = Student(catalog.get(assignment_id), seed)
        answers = student.compute_key()
        for part, answer in answers.items():
            if not (digits := student.config.limits[part].digits):
                continue
            if isinstance(answer, dict):
                answers[part] = {label: f"{v:.{digits - 1}e}" for label, v in answer.items()}
            else:
                answers[part] = f"{answer:.{digits - 1}e}"
        result = student.submit(**answers)
        assert {result.parts[part].status for part in answers} == {"correct"}


def test_fewer_attempts_need_fewer_digits(catalog):
    loaded = catalog.get("resampling")
    digits = [Student(loaded, max_attempts=n).config.limits["h"].digits for n in (1, 100, None)]
    assert digits == [5, 7, 7]


@pytest.mark.parametrize("padded", ["8.97000", "8.970000000", "0.897000e1", "897.000%"])
def test_trailing_zeros_do_not_widen_the_match(hw1, padded):
    student = Student(hw1)
    assert student.submit(e=padded).parts["e"].status == "incorrect"
    assert student.submit(a=0.8).grade == 0  # The stored answer is parsed again.


def test_one_dropped_zero_is_restored_from_the_other_labels(hw1):
    # Part f's cubic value is 9.513463, and its quadratic value is 9.301011.
    result = Student(hw1).submit(f=[9.31284, 9.30101, 9.5135])
    assert (result.parts["f"].status, result.counted) == ("partial", ["f"])
    result = Student(hw1).submit(f=[9.31284, 9.301, 9.51346])
    assert result.parts["f"].feedback.startswith("Give quadratic to at least 6")


def test_table_of_replications_has_the_digits_of_its_rows(hw1, answer_key):
    for digits, status in ((4, "invalid"), (10, "correct")):
        table = {
            label: [float(f"{mean + row / 700:.{digits}g}") for row in range(-10, 11)]
            for label, mean in answer_key["f"].items()
        }
        assert Student(hw1).submit(f=table).parts["f"].status == status


def test_one_shot_rules_accept_three_digits_and_later_submissions_keep_them(hw1, answer_key):
    student = Student(hw1)
    assert student.submit("one-shot", d=SHORT_MSES).grade == 3
    result = student.submit(d=SHORT_MSES, e=answer_key["e"])
    assert (result.parts["d"].status, result.grade, result.counted) == ("correct", 4, ["e"])


@pytest.mark.parametrize("answers", [{"d": SHORT_MSES}, {"e": "8.97000"}, {"e": 9.05}])
def test_replay_keeps_the_points_of_answers_accepted_at_three_digits(hw1, answers):
    student = Student(hw1)
    original = student.submit("0.1", **answers)
    state = GradeState()
    apply_submission(hw1, student.config, state, answers, None, decision=original.get_decision())
    assert compute_score(student.config, state).score == original.grade > 0


def test_replay_keeps_an_answer_after_more_digits_become_required(catalog):
    loaded = catalog.get("resampling")
    student, state = Student(loaded, max_attempts=1), GradeState()
    answers = {"h": f"{student.compute_key()['h']:.4e}"}
    decision = student.submit(**answers).get_decision()
    config = Student(loaded, max_attempts=100).config
    for replayed_decision, expected in ((AttemptDecision(), None), (decision, 2)):
        apply_submission(loaded, config, state, answers, None, decision=replayed_decision)
        assert compute_score(config, state).score == expected


def test_labels_sent_separately_share_one_attempt(hw1, answer_key):
    student, key = Student(hw1, max_attempts=1), answer_key["d"]
    assert student.submit(d={"linear": key["linear"]}).grade == 1
    assert student.submit(d={"quadratic": key["quadratic"]}).grade == 2
    result = student.submit(d={"cubic": key["cubic"]})
    assert (result.parts["d"].status, result.grade, result.counted) == ("correct", 3, [])


def test_resending_one_wrong_label_keeps_the_others_and_uses_an_attempt(hw1, answer_key):
    student = Student(hw1)
    assert student.submit(d=answer_key["d"] | {"cubic": 1.23456}).grade == 2
    result = student.submit(d={"cubic": answer_key["d"]["cubic"]})
    assert (result.grade, result.attempts_left["d"]) == (3, 8)


def test_no_label_gets_more_attempts_by_being_sent_alone(hw1):
    student = Student(hw1, max_attempts=2)
    statuses = [
        student.submit(d={label: value}).parts["d"].status
        for label, value in [
            ("linear", 1.11111),
            ("cubic", 1.11111),
            ("cubic", 2.22222),
            ("quadratic", 1.11111),
            ("quadratic", 2.22222),
            ("linear", 2.22222),
        ]
    ]
    assert statuses == ["incorrect"] * 4 + ["locked"] * 2
