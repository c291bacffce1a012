"""Enrolment of LMS users, individually at a launch or in bulk from the LMS's roster."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import ConflictError
from seedgrade.courses.membership.member_changes import save_member_changes
from seedgrade.courses.membership.roster import RosterService
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.queries import get_course
from seedgrade.store import members
from seedgrade.store.database import Connection
from seedgrade.store.lms import courses as lms_courses
from seedgrade.store.lms.courses import LmsCourse, LmsUser
from seedgrade.store.members import Member, Role

LMS_PRINCIPAL = Principal.system("LMS")
LAUNCH_LIFETIME = timedelta(hours=12)
SYNC_INTERVAL = timedelta(hours=1)
_MEMBER_ID_PATTERN = re.compile(r"\w[\w.@+-]{0,99}")


@dataclass(frozen=True)
class LmsUserProfile:
    """A user as the LMS describes them. `role` is None if they are neither student nor staff."""

    subject: str
    role: Role | None
    name: str = ""
    email: str = ""
    student_number: str = ""
    active: bool = True


@dataclass(frozen=True)
class RosterSyncResult:
    """The number of students in the LMS, and the member ids that a sync added and removed."""

    students: int
    added: list[str]
    removed: list[str]

    def __str__(self) -> str:
        return (
            f"Students in the LMS: {self.students:,}. "
            f"Added here: {len(self.added):,}. Removed here: {len(self.removed):,}."
        )


def get_lms_course(connection: Connection, course_id: str) -> LmsCourse:
    """Return the course's LMS mapping.

    Raises `NotFoundError` if the course does not exist, and `ConflictError` if it has no LMS.
    """
    for lms_course in lms_courses.find_lms_courses(connection, course=course_id):
        return lms_course
    get_course(connection, course_id)
    raise ConflictError(f"{course_id} did not come from an LMS.")


class LmsUserService:
    """Maps LMS users to course members, and keeps their enrolment up to date."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._roster = RosterService(context)

    def enrol_user(self, course_id: str, profile: LmsUserProfile, role: Role) -> Member:
        """Enrol or update a launching user with `role`, and record the launch time."""
        with self._context.write_transaction(course_id) as connection:
            user = _get_or_create_users(connection, course_id, [profile])[profile.subject]
            has_taught = user.has_taught or role == "staff"
            user = replace(user, launched_at=self._context.now(), has_taught=has_taught)
            lms_courses.save_users(connection, [user])
        details = MemberDetails(user.member, profile.name, profile.email)
        return self._roster.enrol_without_tokens(LMS_PRINCIPAL, course_id, [details], role)[0]

    def get_roster_source(self, principal: Principal, course_id: str) -> tuple[LmsCourse, str]:
        """Return the LMS course and its roster URL, or raise `ConflictError` if it has none."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            lms_course = get_lms_course(connection, course_id)
        if lms_course.roster_url is None:
            raise ConflictError(
                "The LMS does not share its roster. Turn on Names and Role Provisioning for this "
                "tool there, and open the assignment from the LMS again."
            )
        return lms_course, lms_course.roster_url

    def is_sync_due(self, lms_course: LmsCourse) -> bool:
        """Return whether the course has a roster URL and no sync within `SYNC_INTERVAL`."""
        is_stale = (
            not lms_course.synced_at or self._context.now() - lms_course.synced_at > SYNC_INTERVAL
        )
        return is_stale and lms_course.roster_url is not None

    def sync_roster(
        self,
        principal: Principal,
        course_id: str,
        profiles: Sequence[LmsUserProfile],
        requested_at: datetime,
    ) -> RosterSyncResult:
        """Enrol the students in `profiles`, and deactivate LMS users who have left.

        A sync never grants the staff role; only a launch does. Users who launched after
        `requested_at`, the time of the roster request, are kept. Raises `ConflictError` if
        `profiles` is empty.
        """
        require_staff(principal, course_id)
        # If a subject is listed twice, its active entry sorts last and takes precedence.
        by_subject = {
            profile.subject: profile
            for profile in sorted(profiles, key=lambda profile: profile.active)
        }
        if not by_subject:
            raise ConflictError("The LMS sent an empty roster, so nobody was changed.")
        students = [
            profile
            for profile in by_subject.values()
            if profile.active and profile.role == "student"
        ]
        with self._context.write_transaction(course_id) as connection:
            get_lms_course(connection, course_id)
            users = _get_or_create_users(connection, course_id, students)
            existing_members = members.select_members(connection, course_id)
            departed = self._find_departed_members(
                connection, course_id, existing_members, by_subject, requested_at
            )
            pairs = [(member, replace(member, active=False)) for member in departed]
            save_member_changes(self._context, connection, principal, pairs)
            lms_courses.update_lms_course(connection, course_id, synced_at=requested_at)
        staff_ids = {member.id for member in existing_members.values() if member.role == "staff"}
        enrolments = [
            MemberDetails(users[profile.subject].member, profile.name, profile.email)
            for profile in students
        ]
        enrolments = [details for details in enrolments if details.id not in staff_ids]
        self._roster.enrol_without_tokens(LMS_PRINCIPAL, course_id, enrolments)
        added_ids = [
            details.id
            for details in enrolments
            if details.id not in existing_members or not existing_members[details.id].active
        ]
        removed_ids = sorted(member.id for member in departed)
        return RosterSyncResult(len(enrolments), added_ids, removed_ids)

    def _find_departed_members(
        self,
        connection: Connection,
        course_id: str,
        existing_members: dict[str, Member],
        profiles: dict[str, LmsUserProfile],
        requested_at: datetime,
    ) -> list[Member]:
        departed = []
        for user in lms_courses.get_users(connection, course_id).values():
            member, profile = existing_members.get(user.member), profiles.get(user.subject)
            if member is None or not member.active:
                continue
            # Moodle's roster omits site admins, and lists non-editing teachers as learners.
            # An unexpired staff launch therefore overrides any roster entry except "inactive".
            trust_launch = member.role == "staff" and (profile is None or profile.active)
            cutoff = requested_at - LAUNCH_LIFETIME if trust_launch else requested_at
            if user.launched_at and user.launched_at > cutoff:
                continue
            if not (profile and profile.active) or (trust_launch and profile.role != "staff"):
                departed.append(member)
        return departed


def _get_or_create_users(
    connection: Connection, course_id: str, profiles: Collection[LmsUserProfile]
) -> dict[str, LmsUser]:
    """Return LMS users by subject, creating a user for each new subject in `profiles`.

    A new user never receives an existing member id, because users can edit their own student
    numbers in an LMS.
    """
    only_subject = next(iter(profiles)).subject if len(profiles) == 1 else None
    users = lms_courses.get_users(connection, course_id, only_subject)
    if new_profiles := [profile for profile in profiles if profile.subject not in users]:
        used_ids = {user.member for user in lms_courses.get_users(connection, course_id).values()}
        used_ids.update(members.select_members(connection, course_id))
        for profile in new_profiles:
            member_id = _choose_member_id(profile, used_ids)
            used_ids.add(member_id)
            users[profile.subject] = LmsUser(course_id, member_id, profile.subject)
        lms_courses.save_users(connection, [users[profile.subject] for profile in new_profiles])
    return users


def _choose_member_id(profile: LmsUserProfile, used_ids: Collection[str]) -> str:
    """Return the student number or else the subject, with a numeric suffix if it is in use."""
    candidates = (profile.student_number, profile.subject, "user")
    base_id = next(filter(_MEMBER_ID_PATTERN.fullmatch, candidates))
    member_id, suffix = base_id, 1
    while member_id in used_ids:
        suffix += 1
        member_id = f"{base_id}-{suffix}"
    return member_id
