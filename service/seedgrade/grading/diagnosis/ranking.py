"""Ranking of the slips that match a submission, against chance and against each other.

Odds and surprisals are natural logarithms throughout.
"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import log

from reference.answer_types import AnswerValues, Choice
from reference.steps import Part
from seedgrade.grading.diagnosis.chance_model import SIGNIFICANT_SURPRISAL, ChanceModel, ColumnMatch
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.routes import RouteKeys
from seedgrade.grading.slips.slip import Slip

# The probability that a wrong answer comes from one given slip of prior 1.
_BASE_LOG_PRIOR = log(0.01)
# Penalties for a slip that should also affect a part that is correct, or one that is wrong but
# needs a second slip to explain it.
_CORRECT_PART_PENALTY = log(0.3)
_UNEXPLAINED_PART_PENALTY = log(0.1)
# A competing slip with at least these odds, relative to a match, prevents its confirmation.
_MIN_COMPETITOR_LOG_RATIO = log(0.2)


@dataclass(slots=True)
class SlipMatch:
    """A slip that reproduces one or more wrong answers on one route.

    Attributes:
        slip: The slip.
        route_index: The index of the route in `RouteKeys.routes`.
        values: The slip's result for each part that it reproduces.
        surprisal: The surprisal of this match occurring by chance, or `None` until it is ranked.
        log_odds: The log posterior odds, by which matches are ranked.
        corrected_surprisal: `surprisal`, Bonferroni-corrected for all candidates tried.
        confirmed: Whether the match is significant and has no close competitor.
    """

    slip: Slip
    route_index: int
    values: dict[Part, AnswerValues]
    surprisal: float | None = None
    log_odds: float = 0.0
    corrected_surprisal: float = 0.0
    confirmed: bool = False


class SlipRanker:
    """Collects and ranks the slip matches of one submission.

    Attributes:
        initial_route: The index of the route that the correct answers support.
        best_route: The index of the route that the correct answers and the matches support.
        matches: The matches in descending order of odds, as of the last `rank_matches`.
        explained_parts: The parts that confirmed matches reproduce.
        candidate_counts: The number of candidates tried, by route index and slip group.
        known_slip: A confirmed slip. A pair that starts with it has its second slip's prior.
    """

    def __init__(
        self,
        parts: tuple[Part, ...],
        chance_model: ChanceModel,
        route_keys: RouteKeys,
        answers: Mapping[Part, ParsedAnswer],
        route_weights: list[float],
        initial_route: int,
    ) -> None:
        self.route_keys = route_keys
        self.answers = answers
        self.route_weights = route_weights
        self.initial_route = self.best_route = initial_route
        self.matches: list[SlipMatch] = []
        self.explained_parts: set[Part] = set()
        self.candidate_counts: dict[Hashable, int] = {}
        self.known_slip: Slip | None = None
        self._parts = parts
        self._chance_model = chance_model
        self._wrong_parts_by_route: dict[int, list[Part]] = {}
        self._matches_by_id: dict[tuple[int, str], SlipMatch] = {}
        self._max_surprisals: dict[tuple[object, ...], float] = {}

    def get_wrong_parts(self, route_index: int) -> list[Part]:
        """Return the parts that are wrong on a route.

        Choices are excluded: with so few options, any slip would seem to explain a wrong one.
        """
        if route_index not in self._wrong_parts_by_route:
            answer_key = self.route_keys.answer_keys[route_index]
            self._wrong_parts_by_route[route_index] = [
                part
                for part, answer in self.answers.items()
                if not answer.matches_key(answer_key[part.id]) and not isinstance(part.kind, Choice)
            ]
        return self._wrong_parts_by_route[route_index]

    def get_unexplained_parts(self, route_index: int) -> list[Part]:
        """Return the parts that are wrong on a route and have no confirmed match on it."""
        wrong_parts = self.get_wrong_parts(route_index)
        if route_index != self.best_route or not self.explained_parts:
            return wrong_parts
        return [part for part in wrong_parts if part not in self.explained_parts]

    def compute_max_surprisal(self, route_index: int, parts: list[Part]) -> float:
        """Return the surprisal of a slip reproducing the answers to `parts` exactly, by chance."""
        cache_key = route_index, *parts
        if cache_key not in self._max_surprisals:
            submitted = {
                part: tuple([float(value or 0) for value in self.answers[part].values])
                for part in parts
            }
            self._max_surprisals[cache_key] = self._compute_surprisal(route_index, submitted)
        return self._max_surprisals[cache_key]

    def add_match(self, slip: Slip, route_index: int, part: Part, values: AnswerValues) -> None:
        """Record that the result `values` of `slip` matches the answer to `part`."""
        new_match = SlipMatch(slip, route_index, {})
        match = self._matches_by_id.setdefault((route_index, slip.id), new_match)
        match.values[part] = values
        match.surprisal = None

    def rank_matches(self) -> None:
        """Update `matches`, `best_route` and `explained_parts`. Requires at least one match."""
        candidate_count = sum(self.candidate_counts.values())
        initial_weight = self.route_weights[self.initial_route]
        for match in self._matches_by_id.values():
            wrong_parts = self.get_wrong_parts(match.route_index)
            if match.surprisal is None:
                match.surprisal = self._compute_surprisal(match.route_index, match.values)
                route_log_odds = self.route_weights[match.route_index] - initial_weight
                log_prior = self._compute_log_prior(match, wrong_parts)
                match.log_odds = route_log_odds + log_prior + match.surprisal
            # Any candidate could have matched any subset of the wrong parts of this size.
            comparison_count = candidate_count * math.comb(len(wrong_parts), len(match.values))
            match.corrected_surprisal = match.surprisal - log(comparison_count)
        self.matches = sorted(self._matches_by_id.values(), key=lambda match: -match.log_odds)

        # A match on another route is evidence for that route, in addition to its correct answers.
        best_match = self.matches[0]
        route_log_odds = self.route_weights[best_match.route_index] - initial_weight
        if best_match.log_odds > SIGNIFICANT_SURPRISAL:
            route_log_odds = max(route_log_odds, 0)
        if best_match.corrected_surprisal + route_log_odds > SIGNIFICANT_SURPRISAL:
            self.best_route = best_match.route_index
        else:
            self.best_route = self.initial_route

        self.explained_parts = set()
        for match in self.matches:
            match.confirmed = (
                match.corrected_surprisal > SIGNIFICANT_SURPRISAL
                and match.route_index == self.best_route
                and not self.explained_parts >= match.values.keys()
                and not any(_is_competitor(other, match) for other in self.matches)
            )
            if match.confirmed:
                self.explained_parts.update(match.values)

    def is_chance_match_on_other_generator(self, match: SlipMatch) -> bool:
        """Return whether `match` assumes another generator than the best route's, on weak evidence.

        It would tell a student who uses R about NumPy, or the reverse.
        """
        routes = self.route_keys.routes
        route = match.slip.route or routes[match.route_index]
        if route.generator == routes[self.best_route].generator:
            return False
        return match.corrected_surprisal <= 0 or match.log_odds <= 0

    def _compute_surprisal(self, route_index: int, values: Mapping[Part, AnswerValues]) -> float:
        """Return the surprisal of the wrong answers matching `values`, given the correct ones."""
        wrong_parts = self.get_wrong_parts(route_index)
        answer_key, model = self.route_keys.answer_keys[route_index], self._chance_model
        known_columns: tuple[int, ...] = ()
        matches: list[ColumnMatch] = []
        for part, answer in self.answers.items():
            if part not in wrong_parts:
                known_columns += model.part_columns[part.id]
            elif part in values:
                matches += model.match_columns(part, answer, values[part], answer_key[part.id])
        return model.compute_surprisal(matches, known_columns)

    def _compute_log_prior(self, match: SlipMatch, wrong_parts: list[Part]) -> float:
        slip = match.slip
        if slip.components and slip.components[0] is self.known_slip:
            slip = slip.components[1]
        log_prior = _BASE_LOG_PRIOR + log(slip.prior)
        affected = slip.get_co_affected_parts(next(iter(match.values)), self._parts)
        unmatched = [part for part in affected if part in self.answers and part not in match.values]
        if unmatched:
            if any(part not in wrong_parts for part in unmatched):
                log_prior += _CORRECT_PART_PENALTY
            if any(part in wrong_parts for part in unmatched):
                log_prior += _UNEXPLAINED_PART_PENALTY
        return log_prior


def _is_competitor(other: SlipMatch, match: SlipMatch) -> bool:
    """Return whether `other` explains the same parts about as well, with different values."""
    return (
        other is not match
        and other.log_odds >= match.log_odds + _MIN_COMPETITOR_LOG_RATIO
        and other.values.keys() >= match.values.keys()
        and not has_same_values(other, match)
    )


def has_same_values(other: SlipMatch, match: SlipMatch) -> bool:
    """Return whether `other` gives the same values as `match` for each part of `match`."""
    return all(
        part in other.values
        and all(math.isclose(a, b) for a, b in zip(values, other.values[part], strict=True))
        for part, values in match.values.items()
    )
