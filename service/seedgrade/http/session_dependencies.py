"""Dependencies that authenticate and authorize a page's request by its browser session."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData

from seedgrade.courses import Principal, UnauthenticatedError
from seedgrade.courses.access import require_admin, require_staff
from seedgrade.http.problems import ProblemError
from seedgrade.http.sessions import STALE_FORM_MESSAGE, BrowserSession, find_browser_session

OptionalSessionDep = Annotated[BrowserSession | None, Depends(find_browser_session)]


async def _require_session(browser_session: OptionalSessionDep) -> BrowserSession:
    if browser_session is None:
        raise UnauthenticatedError("Sign in to see this page.")
    return browser_session


SessionDep = Annotated[BrowserSession, Depends(_require_session)]


async def _require_staff(course: str, browser_session: SessionDep) -> Principal:
    require_staff(browser_session.principal, course)
    return browser_session.principal


async def _require_admin(browser_session: SessionDep) -> Principal:
    require_admin(browser_session.principal)
    return browser_session.principal


async def _read_form(request: Request, browser_session: SessionDep) -> AsyncIterator[FormData]:
    async with request.form(max_files=10_000) as form:
        if not browser_session.matches_csrf_token(form.get("csrf")):
            raise ProblemError(403, STALE_FORM_MESSAGE)
        yield form


StaffSessionDep = Annotated[Principal, Depends(_require_staff)]
AdminSessionDep = Annotated[Principal, Depends(_require_admin)]
# Declare this after StaffSessionDep or AdminSessionDep, so that authorization precedes reading.
FormDep = Annotated[FormData, Depends(_read_form)]
