"""Validation of the people to enrol, and of the ids that they would take."""

import unicodedata
from collections.abc import Mapping, Sequence

from seedgrade.courses.access import Principal
from seedgrade.courses.domain.student_ids import FuzzyIdIndex
from seedgrade.courses.errors import ConflictError, ForbiddenError, InvalidValueError
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.validation import MAX_NAME_LENGTH, clean_line, is_valid_name
from seedgrade.store.members import Member, Role

MAX_ENROLMENT_SIZE = 100_000
# The audit trail's names for the admin and for the service itself.
_RESERVED_STAFF_IDS = ("admin", "lms", "command line")


def clean_people(people: Sequence[MemberDetails]) -> list[MemberDetails]:
    """Validate ids, names and email addresses, and normalize their whitespace."""
    if len(people) > MAX_ENROLMENT_SIZE:
        raise InvalidValueError(f"Enrol at most {MAX_ENROLMENT_SIZE:,} people at a time.")
    people_by_id: dict[str, MemberDetails] = {}
    for person in people:
        member_id = person.id.strip()
        if not is_valid_name(member_id):
            raise InvalidValueError(
                f"{member_id[:40]!r} can't be an id: use 1 to {MAX_NAME_LENGTH} visible characters."
            )
        if member_id in people_by_id:
            raise InvalidValueError(f"{member_id} is listed twice.")
        people_by_id[member_id] = MemberDetails(
            id=member_id,
            name=clean_line(f"The name of {member_id}", person.name or ""),
            email=clean_line(f"The email address of {member_id}", person.email or ""),
            section=clean_line(f"The section of {member_id}", person.section or ""),
        )
    return list(people_by_id.values())


def check_id_conflicts(
    people: list[MemberDetails], existing_members: Mapping[str, Member], role: Role
) -> None:
    """Reject a role change, or a new id that resembles an enrolled id absent from `people`."""
    listed_ids = {person.id for person in people}
    unlisted_ids = FuzzyIdIndex(
        member.id
        for member in existing_members.values()
        if member.active and member.id not in listed_ids
    )
    for person in people:
        member = existing_members.get(person.id)
        if member and member.active and member.role != role:
            raise ConflictError(
                f"{person.id} is already in this course, with the role {member.role}."
            )
        if member is None and (similar_id := unlisted_ids.find_match(person.id)):
            raise ConflictError(
                f"{person.id} is probably {similar_id}, who is already enrolled. "
                "Correct the id, or list both if they are two people."
            )


def check_staff_identity(
    principal: Principal, person: MemberDetails, existing: Member | None, role: Role
) -> None:
    """Prevent anybody from taking over an id that the audit trail attributes changes to."""
    if existing is None or existing.role != "staff":
        normalized_id = " ".join(unicodedata.normalize("NFKC", person.id).casefold().split())
        if role == "staff" and normalized_id in _RESERVED_STAFF_IDS:
            raise ConflictError(f"The id {person.id} is reserved. Choose another.")
        return
    if existing.name and person.name and person.name != existing.name:
        raise ConflictError(
            f"The id {person.id} belongs to {existing.name}. Choose another id, "
            "or edit that member to correct their name."
        )
    is_changed = person.apply_to(existing.course, role, existing) != existing
    if is_changed and principal.role != "admin" and principal.id != person.id:
        raise ForbiddenError(f"Only the admin can restore or edit your colleague {person.id}.")
