"""OpenID Connect login initiation, the first step of a launch. It is unsigned and untrusted."""

import hmac
import secrets
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from seedgrade.courses import InvalidValueError
from seedgrade.courses.lms.platforms import Platform, parse_origin
from seedgrade.courses.membership.accounts import hash_token
from seedgrade.http.sessions import require_same_origin
from seedgrade.http.urls import get_public_url
from seedgrade.lti.app_state import LtiStateDep
from seedgrade.lti.endpoints.rendering import RequestFieldsDep, render_notice, templates
from seedgrade.lti.messages import sanitize_text
from seedgrade.lti.token_payloads import LoginState

router = APIRouter()

MAX_LOGIN_URL_LENGTH = 8000
_LOGIN_PARAMETERS = ("iss", "client_id", "login_hint", "lti_message_hint")
_SECURE_COOKIE_PREFIX = "lti-login."
_HTTP_COOKIE_PREFIX = "lti-login-http."
_PROBE_COOKIE_SUFFIX = "test"


@router.api_route("/lti/login", methods=["GET", "POST"])
def initiate_login(request: Request, fields: RequestFieldsDep, lti: LtiStateDep) -> Response:
    """Store a login state, bind it to the browser, and redirect to the LMS for authorization."""
    lti.login_rate_limit.consume_tokens(request.client.host if request.client else None)
    parameters = {name: fields[name] for name in _LOGIN_PARAMETERS if fields.get(name)}
    if not {"iss", "login_hint"} <= parameters.keys():
        raise InvalidValueError(
            "A login requires iss and login_hint. Open the assignment from your LMS."
        )
    retry_url = f"/lti/login?{urlencode(parameters, errors='replace')}"
    storage_target = sanitize_text(fields.get("lti_storage_target"))
    if len(retry_url) > MAX_LOGIN_URL_LENGTH:
        raise InvalidValueError(f"The login is longer than {MAX_LOGIN_URL_LENGTH:,} characters.")
    platform = lti.lms.platforms.get_by_issuer(parameters.pop("iss"), parameters.get("client_id"))

    # Moodle authorizes each login only once, so first check that the iframe can store cookies.
    is_in_iframe = request.headers.get("sec-fetch-dest") == "iframe"
    has_cookies = not is_in_iframe or bool(_get_cookie_values(request, _PROBE_COOKIE_SUFFIX))
    if not has_cookies and "tested" not in fields:
        probe_query = urlencode({"tested": 1, "lti_storage_target": storage_target})
        response = RedirectResponse(f"{retry_url}&{probe_query}", 303)
        _set_cookies(request, response, _PROBE_COOKIE_SUFFIX, "kept")
        return response
    if not (has_cookies or storage_target):
        return render_new_tab_notice(request, retry_url)

    cookie_secret = secrets.token_urlsafe(24)
    login = LoginState(
        issuer=platform.issuer,
        client_id=platform.client_id,
        nonce=secrets.token_hex(20),
        cookie_digest=hash_token(cookie_secret),
        retry_url=retry_url,
        storage_target=None if has_cookies else storage_target,
    )
    query = parameters | {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": f"{get_public_url(request)}/lti/launch",
        "state": lti.lms.one_time_tokens.issue_token(login),
        "nonce": login.nonce,
    }
    separator = "&" if "?" in platform.auth_url else "?"
    redirect_url = platform.auth_url + separator + urlencode(query, errors="replace")
    if login.storage_target:
        message = {"subject": "lti.put_data", "value": cookie_secret}
        return _render_storage_page(request, platform, login, message, next_url=redirect_url)
    response = RedirectResponse(redirect_url, 302, {"Cache-Control": "no-store"})
    _set_cookies(request, response, _get_cookie_suffix(login), cookie_secret)
    return response


def is_login_browser(request: Request, login: LoginState, stored_secret: str) -> bool:
    """Return whether `request` comes from the browser that initiated `login`.

    `stored_secret` is the value that this service's own page read from platform storage.
    """
    if login.storage_target:
        require_same_origin(request)  # Another site could post the secret of its own login.
        values = [stored_secret]
    else:
        values = _get_cookie_values(request, _get_cookie_suffix(login))
    return any(hmac.compare_digest(hash_token(value), login.cookie_digest) for value in values)


def render_secret_lookup(
    request: Request, platform: Platform, login: LoginState, launch_fields: dict[str, str]
) -> Response:
    """Render a page that reads the secret from platform storage, and repeats the launch with it."""
    message = {"subject": "lti.get_data"}
    return _render_storage_page(request, platform, login, message, fields=launch_fields)


def _render_storage_page(
    request: Request,
    platform: Platform,
    login: LoginState,
    message: dict[str, str],
    *,
    next_url: str | None = None,
    fields: dict[str, str] | None = None,
) -> Response:
    """Render the page that sends `message`. Only the authorization endpoint's origin gets it."""
    key = f"seedgrade-login-{_get_cookie_suffix(login)}"
    exchange = {
        "target": login.storage_target,
        "origin": parse_origin(platform.auth_url),
        "message": message | {"key": key, "message_id": secrets.token_hex(8)},
        "nextUrl": next_url,
    }
    context = {"exchange": exchange, "fields": fields or {}, "retry_url": login.retry_url}
    return templates.render_page(request, "platform_storage.html", context, frame_ancestors=["*"])


def delete_login_cookies(request: Request, response: Response, login: LoginState) -> None:
    """Expire the cookies that bind `login` to the browser."""
    _set_cookies(request, response, _get_cookie_suffix(login), "")


def render_new_tab_notice(request: Request, retry_url: str, status_code: int = 200) -> Response:
    """Render a page that offers to repeat the login at `retry_url` in a new tab."""
    text = "This browser did not keep the cookie that signs you in. A new tab should work."
    return render_notice(request, "Open it in a new tab", text, status_code, new_tab_url=retry_url)


def _get_cookie_suffix(login: LoginState) -> str:
    """Return a suffix that is unique to `login`, so that two tabs can launch concurrently."""
    return login.cookie_digest[:12]


def _get_cookie_names(request: Request, suffix: str) -> list[str]:
    names = [_SECURE_COOKIE_PREFIX + suffix]
    # Some clients do not send Secure cookies to http://localhost.
    if not get_public_url(request).startswith("https:"):
        names.append(_HTTP_COOKIE_PREFIX + suffix)
    return names


def _get_cookie_values(request: Request, suffix: str) -> list[str]:
    names = _get_cookie_names(request, suffix)
    return [value for name in names if (value := request.cookies.get(name))]


def _set_cookies(request: Request, response: Response, suffix: str, value: str) -> None:
    """Set the login cookies with `suffix` to `value`, or expire them if `value` is empty."""
    for name in _get_cookie_names(request, suffix):
        is_secure = name.startswith(_SECURE_COOKIE_PREFIX)
        response.set_cookie(
            name,
            value,
            max_age=int(LoginState.lifetime.total_seconds()) if value else 0,
            path="/lti/",
            httponly=True,
            secure=is_secure,
            samesite="none" if is_secure else None,
            partitioned=is_secure,
        )
