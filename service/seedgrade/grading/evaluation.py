"""Evaluation of parsed answers: select a route, diagnose the wrong parts and write feedback."""

from typing import NamedTuple

from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.cache import GradingContext
from seedgrade.grading.diagnosis.feedback import FeedbackBuilder, GradingResult
from seedgrade.grading.diagnosis.ranking import SlipMatch
from seedgrade.grading.diagnosis.search import diagnose_answers
from seedgrade.grading.evidence import EvidenceRule, EvidenceWeigher
from seedgrade.grading.key_secrets import KeySecrets
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.routes import compute_route_weights, find_consistent_route, select_best_route

type Answers = dict[Part, ParsedAnswer]


class EvaluationOptions(NamedTuple):
    """Everything besides the seeds and the answers that a `GradingResult` depends on.

    Attributes:
        diagnose: Whether to search for slips.
        screen_slips: Whether the search skips unlikely slips, on other than the default seeds.
        follow_through: The fraction of its points that a part earns when an earlier part's slip
            explains it.
        parts: The ids of the graded parts, or `None` for all.
        evidence: The evidence that a route other than the default needs.
        secrets: The answer keys that no cause may depend on.
    """

    diagnose: bool
    screen_slips: bool
    follow_through: float
    parts: frozenset[str] | None
    evidence: EvidenceRule
    secrets: KeySecrets


def evaluate_answers(
    context: GradingContext, answers: Answers, options: EvaluationOptions
) -> GradingResult:
    """Return the route that `answers` follow, and the results of the parts that are wrong on it."""
    default_key = context.get_default_key()
    if are_all_correct(answers, default_key):
        return GradingResult(context.cache.default_route_name, {})
    context.secrets = options.secrets.exclude_solved_parts(answers, default_key)
    context.screen_slips = options.screen_slips
    # Results are cached, because classmates who make the same slip submit the same numbers.
    submitted = [
        (part, answer.values, answer.units, answer.has_too_few_digits)
        for part, answer in answers.items()
    ]
    cache_key = context.seeds, options, context.secrets, *submitted
    results = context.cache.results
    return results.get(cache_key) or results.put(
        cache_key, _evaluate_on_all_routes(context, answers, options)
    )


def create_weigher(
    context: GradingContext, answers: Answers, options: EvaluationOptions
) -> EvidenceWeigher:
    """Create the weigher of `answers`, which knows the parts that are graded or answered."""
    guessability = context.cache.guessability
    if options.parts is not None:
        part_ids = options.parts.union([part.id for part in answers])
        guessability = {
            part_id: estimate for part_id, estimate in guessability.items() if part_id in part_ids
        }
    return EvidenceWeigher(answers, options.evidence, context.cache.chance_model, guessability)


def are_all_correct(answers: Answers, answer_key: AnswerKey) -> bool:
    """Return whether each of `answers` is complete and matches `answer_key`."""
    for part, answer in answers.items():
        if None in answer.values or not answer.matches_key(answer_key[part.id]):
            return False
    return True


def _evaluate_on_all_routes(
    context: GradingContext, answers: Answers, options: EvaluationOptions
) -> GradingResult:
    route_keys, chance_model = context.get_route_keys(), context.cache.chance_model
    route_matches = route_keys.match_routes(answers)
    route_index = find_consistent_route(route_keys, route_matches)
    weigher = create_weigher(context, answers, options)
    if (
        route_index is not None
        and are_all_correct(answers, route_keys.answer_keys[route_index])
        and weigher.supports_route(route_keys, route_index)
    ):
        return GradingResult(route_keys.route_names[route_index], {})

    weights = compute_route_weights(route_keys, answers, route_matches, chance_model)
    if route_index is None:
        route_index = select_best_route(route_keys, route_matches, weights)
    slip_matches: list[SlipMatch] = []
    if options.diagnose:
        route_index, slip_matches = diagnose_answers(
            context, route_keys, answers, weights, route_index
        )
    unsupported_route = None
    if not weigher.supports_route(route_keys, route_index, slip_matches):
        unsupported_route, route_index = route_index, 0
    if options.diagnose and unsupported_route is not None:
        route_index, slip_matches = diagnose_answers(
            context, route_keys, answers, route_keys.log_priors, route_index
        )
    builder = FeedbackBuilder(
        context.parts,
        answers,
        route_keys,
        route_index,
        slip_matches,
        options.follow_through,
        chance_model,
    )
    part_results = builder.build_part_results()
    if unsupported_route is not None and route_index == 0:
        weigher.request_evidence(route_keys, unsupported_route, part_results)
    confirmed_matches = tuple([match for match in slip_matches if match.confirmed])
    return GradingResult(route_keys.route_names[route_index], part_results, confirmed_matches)
