"""The claim names, scopes and roles that the LTI specifications define."""

import re
from collections.abc import Iterable

from seedgrade.store.members import Role

CLAIM_PREFIX = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_PREFIX = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
NRPS_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
LTI_VERSION = "1.3.0"

_AGS_SCOPE_PREFIX = "https://purl.imsglobal.org/spec/lti-ags/scope/"
SCORE_SCOPE = _AGS_SCOPE_PREFIX + "score"
RESULT_READ_SCOPE = _AGS_SCOPE_PREFIX + "result.readonly"
LINE_ITEM_SCOPE = _AGS_SCOPE_PREFIX + "lineitem"
LINE_ITEM_READ_SCOPE = _AGS_SCOPE_PREFIX + "lineitem.readonly"
MEMBERSHIP_READ_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCOPES = (
    SCORE_SCOPE,
    RESULT_READ_SCOPE,
    LINE_ITEM_SCOPE,
    LINE_ITEM_READ_SCOPE,
    MEMBERSHIP_READ_SCOPE,
)

# Matches a context role as a short name, a full URI or a sub-role, but no institution role.
_CONTEXT_ROLE_PATTERN = re.compile(
    r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/])?(\w+)(?:#\w+)?"
)
_STAFF_ROLES = {"Instructor", "TeachingAssistant", "ContentDeveloper", "Administrator"}


def parse_context_roles(roles: Iterable[str]) -> set[str]:
    """Return the short names of the context roles in `roles`. A sub-role yields its parent."""
    return {match[1] for match in map(_CONTEXT_ROLE_PATTERN.fullmatch, roles) if match}


def resolve_role(roles: Iterable[str]) -> Role | None:
    """Map LTI roles to a course role, or to None if none is a staff or learner role."""
    context_roles = parse_context_roles(roles)
    if context_roles & _STAFF_ROLES:
        return "staff"
    return "student" if "Learner" in context_roles else None
