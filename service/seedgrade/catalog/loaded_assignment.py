"""The interface of a loaded assignment, whether it is written with `reference` or compiled."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from reference.answer_types import Choice, Counts, Prose, UploadType
from reference.steps import Part
from seedgrade.catalog.handout import Handout
from seedgrade.grading.grader import Grader
from seedgrade.grading.sources.protocol import AnswerSource, AssignmentDefinition


class AssignmentLocator(Protocol):
    """A small, hashable, picklable value from which a process on this machine loads one version."""

    def load(self) -> LoadedAssignment:
        """Load the assignment, without caching."""


class SolutionCode(NamedTuple):
    """A solution's code, which is empty if there is none.

    `follows_route` is whether running it gives the answer key of the requested route.
    """

    code: str
    language: Literal["r", "python"]
    follows_route: bool


class LoadedAssignment(ABC):
    """A validated assignment, with its grader, handout and solution. Thread-safe.

    Attributes:
        id: The assignment id.
        version: A digest that changes whenever the grading can change.
        assignment: The title, parts and default seeds.
        grader: The grader for the assignment.
        path: The directory or file from which it was loaded, or None for an upload.
    """

    def __init__(
        self, assignment_id: str, version: str, source: AnswerSource, path: Path | None
    ) -> None:
        self.id, self.version, self.path = assignment_id, version, path
        self.assignment: AssignmentDefinition = source.assignment
        self.grader = Grader(assignment_id, source)

    @property
    @abstractmethod
    def locator(self) -> AssignmentLocator:
        """The value from which a worker process loads this version of the assignment."""

    @property
    @abstractmethod
    def data_files(self) -> tuple[str, ...]:
        """The names of the files that students download with the handout."""

    @abstractmethod
    def read_data_file(self, name: str) -> bytes:
        """Return the content of one of `data_files`; raise `KeyError` for any other name."""

    @abstractmethod
    def export_files(self) -> dict[str, bytes]:
        """Return the assignment's files, by their paths in a directory of assignments."""

    @abstractmethod
    def render_handout(self, seeds: Mapping[str, int] | None = None) -> Handout:
        """Render the handout for `seeds`, or for the default seeds."""

    @abstractmethod
    def render_solution(
        self, seeds: Mapping[str, int] | None = None, route_name: str | None = None
    ) -> SolutionCode:
        """Return the solution's code for `seeds`, as close to the named route as possible."""

    def read_reference_png(self, part_id: str, seeds: Mapping[str, int]) -> bytes | None:
        """Return the solution's plot for a part on `seeds`, if it is stored as a PNG."""
        return None

    def build_example_answers(self) -> dict[str, Any]:
        """Return a well-formed answer for each part but uploads, independent of the answer key."""
        return {
            part_id: _build_example_answer(part, self.grader.source)
            for part_id, part in self.assignment.parts.items()
            if not isinstance(part.kind, UploadType)
        }


def _build_example_answer(part: Part, source: AnswerSource) -> object:
    kind = part.kind
    if isinstance(kind, Prose):
        return "A few sentences."
    if isinstance(kind, Choice):
        return kind.options[0]
    if isinstance(kind, Counts):
        # Counts with another total are invalid. The total on unrelated seeds reveals no key.
        count, remainder = divmod(sum(source.sampled_keys[0][part.id]), len(kind.labels))
        return kind.format_answer((count + remainder, *[count] * (len(kind.labels) - 1)))
    return kind.format_answer(
        tuple(round(1.23 + 1.11 * index, 2) for index in range(len(kind.labels) or 1))
    )
