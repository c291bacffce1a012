"""Caches for everything that grading computes from seeds: answer keys and slip tables."""

from collections.abc import Hashable, Mapping
from functools import cached_property, partial

from reference.answer_types import Choice
from reference.execution.routes import Route
from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.bounded_cache import BoundedCache
from seedgrade.grading.diagnosis.chance_model import ChanceModel
from seedgrade.grading.diagnosis.feedback import GradingResult
from seedgrade.grading.diagnosis.slip_groups import (
    GROUPS_WITH_OTHER_KEYS,
    SlipGroup,
    build_slip_table,
    list_other_keys,
    select_slips,
)
from seedgrade.grading.diagnosis.slip_tables import SlipResults, SlipTable
from seedgrade.grading.guessing import Guessability, estimate_guessability
from seedgrade.grading.key_secrets import KeySecrets
from seedgrade.grading.routes import RouteKeys
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.sources.protocol import AnswerSource, SeededSolution

# Entry limits per assignment, with the approximate size of one entry.
_MAX_DEFAULT_KEYS = 20_000  # 2 kB
_MAX_ROUTE_KEYS = 2_000  # 60 kB
_MAX_SLIP_TABLES = 30_000  # 4 kB
_MAX_SLIP_RESULTS = 6_000  # 10 kB
_MAX_RESULTS = 2_000  # 5 kB
_NO_SECRETS = KeySecrets()

SeedValues = tuple[int, ...]  # In the order of `Assignment.seeds`.
SlipTableKey = tuple[SeedValues, Route, SlipGroup, Part]


class GradingCache:
    """The caches of one assignment, shared by all threads.

    Attributes:
        default_seeds: The seeds in the general handout.
        default_keys: The answer key on the default route, by seeds.
        route_keys: The answer keys on all routes, by seeds.
        slip_tables: The slips' results, by seeds, route, slip group and part.
        slip_results: The same for the slips that a screened search has run so far. Results
            that no seed changes are stored under empty seeds.
        results: The results of submissions that differ from the default route's answer key.
    """

    def __init__(self, source: AnswerSource) -> None:
        self.source = source
        self.assignment = assignment = source.assignment
        self.parts = tuple(assignment.computed_parts)
        self.default_seeds = tuple(assignment.seeds.values())
        self.default_route_name = source.default_route.name
        self.default_keys = BoundedCache[SeedValues, AnswerKey](_MAX_DEFAULT_KEYS)
        self.route_keys = BoundedCache[SeedValues, RouteKeys](_MAX_ROUTE_KEYS)
        self.slip_tables = BoundedCache[SlipTableKey, SlipTable](_MAX_SLIP_TABLES)
        self.slip_results = BoundedCache[SlipTableKey, SlipResults](_MAX_SLIP_RESULTS)
        self.results = BoundedCache[Hashable, GradingResult](_MAX_RESULTS)

    @cached_property
    def chance_model(self) -> ChanceModel:
        """The assignment's model of chance matches."""
        return _build_chance_model(self)

    @cached_property
    def guessability(self) -> dict[str, Guessability]:
        """The guessability of each part that depends on the seeds, by part id."""
        route_keys = self.create_context(None).get_route_keys()
        return estimate_guessability(self.parts, self.source.sampled_keys, route_keys.answer_keys)

    def clear_slip_results(self) -> None:
        """Discard the slips' results, and the grading results that depend on them."""
        self.slip_tables.clear()
        self.slip_results.clear()
        self.results.clear()

    def create_context(self, seeds: Mapping[str, int] | None) -> GradingContext:
        """Create a context for `seeds`, or for the default seeds if `seeds` is `None`."""
        if seeds is None:
            return GradingContext(self, self.default_seeds)
        seed_values = tuple([seeds[name] for name in self.assignment.seeds])
        return GradingContext(self, seed_values)


class GradingContext:
    """Access to a `GradingCache` for one set of seeds, for the duration of one grading.

    The context owns the seeded solution, so the data sets that it draws are freed with it.

    Attributes:
        secrets: The answer keys that the slip search must not disclose.
        screen_slips: Whether the slip search may skip the slips that are unlikely to match.
    """

    def __init__(self, cache: GradingCache, seeds: SeedValues) -> None:
        self.cache = cache
        self.seeds = seeds
        self.parts = cache.parts
        self.secrets = _NO_SECRETS
        self.screen_slips = True
        self._route_keys: RouteKeys | None = None

    @cached_property
    def solution(self) -> SeededSolution:
        """The assignment's solution on the context's seeds."""
        seeds = dict(zip(self.cache.assignment.seeds, self.seeds, strict=True))
        return self.cache.source.open_solution(seeds)

    def get_default_key(self) -> AnswerKey:
        """Return the answer key on the default route."""
        return self.cache.default_keys.get_or_compute(self.seeds, self._compute_default_key)

    def get_route_keys(self) -> RouteKeys:
        """Return the answer keys of all routes on which the solution succeeds."""
        if self._route_keys is None:
            cached_keys = self.cache.route_keys
            self._route_keys = cached_keys.get_or_compute(self.seeds, self._compute_route_keys)
        return self._route_keys

    def get_slip_table(
        self, route: Route, group: SlipGroup, part: Part, batch: list[Part]
    ) -> SlipTable:
        """Return the results of the slips in `group` for `part` on `route`.

        `batch` must include `part`. On a miss, the missing tables of all parts in `batch` are
        built together, so that they share each slip's run of the solution.
        """
        tables, cache_key = self.cache.slip_tables, (self.seeds, route, group, part)
        return tables.get(cache_key) or tables.get_or_compute(
            cache_key, partial(self._build_slip_table, route, group, part, batch)
        )

    def get_probe_table(self, route: Route, group: SlipGroup, part: Part) -> SlipTable:
        """Return the results of the slips in `group` for `part` alone."""
        return self.get_slip_table(route, group, part, [part])

    def get_slip_results(self, route: Route, group: SlipGroup, part: Part) -> SlipResults:
        """Return the cached results of some slips in `group`, to which the caller may add."""
        return self.cache.slip_results.get_or_compute((self.seeds, route, group, part), dict)

    def get_shared_slip_results(self, route: Route, group: SlipGroup, part: Part) -> SlipResults:
        """Return the cached results that hold for any seeds, to which the caller may add."""
        return self.cache.slip_results.get_or_compute(((), route, group, part), dict)

    def get_other_keys(self, route: Route, group: SlipGroup) -> list[tuple[Slip, AnswerKey]]:
        """Return the answer keys that count as results of slips in `group` on `route`."""
        if group not in GROUPS_WITH_OTHER_KEYS:
            return []
        shared_key = None
        if self.seeds != self.cache.default_seeds:
            # The default seeds may lack `route`: a tie in the data forks a route for some seeds.
            shared_key = self.cache.create_context(None).get_route_keys().by_route.get(route)
        return list_other_keys(self.get_route_keys().by_route, shared_key)

    def _compute_default_key(self) -> AnswerKey:
        return self.solution.compute_answer_key(self.cache.source.default_route)

    def _compute_route_keys(self) -> RouteKeys:
        return RouteKeys(self.solution.compute_route_keys(), self.parts)

    def _build_slip_table(
        self, route: Route, group: SlipGroup, part: Part, batch: list[Part]
    ) -> SlipTable:
        """Build and cache the missing tables of `batch`, and return that of `part`."""
        cached_tables = self.cache.slip_tables
        parts = [
            other
            for other in batch
            if other is part or not cached_tables.get((self.seeds, route, group, other))
        ]
        jobs = [(slip, parts) for slip in select_slips(group, self.solution.list_slips(route))]
        if group == "rare":
            jobs += self._collect_deferred_slips(route, parts).items()
        rows, deferred = self.solution.compute_slip_rows(route, group, jobs)
        answer_key = self.get_route_keys().by_route[route]
        other_keys = self.get_other_keys(route, group)
        tables = {
            table_part: build_slip_table(
                table_part,
                rows.get(table_part, []),
                deferred.get(table_part, []),
                answer_key=answer_key,
                other_keys=other_keys,
            )
            for table_part in parts
        }
        for table_part, table in tables.items():
            cached_tables.put((self.seeds, route, group, table_part), table)
        return tables[part]

    def _collect_deferred_slips(self, route: Route, parts: list[Part]) -> dict[Slip, list[Part]]:
        """Map each common slip that exceeded its draw budget to the parts where it did."""
        deferred: dict[Slip, list[Part]] = {}
        for part in parts:
            for slip in self.get_slip_table(route, "common", part, parts).deferred:
                deferred.setdefault(slip, []).append(part)
        return deferred


def _build_chance_model(cache: GradingCache) -> ChanceModel:
    context, source = cache.create_context(None), cache.source
    default_key, route = context.get_default_key(), source.default_route
    constant_parts = [
        part
        for part in cache.parts
        if not isinstance(part.kind, Choice)
        and all(key[part.id] == default_key[part.id] for key in source.sampled_keys)
    ]
    slips = select_slips("common", context.solution.list_slips(route)) if constant_parts else []
    jobs = [(slip, constant_parts) for slip in slips]
    rows, _ = context.solution.compute_slip_rows(route, "common", jobs)
    slip_results = {part.id: [values for _, values in rows[part]] for part in rows}
    return ChanceModel(source.sampled_keys, slip_results)
