"""The one function that writes members, so that every change is audited and takes effect."""

from collections.abc import Iterable

from seedgrade.courses.access import Principal
from seedgrade.courses.audit_entries import build_audit_entry
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.field_changes import diff_fields
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.grades.queries import rescore_offering
from seedgrade.courses.grades.section_moves import preserve_due_time
from seedgrade.courses.offerings.queries import list_offering_configs
from seedgrade.store import audit, members, tokens
from seedgrade.store.audit import FieldChange
from seedgrade.store.database import Connection
from seedgrade.store.members import Member


def diff_members(old: Member | None, new: Member) -> list[FieldChange]:
    """List the differences in name, email address, section and role."""
    return diff_fields(_describe_member(old) if old else {}, _describe_member(new))


def save_member_changes(
    context: ServiceContext,
    connection: Connection,
    principal: Principal,
    pairs: Iterable[tuple[Member | None, Member]],
) -> dict[str, list[ScoreChange]]:
    """Store and audit each (stored, new) pair of one course's members that differ.

    A member who is removed or changes role loses their tokens. A student who changes section
    gets that section's deadlines, with an extension if those would penalize submitted work.

    Returns:
        The scores that those deadlines changed, by assignment id.
    """
    changed_pairs = [(old, new) for old, new in pairs if old != new]
    if not changed_pairs:
        return {}
    course_id, now = changed_pairs[0][1].course, context.now()
    entries = []
    moved_sections: set[str] = set()
    moved_students = []
    for old, new in changed_pairs:
        if old and (old.role != new.role or not new.active):
            tokens.revoke_member_tokens(connection, course_id, new.id, now)
        old_section = old.section if old else ""
        if old_section != new.section:
            moved_sections |= {old_section, new.section}
            if old and new.active and new.role == "student":
                moved_students.append(new)
        entries.append(
            build_audit_entry(
                principal,
                course_id,
                now,
                _get_action(old, new),
                student_id=new.id,
                changes=diff_members(old, new),
            )
        )
    # After the revocations, which depend on the old roles.
    members.save_members(connection, [new for _, new in changed_pairs])
    audit.insert_entries(connection, entries)
    configs = list_offering_configs(connection, course_id) if moved_sections else []
    score_changes = {}
    for config in configs:
        if moved_sections.isdisjoint(config.policy.section_due):
            continue
        for student in moved_students:
            preserve_due_time(context, connection, principal, config, student)
        score_changes[config.assignment] = rescore_offering(
            connection, config, now, principal, "section"
        )
    return score_changes


def _describe_member(member: Member) -> dict[str, str]:
    return {
        "Name": member.name,
        "Email": member.email,
        "Section": member.section,
        "Role": member.role,
    }


def _get_action(old: Member | None, new: Member) -> str:
    if not new.active:
        return "remove"
    return "edit" if old and old.active else "enrol"
