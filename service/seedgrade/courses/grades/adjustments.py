"""The transaction that every staff adjustment to one student's grade runs in."""

from collections.abc import Callable

from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.datetimes import format_datetime, localize_datetime
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import Grade, build_grade
from seedgrade.courses.field_changes import diff_fields
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.grades.queries import get_grade_record, log_score_changes, save_grade_records
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.queries import get_member
from seedgrade.courses.versions import require_unchanged
from seedgrade.formatting import format_points
from seedgrade.scores import scale_points
from seedgrade.store.audit import AuditScope
from seedgrade.store.database import Connection


def adjust_grade(
    context: ServiceContext,
    principal: Principal,
    course_id: str,
    assignment_id: str,
    student_id: str,
    *,
    action: str,
    update_state: Callable[[OfferingConfig, GradeState], str],
    expected_version: int | None = None,
    dry_run: bool = False,
) -> Grade:
    """Update, rescore and audit one student's grade state under the course's lock. Staff only.

    `update_state` modifies the state and returns the detail of the audit entry for `action`.
    If it raises, nothing is stored.

    Returns:
        The student's new grade.

    Raises:
        StaleVersionError: `action` was performed on this student after `expected_version`.
    """
    require_staff(principal, course_id)
    with context.write_transaction(course_id, dry_run) as connection:
        return apply_adjustment(
            context,
            connection,
            principal,
            course_id,
            assignment_id,
            student_id,
            action=action,
            update_state=update_state,
            expected_version=expected_version,
        )


def apply_adjustment(
    context: ServiceContext,
    connection: Connection,
    principal: Principal,
    course_id: str,
    assignment_id: str,
    student_id: str,
    *,
    action: str,
    update_state: Callable[[OfferingConfig, GradeState], str],
    expected_version: int | None = None,
) -> Grade:
    """Do the work of `adjust_grade` for a caller that has authorized it and holds the lock."""
    now = context.now()
    config = get_offering_config(connection, course_id, assignment_id)
    student = get_member(connection, course_id, student_id, "student")
    scope = AuditScope(course_id, (action,), assignment_id, student_id)
    require_unchanged(connection, scope, expected_version)
    record = get_grade_record(connection, config, student_id)
    old_fields = _describe_adjustments(config, record.state)
    detail = update_state(config, record.state)
    save_grade_records(connection, config, [record], now)
    grade = build_grade(config, student, record.state)
    change = ScoreChange(student_id, record.stored_score, grade.score)
    changes = diff_fields(old_fields, _describe_adjustments(config, record.state))
    log_score_changes(connection, config, [change], now, principal, action, detail, changes)
    return grade


def format_audit_detail(summary: str, comment: str) -> str:
    """Append a staff member's optional `comment` to the `summary` of an adjustment."""
    return f"{summary}. {comment}" if comment else summary


def _describe_adjustments(config: OfferingConfig, state: GradeState) -> dict[str, str]:
    """Return the displayed value of each mark, review, override and extension field, by label."""
    fields = {}
    for part, marks in state.marks.items():
        for mark in marks:
            points = scale_points(config.points.get(part, 0), mark.share)
            label = f"Mark for part {part}, submission {mark.number}"
            fields[label] = format_audit_detail(format_points(points), mark.comment)
    for part, reviews in state.reviews.items():
        for review in reviews:
            answer = f"part {part}, submission {review.number}"
            fields[f"Comment on {answer}"] = review.comment
            if review.fraction is not None:
                points = scale_points(config.points.get(part, 0), review.fraction)
                fields[f"Credit for {answer}"] = format_points(points)
    overrides = {f"part {part}": override for part, override in state.overrides.items()}
    if state.total_override:
        overrides["the total"] = state.total_override
    for target, override in overrides.items():
        value = format_audit_detail(format_points(override.points), override.reason)
        fields[f"Override of {target}"] = value
    if extension := state.extension:
        fields["Extra days"] = str(extension.days or "")
        if extension.due:
            fields["New deadline"] = format_datetime(localize_datetime(extension.due, config.zone))
        fields["Extra attempts"] = str(extension.attempts or "")
        fields["Reason"] = extension.reason
    return fields
