"""The slips' results on a fixed sample of seeds, computed once for an assignment."""

import io
import random
from collections.abc import Callable
from functools import cached_property

import numpy as np

from reference.answer_types import Choice
from reference.assignment import Assignment
from reference.data import Array
from reference.execution.routes import Route
from reference.execution.runner import SolutionRunner, compute_route_answer_keys
from reference.steps import Part
from seedgrade.grading.bounded_cache import BoundedCache
from seedgrade.grading.diagnosis.slip_distributions import SlipDistributions
from seedgrade.grading.diagnosis.slip_groups import (
    SlipGroup,
    compute_draw_budget,
    compute_draw_costs,
    select_slips,
)
from seedgrade.grading.diagnosis.slip_tables import compute_slip_rows
from seedgrade.grading.slip_guard import guard_precomputation
from seedgrade.grading.slips.slip import Slip

_SAMPLE_COUNT = 12
_MAX_SEED_ATTEMPTS = 100
_MAX_CHEAP_PART_COST = 30_000  # In draws. Sampling costlier parts would take too long.
_MAX_CACHED_GROUPS = 500
_SAMPLED_GROUPS: tuple[SlipGroup, ...] = ("common", "rare", "pairs")

type _Samples = dict[Part, Array]  # By sample, slip and label. The answer key comes as slip 0.


class SlipSamples:
    """Samples each group of slips on first use. The samples depend only on the assignment.

    Args:
        assignment: The assignment.
        get_slips: Returns its slips, in descending order of prior.
        sample_seeds: Draws a set of seeds.
    """

    def __init__(
        self,
        assignment: Assignment,
        get_slips: Callable[[], list[Slip]],
        sample_seeds: Callable[[random.Random], dict[str, int]],
    ) -> None:
        self._assignment, self._get_slips, self._sample_seeds = assignment, get_slips, sample_seeds
        self._slips = BoundedCache[SlipGroup, list[Slip]](_MAX_CACHED_GROUPS)
        self._affecting_slips = BoundedCache[tuple[SlipGroup, Part], frozenset[Slip]](
            _MAX_CACHED_GROUPS
        )
        self._samples = BoundedCache[SlipGroup, _Samples](len(_SAMPLED_GROUPS))
        self._distributions = BoundedCache[SlipGroup, dict[Part, SlipDistributions]](
            len(_SAMPLED_GROUPS)
        )

    @cached_property
    def draw_costs(self) -> dict[Part, list[int]]:
        """The cost in draws of each data set, by part."""
        return compute_draw_costs(self._assignment)

    @cached_property
    def cheap_parts(self) -> list[Part]:
        """The parts that are cheap enough to sample."""
        return [
            part
            for part, costs in self.draw_costs.items()
            if sum(costs) <= _MAX_CHEAP_PART_COST and not isinstance(part.kind, Choice)
        ]

    def compute_budget(self, group: SlipGroup) -> int:
        """Return the number of draws that one step of a slip in `group` may make."""
        max_cost = max((cost for costs in self.draw_costs.values() for cost in costs), default=0)
        return compute_draw_budget(group, max_cost)

    def list_slips(self, group: SlipGroup) -> list[Slip]:
        """Return the members of `group`, in the order of its distributions."""
        return self._slips.get_or_compute(group, lambda: select_slips(group, self._get_slips()))

    def get_affecting_slips(self, group: SlipGroup, part: Part) -> frozenset[Slip]:
        """Return the members of `group` that can change `part`."""
        return self._affecting_slips.get_or_compute(
            (group, part), lambda: frozenset(s for s in self.list_slips(group) if s.affects(part))
        )

    def get_distributions(self, group: SlipGroup, part: Part) -> SlipDistributions | None:
        """Return the distributions of the results of `group` for `part`, if these are sampled."""
        if group not in _SAMPLED_GROUPS or part not in self.cheap_parts:
            return None
        return self._distributions.get_or_compute(group, lambda: self._fit(group)).get(part)

    def export_samples(self) -> bytes:
        """Compute all samples, and return them as an .npz file for `import_samples`."""
        arrays = {
            f"{group}/{part.id}": samples
            for group in _SAMPLED_GROUPS
            for part, samples in self._get_samples(group).items()
        }
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    def import_samples(self, data: bytes) -> None:
        """Adopt the samples that the same versions of the assignment and seedgrade exported.

        A group whose shape doesn't fit the current slips is ignored, and computed on first use.
        """
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            for group in _SAMPLED_GROUPS:
                samples = {part: arrays.get(f"{group}/{part.id}") for part in self.cheap_parts}
                shape = _SAMPLE_COUNT, 1 + len(self.list_slips(group))
                if all(
                    array is not None and array.shape[:2] == shape for array in samples.values()
                ):
                    self._samples.put(group, samples)

    def _fit(self, group: SlipGroup) -> dict[Part, SlipDistributions]:
        return {
            part: SlipDistributions(samples[:, 0], samples[:, 1:])
            for part, samples in self._get_samples(group).items()
        }

    def _get_samples(self, group: SlipGroup) -> _Samples:
        with guard_precomputation():
            return self._samples.get_or_compute(group, lambda: self._compute_samples(group))

    def _compute_samples(self, group: SlipGroup) -> _Samples:
        parts, slips = self.cheap_parts, self.list_slips(group)
        indexes = {slip: index for index, slip in enumerate(slips, 1)}
        samples = {
            part: np.full((_SAMPLE_COUNT, 1 + len(slips), len(part.kind.labels) or 1), np.nan)
            for part in parts
        }
        for sample_index, (seeds, route) in enumerate(self._seeds_and_routes):
            runner = SolutionRunner(self._assignment, seeds, route)
            jobs = [(slip, parts) for slip in slips]
            rows, _ = compute_slip_rows(runner, jobs, self.compute_budget(group))
            for part in parts:
                samples[part][sample_index, 0] = runner.compute_answer(part)
                for slip, values in rows.get(part, []):
                    samples[part][sample_index, indexes[slip]] = values
        return samples

    @cached_property
    def _seeds_and_routes(self) -> list[tuple[dict[str, int], Route]]:
        """Random seeds on which the solution succeeds, spread evenly over the routes.

        How closely a slip's result follows the key depends on the order of the draws, so a mixture
        of routes gives one distribution that serves them all.
        """
        rng, selected = random.Random(1), []
        routes = list(compute_route_answer_keys(SolutionRunner(self._assignment), True))
        for index in range(_MAX_SEED_ATTEMPTS):
            route = routes[index * len(routes) // _SAMPLE_COUNT % len(routes)]
            seeds = self._sample_seeds(rng)
            if SolutionRunner(self._assignment, seeds, route).has_answer_key():
                selected.append((seeds, route))
            if len(selected) == _SAMPLE_COUNT:
                break
        return selected
