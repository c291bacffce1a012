"""Slip tables for one submission, which omit the slips that are very unlikely to match it.

Full tables pay off when a class shares its seeds. On personal seeds they would serve one student,
so a slip is run only where it may match, and on the other parts only once it has matched one.
"""

import math
from collections.abc import Mapping
from itertools import compress

from reference.answer_types import Choice
from reference.execution.routes import Route
from reference.steps import Part
from seedgrade.grading.cache import GradingContext
from seedgrade.grading.diagnosis.chance_model import SIGNIFICANT_SURPRISAL
from seedgrade.grading.diagnosis.slip_groups import SingleSlip, SlipGroup, build_slip_table
from seedgrade.grading.diagnosis.slip_tables import SlipResults, SlipRow, SlipTable
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.sources.slip_samples import SlipSamples

# One part may mismatch because it has a second slip, so it takes two to drop a single slip.
_MAX_SLIP_MISMATCHES = 2
_MAX_PAIR_MISMATCHES = 1
# If no more slips than this are near a part's answer, they are all tried on it.
_MAX_SHORTLIST_LENGTH = 6
_MIN_UNMATCHED_PARTS = 2
# A route with a lower prior is not probed for a slip that would need a second one beside it.
_MIN_COMMON_ROUTE_PRIOR = 0.1
_MIN_RARE_ROUTE_PRIOR = 0.5
# An answer with this surprisal can confirm one slip among a hundred.
_PRECISE_SURPRISAL = SIGNIFICANT_SURPRISAL + math.log(100)

type _Jobs = dict[Slip, list[Part]]


class ScreenedTables:
    """Builds slip tables for `answers`. They depend on the answers, never on the caches."""

    def __init__(
        self, context: GradingContext, samples: SlipSamples, answers: Mapping[Part, ParsedAnswer]
    ) -> None:
        self._context, self._samples, self._answers = context, samples, answers
        self._tables: dict[tuple[Route, SlipGroup, tuple[Part, ...]], dict[Part, SlipTable]] = {}
        self._plausible_routes: set[Route] = set()
        self._deferred: dict[Route, dict[Slip, None]] = {}  # Ordered sets of common slips.

    def get_slip_table(
        self, route: Route, group: SlipGroup, part: Part, batch: list[Part]
    ) -> SlipTable:
        """Return the plausible results of `group` for `part`, one of the wrong parts `batch`."""
        if isinstance(group, SingleSlip):
            return self._context.get_slip_table(route, group, part, batch)
        cache_key = route, group, tuple(batch)
        if cache_key not in self._tables:
            self._tables[cache_key] = self._build_tables(route, group, batch)
        return self._tables[cache_key][part]

    def get_probe_table(self, route: Route, group: SlipGroup, part: Part) -> SlipTable:
        """Return the plausible results of `group` for `part`, on a route that is only possible.

        If a cheaper wrong part uses some of the same data, it is tried first, and the table is
        empty unless some slip on this route reproduces it. On an improbable route, only slips that
        can explain all wrong parts are tried.
        """
        if cheaper_part := self._find_cheaper_wrong_part(route, part):
            table = self.get_slip_table(route, group, cheaper_part, [cheaper_part])
            if any(not slip.route for slip, _ in self._find_matches(table, cheaper_part)):
                self._plausible_routes.add(route)
            if route not in self._plausible_routes:
                return self._collect_tables(route, group, {}, [part])[part]
        jobs = self._plan_jobs(route, group, [part])
        if route.prior < (_MIN_COMMON_ROUTE_PRIOR if group == "common" else _MIN_RARE_ROUTE_PRIOR):
            wrong_parts = self._list_wrong_parts(route, part)
            jobs = {slip: [part] for slip in jobs if all(map(slip.affects, wrong_parts))}
        return self._collect_tables(route, group, jobs, [part])[part]

    def _list_wrong_parts(self, route: Route, probe: Part) -> list[Part]:
        """Return the seeded parts that are wrong on every route that agrees on `probe`."""
        keys_by_route = self._context.get_route_keys().by_route
        probe_values = keys_by_route[route][probe.id]
        keys = [key for key in keys_by_route.values() if key[probe.id] == probe_values]
        return [
            part
            for part, answer in self._answers.items()
            if part.step.seeded
            and self._can_refute(part)
            and not isinstance(part.kind, Choice)
            and not any(answer.matches_key(key[part.id]) for key in keys)
        ]

    def _find_cheaper_wrong_part(self, route: Route, part: Part) -> Part | None:
        answer_key = self._context.get_route_keys().by_route[route]
        candidates = [
            other
            for other in self._samples.cheap_parts
            if other in self._answers
            and other.step.seeded
            and other.data_sets < part.data_sets
            and self._can_refute(other)
            and not self._answers[other].matches_key(answer_key[other.id])
        ]
        return max(candidates, key=self._get_cost, default=None)

    def _can_refute(self, part: Part) -> bool:
        """Return whether a mismatch counts against a slip. A lone short number may be a guess."""
        answer = self._answers[part]
        return len(answer.values) > 1 or not answer.has_too_few_digits

    def _find_matches(self, table: SlipTable, part: Part) -> list[SlipRow]:
        return self._context.secrets.find_matches(table, self._answers[part])

    def _get_cost(self, part: Part) -> int:
        return sum(self._samples.draw_costs[part])

    def _list_slips(self, route: Route, group: SlipGroup) -> list[Slip]:
        slips = self._samples.list_slips(group)
        return [*slips, *self._deferred.get(route, ())] if group == "rare" else slips

    def _list_candidates(self, route: Route, group: SlipGroup, part: Part) -> frozenset[Slip]:
        candidates = self._samples.get_affecting_slips(group, part)
        if group == "rare":
            return candidates.union(s for s in self._deferred.get(route, ()) if s.affects(part))
        return candidates

    def _build_tables(
        self, route: Route, group: SlipGroup, batch: list[Part]
    ) -> dict[Part, SlipTable]:
        parts = sorted(batch, key=self._get_cost)
        cheap_parts = [part for part in parts if part in self._samples.cheap_parts]
        tables = self._screen_slips(route, group, cheap_parts, cheap_parts)
        if len(cheap_parts) < len(parts):
            unmatched_parts = [
                part
                for part in cheap_parts
                if self._can_refute(part) and not self._find_matches(tables[part], part)
            ]
            parts = [p for p in parts if self._is_worth_screening(group, p, unmatched_parts)]
            tables = self._screen_slips(route, group, parts, batch)
        return tables

    def _screen_slips(
        self,
        route: Route,
        group: SlipGroup,
        screened_parts: list[Part],
        parts: list[Part],
    ) -> dict[Part, SlipTable]:
        """Screen `group` on `screened_parts`, and run those that match on all of `parts`."""
        jobs = self._plan_jobs(route, group, screened_parts)
        tables = self._collect_tables(route, group, jobs, parts)
        survivors = {
            slip: parts
            for part in parts
            for slip, _ in self._find_matches(tables[part], part)
            if slip in jobs
        }
        if not survivors or len(parts) == 1:
            return tables
        return self._collect_tables(route, group, jobs | survivors, parts)

    def _plan_jobs(self, route: Route, group: SlipGroup, parts: list[Part]) -> _Jobs:
        """Select the parts to try each slip on, assuming that it matches none of them."""
        distant_slips = {part: self._find_distant_slips(route, group, part) for part in parts}
        refuting_parts = set(filter(self._can_refute, parts))
        max_mismatches = _MAX_PAIR_MISMATCHES if group == "pairs" else _MAX_SLIP_MISMATCHES
        near_slips = {
            part: self._list_candidates(route, group, part) - distant_slips[part] for part in parts
        }
        plausible_slips = set[Slip]().union(*near_slips.values())
        jobs: _Jobs = {}
        for slip in self._list_slips(route, group):
            if slip not in plausible_slips:
                continue
            mismatched = {part for part in parts if slip in distant_slips[part]}
            for part in [part for part in parts if slip in near_slips[part]]:
                related_parts = slip.get_co_affected_parts(part, self._context.parts)
                evidence = mismatched.intersection(related_parts, refuting_parts)
                if len(near_slips[part]) <= _MAX_SHORTLIST_LENGTH or not (
                    len(evidence) >= max_mismatches and _covers_shared_steps(part, evidence)
                ):
                    jobs.setdefault(slip, []).append(part)
                    mismatched.add(part)
        return jobs

    def _find_distant_slips(self, route: Route, group: SlipGroup, part: Part) -> set[Slip]:
        distributions = self._samples.get_distributions(group, part)
        if distributions is None:
            return set()
        flags = distributions.find_distant_slips(
            self._context.get_route_keys().by_route[route][part.id],
            self._answers[part].ranges,
            self._context.cache.chance_model.get_resolutions(part),
        )
        return set(compress(self._samples.list_slips(group), flags))

    def _is_worth_screening(
        self, group: SlipGroup, part: Part, unmatched_parts: list[Part]
    ) -> bool:
        """Return whether to screen `part`, though no slip matches the cheap `unmatched_parts`.

        A costly part then most likely shares their unknown cause, unless it shares none of their
        steps. Even so, a coarse answer could give only chance matches.
        """
        if part in self._samples.cheap_parts or len(unmatched_parts) < _MIN_UNMATCHED_PARTS:
            return True
        if group != "common" or any(part.step.lineage & p.step.lineage for p in unmatched_parts):
            return False
        model, answer = self._context.cache.chance_model, self._answers[part]
        values = tuple([float(value or 0) for value in answer.values])
        return (
            model.compute_surprisal(model.match_columns(part, answer, values)) > _PRECISE_SURPRISAL
        )

    def _collect_tables(
        self, route: Route, group: SlipGroup, jobs: _Jobs, parts: list[Part]
    ) -> dict[Part, SlipTable]:
        """Run the `jobs` whose results aren't cached, and build the tables of `parts`."""
        context = self._context
        results = {part: context.get_slip_results(route, group, part) for part in parts}
        shared = {part: context.get_shared_slip_results(route, group, part) for part in parts}
        for part in parts:
            results[part].update(shared[part])
        new_jobs = [
            (slip, new_parts)
            for slip, job_parts in jobs.items()
            if (new_parts := [part for part in job_parts if slip not in results[part]])
        ]
        rows, deferred = context.solution.compute_slip_rows(route, group, new_jobs)
        answer_key = context.get_route_keys().by_route[route]
        other_keys = context.get_other_keys(route, group)
        tables = {}
        for part in parts:
            new_results: SlipResults = {slip: () for slip, new in new_jobs if part in new}
            new_results.update(rows.get(part, []))
            new_results.update(dict.fromkeys(deferred.get(part, [])))
            results[part].update(new_results)
            for slip, values in new_results.items():
                if slip.ignores_seeds(part):
                    shared[part][slip] = values
            tried = {slip: results[part][slip] for slip in jobs if part in jobs[slip]}
            tables[part] = table = build_slip_table(
                part,
                [(slip, values) for slip, values in tried.items() if values],
                [slip for slip, values in tried.items() if values is None],
                answer_key=answer_key,
                other_keys=other_keys,
            )
            if group == "common":
                self._deferred.setdefault(route, {}).update(dict.fromkeys(table.deferred))
            # A slip that was screened out was still a candidate for a chance match.
            table.candidate_count += len(self._list_candidates(route, group, part) - tried.keys())
        return tables


def _covers_shared_steps(part: Part, others: set[Part]) -> bool:
    """Return whether a second slip that spoiled all `others` would also have reached `part`."""
    if len(others) < 2:
        return True
    shared_steps = frozenset.intersection(*(other.step.lineage for other in others))
    return shared_steps <= part.step.lineage
