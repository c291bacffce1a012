"""Construction of audit entries."""

from collections.abc import Sequence
from datetime import datetime

from seedgrade.courses.access import Principal
from seedgrade.store.audit import AuditEntry, FieldChange


def build_audit_entry(
    principal: Principal,
    course_id: str,
    now: datetime,
    action: str,
    detail: str = "",
    assignment_id: str | None = None,
    student_id: str | None = None,
    changes: Sequence[FieldChange] = (),
) -> AuditEntry:
    """Build an entry that has the principal's id, and their role and name at this time."""
    return AuditEntry(
        course=course_id,
        at=now,
        actor=principal.id,
        actor_role=principal.role,
        actor_name=principal.name,
        action=action,
        detail=detail,
        assignment=assignment_id,
        student=student_id,
        changes=list(changes),
    )
