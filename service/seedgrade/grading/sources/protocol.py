"""The interface between the grader and an assignment, whether it is executed or compiled."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from reference.execution.routes import Route
from reference.execution.runner import AnswerKey
from reference.figures import Figure
from reference.steps import Part
from seedgrade.errors import UserError
from seedgrade.grading.diagnosis.slip_groups import SlipGroup
from seedgrade.grading.diagnosis.slip_tables import SlipRow
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.sources.slip_samples import SlipSamples


class UnknownSeedsError(UserError):
    """The source has no answer key for the requested seeds."""


class AssignmentDefinition(Protocol):
    """The seed-independent description of an assignment. `reference.Assignment` implements it."""

    @property
    def title(self) -> str:
        """The title that students see."""

    @property
    def seeds(self) -> Mapping[str, int]:
        """The default value of each named seed."""

    @property
    def follow_through(self) -> float:
        """The fraction of its points that a part earns when an earlier part's slip explains it."""

    @property
    def parts(self) -> Mapping[str, Part]:
        """All parts by id, in the handout's order."""

    @property
    def computed_parts(self) -> list[Part]:
        """The parts that have an answer key."""


class SeededSolution(Protocol):
    """An assignment's solution on one set of seeds. It is used by one thread, for one grading."""

    def compute_answer_key(self, route: Route) -> AnswerKey:
        """Return the answer key on `route`, which must be in `compute_route_keys()`."""

    def compute_route_keys(self) -> dict[Route, AnswerKey]:
        """Return the answer key of every route that has one, the default route first."""

    def list_slips(self, route: Route) -> list[Slip]:
        """Return the candidate slips on `route`, in descending order of prior."""

    def compute_slip_rows(
        self, route: Route, group: SlipGroup, jobs: Iterable[tuple[Slip, list[Part]]]
    ) -> tuple[dict[Part, list[SlipRow]], dict[Part, list[Slip]]]:
        """Return the result of each slip in `jobs` for those of its parts that it affects.

        Returns:
            The rows by part, and by part the slips that are too expensive for `group`.
        """

    def compute_figures(self, route: Route) -> list[Figure]:
        """Return the figures of the worked solution on `route`."""

    def has_near_tie(self) -> bool:
        """Return whether the seeds are unsuitable for assigning to a student."""


class AnswerSource(Protocol):
    """Supplies an assignment's answer keys and slip results. Thread-safe."""

    @property
    def assignment(self) -> AssignmentDefinition:
        """The assignment's parts, title and default seeds."""

    @property
    def default_route(self) -> Route:
        """The route that has an answer key for every valid set of seeds."""

    @property
    def seed_pool(self) -> Sequence[Mapping[str, int]] | None:
        """The only valid seeds besides the default ones, or `None` if all seeds are valid."""

    @property
    def sampled_keys(self) -> list[AnswerKey]:
        """The default route's answer keys for a fixed sample of unrelated seeds."""

    @property
    def slip_samples(self) -> SlipSamples | None:
        """The samples by which slips are screened, or `None` if their results cost nothing."""

    def open_solution(self, seeds: Mapping[str, int]) -> SeededSolution:
        """Return the solution on `seeds`.

        Raises:
            UnknownSeedsError: `seeds` is neither the default seeds nor in `seed_pool`.
        """
