import random

from seedgrade.grading.sources.reference_source import sample_seeds


def test_no_wrong_three_digit_value_is_correct_alone(hw1):
    values = [hundredths / 100 for hundredths in range(880, 921)]
    reports = {value: hw1.grader.grade({"e": value}).parts["e"] for value in values}
    assert [value for value, report in reports.items() if report.status == "correct"] == [8.97]
    assert "more digits" in reports[9.05].feedback


def test_more_digits_or_another_part_establish_the_route(hw1):
    key = hw1.grader.compute_answer_key(route="numpy")
    rounded_mses = [float(f"{value:.3g}") for value in key["d"].values()]
    assert "together with part b" in hw1.grader.grade({"g": key["g"]}).parts["g"].feedback
    for answers, score in [
        ({"e": f"{key['e']:.3g}"}, 0),
        ({"e": f"{key['e']:.7g}"}, 1),
        ({"g": key["g"], "b": key["b"]}, 2),
        ({"e": f"{key['e']:.3g}", "d": rounded_mses}, 4),
    ]:
        assert hw1.grader.grade(answers).score == score


def test_unrelated_counts_are_correct_only_if_they_are_the_default_key(hw1):
    rng, default_counts = random.Random(3), hw1.grader.compute_answer_key()["g"]
    for _ in range(40):
        counts = hw1.grader.compute_answer_key(sample_seeds(hw1.assignment, rng))["g"]
        is_correct = hw1.grader.grade({"g": counts}).parts["g"].status == "correct"
        assert is_correct == (counts == default_counts)
