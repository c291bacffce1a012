"""The status of a course's grade delivery and roster sync, and resending of grades by staff."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

from seedgrade.courses.access import Principal, require_staff, resolve_student_id
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.lms.users import get_lms_course
from seedgrade.courses.offerings.queries import list_offering_configs
from seedgrade.courses.queries import get_active_students, get_member
from seedgrade.store.database import Connection
from seedgrade.store.lms import courses as lms_courses
from seedgrade.store.lms import outbox, outbox_status, platforms
from seedgrade.store.lms.courses import Link, LmsCourse
from seedgrade.store.lms.outbox_status import Delivery


@dataclass(frozen=True)
class LinkStatus:
    """The delivery status of one link. `waiting` and `parked` list its undelivered grades.

    `allows_unchecked` is whether a score is sent although the LMS's grade cannot be read.
    `has_extra_column` is whether the LMS still has a column that this service no longer updates.
    """

    id: str
    title: str
    assignment: str | None
    named_by_lms: bool
    allows_unchecked: bool
    has_extra_column: bool
    delivered: int
    waiting: list[Delivery]
    parked: list[Delivery]

    @property
    def needs_permission(self) -> bool:
        """Whether any grade is parked because the LMS's grade cannot be read."""
        return any(delivery.remedy == "allow" for delivery in self.parked)


@dataclass(frozen=True)
class RoleConflict:
    """A student who has been staff in `course`, with access to solutions for `assignments`."""

    student: str
    name: str
    course: str
    assignments: list[str]


@dataclass(frozen=True)
class LmsStatus:
    """The status of a course's LMS integration.

    Grades cannot be sent for `unlinked` assignments, or for students in `not_in_lms`.
    """

    lms: str
    family: str
    active: bool
    shares_roster: bool
    synced_at: datetime | None
    links: list[LinkStatus]
    unlinked: list[str]
    not_in_lms: list[str]
    insiders: list[RoleConflict]


class SyncStatusService:
    """Reports delivery status to staff, and resends grades."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def get_status(self, principal: Principal, course_id: str) -> LmsStatus:
        """Return the course's LMS status. Raises `ConflictError` if it has no LMS."""
        require_staff(principal, course_id)
        with self._context.database.snapshot() as connection:
            lms_course = get_lms_course(connection, course_id)
            platform = next(
                platform
                for platform in platforms.list_platforms(connection)
                if platform.id == lms_course.platform
            )
            links = lms_courses.get_links(connection, course_id).values()
            deliveries = defaultdict(list)
            for delivery in outbox_status.list_deliveries(connection, course_id):
                deliveries[delivery.link, delivery.state].append(delivery)
            lms_member_ids = {
                user.member for user in lms_courses.get_users(connection, course_id).values()
            }
            offered_ids = {
                config.assignment
                for config in list_offering_configs(connection, course_id)
                if not config.withdrawn
            }
            return LmsStatus(
                lms=platform.name,
                family=lms_course.family,
                active=platform.active,
                shares_roster=lms_course.roster_url is not None,
                synced_at=lms_course.synced_at,
                links=[
                    LinkStatus(
                        id=link.id,
                        title=link.title,
                        assignment=link.assignment,
                        named_by_lms=link.named_by_lms,
                        allows_unchecked=link.allows_unchecked,
                        has_extra_column=link.superseded_item is not None,
                        delivered=len(deliveries[link.id, "delivered"]),
                        waiting=deliveries[link.id, "waiting"],
                        parked=deliveries[link.id, "parked"],
                    )
                    for link in sorted(links, key=lambda link: (link.title, link.id))
                ],
                unlinked=sorted(offered_ids - {link.assignment for link in links}),
                not_in_lms=[
                    student_id
                    for student_id in get_active_students(connection, course_id)
                    if student_id not in lms_member_ids
                ],
                insiders=_find_role_conflicts(connection, lms_course),
            )

    def resend_grades(
        self,
        principal: Principal,
        course_id: str,
        *,
        link_id: str | None = None,
        student_id: str | None = None,
        include_delivered: bool = False,
        force: bool = False,
    ) -> int:
        """Requeue the waiting and parked grades, and return their count.

        `link_id` and `student_id` restrict the grades, and `include_delivered` adds the delivered
        ones. `force` also overwrites a grade that was changed in the LMS, or clears one that no
        longer exists in this service.
        """
        require_staff(principal, course_id)
        student_id = resolve_student_id(principal, course_id, student_id)
        with self._context.write_transaction(course_id) as connection:
            get_lms_course(connection, course_id)
            if link_id is not None:
                get_link(connection, course_id, link_id)
            if student_id is not None:
                get_member(connection, course_id, student_id, include_removed=True)
            now = self._context.now()
            grade_count = outbox.requeue_deliveries(
                connection,
                course_id,
                now,
                link_id=link_id,
                student_id=student_id,
                include_delivered=include_delivered,
                force=force,
            )
            if grade_count:
                detail = f"{grade_count:,} to the LMS{', by force' if force else ''}"
                self._context.add_audit_entry(
                    connection, principal, course_id, "resend", detail, student_id=student_id
                )
        return grade_count

    def allow_unchecked_scores(
        self, principal: Principal, course_id: str, link_id: str, is_allowed: bool
    ) -> None:
        """Set whether the link's scores are sent when the LMS's current grade cannot be read.

        Such a score can overwrite a teacher's grade. Allowing it requeues the withheld scores.
        """
        require_staff(principal, course_id)
        with self._context.write_transaction(course_id) as connection:
            get_lms_course(connection, course_id)
            link = get_link(connection, course_id, link_id)
            if link.allows_unchecked == is_allowed:
                return
            lms_courses.save_link(connection, replace(link, allows_unchecked=is_allowed))
            if is_allowed:
                outbox.requeue_unchecked_deliveries(connection, link, self._context.now())
            detail = f"{link.title or link.id}: unchecked grades {'on' if is_allowed else 'off'}"
            self._context.add_audit_entry(connection, principal, course_id, "link", detail)


def get_link(connection: Connection, course_id: str, link_id: str) -> Link:
    """Return a link of the course, or raise `NotFoundError`."""
    link = lms_courses.get_links(connection, course_id).get(link_id)
    if link is None:
        raise NotFoundError(f"{course_id} has no link {link_id[:100]!r}.")
    return link


def _find_role_conflicts(connection: Connection, lms_course: LmsCourse) -> list[RoleConflict]:
    users = lms_courses.get_users(connection, lms_course.course)
    students = get_active_students(connection, lms_course.course)
    assignment_ids = {
        config.assignment for config in list_offering_configs(connection, lms_course.course)
    }
    conflicts = []
    for membership in lms_courses.list_other_staff_memberships(connection, lms_course):
        if student := students.get(users[membership.subject].member):
            other_assignment_ids = {
                config.assignment for config in list_offering_configs(connection, membership.course)
            }
            if common_ids := sorted(assignment_ids & other_assignment_ids):
                conflicts.append(
                    RoleConflict(student.id, student.name, membership.title, common_ids)
                )
    return conflicts
