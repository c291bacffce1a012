"""Creation and lookup of courses, and their audit trails."""

from dataclasses import replace

from seedgrade.courses.access import (
    Principal,
    require_admin,
    require_member,
    require_staff,
    resolve_student_id,
)
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.datetimes import get_time_zone
from seedgrade.courses.errors import ConflictError, InvalidValueError
from seedgrade.courses.field_changes import diff_fields
from seedgrade.courses.grades.queries import rescore_offering
from seedgrade.courses.offerings.queries import get_offering_config, list_offering_configs
from seedgrade.courses.pagination import DEFAULT_PAGE_SIZE, Page, build_page, parse_cursor
from seedgrade.courses.queries import get_course, get_member, require_section
from seedgrade.courses.validation import COURSE_ID_PATTERN, clean_line
from seedgrade.courses.versions import require_unchanged
from seedgrade.store import audit, courses
from seedgrade.store.audit import AuditEntry, AuditScope
from seedgrade.store.courses import Course
from seedgrade.store.database import Connection


class CourseService:
    """Creates, updates and lists courses, and reads their audit trails."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def create_course(
        self, principal: Principal, course_id: str, title: str, timezone: str
    ) -> Course:
        """Create a course. Admin only.

        Raises:
            ConflictError: An existing course's id equals `course_id`, ignoring case.
            InvalidValueError: The id, title or time zone is invalid.
        """
        require_admin(principal)
        course = _build_course(course_id, title, timezone)
        with self._context.write_transaction(course_id) as connection:
            for other in courses.list_courses(connection):
                if other.id.casefold() == course_id.casefold():
                    raise ConflictError(f"{other.title} already has the id {other.id}.")
            self._store_course(connection, principal, None, course)
        return course

    def save_course(
        self,
        principal: Principal,
        course_id: str,
        title: str,
        timezone: str,
        expected_version: int | None = None,
    ) -> tuple[Course, bool]:
        """Create or update a course. Admin only. A new time zone rescores every offering.

        Returns:
            The course, and whether it was created.

        Raises:
            InvalidValueError: The id, title or time zone is invalid.
        """
        require_admin(principal)
        course = _build_course(course_id, title, timezone)
        with self._context.write_transaction(course_id) as connection:
            scope = AuditScope.for_course_details(course_id)
            require_unchanged(connection, scope, expected_version)
            previous = courses.find_course(connection, course_id)
            if course != previous:
                self._store_course(connection, principal, previous, course)
            if previous and previous.timezone != course.timezone:
                for config in list_offering_configs(connection, course_id):
                    now = self._context.now()
                    rescore_offering(connection, config, now, principal, "course")
        return course, previous is None

    def get_course(self, principal: Principal, course_id: str) -> Course:
        """Return a course to one of its members or to the admin."""
        require_member(principal, course_id)
        with self._context.database.read() as connection:
            return get_course(connection, course_id)

    def list_visible_courses(self, principal: Principal) -> list[Course]:
        """Return a member's own course, or every course for the admin."""
        if principal.course is not None:
            return [self.get_course(principal, principal.course)]
        require_admin(principal)
        with self._context.database.read() as connection:
            return courses.list_courses(connection)

    def list_audit_entries(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str | None = None,
        student_id: str | None = None,
        cursor: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        section: str | None = None,
    ) -> Page[AuditEntry]:
        """Return a page of the audit trail, newest first, optionally filtered. Staff only."""
        require_staff(principal, course_id)
        student_id = resolve_student_id(principal, course_id, student_id)
        before_id = parse_cursor(cursor, limit)
        scope = AuditScope(course_id, None, assignment_id, student_id, section)
        with self._context.database.read() as connection:
            _check_scope(connection, course_id, scope)
            rows = audit.select_entries(connection, scope, limit + 1, before_id)
        return build_page(rows, limit)

    def get_version(
        self, principal: Principal, course_id: str, scope: AuditScope | None = None
    ) -> int:
        """Return the current version of `scope`, or of the whole course. Staff only."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            return audit.select_latest_id(connection, _check_scope(connection, course_id, scope))

    def check_version(
        self,
        principal: Principal,
        course_id: str,
        scope: AuditScope | None = None,
        expected_version: int | None = None,
    ) -> None:
        """Raise StaleVersionError if `scope` changed after `expected_version`. Staff only.

        It takes no lock, so it suits the start of a background job.
        """
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            require_unchanged(
                connection, _check_scope(connection, course_id, scope), expected_version
            )

    def _store_course(
        self, connection: Connection, principal: Principal, previous: Course | None, course: Course
    ) -> None:
        courses.save_course(connection, course)
        changes = diff_fields(_describe_course(previous), _describe_course(course))
        self._context.add_audit_entry(connection, principal, course.id, "course", changes=changes)


def _check_scope(connection: Connection, course_id: str, scope: AuditScope | None) -> AuditScope:
    """Return `scope` within the course. Raise NotFoundError if anything that it names is absent."""
    scope = replace(scope, course=course_id) if scope else AuditScope(course_id)
    get_course(connection, course_id)
    if scope.assignment is not None:
        get_offering_config(connection, course_id, scope.assignment)
    if scope.student is not None:
        get_member(connection, course_id, scope.student, include_removed=True)
    require_section(connection, course_id, scope.section)
    return scope


def _describe_course(course: Course | None) -> dict[str, str]:
    return {"Title": course.title, "Time zone": course.timezone} if course else {}


def _build_course(course_id: str, title: str, timezone: str) -> Course:
    if not COURSE_ID_PATTERN.fullmatch(course_id):
        raise InvalidValueError(
            "A course's id is up to 100 letters, digits, dots, dashes and underscores, "
            "and starts with a letter or digit."
        )
    title = clean_line("The title", title) or course_id
    return Course(course_id, title, get_time_zone(timezone).key)
