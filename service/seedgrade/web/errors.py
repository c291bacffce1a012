"""Renders HTTP errors as HTML pages."""

from urllib.parse import quote

from fastapi import Request, Response

from seedgrade.http.problems import ProblemError
from seedgrade.http.sessions import is_in_lms
from seedgrade.web.rendering import renderer
from seedgrade.web.signin import render_sign_in_page

_HEADING_BY_STATUS = {
    401: "Your session has ended",
    403: "You don't have access to this page",
    404: "Page not found",
    413: "That is too large",
    429: "Too many requests",
    500: "Something went wrong",
    503: "Try again shortly",
}


def render_error_page(request: Request, problem: ProblemError) -> Response:
    """Render `problem` as a page, or show the sign-in page for a 401 outside an LMS.

    Makes no database query, because the database may be the cause of the error.
    """
    status_code = problem.status_code
    return_url = _get_return_url(request)
    is_lti_request = request.scope["path"].startswith("/lti/")
    is_embedded = is_lti_request or is_in_lms(request)
    if status_code == 401 and not is_embedded:
        return render_sign_in_page(request, return_url, status_code=401)
    context = {
        "status_code": status_code,
        "heading": _HEADING_BY_STATUS.get(status_code, "That didn't work"),
        "detail": _get_page_detail(request, problem, is_lti_request),
        "return_url": return_url,
        "is_in_lms": is_embedded,
    }
    # Without a session the page has no form, so any site may frame it. A blocked frame would
    # hide the error from the user.
    frame_ancestors = [] if getattr(request.state, "browser_session", None) else ["*"]
    return renderer.render_page(
        request,
        "error.html",
        context,
        status=status_code,
        headers=problem.headers,
        frame_ancestors=frame_ancestors,
    )


def _get_return_url(request: Request) -> str:
    """Return the URL to open after signing in, or "" unless the request is a GET."""
    if request.method != "GET":
        return ""
    path = quote(request.scope["path"])
    query = request.scope["query_string"].decode("latin-1")
    return f"{path}?{query}" if query else path


def _get_page_detail(request: Request, problem: ProblemError, is_lti_request: bool) -> str:
    """Return the problem's detail, replacing those that are written for API clients."""
    match problem.status_code:
        case 404 if "route" not in request.scope:
            return "There is nothing at this address."
        case 405:
            return "This address can't be opened like that. Go back, and use the page's own button."
        case 401 if not is_lti_request:
            return "Open this again from your course in the LMS."
        case _:
            return problem.detail
