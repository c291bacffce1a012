from pathlib import Path

import numpy as np
import pytest

from reference.execution.runner import SolutionRunner
from seedgrade.grading.grader import ScoringOptions
from seedgrade.grading.slips import generate_slips
from tests.support.hw1_answers import ANSWER_KEY, by_model, round_values

SEEDS = {"train": 4711, "test": 1815, "replication": 2027}
VARIANCE_FOR_SD = {
    "d": by_model(3.1538411186, 3.1943850516, 3.2160641178),
    "e": 2.9907064918,
    "g": by_model(13, 75, 12),
}


def get_top_cause_ids(report):
    wrong_parts = [
        part for part in report.parts.values() if part.status in ("incorrect", "partial")
    ]
    return {part.causes[0].id if part.causes else None for part in wrong_parts}


def test_mistakes_made_in_r_are_ranked_first(hw1, r_json):
    mistakes = r_json(f"source('{Path(__file__).with_name('mistakes.R')}'); mistakes")
    # Counts with the wrong total show their cause by themselves, and cost no attempt.
    miscounted = hw1.grader.grade(mistakes.pop("replications=1000")).parts["j"]
    assert miscounted.status == "invalid"
    assert "add up to 1,000" in miscounted.feedback
    assert "number of replications" in miscounted.feedback
    cause_ids = {
        (slip, digits): get_top_cause_ids(hw1.grader.grade(round_values(answers, digits)))
        for slip, answers in mistakes.items()
        for digits in (17, 3)
    }
    assert {case: causes for case, causes in cause_ids.items() if causes != {case[0]}} == {}


def solve_hw1_with_numpy(create_rng, noise_first, slip):
    """Compute parts d to j in plain NumPy, making the mistake whose id is `slip`."""

    def draw_data(rng, n, sigma):
        first, second = rng.normal(size=n), rng.normal(size=n)
        x, noise = (second, first) if noise_first else (first, second)
        return x, -1 + 0.5 * x + 0.2 * x**2 + noise * (
            sigma**0.5 if slip == "sigma=sqrt" else sigma
        )

    def compute_test_mse(train, test):
        fits = [np.polyfit(train[0], train[1], degree) for degree in (1, 2, 3)]
        return [float(np.mean((test[1] - np.polyval(fit, test[0])) ** 2)) for fit in fits]

    def draw_test_set(sigma):
        seed = 123 if slip == "seed@test_set=123" else SEEDS["test"]
        return draw_data(create_rng(seed), 10_000, 3 if slip == "data@test_set=part-d" else sigma)

    def simulate(n, sigma):
        rng, test, rows = create_rng(SEEDS["replication"]), draw_test_set(sigma), []
        for _ in range(100):
            rng = create_rng(SEEDS["replication"]) if slip.endswith("same-seed") else rng
            train = draw_data(rng, n, sigma)
            rows.append(
                compute_test_mse(
                    train, draw_data(rng, 10_000, sigma) if "new-last" in slip else test
                )
            )
        return np.array(rows)

    def count_wins(rows):
        return by_model(*np.bincount(rows.argmin(axis=1), minlength=3).tolist())

    (x, y), errors = draw_test_set(3), simulate(100, 3)
    return {
        "d": by_model(*compute_test_mse(draw_data(create_rng(SEEDS["train"]), 100, 3), (x, y))),
        "e": float(np.mean((y + 1 - 0.5 * x - 0.2 * x**2) ** 2)),
        "f": by_model(*errors.mean(axis=0).tolist()),
        "g": count_wins(errors),
        "i": count_wins(simulate(100, 2)),
        "j": count_wins(simulate(300, 4)),
    }


@pytest.mark.parametrize(
    "slip",
    [
        "sigma=sqrt",
        "seed@test_set=123",
        "loop@replicated_training_sets=same-seed",
        "data@test_set=part-d",
        "data@test_set=new-last",
    ],
)
@pytest.mark.parametrize(
    ("route", "create_rng"),
    [("numpy", np.random.default_rng), ("numpy-legacy/noise-first", np.random.RandomState)],
)
def test_slips_are_diagnosed_on_numpy_routes_with_personal_seeds(hw1, route, create_rng, slip):
    answers = solve_hw1_with_numpy(create_rng, "noise-first" in route, slip)
    for digits in (17, 3):
        report = hw1.grader.grade(round_values(answers, digits), SEEDS)
        assert (report.route, get_top_cause_ids(report)) == (route, {slip})


def test_counts_alone_make_a_cause_only_possible(hw1):
    part = hw1.grader.grade({"i": by_model(18, 59, 23)}).parts["i"]
    cause = part.causes[0]
    assert (cause.id, cause.certainty, part.score) == ("test_rows=1000", "possible", 0)
    assert "A test set of 1,000 rows gives exactly these counts" in cause.message
    assert "possible" in cause.message
    assert "To settle the cause, send part" in part.feedback


def test_a_confirmed_slip_is_explained_once_and_then_followed_through(hw1):
    parts = hw1.grader.grade(VARIANCE_FOR_SD).parts
    assert {parts[part_id].causes[0].certainty for part_id in "deg"} == {"confirmed"}
    assert ["not a variance" in parts[part_id].causes[0].message for part_id in "deg"] == [
        True,
        False,
        False,
    ]
    assert [parts[part_id].score for part_id in "deg"] == [0, 0.5, 1]
    assert hw1.grader.grade(VARIANCE_FOR_SD, scoring=ScoringOptions(follow_through=1)).score == 3
    assert hw1.grader.grade(VARIANCE_FOR_SD, scoring=ScoringOptions(follow_through=0)).score == 0


def test_slip_in_a_checkpoint_gives_no_follow_through_credit(hw1):
    training_mse = {model: value / 3 for model, value in ANSWER_KEY["c"].items()}
    parts = hw1.grader.grade({"c": training_mse, "e": ANSWER_KEY["e"] / 3}).parts
    assert parts["e"].causes[0].certainty == "confirmed"
    assert parts["e"].score == 0


@pytest.mark.parametrize(
    ("answers", "expected_hint"),
    [
        ({"g": by_model(30, 60, 5)}, "add up to 95, and should add up to 100"),
        ({"g": by_model(100, 0, 0)}, "each replication draws new data"),
        ({"d": [7.77, 7.77, 7.77]}, "all equal"),
        ({"b": [0.5, 0.25], "d": [7.1234, 7.2345, 7.3456]}, "Part b uses the same data"),
        (
            {"c": ANSWER_KEY["c"], "d": [7.1234, 7.2345, 7.3456]},
            "settings of the test set. Sending parts e and f",
        ),
        ({"d": ANSWER_KEY["d"], "e": 7.12345}, "check this part's last step"),
    ],
)
def test_hint_when_no_slip_matches(hw1, answers, expected_hint):
    assert expected_hint in hw1.grader.grade(answers).parts[list(answers)[-1]].feedback


def test_confirmed_slip_is_paired_with_a_second_slip(hw1):
    runner = SolutionRunner(hw1.assignment)
    slips = {slip.id: slip for slip in generate_slips(hw1.assignment)}
    single_runner, pair_runner = (
        runner.with_mutations(s.mutations)
        for s in (slips["n=50"], slips["n=50"].combine_with(slips["sigma=2"]))
    )
    answers = {
        part_id: part.kind.format_answer(
            (pair_runner if part_id == "j" else single_runner).compute_answer(part)
        )
        for part_id in "dfj"
        for part in [hw1.assignment.parts[part_id]]
    }
    assert hw1.grader.grade(answers).parts["j"].causes[0].id == "n=50+sigma=2"


def test_choice_follows_through_but_does_not_verify_its_data(catalog):
    loaded = catalog.get("classification")
    slip = next(
        s for s in generate_slips(loaded.assignment) if s.id == "data@training_set=test_set"
    )
    runner = SolutionRunner(loaded.assignment).with_mutations(slip.mutations)
    parts = loaded.assignment.parts
    answers = {
        part_id: parts[part_id].kind.format_answer(runner.compute_answer(parts[part_id]))
        for part_id in "gh"
    }
    assert loaded.grader.grade(answers).parts["h"].score == parts["h"].points / 2
    assert loaded.grader.grade({"h": answers["h"]}).parts["h"].score == 0
    guessed = {"g": dict.fromkeys(answers["g"], 0.77), "h": loaded.grader.compute_answer_key()["h"]}
    assert "data is right" not in loaded.grader.grade(guessed).parts["g"].feedback


@pytest.mark.parametrize("digits", [3, 17])
def test_unrelated_slip_does_not_fail_the_only_route_dependent_part(catalog, digits):
    grader = catalog.get("resampling").grader
    answers = grader.compute_answer_key(route="r/by-column-as-in-boot") | {
        "b": [1.11, 2.22, 3.33, 4.44]
    }
    assert grader.grade(round_values(answers, digits)).parts["h"].status == "correct"
