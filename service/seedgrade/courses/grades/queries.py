"""Reading and writing of grade records. `save_grade_rows` performs every write."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from seedgrade.courses.access import Principal
from seedgrade.courses.audit_entries import build_audit_entry
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import compute_score
from seedgrade.courses.grades.grade_records import GradeRecord, ScoreChange
from seedgrade.store import audit, grade_records, members
from seedgrade.store.database import Connection
from seedgrade.store.grade_records import GradeRecordRow
from seedgrade.store.lms import outbox


def get_grade_record(
    connection: Connection, config: OfferingConfig, student_id: str
) -> GradeRecord:
    """Return a student's grade record, which is empty if nothing is stored for them."""
    rows = grade_records.select_records(connection, config.course, config.assignment, [student_id])
    return GradeRecord.from_row(student_id, rows.get(student_id))


def get_all_grade_records(connection: Connection, config: OfferingConfig) -> dict[str, GradeRecord]:
    """Return an offering's stored grade records by student id, including removed students'."""
    rows = grade_records.select_records(connection, config.course, config.assignment)
    return {student_id: GradeRecord.from_row(student_id, row) for student_id, row in rows.items()}


def save_grade_records(
    connection: Connection, config: OfferingConfig, records: Iterable[GradeRecord], now: datetime
) -> list[ScoreChange]:
    """Compute each record's score, store the records, and return the scores that changed."""
    row_changes = []
    for record in records:
        record.update_policy_history(now)
        row = record.build_row(config, compute_score(config, record.state))
        row_changes.append((record.stored_row, row))
    return save_grade_rows(connection, config, row_changes, now)


def save_grade_rows(
    connection: Connection,
    config: OfferingConfig,
    row_changes: Iterable[tuple[GradeRecordRow | None, GradeRecordRow]],
    now: datetime,
) -> list[ScoreChange]:
    """Replace each stored row, or None, with its new row, and return the scores that changed.

    Changed grades are added to the LMS outbox in the same transaction (a transactional outbox).
    """
    new_rows, updated_rows, outbox_student_ids, score_changes = [], [], [], []
    for stored_row, row in row_changes:
        stored_score = stored_row.score if stored_row else None
        if stored_row is None:
            new_rows.append(row)
        elif row != stored_row:
            updated_rows.append(row)
        if row.score != stored_score:
            score_changes.append(ScoreChange(row.student, stored_score, row.score))
            outbox_student_ids.append(row.student)
        elif _has_new_grade_metadata(stored_row, row):
            outbox_student_ids.append(row.student)
    grade_records.insert_records(connection, new_rows)
    grade_records.update_records(connection, updated_rows)
    outbox.enqueue_changed_grades(
        connection, config.course, config.assignment, outbox_student_ids, now
    )
    return score_changes


def log_score_changes(
    connection: Connection,
    config: OfferingConfig,
    changes: Collection[ScoreChange],
    now: datetime,
    principal: Principal,
    action: str,
    detail: str = "",
    field_changes: Sequence[audit.FieldChange] = (),
) -> None:
    """Add one audit entry for each change, attributed to `principal`."""
    entry = build_audit_entry(
        principal, config.course, now, action, detail, config.assignment, changes=field_changes
    )
    entries = [
        replace(entry, student=change.student, before=change.before, after=change.after)
        for change in changes
    ]
    audit.insert_entries(connection, entries)


def rescore_offering(
    connection: Connection, config: OfferingConfig, now: datetime, principal: Principal, action: str
) -> list[ScoreChange]:
    """Apply the points and deadlines in `config` to all stored credit, and audit the changes.

    It also updates `GradeState.section`, so call it when a student's section or the sections'
    deadlines change.
    """
    records = get_all_grade_records(connection, config)
    for member in members.select_members(connection, config.course).values():
        if member.role == "student" and member.section in config.policy.section_due:
            record = records.setdefault(member.id, GradeRecord.from_row(member.id, None))
            record.state.section = member.section
        elif member.id in records:
            records[member.id].state.section = ""
    changes = save_grade_records(connection, config, records.values(), now)
    log_score_changes(connection, config, changes, now, principal, action)
    return changes


def _has_new_grade_metadata(old_row: GradeRecordRow | None, new_row: GradeRecordRow) -> bool:
    """Return whether an existing score's maximum or pending flag, which the LMS shows, changed."""
    if old_row is None or new_row.score is None:
        return False
    return (new_row.max_score, new_row.pending) != (old_row.max_score, old_row.pending)
