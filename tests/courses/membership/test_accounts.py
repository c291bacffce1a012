from datetime import timedelta

import pytest
from sqlalchemy import select

from seedgrade.courses import ConflictError, ForbiddenError, UnauthenticatedError
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from seedgrade.store.tables import metadata
from tests.courses.course_fixture import ADMIN


def test_first_admin_token_is_created_once_and_can_be_reissued(course):
    accounts = course.services.accounts
    for guess in ("", "admin", "None", "\ud800\0"):
        with pytest.raises(UnauthenticatedError):
            accounts.authenticate(guess)
    first = accounts.create_first_admin_token()
    assert accounts.create_first_admin_token() is None
    admin = accounts.authenticate(first)
    session = accounts.start_session(admin)
    assert accounts.authenticate(session.token).role == "admin"

    second = accounts.reissue_admin_token(admin)
    assert accounts.authenticate(second).role == "admin"
    for old_token in (first, session.token):
        with pytest.raises(UnauthenticatedError):
            accounts.authenticate(old_token)


def test_configured_admin_token_invalidates_earlier_tokens(database_url, catalog):
    def open_services(token):
        return CourseServices(Settings(database_url=database_url, admin_token=token), catalog)

    with open_services(None) as unconfigured:
        generated_token = unconfigured.accounts.create_first_admin_token()
    with open_services("the-first-secret") as first:
        assert first.accounts.create_first_admin_token() is None
        admin = first.accounts.authenticate("the-first-secret")
        session = first.accounts.start_session(admin).token
        assert first.accounts.authenticate(session) == admin
        with pytest.raises(ConflictError):
            first.accounts.reissue_admin_token(admin)
    with open_services("the-second-secret") as second:
        for old_token in (generated_token, session, "the-first-secret"):
            with pytest.raises(UnauthenticatedError):
                second.accounts.authenticate(old_token)


def test_tokens_are_absent_from_database_and_repr(course):
    session = course.services.accounts.start_session(course.get_principal("ann"))
    secrets = [
        *course.tokens.values(),
        session.token,
        course.services.accounts.create_first_admin_token(),
    ]
    with course.services.database.read() as connection:
        stored = str([connection.execute(select(table)).all() for table in metadata.sorted_tables])
    assert "ann" in stored
    assert not [secret for secret in secrets if secret in stored + repr(session)]


def test_session_expiry_and_sign_out_preserve_permanent_token(course):
    accounts = course.services.accounts
    short_session = accounts.start_session(ADMIN, "stats", "ann", timedelta(hours=1)).token
    long_session = accounts.start_session(course.get_principal("ann")).token
    assert (
        accounts.authenticate(short_session)
        == accounts.authenticate(long_session)
        == course.get_principal("ann")
    )
    course.now += timedelta(hours=1)
    accounts.end_session(accounts.authenticate(long_session))
    accounts.end_session(course.get_principal("ann"))
    for token in (short_session, long_session):
        with pytest.raises(UnauthenticatedError):
            accounts.authenticate(token)
    assert course.get_principal("ann").id == "ann"


def test_reissue_revokes_old_token_and_other_sessions(course):
    accounts = course.services.accounts
    current_session, other_session = (
        accounts.start_session(course.get_principal("ann")).token for _ in range(2)
    )
    self_issued_token = accounts.reissue_member_token(
        accounts.authenticate(current_session), "stats", "ann"
    )
    assert accounts.authenticate(current_session) == accounts.authenticate(self_issued_token)
    staff_issued_token = accounts.reissue_member_token(course.staff, "stats", "ann")
    assert accounts.authenticate(staff_issued_token).id == "ann"
    for token in (current_session, other_session, self_issued_token, course.tokens["ann"]):
        with pytest.raises(UnauthenticatedError):
            accounts.authenticate(token)
    assert course.get_principal("bob").id == "bob"


def test_staff_cannot_impersonate_or_remove_colleagues(course):
    course.enrol("ta", role="staff")
    with pytest.raises(ForbiddenError):
        course.services.accounts.reissue_member_token(course.get_principal("ta"), "stats", "prof")
    with pytest.raises(ForbiddenError):
        course.services.accounts.start_session(course.get_principal("ta"), "stats", "prof")
    with pytest.raises(ForbiddenError):
        course.services.roster.remove_member(course.get_principal("ta"), "stats", "prof")
    with pytest.raises(ConflictError):
        course.services.roster.enrol_members(
            course.get_principal("ta"), "stats", [MemberDetails("prof")]
        )


def test_sign_in_link_has_token_in_fragment(course):
    assert (
        course.services.accounts.build_sign_in_link("T", "https://x.edu/")
        == "https://x.edu/signin#T"
    )
