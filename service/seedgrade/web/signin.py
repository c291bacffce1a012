"""Endpoints that sign a browser in, with a token or a sign-in link, and sign it out."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from seedgrade.courses import Principal, UnauthenticatedError
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.problems import ProblemError
from seedgrade.http.session_dependencies import OptionalSessionDep
from seedgrade.http.sessions import (
    STALE_FORM_MESSAGE,
    create_sign_in_response,
    create_sign_out_response,
    get_home_path,
    list_browser_sessions,
    require_same_origin,
)
from seedgrade.web.rendering import renderer

router = APIRouter()

FormText = Annotated[str, Form()]
_LOCAL_URL_PATTERN = re.compile(r"(/[\w.~%@+-]+)+(\?[\w.~%@+&=-]*)?", re.ASCII)


@dataclass(frozen=True)
class AccountSwitch:
    """A sign-in that would replace another principal's session, and so needs confirmation."""

    current: Principal
    new: Principal
    token: str = field(repr=False)


def render_sign_in_page(
    request: Request,
    return_url: str,
    *,
    error_message: str | None = None,
    account_switch: AccountSwitch | None = None,
    status_code: int = 200,
) -> Response:
    """Render the sign-in form, which leads to `return_url` on success."""
    context = {
        "return_url": return_url,
        "error_message": error_message,
        "account_switch": account_switch,
    }
    return renderer.render_page(request, "signin.html", context, status=status_code)


@router.get("/signin")
async def show_sign_in(request: Request, _: OptionalSessionDep, next: str = "") -> Response:
    """Show the sign-in form."""
    return render_sign_in_page(request, next)


@router.post("/signin", dependencies=[Depends(require_same_origin)])
def sign_in(
    request: Request,
    services: ServicesDep,
    token: FormText = "",
    next: FormText = "",
    by_link: FormText = "",
) -> Response:
    """Start a session for `token`, and redirect to `next` or the principal's home page.

    signin.js sets `by_link` when it submits the form for a sign-in link. Such a request needs
    confirmation if another principal is signed in, so that a click cannot silently switch accounts.
    """
    try:
        principal = services.accounts.authenticate(_extract_token(token))
    except UnauthenticatedError as error:
        return render_sign_in_page(request, next, error_message=str(error), status_code=401)
    if by_link and (current := _find_other_principal(request, principal)):
        account_switch = AccountSwitch(current=current, new=principal, token=token)
        return render_sign_in_page(request, next, account_switch=account_switch)
    return create_sign_in_response(
        request,
        services.accounts.start_session(principal),
        principal.course,
        redirect_url=_select_redirect_url(principal, next),
    )


@router.post("/signout", dependencies=[Depends(require_same_origin)])
def sign_out(request: Request, csrf: FormText = "") -> Response:
    """End all of the browser's sessions, and redirect to the front page."""
    sessions = list_browser_sessions(request)
    if sessions and not any(session.matches_csrf_token(csrf) for session in sessions):
        raise ProblemError(403, STALE_FORM_MESSAGE)
    return create_sign_out_response(request, redirect_url="/")


def _extract_token(token_or_link: str) -> str:
    """Return the token. Without JavaScript, users paste the whole sign-in link."""
    return token_or_link.rpartition("/signin#")[2].strip()


def _find_other_principal(request: Request, principal: Principal) -> Principal | None:
    """Return a different principal who is signed in to the same course, or as the admin."""
    for session in list_browser_sessions(request):
        other = session.principal
        is_same_account = (other.role, other.id) == (principal.role, principal.id)
        if other.course in (principal.course, None) and not is_same_account:
            return other
    return None


def _select_redirect_url(principal: Principal, requested_url: str) -> str:
    """Return `requested_url` if it is local and in the principal's course, or else their home."""
    is_in_scope = principal.course is None or f"{requested_url}/".startswith(
        f"/courses/{principal.course}/"
    )
    if is_in_scope and _LOCAL_URL_PATTERN.fullmatch(requested_url):
        return requested_url
    return get_home_path(principal)
