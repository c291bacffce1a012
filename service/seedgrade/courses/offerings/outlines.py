"""Stored outlines of assignments, so that staff pages work while one is missing or broken."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn

from pydantic import TypeAdapter

from reference.answer_types import AnswerType, Criterion, File, ManualType, Number, Plot, Prose
from reference.assignment import Assignment
from reference.steps import Part, Step
from seedgrade.catalog import Handout, LoadedAssignment
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import NotFoundError
from seedgrade.grading.sources.reference_source import ReferenceSource
from seedgrade.store import assignment_data
from seedgrade.store.database import Connection

_DATA_NAME = "outline"
_MANUAL_TYPES = {manual_type.name: manual_type for manual_type in (Prose, Plot, File)}


@dataclass
class _PartOutline:
    points: float
    prompt: str = ""
    type_name: str = ""
    rubric: list[Criterion] = field(default_factory=list)

    def build_answer_type(self) -> AnswerType:
        manual_type = _MANUAL_TYPES.get(self.type_name)
        return manual_type(*self.rubric) if manual_type else Number()


@dataclass
class _AssignmentOutline:
    parts: dict[str, _PartOutline]
    seeds: dict[str, int] = field(default_factory=dict)
    follow_through: float = 0.0


_ADAPTER = TypeAdapter(_AssignmentOutline)


class _KeylessDefinition(Assignment):
    @property
    def computed_parts(self) -> list[Part]:
        return []


class OutlinedAssignment(LoadedAssignment):
    """The prompts, points and rubrics of an offered assignment. It has no answer key."""

    def __init__(self, connection: Connection, config: OfferingConfig) -> None:
        if content := assignment_data.find_content(connection, config.version, _DATA_NAME):
            outline = _ADAPTER.validate_json(content)
        else:
            points = config.snapshot.points
            outline = _AssignmentOutline({part: _PartOutline(points[part]) for part in points})
        definition = _KeylessDefinition(
            config.snapshot.title, seeds=outline.seeds, follow_through=outline.follow_through
        )
        for part_id, part in outline.parts.items():
            definition.parts[part_id] = Part(
                part_id,
                part.build_answer_type(),
                part.prompt,
                part.points,
                {},
                Step(part_id, str, ()),
            )
        super().__init__(config.assignment, config.version, ReferenceSource(definition), None)

    def render_handout(self, seeds: Mapping[str, int] | None = None) -> Handout:
        """Return an empty handout."""
        return Handout("", "", {}, ())

    @property
    def locator(self) -> NoReturn:
        """Raise NotFoundError, because no worker can load the assignment."""
        self._raise_unavailable()

    @property
    def data_files(self) -> tuple[str, ...]:
        """No files."""
        return ()

    def read_data_file(self, name: str) -> NoReturn:
        """Raise NotFoundError, because an outline has no files."""
        self._raise_unavailable()

    def export_files(self) -> NoReturn:
        """Raise NotFoundError, because an outline has no files."""
        self._raise_unavailable()

    def render_solution(self, *_: object, **__: object) -> NoReturn:
        """Raise NotFoundError, because an outline has no solution."""
        self._raise_unavailable()

    def _raise_unavailable(self) -> NoReturn:
        raise NotFoundError(f"The assignment {self.id} is missing or broken.")


def save_outline(connection: Connection, loaded_assignment: LoadedAssignment) -> None:
    """Store the outline of this version of the assignment, unless it is stored already."""
    definition = loaded_assignment.assignment
    parts = {
        part.id: _PartOutline(part.points, part.prompt, part.kind.name, _list_criteria(part.kind))
        for part in definition.parts.values()
    }
    outline = _AssignmentOutline(parts, dict(definition.seeds), definition.follow_through)
    content = _ADAPTER.dump_json(outline)
    assignment_data.insert_content(connection, loaded_assignment.version, _DATA_NAME, content)


def _list_criteria(answer_type: AnswerType) -> list[Criterion]:
    if not isinstance(answer_type, ManualType):
        return []
    lines = zip(answer_type.rubric, answer_type.rubric_points, strict=True)
    return [text if points is None else (text, points) for text, points in lines]
