"""Search for the slips that reproduce wrong answers, the cheapest and most probable first."""

import math
from collections.abc import Mapping

from reference.answer_types import Choice
from reference.steps import Part
from seedgrade.grading.cache import GradingContext
from seedgrade.grading.diagnosis.ranking import SlipMatch, SlipRanker
from seedgrade.grading.diagnosis.screening import ScreenedTables
from seedgrade.grading.diagnosis.slip_groups import PairedSlip, SingleSlip, SlipGroup
from seedgrade.grading.diagnosis.slip_tables import flush_tiny_ranges
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.routes import RouteKeys

# A route is probed if a match could raise its weight this far above the initial route's.
_MIN_PROBE_LOG_RATIO = math.log(10)
# The first part that can give this surprisal is used as the probe.
_SUFFICIENT_PROBE_SURPRISAL = math.log(1e3)
# A higher surprisal than this adds no routes to probe, and justifies a search of pairs.
_DECISIVE_SURPRISAL = math.log(1e5)
_SINGLE_SLIP_GROUPS: tuple[SlipGroup, ...] = ("common", "rare")
_EXPENSIVE_GROUPS: tuple[SlipGroup, ...] = ("rare", "pairs")


def diagnose_answers(
    context: GradingContext,
    route_keys: RouteKeys,
    answers: Mapping[Part, ParsedAnswer],
    route_weights: list[float],
    initial_route: int,
) -> tuple[int, list[SlipMatch]]:
    """Find the slips that reproduce the wrong `answers`.

    Args:
        context: The source of slip tables for the student's seeds.
        route_keys: The answer keys for the same seeds.
        answers: The submission's computed parts, in the assignment's order.
        route_weights: The result of `compute_route_weights`.
        initial_route: The index of the route that the correct answers support.

    Returns:
        The index of the best-supported route, and the matches in descending order of odds.
    """
    answers = {part: flush_tiny_ranges(answer) for part, answer in answers.items()}
    ranker = SlipRanker(
        context.parts, context.cache.chance_model, route_keys, answers, route_weights, initial_route
    )
    if ranker.get_wrong_parts(initial_route):
        search = _SlipSearch(context, ranker)
        search.probe_routes()
        has_unexplained_parts = all(
            search.search_group(group)
            and search.search_remaining_parts()
            and search.search_pairs_with_known_slip()
            for group in _SINGLE_SLIP_GROUPS
        )
        if has_unexplained_parts and search.can_distinguish_pairs():
            search.search_group("pairs")
        search.extend_matches_to_choices()
        search.remove_refuted_matches()
    return ranker.best_route, ranker.matches


class _SlipSearch:
    """Looks up one submission's wrong answers in slip tables, and adds the matches to a ranker."""

    def __init__(self, context: GradingContext, ranker: SlipRanker) -> None:
        samples = context.cache.source.slip_samples
        tables: GradingContext | ScreenedTables = context
        if samples and context.screen_slips and context.seeds != context.cache.default_seeds:
            tables = ScreenedTables(context, samples, ranker.answers)
        self._get_table, self._get_probe_table = tables.get_slip_table, tables.get_probe_table
        self._has_costly_slips = samples is not None
        self._parts = context.parts
        self._find_matches = context.secrets.find_matches
        self._ranker = ranker
        self._routes = ranker.route_keys.routes
        self._answers = ranker.answers

    def probe_routes(self) -> None:
        """If the route is uncertain, look up one part on each plausible route.

        A slip that matches this probe part is then searched for in all wrong parts on that route.
        """
        ranker = self._ranker
        if not (plan := self._plan_probe()):
            return
        probe, route_groups = plan
        answer = self._answers[probe]
        for group in ("common",) if probe.step.depends_on_replications else _SINGLE_SLIP_GROUPS:
            for route_indexes in route_groups:
                table = self._get_probe_table(self._routes[route_indexes[0]], group, probe)
                ranker.candidate_counts[route_indexes[0], group] = table.candidate_count
                for slip, _ in self._find_matches(table, answer):
                    if slip.route:
                        continue
                    for route_index in route_indexes:
                        if not self.search_group(SingleSlip(slip.id), route_index):
                            break
                if ranker.explained_parts:
                    return

    def search_group(self, group: SlipGroup, route_index: int | None = None) -> bool:
        """Search `group` on a route, by default the best; return whether parts stay unexplained."""
        ranker = self._ranker
        if route_index is None:
            route_index = ranker.best_route
        if isinstance(group, SingleSlip):
            parts = ranker.get_wrong_parts(route_index)
        else:
            parts = ranker.get_unexplained_parts(route_index)
        if group in _EXPENSIVE_GROUPS and self._has_costly_slips:
            parts = self._prune_replicated_parts(group, route_index, parts)
        candidate_count = 0
        matched_ids: dict[str, None] = {}  # An ordered set.
        for part in parts:
            table = self._get_table(self._routes[route_index], group, part, parts)
            candidate_count = max(candidate_count, table.candidate_count)
            for slip, values in self._find_matches(table, self._answers[part]):
                ranker.add_match(slip, route_index, part, values)
                matched_ids[slip.id] = None
        if candidate_count:
            ranker.candidate_counts[route_index, group] = candidate_count
        if ranker.explained_parts and group in _SINGLE_SLIP_GROUPS:
            # A new slip that also reproduces the explained parts may be the better cause.
            for slip_id in matched_ids:
                self.search_group(SingleSlip(slip_id), route_index)
        if matched_ids or (candidate_count and ranker.explained_parts):
            ranker.rank_matches()
        return bool(ranker.get_unexplained_parts(ranker.best_route))

    def search_remaining_parts(self) -> bool:
        """Search common slips on just the unexplained parts; return whether any stay so.

        Screening may have dropped a slip for not matching parts that now have another cause.
        """
        return not self._ranker.explained_parts or self.search_group("common")

    def search_pairs_with_known_slip(self) -> bool:
        """Pair a confirmed slip with each common one; return whether parts stay unexplained."""
        ranker = self._ranker
        if ranker.known_slip or not ranker.explained_parts:
            return True
        ranker.known_slip = next(
            (match.slip for match in ranker.matches if match.confirmed and match.slip.mutations),
            None,
        )
        return ranker.known_slip is None or self.search_group(PairedSlip(ranker.known_slip))

    def can_distinguish_pairs(self) -> bool:
        """Return whether the unexplained answers are precise enough to identify one pair."""
        ranker, route_index = self._ranker, self._ranker.best_route
        parts = ranker.get_unexplained_parts(route_index)
        return (
            ranker.compute_max_surprisal(route_index, parts[:1]) > _DECISIVE_SURPRISAL
            or ranker.compute_max_surprisal(route_index, parts) > _DECISIVE_SURPRISAL
        )

    def extend_matches_to_choices(self) -> None:
        """Add wrong choices to the confirmed matches that reproduce them.

        A wrong choice is no evidence for a slip, but it may follow from a confirmed one.
        """
        ranker = self._ranker
        if not ranker.explained_parts:
            return
        route = self._routes[ranker.best_route]
        answer_key = ranker.route_keys.answer_keys[ranker.best_route]
        for part, answer in self._answers.items():
            if isinstance(part.kind, Choice) and not answer.matches_key(answer_key[part.id]):
                for match in ranker.matches:
                    if match.confirmed and match.slip.get_mutations(part):
                        table = self._get_table(route, SingleSlip(match.slip.id), part, [part])
                        for _, values in self._find_matches(table, answer):
                            match.values[part] = values

    def remove_refuted_matches(self) -> None:
        """Remove the unconfirmed matches that the rest of the submission speaks against."""
        ranker = self._ranker
        ranker.matches = [
            match
            for match in ranker.matches
            if match.confirmed
            or match.slip.credit
            or not (ranker.is_chance_match_on_other_generator(match) or self._is_refuted(match))
        ]

    def _is_refuted(self, match: SlipMatch) -> bool:
        """Return whether the slip would also have changed a part that is correct."""
        route, matched_part = self._routes[match.route_index], next(iter(match.values))
        wrong_parts = self._ranker.get_wrong_parts(match.route_index)
        for slip in match.slip.components or [match.slip]:
            for part in slip.get_refuting_parts(matched_part, self._parts):
                answer = self._answers.get(part)
                if answer is None or part in wrong_parts or isinstance(part.kind, Choice):
                    continue
                table = self._get_table(route, SingleSlip(slip.id), part, [part])
                if table.candidate_count and not table.find_matches(answer):
                    return True
        return False

    def _plan_probe(self) -> tuple[Part, list[list[int]]] | None:
        """Return the probe part and the routes to probe, or `None` if the route is certain.

        The route indexes are grouped by the probe's correct values; one table serves each group.
        """
        ranker = self._ranker
        weights, initial_route = ranker.route_weights, ranker.initial_route
        base_route = ranker.route_keys.base_routes[initial_route]
        threshold = weights[initial_route] + _MIN_PROBE_LOG_RATIO
        other_routes = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
        other_routes.remove(initial_route)
        # A slip in the draw order can mimic a route option, so the base route is always probed.
        if base_route == initial_route and (
            not other_routes or weights[other_routes[0]] < threshold - _DECISIVE_SURPRISAL
        ):
            return None
        probe, surprisal = self._select_probe(other_routes[0])
        canonical_routes = ranker.route_keys.canonical_routes[probe]
        first_group = (
            [initial_route] if base_route == initial_route else [initial_route, base_route]
        )
        route_groups = {canonical_routes[initial_route]: first_group}
        for route_index in other_routes:
            if weights[route_index] < threshold - surprisal:
                break
            route_groups.setdefault(canonical_routes[route_index], []).append(route_index)
        return probe, list(route_groups.values())

    def _select_probe(self, runner_up_route: int) -> tuple[Part, float]:
        """Return the earliest, and so cheapest, wrong part that is precise, and its surprisal."""
        ranker, initial_route = self._ranker, self._ranker.initial_route
        parts = ranker.get_wrong_parts(initial_route)
        if ranker.route_weights[runner_up_route] > 0:
            # A part that is correct on the runner-up route cannot reveal a slip there.
            wrong_on_runner_up = ranker.get_wrong_parts(runner_up_route)
            parts = [part for part in parts if part in wrong_on_runner_up] or parts
        probe, probe_surprisal = parts[0], -math.inf
        for part in parts:
            if probe_surprisal >= _SUFFICIENT_PROBE_SURPRISAL:
                break
            surprisal = ranker.compute_max_surprisal(initial_route, [part])
            if surprisal > probe_surprisal:
                probe, probe_surprisal = part, min(surprisal, _DECISIVE_SURPRISAL)
        return probe, probe_surprisal

    def _prune_replicated_parts(
        self, group: SlipGroup, route_index: int, parts: list[Part]
    ) -> list[Part]:
        """Drop the parts that need replications if two cheaper parts have no match in `group`.

        Replications are expensive to rerun, and probably share the cheaper parts' unknown cause.
        """
        cheap_parts = [part for part in parts if not part.step.depends_on_replications]
        if len(cheap_parts) < 2 or cheap_parts == parts:
            return parts
        route, unmatched_count = self._routes[route_index], 0
        for part in cheap_parts:
            answer, table = self._answers[part], self._get_table(route, group, part, cheap_parts)
            if not answer.has_too_few_digits and not self._find_matches(table, answer):
                unmatched_count += 1
        return cheap_parts if unmatched_count >= 2 else parts
