"""Keeps a change of section from adding a late penalty to work that is already submitted."""

from dataclasses import replace

from seedgrade.courses.access import Principal
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.deadlines import Extension
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.grades.adjustments import apply_adjustment
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.store.database import Connection
from seedgrade.store.members import Member

_EXTENSION_REASON = "Changed section after submitting"


def preserve_due_time(
    context: ServiceContext,
    connection: Connection,
    principal: Principal,
    config: OfferingConfig,
    student: Member,
) -> None:
    """Extend `student` to their old due time, if their new section's would raise a penalty.

    Call it before `rescore_offering`, while their grade state still has the old section.
    """
    state = get_grade_record(connection, config, student.id).state
    old_window = config.get_window(state)
    new_window = config.get_window(replace(state, section=student.section))
    timestamps = {part_state.sent_at for part_state in state.parts.values()}
    timestamps.update(
        timestamp
        for part_state in state.parts.values()
        for _, timestamp in part_state.tried.values()
    )
    timestamps.update(answer.sent_at for answer in state.ambiguous)
    if old_window.due is None or all(
        new_window.compute_penalty(timestamp) <= old_window.compute_penalty(timestamp)
        for timestamp in timestamps
    ):
        return

    def update_state(_: OfferingConfig, stored_state: GradeState) -> str:
        extension = stored_state.extension or Extension(reason=_EXTENSION_REASON)
        stored_state.extension = replace(extension, days=0, due=old_window.due)
        return _EXTENSION_REASON

    apply_adjustment(
        context,
        connection,
        principal,
        config.course,
        config.assignment,
        student.id,
        action="extend",
        update_state=update_state,
    )
