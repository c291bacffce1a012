"""Processing of a verified launch: creating the course, enrolling the user, storing the link."""

import hashlib
import re
from dataclasses import dataclass, replace
from datetime import datetime

from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.course_service import CourseService
from seedgrade.courses.domain.datetimes import get_time_zone
from seedgrade.courses.domain.offering_config import Offering, OfferingConfig
from seedgrade.courses.domain.policy import Policy, SeedsMode
from seedgrade.courses.errors import ConflictError, InvalidValueError
from seedgrade.courses.grades.queries import get_grade_record, log_score_changes, save_grade_records
from seedgrade.courses.lms.sync_status import get_link
from seedgrade.courses.lms.users import (
    LMS_PRINCIPAL,
    LmsUserProfile,
    LmsUserService,
    get_lms_course,
)
from seedgrade.courses.offerings.publishing import OfferingService
from seedgrade.courses.offerings.queries import find_offering_config
from seedgrade.courses.offerings.solution_access import require_may_teach
from seedgrade.courses.queries import get_course, get_member
from seedgrade.store import courses
from seedgrade.store.courses import Course
from seedgrade.store.database import Connection
from seedgrade.store.lms import courses as lms_courses
from seedgrade.store.lms import outbox
from seedgrade.store.lms.courses import Link, LmsCourse


@dataclass(frozen=True)
class ResourceLink:
    """A resource link as one launch describes it.

    `scopes` is None if the launch has no Assignment and Grade Services claim. `due` is the
    launching user's due time, if the LMS sends one.
    """

    id: str
    title: str = ""
    assignment: str | None = None
    seeds: SeedsMode | None = None
    scopes: list[str] | None = None
    line_items: str | None = None
    line_item: str | None = None
    due: datetime | None = None


@dataclass(frozen=True)
class Launch:
    """A verified launch. At least one of `context` and `resource_link` is set."""

    platform: int
    deployment: str
    family: str
    user: LmsUserProfile
    context: str | None
    title: str
    label: str
    timezone: str
    roster_url: str | None
    resource_link: ResourceLink | None

    @property
    def course_key(self) -> str:
        """The context id. A link outside any context is treated as a separate course."""
        return self.context or f"link {self.resource_link and self.resource_link.id}"


@dataclass(frozen=True)
class LaunchResult:
    """The course, user and assignment that a launch resolves to.

    `assignment` is None until the link refers to an assignment that the course has published.
    """

    lms_course: LmsCourse
    principal: Principal
    assignment: str | None
    link: Link | None = None


class LaunchService:
    """Applies launches, and the assignment choices that staff make from the LMS."""

    def __init__(
        self, context: ServiceContext, users: LmsUserService, offerings: OfferingService
    ) -> None:
        self._context = context
        self._users = users
        self._offerings = offerings

    def process_launch(self, launch: Launch) -> LaunchResult | None:
        """Enrol the launching user and store the link. A staff launch also creates the course.

        Returns None for a student whose course has not been launched by staff yet.
        """
        role = launch.user.role or "student"
        with self._context.database.read() as connection:
            lms_course = _find_lms_course(connection, launch)
            subject = launch.user.subject
            # Existing staff have already seen this course's solutions, so they are not checked.
            if lms_course and role == "staff" and not _has_taught(connection, lms_course, subject):
                require_may_teach(
                    connection, self._context.assignments, lms_course, subject, self._context.now()
                )
        if lms_course is None:
            if role != "staff":
                return None
            lms_course = self._create_course(launch)
        member = self._users.enrol_user(lms_course.course, launch.user, role)
        principal = Principal(role, member.id, lms_course.course, member.name)
        with self._context.write_transaction(lms_course.course) as connection:
            if launch.roster_url not in (None, lms_course.roster_url):
                lms_courses.update_lms_course(
                    connection, lms_course.course, roster_url=launch.roster_url
                )
                lms_course = replace(lms_course, roster_url=launch.roster_url)
            if launch.resource_link is None:
                return LaunchResult(lms_course, principal, None)
            link = self._record_link(connection, lms_course.course, launch.resource_link)
            # A launch suggests that the cause of a rejection, such as a closed course, is resolved.
            now = self._context.now()
            outbox.requeue_parked_delivery(connection, lms_course.course, link.id, member.id, now)
            config = link.assignment and find_offering_config(
                connection, lms_course.course, link.assignment
            )
            if config and role == "student":
                self._record_student_launch(connection, config, member.id, launch.resource_link)
        if config:
            return LaunchResult(lms_course, principal, link.assignment, link)
        if role == "staff" and link.assignment and launch.resource_link.seeds:
            self.publish_assignment(
                principal, lms_course.course, link.assignment, launch.resource_link.seeds
            )
            return LaunchResult(lms_course, principal, link.assignment, link)
        return LaunchResult(lms_course, principal, None)

    def publish_assignment(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        seeds: SeedsMode,
        link_id: str | None = None,
        timezone: str | None = None,
    ) -> Offering:
        """Publish an assignment with `seeds`, keeping the rest of any existing policy.

        A new or withdrawn offering stays hidden from each student until they launch it, because
        the teacher may yet hide or cancel the activity in the LMS.

        `link_id` names a link to associate with the assignment. `timezone` becomes the course's
        time zone only if the course has no offerings yet.
        """
        with self._context.database.read() as connection:
            get_member(connection, course_id, principal.id, "staff")
        offerings = {
            offering.id: offering
            for offering in self._offerings.list_offerings(principal, course_id)
        }
        if timezone and not offerings:
            self.set_timezone(principal, course_id, timezone)
        policy = Policy(seeds, requires_launch=True)
        if existing := offerings.get(assignment_id):
            requires_launch = existing.policy.requires_launch or existing.state == "withdrawn"
            policy = replace(existing.policy, seeds=seeds, requires_launch=requires_launch)
        if link_id is not None:
            with self._context.database.read() as connection:
                _get_assignable_link(connection, course_id, link_id, assignment_id)
        offering, _ = self._offerings.publish_offering(principal, course_id, assignment_id, policy)
        if link_id is not None:
            self.set_link_assignment(principal, course_id, link_id, assignment_id)
        return offering

    def set_link_assignment(
        self, principal: Principal, course_id: str, link_id: str, assignment_id: str
    ) -> None:
        """Associate a link with a published assignment.

        Raises `ConflictError` if the link's parameters in the LMS specify another assignment.
        """
        require_staff(principal, course_id)
        self._offerings.get_offering(principal, course_id, assignment_id)
        with self._context.write_transaction(course_id) as connection:
            stored_link = _get_assignable_link(connection, course_id, link_id, assignment_id)
            if stored_link.assignment != assignment_id:
                self._save_link(
                    connection, stored_link, replace(stored_link, assignment=assignment_id)
                )
                self._context.add_audit_entry(
                    connection, principal, course_id, "link", stored_link.title, assignment_id
                )

    def set_timezone(self, principal: Principal, course_id: str, timezone: str) -> None:
        """Set the time zone of an LMS course. Staff may do so, because no admin created it."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            get_lms_course(connection, course_id)
            title = get_course(connection, course_id).title
        CourseService(self._context).save_course(
            Principal.system(f"LMS: {principal.id}"), course_id, title, timezone
        )

    def _record_student_launch(
        self,
        connection: Connection,
        config: OfferingConfig,
        student_id: str,
        resource_link: ResourceLink,
    ) -> None:
        """Make the offering visible to the student, and apply their due time in the LMS."""
        record, now = get_grade_record(connection, config, student_id), self._context.now()
        if not record.state.has_launched or record.state.lms_due != resource_link.due:
            record.state.has_launched, record.state.lms_due = True, resource_link.due
            changes = save_grade_records(connection, config, [record], now)
            log_score_changes(connection, config, changes, now, LMS_PRINCIPAL, "due time")

    def _create_course(self, launch: Launch) -> LmsCourse:
        context_id = launch.course_key
        digest = hashlib.sha256(repr((launch.platform, launch.deployment, context_id)).encode())
        words = re.findall("[a-z0-9]+", (launch.label or launch.title).lower())
        course_id = f"{'-'.join(words)[:30].rstrip('-') or 'course'}-{digest.hexdigest()[:8]}"
        try:
            timezone = get_time_zone(launch.timezone).key
        except InvalidValueError:
            timezone = "UTC"
        with self._context.database.write("lti courses") as connection:
            if lms_course := _find_lms_course(connection, launch):
                return lms_course
            if courses.find_course(connection, course_id):
                raise ConflictError(
                    f"The id {course_id} belongs to another course. Rename this one."
                )
            lms_course = LmsCourse(
                course_id, launch.platform, launch.deployment, context_id, launch.family
            )
            course = Course(course_id, launch.title or launch.label or course_id, timezone)
            courses.save_course(connection, course)
            lms_courses.insert_lms_course(connection, lms_course)
            actor = Principal.system(f"LMS: {launch.user.name or launch.user.subject}")
            self._context.add_audit_entry(
                connection, actor, course_id, "course", f"{course.title}, {course.timezone}"
            )
        return lms_course

    def _record_link(
        self, connection: Connection, course_id: str, resource_link: ResourceLink
    ) -> Link:
        stored_link = lms_courses.get_links(connection, course_id).get(resource_link.id)
        link = stored_link or Link(course_id, resource_link.id)
        known_ids = self._context.assignments.list_publishable_ids(connection, course_id)
        named_by_lms = resource_link.assignment in known_ids
        link = replace(
            link,
            title=resource_link.title or link.title,
            assignment=resource_link.assignment if named_by_lms else link.assignment,
            named_by_lms=named_by_lms,
        )
        if resource_link.scopes is not None:
            link = replace(
                link,
                scopes=sorted(resource_link.scopes),
                line_items=resource_link.line_items,
                claimed_item=resource_link.line_item,
            )
        if resource_link.line_item:  # An LMS names a line item only if the link has no other.
            link = replace(link, superseded_item=None)
        if link != stored_link:
            self._save_link(connection, stored_link, link)
        return link

    def _save_link(self, connection: Connection, stored_link: Link | None, link: Link) -> None:
        lms_courses.save_link(connection, link)
        if stored_link is None or _get_grade_destination(stored_link) != _get_grade_destination(
            link
        ):
            outbox.enqueue_link_grades(connection, link, self._context.now())


def _has_taught(connection: Connection, lms_course: LmsCourse, subject: str) -> bool:
    user = lms_courses.get_users(connection, lms_course.course, subject).get(subject)
    return bool(user and user.has_taught)


def _get_assignable_link(
    connection: Connection, course_id: str, link_id: str, assignment_id: str
) -> Link:
    link = get_link(connection, course_id, link_id)
    if link.named_by_lms and link.assignment != assignment_id:
        raise ConflictError(f"This link names {link.assignment}. Change that in the LMS.")
    return link


def _get_grade_destination(link: Link) -> object:
    return link.assignment, link.scopes, link.line_item or link.line_items


def _find_lms_course(connection: Connection, launch: Launch) -> LmsCourse | None:
    if launch.context is None and launch.resource_link:
        link_id = launch.resource_link.id
        if lms_course := lms_courses.find_lms_course_by_link(
            connection, launch.platform, launch.deployment, link_id
        ):
            return lms_course
    matches = lms_courses.find_lms_courses(
        connection, platform=launch.platform, context=launch.course_key
    )
    for lms_course in matches:
        if lms_course.deployment == launch.deployment:
            return lms_course
    # Reinstalling an app in Canvas changes its deployment, but a context id is unique there.
    return matches[0] if matches and launch.family == "canvas" else None
