"""The last step of a launch: starting a browser session on the assignment's page."""

from fastapi import APIRouter, Request, Response

from seedgrade.courses import Principal
from seedgrade.courses.lms.users import LAUNCH_LIFETIME, LMS_PRINCIPAL
from seedgrade.http.sessions import create_sign_in_response, require_same_origin
from seedgrade.lti.app_state import LtiState, LtiStateDep
from seedgrade.lti.endpoints.rendering import RequestFieldsDep, templates
from seedgrade.lti.token_payloads import PendingSignIn, StoredPrincipal

router = APIRouter()


def open_assignment_page(
    request: Request,
    lti: LtiState,
    principal: Principal,
    assignment_id: str,
    lms_urls: list[str],
    has_cookies: bool,
) -> Response:
    """Sign `principal` in and redirect. A frame without cookies offers a new tab for that."""
    if has_cookies:
        return _start_session(request, lti, principal, assignment_id, lms_urls)
    pending = PendingSignIn(
        user=StoredPrincipal.from_principal(principal), assignment=assignment_id, lms_urls=lms_urls
    )
    context = {"ticket": lti.lms.one_time_tokens.issue_token(pending)}
    return templates.render_page(request, "new_tab.html", context, frame_ancestors=lms_urls)


@router.post("/lti/continue")
def continue_in_new_tab(request: Request, fields: RequestFieldsDep, lti: LtiStateDep) -> Response:
    """Start the session of a launch that was verified in a frame without cookies."""
    require_same_origin(request)
    pending = lti.lms.one_time_tokens.consume_token(PendingSignIn, fields.get("ticket", ""))
    principal = pending.user.to_principal()
    return _start_session(request, lti, principal, pending.assignment, pending.lms_urls)


def _start_session(
    request: Request, lti: LtiState, principal: Principal, assignment_id: str, lms_urls: list[str]
) -> Response:
    session = lti.services.accounts.start_session(
        LMS_PRINCIPAL, principal.course, principal.id, LAUNCH_LIFETIME
    )
    redirect_url = f"/courses/{principal.course}/assignments/{assignment_id}"
    return create_sign_in_response(
        request, session, principal.course, redirect_url, lms_urls=lms_urls
    )
