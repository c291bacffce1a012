"""Enrolment and removal of a course's students and staff."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from seedgrade.courses.access import Principal, require_admin, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import ForbiddenError, InvalidValueError
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.membership.accounts import generate_token, hash_token
from seedgrade.courses.membership.member_changes import save_member_changes
from seedgrade.courses.membership.roster_plan import (
    MemberDetails,
    RosterOptions,
    RosterPlan,
    RosterRow,
)
from seedgrade.courses.membership.validation import (
    check_id_conflicts,
    check_staff_identity,
    clean_people,
)
from seedgrade.courses.queries import get_active_students, get_course, get_member, require_section
from seedgrade.courses.versions import require_unchanged
from seedgrade.store import members, tokens
from seedgrade.store.audit import AuditScope
from seedgrade.store.database import Connection
from seedgrade.store.members import Member, Role


@dataclass(frozen=True)
class EnrolledMember:
    """A member with their new token. `token` is None if no token was issued."""

    id: str
    name: str
    email: str
    token: str | None


@dataclass(frozen=True)
class RosterUpdate:
    """The effect of applying a class list.

    Attributes:
        rows: Each listed or missing student's status.
        students: The listed students who are enrolled. A dry run has no tokens.
        score_changes: The scores that a change of section alters, by assignment id.
    """

    rows: list[RosterRow]
    students: list[EnrolledMember]
    score_changes: dict[str, list[ScoreChange]]

    def describe_counts(self) -> str:
        """Summarize the rows by outcome, such as `New: 3. Missing, and still enrolled: 1.`."""
        counts = Counter(row.outcome for row in self.rows)
        return " ".join(f"{outcome}: {count:,}." for outcome, count in counts.items())


class RosterService:
    """Lists, enrols and removes a course's members. Staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def list_members(
        self,
        principal: Principal,
        course_id: str,
        role: Role | None = None,
        section: str | None = None,
        include_removed: bool = False,
    ) -> list[Member]:
        """Return the members, sorted by id, optionally only those with `role` or in `section`."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            get_course(connection, course_id)
            require_section(connection, course_id, section)
            all_members = members.select_members(connection, course_id).values()
        return [
            member
            for member in all_members
            if (member.active or include_removed)
            and role in (None, member.role)
            and section in (None, member.section)
        ]

    def get_member(self, principal: Principal, course_id: str, member_id: str) -> Member:
        """Return an active member, or raise NotFoundError."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            return get_member(connection, course_id, member_id)

    def list_sections(self, principal: Principal, course_id: str) -> list[str]:
        """Return the sorted names of the sections that have an enrolled student."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            get_course(connection, course_id)
            return members.select_sections(connection, course_id)

    def update_roster(
        self,
        principal: Principal,
        course_id: str,
        people: Sequence[MemberDetails],
        options: RosterOptions | None = None,
        expected_version: int | None = None,
        dry_run: bool = False,
    ) -> RosterUpdate:
        """Apply a class list atomically, and issue a token to each listed student who has none.

        Likely duplicates, conflicts and missing students are reported, and are applied only as
        `options` specifies. `dry_run` rolls everything back.

        Raises:
            InvalidValueError: An id is invalid or repeated, or there are too many people.
            StaleVersionError: A member changed after `expected_version`.
        """
        require_staff(principal, course_id)
        people = clean_people(people)
        with self._context.write_transaction(course_id, dry_run) as connection:
            get_course(connection, course_id)
            require_unchanged(connection, AuditScope.for_members(course_id), expected_version)
            existing_members = members.select_members(connection, course_id)
            plan = RosterPlan(course_id, people, existing_members, options or RosterOptions())
            pairs = [(existing_members.get(member.id), member) for member in plan.members.values()]
            score_changes = save_member_changes(self._context, connection, principal, pairs)
            active_pairs = [(old, new) for old, new in pairs if new.active]
            students = self._issue_missing_tokens(connection, principal, course_id, active_pairs)
        if dry_run:
            students = [replace(student, token=None) for student in students]
        return RosterUpdate(plan.rows, students, score_changes)

    def edit_member(
        self,
        principal: Principal,
        course_id: str,
        member_id: str,
        *,
        name: str | None = None,
        email: str | None = None,
        section: str | None = None,
        expected_version: int | None = None,
    ) -> Member:
        """Change a member's details. None keeps a value, and an empty string clears it.

        Raises:
            ForbiddenError: A staff member tried to edit a colleague.
            StaleVersionError: The member changed after `expected_version`.
        """
        require_staff(principal, course_id)
        (details,) = clean_people([MemberDetails("this member", name, email, section)])
        with self._context.write_transaction(course_id) as connection:
            old = get_member(connection, course_id, member_id)
            if old.role == "staff" and principal.role != "admin" and principal.id != member_id:
                raise ForbiddenError("Only the admin can edit a colleague's details.")
            if old.role == "staff" and details.section:
                raise InvalidValueError("Only a student can be in a section.")
            scope = AuditScope.for_members(course_id, member_id)
            require_unchanged(connection, scope, expected_version)
            member = replace(
                old,
                name=old.name if name is None else details.name or "",
                email=old.email if email is None else details.email or "",
                section=old.section if section is None else details.section or "",
            )
            save_member_changes(self._context, connection, principal, [(old, member)])
        return member

    def enrol_members(
        self,
        principal: Principal,
        course_id: str,
        people: Sequence[MemberDetails],
        role: Role = "student",
        expected_version: int | None = None,
    ) -> list[EnrolledMember]:
        """Add or update members atomically, and issue a token to each member who has none.

        Raises:
            ConflictError: A person has another role, a new id resembles an enrolled one, or a
                staff id is reserved or belongs to somebody with another name.
            ForbiddenError: A staff member tried to restore a removed colleague.
            InvalidValueError: An id is invalid or repeated, or there are too many people.
        """
        require_staff(principal, course_id)
        people = clean_people(people)
        with self._context.write_transaction(course_id) as connection:
            get_course(connection, course_id)
            scope = AuditScope.for_members(course_id, people[0].id if len(people) == 1 else None)
            require_unchanged(connection, scope, expected_version)
            existing_members = members.select_members(connection, course_id)
            check_id_conflicts(people, existing_members, role)
            for person in people:
                check_staff_identity(principal, person, existing_members.get(person.id), role)
            pairs = _pair_members(course_id, people, role, existing_members)
            save_member_changes(self._context, connection, principal, pairs)
            return self._issue_missing_tokens(connection, principal, course_id, pairs)

    def enrol_without_tokens(
        self,
        principal: Principal,
        course_id: str,
        people: Sequence[MemberDetails],
        role: Role = "student",
    ) -> list[Member]:
        """Add or update members from a trusted source, such as an LMS. Admin only.

        No token is issued, and a member whose role changes loses their existing tokens.
        """
        require_admin(principal)
        require_staff(principal, course_id)
        people = clean_people(people)
        with self._context.write_transaction(course_id) as connection:
            get_course(connection, course_id)
            id_filter = [people[0].id] if len(people) == 1 else None
            existing_members = members.select_members(connection, course_id, id_filter)
            pairs = _pair_members(course_id, people, role, existing_members)
            save_member_changes(self._context, connection, principal, pairs)
        return [member for _, member in pairs]

    def reissue_student_tokens(
        self, principal: Principal, course_id: str, expected_version: int | None = None
    ) -> list[EnrolledMember]:
        """Replace every student's token and end their sessions, atomically."""
        require_staff(principal, course_id)
        with self._context.write_transaction(course_id) as connection:
            get_course(connection, course_id)
            require_unchanged(connection, AuditScope(course_id, ("reissue",)), expected_version)
            students = get_active_students(connection, course_id)
            tokens.revoke_role_tokens(connection, course_id, "student", self._context.now())
            new_tokens = _issue_tokens(connection, course_id, list(students))
            self._context.add_audit_entry(
                connection, principal, course_id, "reissue", "Every student"
            )
        return [
            EnrolledMember(student.id, student.name, student.email, new_tokens[student.id])
            for student in students.values()
        ]

    def remove_member(
        self,
        principal: Principal,
        course_id: str,
        member_id: str,
        expected_version: int | None = None,
    ) -> None:
        """Deactivate a member and revoke their tokens. Only the admin can remove staff.

        Their submissions and grades are retained, and enrolling them again restores access.
        """
        require_staff(principal, course_id)
        with self._context.write_transaction(course_id) as connection:
            member = get_member(connection, course_id, member_id)
            if member.role == "staff" and principal.role != "admin":
                raise ForbiddenError("Only the admin can remove staff.")
            scope = AuditScope.for_members(course_id, member_id)
            require_unchanged(connection, scope, expected_version)
            pairs = [(member, replace(member, active=False))]
            save_member_changes(self._context, connection, principal, pairs)

    def _issue_missing_tokens(
        self,
        connection: Connection,
        principal: Principal,
        course_id: str,
        pairs: Sequence[tuple[Member | None, Member]],
    ) -> list[EnrolledMember]:
        """Issue a token for each (stored, new) pair whose member has no permanent token."""
        excluded_ids = tokens.list_permanent_token_owners(connection, course_id)
        if principal.role == "staff":  # A colleague's token would allow impersonation.
            excluded_ids |= {old.id for old, _ in pairs if old and old.role == "staff"}
        new_tokens = _issue_tokens(
            connection, course_id, [new.id for _, new in pairs if new.id not in excluded_ids]
        )
        for old, new in pairs:
            if old and old.active and new.id in new_tokens:
                self._context.add_audit_entry(
                    connection, principal, course_id, "reissue", student_id=new.id
                )
        return [
            EnrolledMember(new.id, new.name, new.email, new_tokens.get(new.id)) for _, new in pairs
        ]


def _pair_members(
    course_id: str, people: list[MemberDetails], role: Role, existing_members: Mapping[str, Member]
) -> list[tuple[Member | None, Member]]:
    """Pair each person's stored member, if any, with the member that enrolling them gives."""
    pairs = []
    for person in people:
        existing = existing_members.get(person.id)
        pairs.append((existing, person.apply_to(course_id, role, existing)))
    return pairs


def _issue_tokens(connection: Connection, course_id: str, member_ids: list[str]) -> dict[str, str]:
    """Store a new permanent token for each member, and return the tokens by member id."""
    new_tokens = {member_id: generate_token() for member_id in member_ids}
    rows = [
        tokens.TokenRow(hash_token(token), course_id, member_id)
        for member_id, token in new_tokens.items()
    ]
    tokens.insert_tokens(connection, rows)
    return new_tokens
