"""Calls every service method with every role, so that a new method needs an access rule here."""

import inspect
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from seedgrade.catalog import UnknownAssignmentError
from seedgrade.courses import Extension, ForbiddenError, NotFoundError, Policy, Principal
from seedgrade.courses.jobs.grade_jobs import copy_detection_job
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.errors import UserError
from tests.courses.course_fixture import ADMIN

ANY_PRINCIPAL = {"accounts.end_session", "courses.list_visible_courses"}
ANY_STAFF = {"practice.require_bulk_access"}
MEMBERS = {
    "lms.is_linked",
    "courses.get_course",
    "offerings.list_offerings",
    "offerings.get_offering",
    "data_files.read_course_file",
}
STUDENTS = {"submissions.submit_answers"}
CREATES_COURSE = {"courses.create_course", "courses.save_course"}
# An unknown id is valid for these: they create it, or return None.
ACCEPTS_UNKNOWN_ID = CREATES_COURSE | {
    "compiled_uploads.upload_assignment",
    "offerings.find_variant",
}
ADMIN_ONLY = CREATES_COURSE | {
    "services.create_backup",
    "services.restore_backup",
    "accounts.reissue_admin_token",
    "accounts.start_session",
    "roster.enrol_without_tokens",
}
# Methods are called on bob's data, so for ann every method not listed above is forbidden.
ARGUMENTS = {
    "course_id": "stats",
    "assignment_id": "hw1",
    "student_id": "bob",
    "member_id": "bob",
    "title": "Statistics",
    "timezone": "UTC",
    "people": [MemberDetails("bob")],
    "policy": Policy("personal"),
    "answers": {},
    "rows": [],
    "job_id": "0",
    "job_type": copy_detection_job,
    "arguments": None,
    "part": "k",
    "points": 1,
    "number": 1,
    "lines": [],
    "files": [],
    "trials": [],
    "name": "data.csv",
    "content": b"",
    "profiles": [],
    "requested_at": datetime.now(UTC),
    "link_id": "1",
    "submission_numbers": {"bob": 1},
    "file_id": "0" * 64,
    "ambiguous_answers": [],
    "extension": Extension(attempts=1),
    "path": Path("/no/such/directory/backup"),
}


def iter_methods(services):
    """Yield the qualified name and the bound method of each public method with a principal."""
    for prefix, service in ({"services": services} | vars(services)).items():
        for name, method in inspect.getmembers(service, inspect.ismethod):
            is_public = not (prefix.startswith("_") or name.startswith("_"))
            if is_public and "principal" in inspect.signature(method).parameters:
                yield f"{prefix}.{name}", method


def call_method(method, principal, **overrides):
    parameters = inspect.signature(method).parameters
    arguments = {
        name: value for name, value in (ARGUMENTS | overrides).items() if name in parameters
    }
    result = method(principal, **arguments)
    return result.result(60) if isinstance(result, Future) else result


def find_allowed_methods(services, principal):
    names = set()
    for name, method in iter_methods(services):
        with suppress(UserError, OSError):
            try:
                call_method(method, principal)
            except ForbiddenError:
                continue
        names.add(name)
    return names


def test_each_role_can_call_exactly_its_methods(course):
    course.publish(seeds="personal")
    course.services.courses.save_course(ADMIN, "other", "Other", "UTC")
    all_methods = {name for name, _ in iter_methods(course.services)}
    assert len(all_methods) > 30
    assert "dashboards.get_dashboard" in all_methods
    for principal, expected in [
        (Principal("student", "bob", "other"), ANY_PRINCIPAL),
        (Principal("staff", "bob", "other"), ANY_PRINCIPAL | ANY_STAFF),
        (course.get_principal("ann"), ANY_PRINCIPAL | MEMBERS | STUDENTS),
        (course.staff, all_methods - ADMIN_ONLY - STUDENTS),
        (ADMIN, all_methods - STUDENTS),
    ]:
        assert find_allowed_methods(course.services, principal) == expected


@pytest.mark.parametrize("parameter", ["course_id", "assignment_id", "student_id", "member_id"])
def test_unknown_or_unstorable_id_raises_a_user_error(course, parameter):
    course.publish()
    methods = {
        name: method
        for name, method in iter_methods(course.services)
        if parameter in inspect.signature(method).parameters and name not in ACCEPTS_UNKNOWN_ID
    }
    assert methods
    for name, method in methods.items():
        for value in ("nobody", "a\0b", "\ud800", "x" * 5000):
            with pytest.raises((NotFoundError, UnknownAssignmentError, ForbiddenError)):
                call_method(method, ADMIN, **{parameter: value})
                pytest.fail(f"{name} accepted {value[:9]!r}")


def test_members_see_only_their_own_course_and_submissions(course):
    course.publish()
    courses = course.services.courses
    courses.save_course(ADMIN, "other", "Other", "UTC")
    for principal, expected_ids in [(ADMIN, ["other", "stats"]), (course.staff, ["stats"])]:
        assert [visible.id for visible in courses.list_visible_courses(principal)] == expected_ids
    course.submit("ann", e=1)
    course.submit("bob", e=2)
    page = course.services.submissions.list_submissions(course.get_principal("bob"), "stats", "hw1")
    assert [submission.answers for submission in page.items] == [{"e": 2}]
