"""Browser session cookies and protection against cross-site request forgery.

A session is one course membership, so each course has its own cookie and the admin has another. An
LMS launch gets a partitioned cookie, which also lists the origins that may frame its pages.
"""

import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from seedgrade.courses import Principal, UnauthenticatedError
from seedgrade.courses.membership.accounts import Session
from seedgrade.http.app_state import get_app_state
from seedgrade.http.problems import ProblemError
from seedgrade.http.urls import get_public_url

STALE_FORM_MESSAGE = "This form is from an earlier sign-in. Reload it and send it again."

_TOP_LEVEL_PREFIX, _EMBEDDED_PREFIX = "seedgrade", "seedgrade-lms"
_ORIGIN = re.compile(r"https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?")
_MAX_SESSION_COOKIES = 20


@dataclass(frozen=True)
class BrowserSession:
    """A signed-in browser: its principal, CSRF token and the origins that may frame it."""

    principal: Principal
    csrf: str = field(repr=False)
    lms_origins: tuple[str, ...]

    @property
    def home_path(self) -> str:
        """The path of the principal's home page."""
        return get_home_path(self.principal)

    def matches_csrf_token(self, csrf: object) -> bool:
        """Return whether a form's `csrf` field belongs to this session."""
        return hmac.compare_digest(str(csrf).encode(errors="replace"), self.csrf.encode())


def get_home_path(principal: Principal) -> str:
    """Return the path of the home page of `principal`."""
    if principal.course is None:
        return "/admin"
    return f"/courses/{principal.course}" + ("/staff" if principal.role == "staff" else "")


def extract_origins(urls: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct origins of `urls`, omitting any that is unsafe in a header."""
    matches = (_ORIGIN.fullmatch("/".join(re.split("[/?#]", url)[:3])) for url in urls)
    return tuple(dict.fromkeys(match[0] for match in matches if match))


def create_sign_in_response(
    request: Request,
    session: Session,
    course: str | None,
    redirect_url: str,
    lms_urls: Iterable[str] = (),
) -> Response:
    """Return a redirect that sets the session cookie; `lms_urls` may frame its pages."""
    response = RedirectResponse(redirect_url, 303, {"Cache-Control": "no-store"})
    top_level_name, embedded_name = (
        _get_cookie_name(_TOP_LEVEL_PREFIX, course),
        _get_cookie_name(_EMBEDDED_PREFIX, course),
    )
    origins = extract_origins(lms_urls)
    value = "|".join([session.token, *origins])
    if origins:
        # The cookie has no expiry, so the frame can still show that the session has expired.
        _set_cookie(request, response, embedded_name, value)
        # Not every client sends Secure cookies to http://localhost.
        _set_cookie(request, response, top_level_name, "" if _is_https(request) else value)
        return response
    for name in _list_session_cookies(request):
        if name == embedded_name or (course is None and name != top_level_name):
            _set_cookie(request, response, name, "")
    max_age = int((session.expires_at - datetime.now(UTC)).total_seconds())
    _set_cookie(request, response, top_level_name, value, max_age)
    return response


def create_sign_out_response(request: Request, redirect_url: str) -> Response:
    """End all of the browser's sessions and return a redirect. Blocking."""
    response = RedirectResponse(redirect_url, 303, {"Cache-Control": "no-store"})
    for browser_session in list_browser_sessions(request):
        get_app_state(request).services.accounts.end_session(browser_session.principal)
    for name in _list_session_cookies(request):
        _set_cookie(request, response, name, "")
    return response


def list_browser_sessions(request: Request) -> list[BrowserSession]:
    """Return the browser's valid sessions, LMS launches first. Blocking."""
    browser_sessions = (
        _authenticate_cookie(request, name)
        for name in _list_session_cookies(request)[:_MAX_SESSION_COOKIES]
    )
    return [browser_session for browser_session in browser_sessions if browser_session]


def get_frame_ancestors(request: Request) -> tuple[str, ...]:
    """Return the origins that may frame the response, without querying the database."""
    if browser_session := getattr(request.state, "browser_session", None):
        return tuple(browser_session.lms_origins)
    values = (request.cookies[name] for name in _list_session_cookies(request))
    return extract_origins(origin for value in values for origin in value.split("|")[1:])


def is_in_lms(request: Request) -> bool:
    """Return whether the request comes from an LMS launch, or from a frame without cookies."""
    return bool(get_frame_ancestors(request)) or request.headers.get("sec-fetch-dest") == "iframe"


def require_same_origin(request: Request) -> None:
    """Raise a 403 ProblemError for a cross-site request. Used for forms with no session."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    own_hosts = (request.headers.get("host"), urlsplit(get_public_url(request)).netloc)
    if site in ("same-origin", "none") or (
        not site and (not origin or _get_host(origin) in own_hosts)
    ):
        return
    raise ProblemError(403, "This form was sent from another site.")


def _get_host(origin: str) -> str:
    return origin.partition("://")[2]


def _get_cookie_name(prefix: str, course: str | None) -> str:
    return f"{prefix}.{course}" if course else prefix


def _list_session_cookies(request: Request) -> list[str]:
    name_pattern = re.compile(rf"({_TOP_LEVEL_PREFIX}|{_EMBEDDED_PREFIX})(\.[\w.-]+)?", re.ASCII)
    return sorted(
        filter(name_pattern.fullmatch, request.cookies),
        key=lambda name: _EMBEDDED_PREFIX not in name,
    )


def _is_https(request: Request) -> bool:
    return get_public_url(request).startswith("https:")


def _set_cookie(
    request: Request, response: Response, name: str, value: str, max_age: int | None = None
) -> None:
    """Set the session cookie `name`, or delete it if `value` is empty."""
    is_embedded = name.startswith(_EMBEDDED_PREFIX)
    response.set_cookie(
        name,
        value,
        max_age=max_age if value else 0,
        secure=is_embedded or _is_https(request),
        httponly=True,
        samesite="none" if is_embedded else "lax",
        partitioned=is_embedded,
    )


def _authenticate_cookie(request: Request, cookie: str) -> BrowserSession | None:
    token, *origins = request.cookies.get(cookie, "").split("|")
    if not token:
        return None
    try:
        principal = get_app_state(request).services.accounts.authenticate(token)
    except UnauthenticatedError:
        return None
    return BrowserSession(principal, _derive_csrf_token(token), extract_origins(origins))


def _derive_csrf_token(token: str) -> str:
    return hmac.digest(token.encode(errors="replace"), b"csrf", "sha256").hex()


def find_form_token(request: Request, csrf: str) -> str | None:
    """Return the unauthenticated session token for which a form with `csrf` was rendered."""
    for name in _list_session_cookies(request)[:_MAX_SESSION_COOKIES]:
        token = request.cookies[name].partition("|")[0]
        if hmac.compare_digest(csrf.encode(errors="replace"), _derive_csrf_token(token).encode()):
            return token
    return None


def find_browser_session(request: Request) -> BrowserSession | None:
    """Return the session of the URL's course, else the admin's, else any. Blocking."""
    course = request.path_params.get("course")
    names = [
        _get_cookie_name(_EMBEDDED_PREFIX, course),
        _get_cookie_name(_TOP_LEVEL_PREFIX, course),
        _TOP_LEVEL_PREFIX,
    ]
    for name in dict.fromkeys([*names, *_list_session_cookies(request)[:_MAX_SESSION_COOKIES]]):
        if browser_session := _authenticate_cookie(request, name):
            request.state.browser_session = browser_session
            return browser_session
    return None
