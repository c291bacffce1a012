"""Course services. `services.CourseServices` is the entry point.

This module exports only names that need no database code, because importing `domain` runs it and
Gradescope's bundle includes everything that it imports. Import other names from their modules.
"""

lazy from seedgrade.courses.access import Principal
lazy from seedgrade.courses.domain.datetimes import parse_datetime
lazy from seedgrade.courses.domain.deadlines import Extension
lazy from seedgrade.courses.domain.grade_state import Override
lazy from seedgrade.courses.domain.offering_config import Offering
lazy from seedgrade.courses.domain.policy import Policy, SeedsMode
lazy from seedgrade.courses.domain.scoring import Grade
lazy from seedgrade.courses.errors import (
    ConflictError,
    ForbiddenError,
    InvalidValueError,
    NotFoundError,
    PracticeDisabledError,
    UnauthenticatedError,
)
lazy from seedgrade.courses.inputs import ExtensionInput, PolicyInput
lazy from seedgrade.courses.pagination import Page

__all__ = [
    "ConflictError",
    "Extension",
    "ExtensionInput",
    "ForbiddenError",
    "Grade",
    "InvalidValueError",
    "NotFoundError",
    "Offering",
    "Override",
    "Page",
    "Policy",
    "PolicyInput",
    "PracticeDisabledError",
    "Principal",
    "SeedsMode",
    "UnauthenticatedError",
    "parse_datetime",
]
