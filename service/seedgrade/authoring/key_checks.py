"""Checks that the answer key is deterministic, earns full marks and is valid for other seeds."""

import math
import random
from collections import Counter
from collections.abc import Mapping

from reference.answer_types import AnswerType, AnswerValues, NumericType
from reference.execution.routes import DEFAULT_ROUTE, Route
from reference.execution.runner import AnswerKey, SolutionRunner, compute_route_answer_keys
from seedgrade.authoring.check_result import CheckResult, describe_exception
from seedgrade.catalog import LoadedAssignment, ReferenceAssignment
from seedgrade.catalog.loading import load_assignment
from seedgrade.grading.evidence import EvidenceRule
from seedgrade.grading.grader import ScoringOptions
from seedgrade.grading.parsing.answers import parse_answer
from seedgrade.grading.sources.reference_source import sample_seeds
from seedgrade.grading.ties import find_near_ties

AnswerKeysByRoute = Mapping[Route, AnswerKey]

_ALL_ROUTES_SAMPLE_SIZE = 10
_ANY_ROUTE_SCORING = ScoringOptions(evidence=EvidenceRule(max_chance=math.inf))
_MAX_ROUTES = 60
_MAX_CHANCE_MATCH_RATE = 0.25
_MAX_NEAR_TIE_RATE = 0.8


def check_deterministic(loaded: ReferenceAssignment, answer_keys: AnswerKeysByRoute) -> CheckResult:
    """Check that the answer keys are the same on every run, and in any order of the parts."""
    result = CheckResult("The key is the same every time")
    # Reloading detects module-level randomness, and rerunning detects state kept between runs.
    for assignment in (load_assignment(loaded.directory).assignment, loaded.assignment):
        recomputed_keys = {
            route: SolutionRunner(assignment, route=route).compute_answer_key()
            for route in answer_keys
        }
        result.failures += [
            f"Part {part_id} changes from run to run. Take all randomness from `stream`."
            for part_id in answer_keys[DEFAULT_ROUTE]
            if any(
                repr(recomputed_keys[route][part_id]) != repr(answer_key[part_id])
                for route, answer_key in answer_keys.items()
            )
        ]
    if not result.failures:
        runner = SolutionRunner(loaded.assignment)
        result.failures = [
            f"Part {part.id} depends on which parts run first. Copy an argument before changing it."
            for part in reversed(list(loaded.assignment.computed_parts))
            if repr(runner.compute_answer(part)) != repr(answer_keys[DEFAULT_ROUTE][part.id])
        ]
    return result


def check_full_marks(loaded: LoadedAssignment, answer_keys: AnswerKeysByRoute) -> CheckResult:
    """Check that each route's answer key is graded correct: exact, rounded and part by part."""
    result = CheckResult(f"The key earns full marks on each of {len(answer_keys)} routes")
    parts = loaded.assignment.parts
    for route, answer_key in answer_keys.items():
        exact = {
            part_id: parts[part_id].kind.format_answer(values)
            for part_id, values in answer_key.items()
        }
        rounded = {
            part_id: _format_rounded_answer(parts[part_id].kind, values)
            for part_id, values in answer_key.items()
        }
        submissions = [("in full", exact), ("at three digits", rounded)]
        submissions += [("sent alone", {part_id: answer}) for part_id, answer in exact.items()]
        for variant, answers in submissions:
            # Only a full answer is sure to be evidence of its route.
            scoring = ScoringOptions() if answers is exact else _ANY_ROUTE_SCORING
            part_reports = loaded.grader.grade(answers, scoring=scoring).parts
            result.failures += [
                f"Part {part_id}, {variant}, is {part_reports[part_id].status} "
                f"on {route.name}: {part_reports[part_id].feedback}"
                for part_id in answers
                if part_reports[part_id].status != "correct"
            ]
    if len(answer_keys) > _MAX_ROUTES:
        result.warnings.append(
            "With so many routes, wrong answers match by chance. Specify an order in the handout, "
            "and draw with `in_order`."
        )
    return result


def check_other_seeds(
    loaded: ReferenceAssignment, answer_keys: AnswerKeysByRoute, seed_count: int
) -> CheckResult:
    """Check that `seed_count` random sets of seeds give finite answer keys.

    Warns of near ties, and of parts whose answers often match across unrelated seeds.
    """
    result = CheckResult(f"The key is valid for {seed_count} other sets of seeds")
    assignment, rng = loaded.assignment, random.Random(1)
    seeds_by_failure: dict[str, list[str]] = {}
    other_keys: list[AnswerKey] = []
    default_ties = find_near_ties(SolutionRunner(assignment))
    new_ties: list[set[str]] = []
    for index in range(seed_count):
        runner = SolutionRunner(assignment, sample_seeds(assignment, rng))
        try:
            all_routes = index < _ALL_ROUTES_SAMPLE_SIZE
            failures = _describe_non_finite(
                compute_route_answer_keys(runner)
                if all_routes
                else {runner.route: runner.compute_answer_key()}
            )
            if not failures:
                other_keys.append(runner.compute_answer_key())
                new_ties.append(find_near_ties(runner).keys() - default_ties.keys())
        except Exception as error:
            failures = {describe_exception(loaded, error)}
        for failure in failures:
            seeds = ", ".join(f"{name} = {seed}" for name, seed in runner.seeds.items())
            seeds_by_failure.setdefault(failure, []).append(seeds)

    result.failures = [
        f"{failure}, for {len(seeds)} of them, such as {seeds[0]}."
        for failure, seeds in seeds_by_failure.items()
    ]
    tie_rate = sum(1 for part_ids in new_ties if part_ids) / seed_count
    result.subject += f" ({tie_rate:.0%} have a near tie, and would not be assigned)"
    if tie_rate > _MAX_NEAR_TIE_RATE:
        tie_counts = Counter(part_id for part_ids in new_ties for part_id in part_ids)
        [(most_tied_id, _)] = tie_counts.most_common(1)
        result.warnings.append(
            f"Personal seeds can rarely avoid a near tie in part {most_tied_id}."
        )
    result.warnings += [
        f"On the handout's seeds, in part {part_id}, {description}."
        for part_id, description in default_ties.items()
    ]
    result.warnings += _describe_chance_matches(loaded, answer_keys[DEFAULT_ROUTE], other_keys)
    return result


def _format_rounded_answer(kind: AnswerType, values: AnswerValues) -> object:
    if isinstance(kind, NumericType) and not kind.has_tolerance:
        values = tuple(float(f"{value:.3g}") for value in values)
    return kind.format_answer(values)


def _describe_non_finite(answer_keys: AnswerKeysByRoute) -> set[str]:
    return {
        f"Part {part_id} is not a finite number"
        for answer_key in answer_keys.values()
        for part_id, values in answer_key.items()
        if not all(map(math.isfinite, values))
    }


def _describe_chance_matches(
    loaded: ReferenceAssignment, answer_key: AnswerKey, other_keys: list[AnswerKey]
) -> list[str]:
    warnings = []
    for part in loaded.assignment.computed_parts:
        if other_keys and part.step.seeded and part.points and isinstance(part.kind, NumericType):
            answers = [
                parse_answer(part.kind, _format_rounded_answer(part.kind, other_key[part.id]))
                for other_key in other_keys
            ]
            match_count = sum(1 for answer in answers if answer.matches_key(answer_key[part.id]))
            match_rate = match_count / len(other_keys)
            if match_rate > _MAX_CHANCE_MATCH_RATE:
                warnings.append(f"Part {part.id} passes for {match_rate:.0%} of unrelated seeds.")
    return warnings
