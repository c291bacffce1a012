"""The answer source that executes an assignment written with `reference`, for any seeds."""

import random
from collections.abc import Iterable, Mapping
from functools import cached_property, partial

from reference.assignment import Assignment
from reference.execution.routes import DEFAULT_ROUTE, Route
from reference.execution.runner import AnswerKey, SolutionRunner, compute_route_answer_keys
from reference.figures import Figure
from reference.rng.streams.r import MAX_SEED
from reference.steps import Part
from seedgrade.grading.bounded_cache import compute_once
from seedgrade.grading.diagnosis.slip_groups import SlipGroup
from seedgrade.grading.diagnosis.slip_tables import SlipRow, compute_slip_rows
from seedgrade.grading.slips import generate_slips
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.sources.protocol import AssignmentDefinition
from seedgrade.grading.sources.slip_samples import SlipSamples
from seedgrade.grading.ties import find_near_ties

_SAMPLE_COUNT = 24


def sample_seeds(assignment: AssignmentDefinition, rng: random.Random) -> dict[str, int]:
    """Draw a random value from `rng` for each of the assignment's seeds."""
    return {name: rng.randint(1, MAX_SEED) for name in assignment.seeds}


class ReferenceSource:
    """Implements `AnswerSource` by running `assignment` on demand.

    Attributes:
        get_slips: Returns the candidate slips, in descending order of prior.
        slip_samples: The slips' results on a fixed sample of seeds. With `None`, no slip is
            screened out.
    """

    default_route = DEFAULT_ROUTE
    seed_pool = None

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        # Slips are compared by identity, so concurrent callers must share one list.
        self.get_slips = compute_once(lambda: generate_slips(assignment))
        self._samples = SlipSamples(assignment, self.get_slips, partial(sample_seeds, assignment))
        self.slip_samples: SlipSamples | None = self._samples

    @cached_property
    def sampled_keys(self) -> list[AnswerKey]:
        """The answer keys for a fixed sample of seeds, with the default seeds for any that fail."""
        rng = random.Random(0)
        sampled_keys = []
        for _ in range(_SAMPLE_COUNT):
            runner = SolutionRunner(self.assignment, sample_seeds(self.assignment, rng))
            if not runner.has_answer_key():
                runner = SolutionRunner(self.assignment)
            sampled_keys.append(runner.compute_answer_key())
        return sampled_keys

    @cached_property
    def default_ties(self) -> dict[str, str]:
        """The near ties on the default seeds, by part id."""
        return find_near_ties(SolutionRunner(self.assignment))

    def compute_budget(self, group: SlipGroup) -> int:
        """Return the number of draws that one step of a slip in `group` may make."""
        return self._samples.compute_budget(group)

    def open_solution(self, seeds: Mapping[str, int]) -> ReferenceSolution:
        """Return the solution on `seeds`."""
        return ReferenceSolution(self, seeds)


class ReferenceSolution:
    """Implements `SeededSolution`. It owns the runners, so their data sets are freed with it."""

    def __init__(self, source: ReferenceSource, seeds: Mapping[str, int]) -> None:
        self._source = source
        self._runners = {DEFAULT_ROUTE: SolutionRunner(source.assignment, seeds)}

    def get_runner(self, route: Route = DEFAULT_ROUTE) -> SolutionRunner:
        """Return the runner for `route`. All runners share one draw cache."""
        if route not in self._runners:
            self._runners[route] = self._runners[DEFAULT_ROUTE].with_route(route)
        return self._runners[route]

    def compute_answer_key(self, route: Route) -> AnswerKey:
        """Run the solution on `route`."""
        return self.get_runner(route).compute_answer_key()

    def compute_route_keys(self) -> dict[Route, AnswerKey]:
        """Return the answer keys of all routes on which the solution succeeds."""
        return compute_route_answer_keys(self.get_runner(), skip_failures=True)

    def list_slips(self, route: Route) -> list[Slip]:
        """Return the assignment's slips, which are the same on every route."""
        return self._source.get_slips()

    def compute_slip_rows(
        self, route: Route, group: SlipGroup, jobs: Iterable[tuple[Slip, list[Part]]]
    ) -> tuple[dict[Part, list[SlipRow]], dict[Part, list[Slip]]]:
        """Run each slip in `jobs`, and defer those that exceed the draw budget of `group`."""
        budget = self._source.compute_budget(group)
        return compute_slip_rows(self.get_runner(route), jobs, budget)

    def compute_figures(self, route: Route) -> list[Figure]:
        """Run the assignment's figure steps on `route`."""
        assignment, runner = self._source.assignment, self.get_runner(route)
        return [
            runner.evaluate_step(step, assignment.settings).value for step in assignment.figures
        ]

    def has_near_tie(self) -> bool:
        """Return whether the solution fails, or has a near tie that the default seeds lack."""
        runner = self.get_runner()
        if not runner.has_answer_key():
            return True
        return bool(find_near_ties(runner).keys() - self._source.default_ties.keys())
