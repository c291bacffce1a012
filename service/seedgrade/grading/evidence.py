"""Whether a submission's matches show that it was computed, or could be guesses."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from reference.answer_types import Choice
from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.diagnosis.chance_model import ChanceModel, ColumnMatch
from seedgrade.grading.diagnosis.feedback import PartResult, compute_credit_fraction
from seedgrade.grading.diagnosis.ranking import SlipMatch
from seedgrade.grading.diagnosis.slip_groups import SHARED_SEEDS_SLIP
from seedgrade.grading.guessing import (
    MAX_GUESS_CHANCE,
    Guessability,
    can_show_computation,
    is_short,
)
from seedgrade.grading.key_secrets import get_copied_part_id
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.routes import RouteKeys

_SUFFICIENT_DIGITS = 7


@dataclass(frozen=True)
class EvidenceRule:
    """How improbable matches must be to count as evidence.

    Attributes:
        max_chance: The chance of guesses matching as well must be below this. With infinity,
            every match counts.
        attempt_counts: The number of answers tried so far, for each part id that has several.
    """

    max_chance: float = MAX_GUESS_CHANCE
    attempt_counts: tuple[tuple[str, int], ...] = ()


class EvidenceWeigher:
    """Computes the chance of guesses matching as well as one submission's `answers` do.

    `guessability` has the estimates for the graded parts.
    """

    def __init__(
        self,
        answers: Mapping[Part, ParsedAnswer],
        rule: EvidenceRule,
        chance_model: ChanceModel,
        guessability: Mapping[str, Guessability],
    ) -> None:
        self._answers = answers
        self._max_chance = rule.max_chance
        self._attempt_counts = dict(rule.attempt_counts)
        self._chance_model = chance_model
        self._guessability = guessability

    def has_computed_answers(self, answer_key: AnswerKey, matches: Iterable[SlipMatch]) -> bool:
        """Return whether the correct answers and the confirmed slips are beyond chance."""
        slip_chances = [
            math.exp(-match.corrected_surprisal) * self._count_combinations(match.values)
            for match in matches
            if match.confirmed and self._needs_own_seeds(match)
        ]
        return self._compute_chance(answer_key) * min([1.0, *slip_chances]) < self._max_chance

    def supports_route(
        self, route_keys: RouteKeys, route_index: int, matches: Iterable[SlipMatch] = ()
    ) -> bool:
        """Return whether the submission may be graded on a route. The default needs no evidence."""
        if route_index == 0 or any(match.confirmed for match in matches):
            return True
        if not can_show_computation(self._guessability.values()):
            return True
        answer_key = route_keys.answer_keys[route_index]
        route_specific_parts = self._find_route_specific_parts(route_keys, route_index)
        # A value that no seed changes has no distribution for a guess to aim at.
        if any(part.id not in self._guessability for part in route_specific_parts):
            return True
        parts = route_specific_parts or self._answers
        distinct_keys = {tuple(key[part.id] for part in parts) for key in route_keys.answer_keys}
        other_route_count = max(1, len(distinct_keys) - 1)
        return other_route_count * self._compute_chance(answer_key) < self._max_chance

    def request_evidence(
        self, route_keys: RouteKeys, route_index: int, results: dict[str, PartResult]
    ) -> None:
        """Rewrite the `results` of answers that fit only the unsupported route `route_index`."""
        for part in self._find_route_specific_parts(route_keys, route_index):
            result = results.get(part.id)
            if result is None or any(cause.certainty == "confirmed" for cause in result.causes):
                continue
            default_values = route_keys.answer_keys[0][part.id]
            fraction = compute_credit_fraction(part, self._answers[part], default_values)
            if result.credit_fraction > fraction:
                continue  # The author assigned credit to this answer.
            feedback = (
                "Not accepted yet: this fits another way of drawing the data, but it could do so "
                f"by chance. {self._suggest_evidence(part, route_keys, route_index)}"
            )
            causes = [cause for cause in result.causes if not cause.id.startswith("route=")]
            results[part.id] = result._replace(feedback=feedback, causes=causes)

    def _needs_own_seeds(self, match: SlipMatch) -> bool:
        """Return whether the slip's results could not be copied or worked out by hand."""
        for slip in match.slip.components or [match.slip]:
            part_id = get_copied_part_id(slip)
            if slip.id == SHARED_SEEDS_SLIP.id or (part_id and part_id not in self._guessability):
                return False
        for part, values in match.values.items():
            estimate = self._guessability.get(part.id)
            # A round value where a continuous one is due is a theoretical one, such as σ².
            if estimate and not (any(estimate.continuous) and all(map(is_short, values))):
                return True
        return False

    def _suggest_evidence(self, part: Part, route_keys: RouteKeys, route_index: int) -> str:
        if any(self._guessability[part.id].continuous):
            return f"Send it again with more digits: {_SUFFICIENT_DIGITS} are enough."
        default_key, route_key = route_keys.answer_keys[0], route_keys.answer_keys[route_index]
        for part_id, guessability in self._guessability.items():
            if any(guessability.continuous) and default_key[part_id] != route_key[part_id]:
                return f"Send it together with part {part_id}, with all of that part's digits."
        return "Send it together with your other parts."

    def _find_route_specific_parts(self, route_keys: RouteKeys, route_index: int) -> list[Part]:
        """Return the parts whose answers match on the route, and not on the default route."""
        default_key, route_key = route_keys.answer_keys[0], route_keys.answer_keys[route_index]
        return [
            part
            for part, answer in self._answers.items()
            if answer.matches_key(route_key[part.id])
            and not answer.matches_key(default_key[part.id])
        ]

    def _compute_chance(self, answer_key: AnswerKey) -> float:
        """Return the chance of matching `answer_key`, Bonferroni-corrected for the misses."""
        # Choices are excluded, because a choice that is withheld can be changed at no cost.
        parts = [
            part
            for part in self._answers
            if part.id in self._guessability and not isinstance(part.kind, Choice)
        ]
        matched_parts, comparison_count = [], 1
        columns: list[ColumnMatch] = []
        for part in parts:
            answer, values = self._answers[part], answer_key[part.id]
            if part_columns := self._chance_model.match_columns(part, answer, values):
                matched_parts.append(part)
                columns.extend(part_columns)
                submitted_count = len(values) - answer.values.count(None)
                comparison_count *= math.comb(submitted_count, sum(answer.compare_values(values)))
        comparison_count *= math.comb(len(parts), len(matched_parts))
        comparison_count *= self._count_combinations(matched_parts)
        surprisal = self._chance_model.compute_surprisal(columns) - math.log(comparison_count)
        return math.exp(-max(surprisal, 0.0))

    def _count_combinations(self, parts: Collection[Part]) -> int:
        """Return the number of ways to combine the answers tried for `parts`."""
        return math.prod(self._attempt_counts.get(part.id, 1) for part in parts)
