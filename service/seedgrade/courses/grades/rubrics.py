"""An offering's rubrics: the author's, until staff mark with one or edit it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reference.answer_types import ManualType
from reference.steps import Part
from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.rubric import Rubric, RubricLineInput
from seedgrade.courses.domain.stored_formats import JsonFormat
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.field_changes import diff_fields
from seedgrade.courses.grades.queries import (
    get_all_grade_records,
    log_score_changes,
    save_grade_records,
)
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.versions import require_unchanged
from seedgrade.scores import scale_points
from seedgrade.store import rubrics
from seedgrade.store.audit import AuditScope
from seedgrade.store.database import Connection


@dataclass(frozen=True)
class StoredRubric(Rubric):
    """The document in the column `rubrics.content`."""

    format_version: Literal[1] = 1


RUBRIC_FORMAT = JsonFormat(Rubric, StoredRubric)


@dataclass(frozen=True)
class RubricLineView:
    """One criterion. Without `has_own_points`, it shares what the other lines leave."""

    id: int
    text: str
    points: float
    has_own_points: bool


@dataclass(frozen=True)
class RubricView:
    """A part's rubric, in the offering's points. `version` changes with any edit."""

    part: str
    max_points: float
    lines: list[RubricLineView]
    version: str

    @staticmethod
    def from_rubric(part_id: str, rubric: Rubric, max_points: float) -> RubricView:
        """Convert the fractions of `rubric` to points."""
        shares = rubric.compute_line_shares()
        lines = [
            RubricLineView(
                line.id,
                line.text,
                scale_points(max_points, shares[line.id]),
                has_own_points=line.share is not None,
            )
            for line in rubric.lines
        ]
        return RubricView(part_id, max_points, lines, f"{rubric.compute_version()}-{max_points:g}")

    def describe_lines(self) -> dict[str, str]:
        """Return each line's text and points, by label, for the audit trail."""
        return {f"Line {line.id}": f"{line.text} ({line.points:.4g})" for line in self.lines}


class RubricService:
    """Reads and edits rubrics. Staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def get_rubric(
        self, principal: Principal, course_id: str, assignment_id: str, part: str
    ) -> RubricView:
        """Return the rubric of `part`, or raise NotFoundError unless staff mark that part."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(connection, course_id, assignment_id)
        manual_part = get_manual_part(self._context, config, part)
        with self._context.database.read() as connection:
            rubric = load_rubric(connection, config, manual_part)
        return RubricView.from_rubric(part, rubric, config.points[part])

    def save_rubric(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        part: str,
        lines: Sequence[RubricLineInput],
        expected_version: int | None = None,
    ) -> RubricView:
        """Replace the rubric of `part`, and rescore every mark that has ticks.

        A mark keeps any points that its marker added to, or took from, its ticks.

        Raises:
            InvalidValueError: A line is invalid.
            StaleVersionError: One of the offering's rubrics was edited after `expected_version`.
        """
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(connection, course_id, assignment_id)
        manual_part = get_manual_part(self._context, config, part)
        with self._context.write_transaction(course_id) as connection:
            config = get_offering_config(connection, course_id, assignment_id)
            max_points = get_part_points(config, part)
            old_rubric = load_rubric(connection, config, manual_part)
            old_view = RubricView.from_rubric(part, old_rubric, max_points)
            scope = build_rubric_scope(course_id, assignment_id)
            require_unchanged(connection, scope, expected_version)
            rubric = old_rubric.replace_lines(lines, max_points)
            view = RubricView.from_rubric(part, rubric, max_points)
            if rubric != old_rubric:
                store_rubric(connection, config, part, rubric)
                changes = diff_fields(old_view.describe_lines(), view.describe_lines())
                self._context.add_audit_entry(
                    connection,
                    principal,
                    course_id,
                    "rubric",
                    f"Part {part}",
                    assignment_id,
                    changes=changes,
                )
                self._rescore_marks(connection, principal, config, part, rubric)
        return view

    def _rescore_marks(
        self,
        connection: Connection,
        principal: Principal,
        config: OfferingConfig,
        part: str,
        rubric: Rubric,
    ) -> None:
        all_records = get_all_grade_records(connection, config).values()
        records = [record for record in all_records if part in record.state.marks]
        for record in records:
            marks = record.state.marks
            marks[part] = [rubric.rescore_mark(mark) for mark in marks[part]]
        now = self._context.now()
        changes = save_grade_records(connection, config, records, now)
        log_score_changes(connection, config, changes, now, principal, "rubric", f"Part {part}")


def build_rubric_scope(course_id: str, assignment_id: str) -> AuditScope:
    """Return the audit entries that make an opened rubric form stale."""
    return AuditScope(course_id, ("rubric",), assignment_id)


def list_manual_parts(context: ServiceContext, config: OfferingConfig) -> list[Part]:
    """Return the offering's graded parts that staff mark, in the assignment's order."""
    parts = context.assignments.get_offered_or_outline(config).assignment.parts.values()
    return [
        part for part in parts if isinstance(part.kind, ManualType) and part.id in config.points
    ]


def get_manual_part(context: ServiceContext, config: OfferingConfig, part_id: str) -> Part:
    """Return the part `part_id`, or raise NotFoundError unless staff mark it."""
    get_part_points(config, part_id)
    for part in list_manual_parts(context, config):
        if part.id == part_id:
            return part
    raise NotFoundError(f"Part {part_id} is graded automatically, so it has no rubric.")


def get_part_points(config: OfferingConfig, part_id: str) -> float:
    """Return the points of a graded part, or raise NotFoundError."""
    if part_id not in config.points:
        raise NotFoundError(
            f"There is no part {part_id[:40]!r}. The parts are {', '.join(config.points)}."
        )
    return config.points[part_id]


def load_rubric(connection: Connection, config: OfferingConfig, part: Part) -> Rubric:
    """Return the stored rubric of the manual part `part`, or else its author's."""
    stored = rubrics.select_rubrics(connection, config.course, config.assignment)
    if part.id in stored:
        return RUBRIC_FORMAT.load(stored[part.id])
    assert isinstance(part.kind, ManualType)
    return Rubric.from_answer_type(part.kind, part.points)


def store_rubric(
    connection: Connection, config: OfferingConfig, part_id: str, rubric: Rubric
) -> None:
    """Store `rubric`, after which edits to the assignment's source no longer affect it."""
    content = RUBRIC_FORMAT.dump(rubric)
    rubrics.replace_rubric(connection, config.course, config.assignment, part_id, content)
