"""Comparison of a class list with a course's members. It uses no database."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from seedgrade.courses.domain.student_ids import normalize_id
from seedgrade.courses.membership.member_changes import diff_members
from seedgrade.store.audit import FieldChange
from seedgrade.store.members import Member, Role

RosterStatus = Literal[
    "new", "changed", "unchanged", "returning", "missing", "duplicate", "conflict", "staff"
]


@dataclass(frozen=True)
class MemberDetails:
    """A person to enrol. An empty `name`, `email` or `section` keeps the stored value."""

    id: str
    name: str | None = None
    email: str | None = None
    section: str | None = None

    def apply_to(self, course_id: str, role: Role, existing: Member | None) -> Member:
        """Return the active member that results from applying these details to `existing`."""
        member = existing or Member(course_id, self.id, role, "", "", active=True)
        return replace(
            member,
            role=role,
            name=self.name or member.name,
            email=self.email or member.email,
            section=self.section or member.section,
            active=True,
        )


@dataclass(frozen=True)
class RosterOptions:
    """Decisions about the rows of a class list that are not applied by default, or vice versa.

    Attributes:
        drop_missing: Whether to remove every enrolled student whom the list omits.
        merge_duplicates: Whether a likely duplicate updates the student whom it resembles.
        accept: The ids of duplicates to enrol, conflicts to apply and missing students to remove.
        skip: The ids of the rows not to apply.
    """

    drop_missing: bool = False
    merge_duplicates: bool = False
    accept: Collection[str] = ()
    skip: Collection[str] = ()


@dataclass(frozen=True)
class RosterRow:
    """One student's difference between a class list and the course.

    Attributes:
        status: `duplicate` is a new id for somebody who seems to be in the course, `conflict` is
            an enrolled id with another person's details, and `staff` is a staff member's id.
        applied: Whether the row is stored. An unchanged row is not.
        changes: The fields that applying the row changes.
        reason: Why the row is a duplicate, a conflict or staff.
    """

    id: str
    name: str
    status: RosterStatus
    applied: bool
    changes: list[FieldChange] = field(default_factory=list)
    reason: str = ""

    @property
    def outcome(self) -> str:
        """A label for what happens to the row."""
        if self.status == "missing":
            return "Removed" if self.applied else "Missing, and still enrolled"
        if self.applied or self.status == "unchanged":
            return self.status.capitalize()
        return "Left out"


class RosterPlan:
    """Classifies each row of a class list, and computes the members that result.

    Attributes:
        rows: The list's rows in order, followed by the missing students.
        members: The resulting members by id, for the rows that are applied or unchanged.
    """

    def __init__(
        self,
        course_id: str,
        people: Sequence[MemberDetails],
        existing_members: Mapping[str, Member],
        options: RosterOptions,
    ) -> None:
        self._course_id = course_id
        self._existing = existing_members
        self._options = options
        self._listed_ids = {person.id for person in people}
        self._matched_ids: set[str] = set()
        self._index: dict[tuple[str, object], list[Member]] = defaultdict(list)
        for member in existing_members.values():
            for key in _list_match_keys(member.id, member.name, member.email):
                self._index[key].append(member)
        self.members: dict[str, Member] = {}
        self.rows = [self._plan_listed_row(person) for person in people]
        accounted_ids = self._listed_ids | self._matched_ids
        self.rows += [
            self._plan_missing_row(member)
            for member in existing_members.values()
            if member.active and member.role == "student" and member.id not in accounted_ids
        ]

    def _plan_listed_row(self, person: MemberDetails) -> RosterRow:
        existing = self._existing.get(person.id)
        if existing is None:
            return self._plan_unknown_id(person)
        if existing.role == "staff":
            reason = f"{person.id} is the id of a member of staff."
            return RosterRow(person.id, existing.name, "staff", applied=False, reason=reason)
        member = person.apply_to(self._course_id, "student", existing)
        if member == existing:
            self.members[member.id] = member
            return RosterRow(member.id, member.name, "unchanged", applied=False)
        if reason := self._describe_conflict(person, existing):
            is_accepted = person.id in self._options.accept
            return self._add_row(person.id, member, "conflict", is_accepted, reason)
        return self._add_row(person.id, member, "changed" if existing.active else "returning", True)

    def _plan_unknown_id(self, person: MemberDetails) -> RosterRow:
        member = person.apply_to(self._course_id, "student", None)
        attribute, matches = self._find_similar_members(person)
        if not matches:
            return self._add_row(person.id, member, "new", True)
        names = " or ".join(_format_member(match) for match in matches[:3])
        reason = f"{person.id} is probably {names}: the {attribute} matches."
        if person.id in self._options.accept:
            return self._add_row(person.id, member, "duplicate", True, reason)
        match = matches[0]
        is_merged = (
            self._options.merge_duplicates
            and len(matches) == 1
            and match.role == "student"
            and match.id not in self._listed_ids
            and match.id not in self.members
        )
        self._matched_ids.update(match.id for match in matches)
        if is_merged:
            member = person.apply_to(self._course_id, "student", match)
        return self._add_row(person.id, member, "duplicate", is_merged, reason)

    def _plan_missing_row(self, member: Member) -> RosterRow:
        is_dropped = self._options.drop_missing or member.id in self._options.accept
        return self._add_row(member.id, replace(member, active=False), "missing", is_dropped)

    def _add_row(
        self, row_id: str, member: Member, status: RosterStatus, is_selected: bool, reason: str = ""
    ) -> RosterRow:
        existing = self._existing.get(member.id)
        is_applied = is_selected and row_id not in self._options.skip
        if is_applied:
            self.members[member.id] = member
        changes = diff_members(existing, member)
        changes = [change for change in changes if change.field != "Role"]
        return RosterRow(row_id, member.name, status, is_applied, changes, reason)

    def _find_similar_members(self, person: MemberDetails) -> tuple[str, list[Member]]:
        """Return the first attribute that `person` shares with other members, and those members."""
        for key in _list_match_keys(person.id, person.name or "", person.email or ""):
            attribute = key[0]
            matches = [member for member in self._index.get(key, ()) if member.id != person.id]
            if attribute == "email address" and len(matches) > 1:
                continue  # A placeholder address identifies nobody.
            if attribute != "email address":
                # The list distinguishes the people that it has on separate rows.
                matches = [member for member in matches if member.id not in self._listed_ids]
            if attribute == "name":
                matches = [member for member in matches if not _is_namesake(person, member)]
            if matches:
                return attribute, matches
        return "", []

    def _describe_conflict(self, person: MemberDetails, existing: Member) -> str:
        """Explain why `person` seems to be somebody other than `existing`, or return ""."""
        old_keys = _list_match_keys(existing.id, existing.name, existing.email)
        for key in _list_match_keys(person.id, person.name or "", person.email or ""):
            owners = [] if key in old_keys else self._index.get(key, [])
            if len(owners) == 1 and (existing.name or key[0] != "name"):
                self._matched_ids.add(owners[0].id)
                return (
                    f"{person.id} is {existing.name or 'enrolled'}, but this row has the "
                    f"{key[0]} of {_format_member(owners[0])}. The id may be mistyped."
                )
        old_words, new_words = _split_name(existing.name), _split_name(person.name or "")
        has_same_email = (
            existing.email and existing.email.casefold() == (person.email or "").casefold()
        )
        if old_words and new_words and old_words.isdisjoint(new_words) and not has_same_email:
            return f"{person.id} is {existing.name}, not {person.name}. The id may be mistyped."
        return ""


def _list_match_keys(member_id: str, name: str, email: str) -> list[tuple[str, object]]:
    """Return (attribute, normalized value) pairs, the most reliable first."""
    keys: list[tuple[str, object]] = [("id", normalize_id(member_id))]
    addresses = [text.casefold() for text in (email, member_id) if "@" in text]
    keys += [("email address", address) for address in dict.fromkeys(addresses)]
    if words := _split_name(name):
        keys.append(("name", words))
    return keys


def _split_name(name: str) -> frozenset[str]:
    """Return a name's words without order, case or accents: `Lee, Ann` equals `Ann Lee`."""
    decomposed = unicodedata.normalize("NFKD", name).casefold()
    letters = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return frozenset(re.findall(r"\w+", letters))


def _is_namesake(person: MemberDetails, member: Member) -> bool:
    """Return whether both have a student id, and their email addresses differ."""
    if not (person.email and member.email) or "@" in person.id + member.id:
        return False
    return person.email.casefold() != member.email.casefold()


def _format_member(member: Member) -> str:
    notes = [
        member.name,
        "staff" if member.role == "staff" else "",
        "" if member.active else "removed",
    ]
    details = ", ".join(filter(None, notes))
    return f"{member.id} ({details})" if details else member.id
