"""The answer source that looks up what `seedgrade build` recorded, and executes nothing."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from reference.answer_types import AnswerValues, Choice
from reference.execution.routes import Route
from reference.execution.runner import AnswerKey, Mutation
from reference.figures import Figure
from reference.steps import Part, Step
from seedgrade.catalog.compiled.archive import CompiledArchive
from seedgrade.catalog.compiled.definition import CompiledDefinition
from seedgrade.catalog.compiled.models import CompiledRoute, CompiledVariant
from seedgrade.grading.bounded_cache import BoundedCache
from seedgrade.grading.diagnosis.slip_groups import SlipGroup
from seedgrade.grading.diagnosis.slip_tables import SlipRow
from seedgrade.grading.range_types import RangeType
from seedgrade.grading.slips.results import build_other_part_slip, generate_transform_slips
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.sources.protocol import UnknownSeedsError

_MAX_CACHED_VARIANTS = 64


@dataclass(frozen=True, eq=False)
class RecordedMutation(Mutation):
    """A mutation that has already been run. `values` holds its result for each part it changes."""

    steps: frozenset[Step]
    values: Mapping[str, AnswerValues]

    def affects(self, part: Part) -> bool:
        """Return whether the mutation has a result for `part`."""
        return part.id in self.values


class ArchiveSource:
    """Implements `AnswerSource` for a compiled assignment.

    Attributes:
        routes: The routes by name, the default route first.
        slip_specs: The descriptions of the recorded slips, by id.
        transform_slips: The slips that are functions of a correct result.
    """

    def __init__(self, archive: CompiledArchive) -> None:
        manifest = archive.manifest
        self.assignment = CompiledDefinition(manifest)
        self.routes = {route.name: _build_route(route) for route in manifest.routes}
        self.default_route = self.routes[manifest.routes[0].name]
        self.seed_pool = manifest.seed_sets[1:]
        self.slip_samples = None  # The results are recorded, so none is worth screening out.
        self.sampled_keys = [self.build_answer_key(sample) for sample in manifest.samples]
        self.slip_specs = {slip.id: slip for slip in manifest.slips}
        self.transform_slips = list(generate_transform_slips(self.assignment.computed_parts))
        self._archive = archive
        self._variant_indexes = {
            frozenset(seeds.items()): index for index, seeds in enumerate(manifest.seed_sets)
        }
        self._solutions = BoundedCache[int, RecordedSolution](_MAX_CACHED_VARIANTS)

    def get_variant_index(self, seeds: Mapping[str, int]) -> int:
        """Return the index of the variant that has `seeds`, or raise UnknownSeedsError."""
        index = self._variant_indexes.get(frozenset(seeds.items()))
        if index is None:
            description = ", ".join(f"{name} = {seed}" for name, seed in seeds.items())
            raise UnknownSeedsError(
                f"{self._archive.manifest.id} was not built for the seeds {description}. A "
                "compiled assignment has keys only for its handout's seeds and its variants."
            )
        return index

    def open_solution(self, seeds: Mapping[str, int]) -> RecordedSolution:
        """Return the variant that has `seeds`, or raise UnknownSeedsError."""
        index = self.get_variant_index(seeds)
        return self._solutions.get_or_compute(index, partial(self._read_solution, index))

    def build_answer_key(self, values_by_part: Mapping[str, AnswerValues]) -> AnswerKey:
        """Order recorded values by part, and clamp those of a range to its bounds."""
        answer_key = {}
        for part in self.assignment.computed_parts:
            values = values_by_part[part.id]
            if isinstance(part.kind, RangeType):
                pairs = zip(values, part.kind.bounds, strict=True)
                values = tuple(min(max(value, low), high) for value, (low, high) in pairs)
            answer_key[part.id] = values
        return answer_key

    def _read_solution(self, index: int) -> RecordedSolution:
        return RecordedSolution(self, self._archive.read_variant(index))


class RecordedSolution:
    """Implements `SeededSolution` for one variant. It is immutable, so gradings can share it."""

    def __init__(self, source: ArchiveSource, variant: CompiledVariant) -> None:
        self._source, self._variant = source, variant
        self._answer_keys = {
            name: source.build_answer_key(variant.answer_keys[name])
            for name in source.routes
            if name in variant.answer_keys
        }
        self._slips = BoundedCache[str, list[Slip]](len(self._answer_keys))

    def compute_answer_key(self, route: Route) -> AnswerKey:
        """Return the recorded answer key on `route`."""
        return self._answer_keys[route.name]

    def compute_route_keys(self) -> dict[Route, AnswerKey]:
        """Return the recorded answer keys by route."""
        return {self._source.routes[name]: key for name, key in self._answer_keys.items()}

    def list_slips(self, route: Route) -> list[Slip]:
        """Return a slip for each result recorded on `route`, and those derived from the key."""
        return self._slips.get_or_compute(route.name, partial(self._build_slips, route.name))

    def compute_slip_rows(
        self, route: Route, group: SlipGroup, jobs: Iterable[tuple[Slip, list[Part]]]
    ) -> tuple[dict[Part, list[SlipRow]], dict[Part, list[Slip]]]:
        """Look up the result of each slip in `jobs`. None is deferred."""
        answer_key = self._answer_keys[route.name]
        rows: dict[Part, list[SlipRow]] = {}
        for slip, parts in jobs:
            for part in filter(slip.affects, parts):
                values = _compute_slip_values(slip, part, answer_key)
                if not values or not all(map(math.isfinite, values)):
                    continue
                # A likelier recorded slip names the same mistake in the solution's own terms.
                if not slip.mutations and _contains_values(rows.get(part, []), values):
                    continue
                rows.setdefault(part, []).append((slip, values))
        return rows, {}

    def compute_figures(self, route: Route) -> list[Figure]:
        """Return no figures, since the format holds none as data."""
        return []

    def has_near_tie(self) -> bool:
        """Return False, since every variant in the pool is assigned."""
        return False

    def _build_slips(self, route_name: str) -> list[Slip]:
        # Of a slip's results that match, the first is ranked, so the narrowest comes first.
        results = sorted(
            self._variant.slip_results.get(route_name, ()), key=lambda result: len(result.values)
        )
        slips = []
        for result in results:
            spec = self._source.slip_specs[result.slip]
            mutations = (self._build_mutation(result.values),)
            # A student can repeat for one part the code that the solution shares between parts.
            # So a correct part makes the slip less likely, but does not refute it.
            slips.append(
                Slip(
                    spec.id,
                    spec.summary,
                    spec.advice,
                    spec.prior,
                    mutations,
                    systematic=True,
                    reruns_step=True,
                )
            )
        parts = self._source.assignment.computed_parts
        for other in parts:
            values = self._answer_keys[route_name][other.id]
            if part_ids := [part.id for part in parts if _could_be_confused(part, other)]:
                mutation = self._build_mutation(dict.fromkeys(part_ids, values))
                summary = f"sending the answer to part {other.id}"
                slips.append(build_other_part_slip(other, summary, mutation))
        return sorted(slips + self._source.transform_slips, key=lambda slip: -slip.prior)

    def _build_mutation(self, values_by_part: Mapping[str, AnswerValues]) -> RecordedMutation:
        parts = self._source.assignment.parts
        steps = frozenset(parts[part_id].step for part_id in values_by_part)
        return RecordedMutation(steps, values_by_part)


def _build_route(route: CompiledRoute) -> Route:
    generator, *options = route.name.split("/", maxsplit=1)
    return Route(generator, frozenset(options), route.description or route.name, route.prior)


def _could_be_confused(part: Part, other: Part) -> bool:
    """Return whether the answer to `other` is a well-formed answer to `part`."""
    if part is other or isinstance(part.kind, Choice):
        return False
    return type(part.kind) is type(other.kind) and part.kind.labels == other.kind.labels


def _contains_values(rows: list[SlipRow], values: AnswerValues) -> bool:
    return any(
        slip.mutations and all(map(math.isclose, row_values, values, strict=True))
        for slip, row_values in rows
    )


def _compute_slip_values(slip: Slip, part: Part, answer_key: AnswerKey) -> AnswerValues | None:
    """Return the result of `slip` for `part`, or None if it is unknown or undefined."""
    match slip.get_mutations(part):
        case ():
            values = answer_key[part.id]
        case (RecordedMutation() as mutation,):
            values = mutation.values[part.id]
        case _:
            return None  # The build runs one mutation at a time.
    return slip.transform(part, values) if slip.transform else values
