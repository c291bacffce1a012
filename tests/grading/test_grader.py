import math
import random
import re

import pytest

from reference import Assignment, Normal, Number
from seedgrade.grading.grader import Grader, ScoringOptions
from seedgrade.grading.sources.reference_source import ReferenceSource, sample_seeds
from seedgrade.json_codec import dump_json
from tests.support.hw1_answers import ANSWER_KEY, ANSWER_KEYS_BY_ROUTE, by_model, round_values

SEEDS = {"train": 90210, "test": 31337, "replication": 271828}


def get_statuses(report, parts):
    return {report.parts[part].status for part in parts}


@pytest.fixture(scope="module")
def unrelated_submissions(hw1):
    rng = random.Random(2)
    keys = [hw1.grader.compute_answer_key(sample_seeds(hw1.assignment, rng)) for _ in range(500)]
    return [round_values({part: key[part] for part in "defghij"}) for key in keys]


@pytest.mark.parametrize("route", ANSWER_KEYS_BY_ROUTE)
@pytest.mark.parametrize("digits", [3, 17])
def test_every_route_is_correct_in_full_and_by_precise_part(hw1, route, digits):
    answers = round_values(ANSWER_KEYS_BY_ROUTE[route], digits)
    report = hw1.grader.grade(answers)
    assert (report.route, get_statuses(report, answers)) == (route, {"correct"})
    for part, answer in answers.items():
        part_report = hw1.grader.grade({part: answer}).parts[part]
        # Alone, counts and short numbers could fit a route other than the default by chance.
        if part_report.status != "correct":
            assert route != "r"
            assert part in "ghij" or (digits == 3 and part in "bcef")
            assert part_report.feedback.startswith("Not accepted yet")


@pytest.mark.parametrize("route", ANSWER_KEYS_BY_ROUTE)
def test_one_wrong_part_leaves_other_parts_correct(hw1, route):
    answers = round_values(ANSWER_KEYS_BY_ROUTE[route])
    for part in "degij":
        report = hw1.grader.grade(answers | {part: 5.55 if part == "e" else by_model(55, 44, 1)})
        assert get_statuses(report, part) == {"incorrect"}
        assert get_statuses(report, answers.keys() - {part}) == {"correct"}


def test_parts_from_different_routes_are_not_both_correct(hw1):
    report = hw1.grader.grade({"d": ANSWER_KEY["d"], "g": ANSWER_KEYS_BY_ROUTE["numpy"]["g"]})
    assert (report.route, report.score) == ("r", 3)
    assert report.parts["g"].status == "incorrect"


def test_unrelated_seeds_rarely_match_or_confirm_a_cause(hw1, unrelated_submissions):
    reports = [hw1.grader.grade(answers) for answers in unrelated_submissions]
    correct_count = [part.status for r in reports for part in r.parts.values()].count("correct")
    confirmed_count = len([report for report in reports if b'"confirmed"' in dump_json(report)])
    assert correct_count / (7 * len(reports)) <= 0.015
    assert confirmed_count / len(reports) <= 0.01


def test_feedback_does_not_reveal_the_answer_key(hw1, unrelated_submissions):
    key_values = [v for part in "bcdf" for v in ANSWER_KEY[part].values()] + [
        ANSWER_KEY["e"],
        ANSWER_KEY["a"],
    ]
    for answers in unrelated_submissions:
        for part in hw1.grader.grade(answers | {"a": 1.3, "b": [0.5, 0.25]}).parts.values():
            text = " ".join([part.feedback, *(cause.message for cause in part.causes)])
            numbers = [float(number) for number in re.findall(r"\d+\.?\d*", text)]
            assert not any(abs(n - abs(s)) < 0.002 * abs(s) for n in numbers for s in key_values), (
                text
            )
            assert not {28, 65, 19, 71, 79, 80} & set(numbers), text
            assert not re.search("too (high|low)|close", text)


def test_feedback_is_independent_of_distance_from_the_answer_key(hw1):
    near, far = (hw1.grader.grade({"e": value}).parts["e"] for value in (8.97311, 77.7777))
    assert near == far


@pytest.mark.parametrize("name", ["D", "1d", "part_d", "Part D", "(d)", "q1.d", "hw1_d", "partd"])
def test_part_ids_ignore_case_and_prefixes(hw1, name):
    assert hw1.grader.grade({name: ANSWER_KEY["d"]}).score == 3


def test_unknown_parts_are_named_and_the_rest_is_graded(hw1):
    report = hw1.grader.grade(
        {"z": 1, "mse_d": 2, "e": ANSWER_KEY["e"], "g": "?", "f": None, "k": "Bias."}
    )
    assert '"z" and "mse_d"' in report.notes[0]
    assert [report.parts[p].status for p in "egfk"] == ["correct", "invalid", "missing", "pending"]
    assert (report.score, report.max_score) == (1, 14)


def test_conflicting_answers_to_one_part_are_invalid(hw1):
    assert get_statuses(hw1.grader.grade({"e": 1.11, "E": ANSWER_KEY["e"]}), "e") == {"invalid"}
    assert get_statuses(hw1.grader.grade({"e": [ANSWER_KEY["e"]], "E": ANSWER_KEY["e"]}), "e") == {
        "correct"
    }


def test_the_theoretical_optimum_earns_half(hw1):
    for answers in (
        {"e": 9},
        {"d": ANSWER_KEY["d"], "e": 9},
        ANSWER_KEYS_BY_ROUTE["numpy"] | {"e": "9.0"},
    ):
        report = hw1.grader.grade(answers).parts["e"]
        assert (report.status, report.score) == ("partial", 0.5)
        assert "on this test set" in report.feedback


def test_scoring_options_override_points_and_select_parts(hw1):
    report = hw1.grader.grade(ANSWER_KEY, scoring=ScoringOptions({"d": 10}, parts=frozenset("de")))
    assert (list(report.parts), report.score, report.max_score) == (["d", "e"], 11, 11)


@pytest.mark.parametrize("route", ["r", "numpy/noise-first"])
def test_shared_answer_key_scores_zero_on_personal_seeds(hw1, route):
    report = hw1.grader.grade(ANSWER_KEYS_BY_ROUTE[route], SEEDS)
    assert report.score == 0
    assert {report.parts[part].causes[0].id for part in "degij"} == {"shared-seeds"}
    assert hw1.grader.grade(hw1.grader.compute_answer_key(SEEDS, route), SEEDS).score == 12


def test_grader_without_diagnosis_gives_the_verdict_and_says_so(hw1):
    answers = hw1.grader.compute_answer_key(SEEDS | {"test": SEEDS["train"]})
    verdict_grader = hw1.grader.without_diagnosis()
    verdict, report = verdict_grader.grade(answers, SEEDS), hw1.grader.grade(answers, SEEDS)
    assert verdict.parts["d"].status == report.parts["d"].status == "incorrect"
    assert report.parts["d"].causes
    assert not verdict.parts["d"].causes
    assert verdict_grader.list_diagnosis_notes(verdict)
    assert not hw1.grader.list_diagnosis_notes(report)


def test_a_report_does_not_depend_on_what_was_graded_before(hw1, unrelated_submissions):
    new_grader = Grader("hw1", ReferenceSource(hw1.assignment))
    reversed_reports = [new_grader.grade(answers) for answers in unrelated_submissions[7::-1]]
    assert [hw1.grader.grade(answers) for answers in unrelated_submissions[:8]] == reversed_reports[
        ::-1
    ]


def test_chance_match_probability_separates_copies_from_coincidences(hw1):
    assert hw1.grader.compute_chance_match_probability(round_values(ANSWER_KEY), None) < 1e-12
    assert hw1.grader.compute_chance_match_probability({"g": ANSWER_KEY["g"]}, None) > 0.005
    assert hw1.grader.compute_chance_match_probability(round_values(ANSWER_KEY), SEEDS) > 0.01


def test_seeds_with_indistinguishable_models_have_a_near_tie(hw1):
    rng = random.Random(1)
    for seeds in [sample_seeds(hw1.assignment, rng) for _ in range(40)]:
        if len(set(round_values(hw1.grader.compute_answer_key(seeds)["d"]).values())) < 3:
            assert hw1.grader.has_near_tie(seeds)
    assert not hw1.grader.has_near_tie(hw1.assignment.seeds)


def test_solution_failure_on_other_seeds_does_not_affect_grading():
    assignment = Assignment("Roots", seeds={"data": 4})

    @assignment.data(seed="data")
    def value(stream):
        return stream.draw(Normal(1))

    @assignment.part("a", Number())
    def root(value):
        """Its square root."""
        return math.sqrt(value[0])

    grader = Grader("roots", ReferenceSource(assignment))
    assert grader.list_routes() == ["r", "numpy-legacy"]  # default_rng(4) first draws a negative.
    assert grader.grade({"a": 7.77}).parts["a"].status == "incorrect"
    assert grader.has_near_tie({"data": 1})  # set.seed(1) first draws a negative too.


def test_a_route_that_only_personal_seeds_have_is_searched_too(catalog):
    loaded, rng = catalog.get("classification"), random.Random(1)
    seed_sets = (sample_seeds(loaded.assignment, rng) for _ in range(100))
    seeds = next(seeds for seeds in seed_sets if len(loaded.grader.list_routes(seeds)) > 3)
    tie_route_key = loaded.grader.compute_answer_key(seeds, loaded.grader.list_routes(seeds)[-1])
    assert (
        loaded.grader.grade(tie_route_key, seeds).score
        == loaded.grader.grade(loaded.grader.compute_answer_key()).score
    )
    causes = loaded.grader.grade(loaded.grader.compute_answer_key(), seeds).parts["g"].causes
    assert causes[0].id == "shared-seeds"


@pytest.mark.parametrize(
    "assignment_id", ["hw1", "bias-variance", "classification", "overfitting", "resampling"]
)
def test_one_wrong_part_fails_no_other_part_at_three_digits(catalog, assignment_id):
    loaded = catalog.get(assignment_id)
    seeded_parts = [p.id for p in loaded.assignment.computed_parts if p.points and p.step.seeded]
    rng = random.Random(5)
    for route in loaded.grader.list_routes()[:6]:
        key, wrong_part = (
            round_values(loaded.grader.compute_answer_key(route=route)),
            rng.choice(seeded_parts),
        )
        unrelated_key = round_values(
            loaded.grader.compute_answer_key(sample_seeds(loaded.assignment, rng))
        )
        report = loaded.grader.grade(
            {part: key[part] for part in seeded_parts} | {wrong_part: unrelated_key[wrong_part]}
        )
        assert get_statuses(report, set(seeded_parts) - {wrong_part}) == {"correct"}, (
            route,
            wrong_part,
        )
