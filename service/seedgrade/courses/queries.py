"""Course and member queries that the services share."""

from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.validation import is_valid_name
from seedgrade.formatting import format_quoted_list
from seedgrade.store import courses, members
from seedgrade.store.courses import Course
from seedgrade.store.database import Connection
from seedgrade.store.members import Member, Role


def get_course(connection: Connection, course_id: str) -> Course:
    """Return a course, or raise NotFoundError."""
    course = courses.find_course(connection, course_id)
    if course is None:
        raise NotFoundError(f"There is no course {course_id!r}.")
    return course


def get_member(
    connection: Connection,
    course_id: str,
    member_id: str,
    role: Role | None = None,
    include_removed: bool = False,
) -> Member:
    """Return a member of a course.

    Raises:
        NotFoundError: The member does not exist, does not have `role` (if given), or was removed
            and `include_removed` is false.
    """
    member = None
    if is_valid_name(member_id):
        member = members.select_members(connection, course_id, [member_id]).get(member_id)
    if member is None or not (member.active or include_removed) or role not in (None, member.role):
        raise NotFoundError(f"There is no {role or 'member'} {member_id[:100]!r} in {course_id}.")
    return member


def get_active_students(
    connection: Connection, course_id: str, section: str | None = None
) -> dict[str, Member]:
    """Return the enrolled students of the course or of one section, keyed and sorted by id."""
    require_section(connection, course_id, section)
    return {
        member.id: member
        for member in members.select_members(connection, course_id).values()
        if member.active and member.role == "student" and section in (None, member.section)
    }


def require_section(connection: Connection, course_id: str, section: str | None) -> None:
    """Raise NotFoundError if `section` is not None and no enrolled student is in it."""
    if section is None:
        return
    sections = members.select_sections(connection, course_id)
    if section not in sections:
        known = (
            f"Its sections are {format_quoted_list(sections, 20)}" if sections else "It has none"
        )
        raise NotFoundError(f"There is no section {section[:100]!r} in {course_id}. {known}.")
