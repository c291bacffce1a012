"""Checks that stop one course from disclosing an answer key that another course is using.

The admin chooses the staff of an ordinary course. In a course created by an LMS, anybody whom the
LMS reports as a teacher is staff, and that person can be a student in another course.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.access import Principal
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import ConflictError, ForbiddenError
from seedgrade.courses.grades.queries import get_all_grade_records, get_grade_record
from seedgrade.courses.offerings.course_catalog import CourseCatalog
from seedgrade.courses.offerings.key_overlap import find_key_overlap
from seedgrade.courses.offerings.public_seeds import discloses_chosen_seeds
from seedgrade.courses.offerings.queries import list_active_offering_configs, list_offering_configs
from seedgrade.courses.queries import get_member
from seedgrade.errors import UserError
from seedgrade.store.database import Connection
from seedgrade.store.lms import courses as lms_courses
from seedgrade.store.lms.courses import LmsCourse, LmsMembership

_UNFINISHED_STATES = ("upcoming", "open", "late")


class KeyInUseError(ConflictError):
    """A release would disclose answers that another offering still accepts."""


def require_may_publish(
    connection: Connection,
    assignments: CourseCatalog,
    principal: Principal,
    course_id: str,
    loaded_assignment: LoadedAssignment,
    now: datetime,
) -> None:
    """Check that publishing, which shows all staff the solution, discloses it to no student.

    Raises:
        ForbiddenError: A current or former staff member can still submit the assignment as a
            student in another course. The admin is exempt.
    """
    if principal.role == "admin":
        return
    for lms_course in lms_courses.find_lms_courses(connection, course=course_id):
        # Former staff are included: they may have kept the token of a colleague whom they added.
        users = lms_courses.get_users(connection, course_id)
        staff_subjects = [user.subject for user in users.values() if user.has_taught]
        memberships = lms_courses.list_other_student_memberships(
            connection, lms_course, staff_subjects
        )
        if conflict := _find_unfinished_offering(
            connection, assignments, memberships, [loaded_assignment], now
        ):
            membership, assignment_id = conflict
            member_id = users[membership.subject].member
            member = get_member(connection, course_id, member_id, include_removed=True)
            raise ForbiddenError(
                f"{member.name or member.id} has been staff here and is a student in "
                f"{membership.title}, which is grading {assignment_id}. It can be set here once "
                "it has closed there, or by the admin. If they teach that course too, they should "
                "open it there as a teacher first."
            )


def require_may_teach(
    connection: Connection,
    assignments: CourseCatalog,
    lms_course: LmsCourse,
    subject: str,
    now: datetime,
) -> None:
    """Check that the LMS user `subject` may become staff in `lms_course`.

    Raises:
        ForbiddenError: The user can still submit one of its assignments in another course.
    """
    memberships = lms_courses.list_other_student_memberships(connection, lms_course, [subject])
    if not memberships:
        return
    disclosed = []
    for config in list_offering_configs(connection, lms_course.course):
        with suppress(UserError):  # An assignment that can't be loaded shows no solution.
            disclosed.append(assignments.get_offered(config))
    if conflict := _find_unfinished_offering(connection, assignments, memberships, disclosed, now):
        membership, assignment_id = conflict
        raise ForbiddenError(
            f"You are a student in {membership.title}, which is grading {assignment_id}, and staff "
            "here see its solution. Come back once it has closed there. If you teach that course "
            "too, open it there first. If you have left it, ask the admin to run: "
            f"seedgrade course remove {membership.course} {membership.member}"
        )


def require_may_release(
    connection: Connection, assignments: CourseCatalog, config: OfferingConfig, now: datetime
) -> None:
    """Check that releasing the solution discloses no answer that can still earn points.

    Raises:
        KeyInUseError: Another offering, under any id, grades the same answer key on shared seeds
            or on seeds that a student chose, or grades answers that are the same on any seeds, and
            a student can still submit it.
    """
    loaded_assignment = assignments.get_offered(config)
    for other in list_active_offering_configs(connection):
        if (other.course, other.assignment) == (config.course, config.assignment):
            continue
        overlap = find_key_overlap(assignments, loaded_assignment, other)
        if overlap.has_seeded_values and other.has_shared_seeds:
            answers = "on shared seeds"
        elif overlap.parts:
            answers = "that no seed changes"
        elif discloses_chosen_seeds(connection, loaded_assignment, config, other):
            answers = "on seeds that a student chose"
        else:
            continue
        if _accepts_submissions(connection, other, now):
            subject = other.assignment if other.course == config.course else "Another course"
            raise KeyInUseError(
                f"{subject} is still taking answers of {config.assignment} {answers}, and "
                "releasing the solution would give them away. Wait until it closes, extensions "
                "included. Only the admin can force the release."
            )


def _accepts_submissions(connection: Connection, config: OfferingConfig, now: datetime) -> bool:
    """Return whether the offering has yet to close for the class, a section or any student."""
    states = config.list_section_states(now.timestamp())
    records = get_all_grade_records(connection, config).values()
    states += [config.get_state(record.state, now.timestamp()) for record in records]
    return not set(states).isdisjoint(_UNFINISHED_STATES)


def _find_unfinished_offering(
    connection: Connection,
    assignments: CourseCatalog,
    memberships: Iterable[LmsMembership],
    disclosed: Collection[LoadedAssignment],
    now: datetime,
) -> tuple[LmsMembership, str] | None:
    """Find a membership that can still submit one of `disclosed` or a copy, and that one's id."""
    for membership in memberships:
        for config in list_offering_configs(connection, membership.course):
            overlaps = (find_key_overlap(assignments, loaded, config) for loaded in disclosed)
            if any(overlap.has_seeded_values or overlap.parts for overlap in overlaps):
                state = get_grade_record(connection, config, membership.member).state
                if config.get_state(state, now.timestamp()) in _UNFINISHED_STATES:
                    return membership, config.assignment
    return None
