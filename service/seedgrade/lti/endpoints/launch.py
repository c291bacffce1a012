"""The second step of a launch: the LMS posts a signed ID token with the user and the request."""

import logging
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.background import BackgroundTasks

from seedgrade.courses import ForbiddenError, InvalidValueError
from seedgrade.courses.lms.platforms import Platform, get_allowed_origins, parse_origin
from seedgrade.courses.lms.users import LMS_PRINCIPAL
from seedgrade.errors import UserError
from seedgrade.lti.app_state import LtiState, LtiStateDep
from seedgrade.lti.configuration import find_canvas_service_origins
from seedgrade.lti.endpoints.login import (
    delete_login_cookies,
    is_login_browser,
    render_new_tab_notice,
    render_secret_lookup,
)
from seedgrade.lti.endpoints.picker import open_picker
from seedgrade.lti.endpoints.rendering import RequestFieldsDep, render_notice
from seedgrade.lti.endpoints.sign_in import open_assignment_page
from seedgrade.lti.messages import (
    DeepLinkRequest,
    LaunchClaims,
    ResourceLinkRequest,
    parse_message,
    sanitize_text,
)
from seedgrade.lti.outbound.line_items import LineItemClient
from seedgrade.lti.outbound.roster import sync_roster
from seedgrade.lti.token_payloads import DeepLinkState, LoginState, PickerState, StoredPrincipal
from seedgrade.store.lms.courses import Link

router = APIRouter()
logger = logging.getLogger("service.lti")

_MESSAGE_LABEL = "The launch"


@router.api_route("/lti/launch", methods=["GET", "POST"])
def handle_launch(request: Request, fields: RequestFieldsDep, lti: LtiStateDep) -> Response:
    """Verify the login state and the ID token, then dispatch on the LTI message type."""
    if error := fields.get("error_description") or fields.get("error"):
        raise InvalidValueError(
            f"The LMS did not sign you in ({sanitize_text(error, 80)}). Open the link there again."
        )
    if request.method != "POST" or not (fields.get("id_token") and fields.get("state")):
        raise InvalidValueError(
            "This URL accepts only LTI 1.3 launches. Open the assignment from your LMS."
        )
    login = lti.lms.one_time_tokens.get_payload(LoginState, fields["state"])
    platform = lti.lms.platforms.get_by_issuer(login.issuer, login.client_id)
    if login.storage_target and "stored_secret" not in fields:
        launch_fields = {name: fields[name] for name in ("id_token", "state")}
        return render_secret_lookup(request, platform, login, launch_fields)
    lti.lms.one_time_tokens.consume_token(LoginState, fields["state"])
    if not is_login_browser(request, login, fields.get("stored_secret", "")):
        return render_new_tab_notice(request, login.retry_url, 403)
    raw_claims = lti.verifier.verify_token(platform, fields["id_token"], login.nonce)
    claims = parse_message(LaunchClaims, raw_claims, _MESSAGE_LABEL)
    if platform.deployments and claims.deployment not in platform.deployments:
        raise ForbiddenError(f"The deployment {claims.deployment} is not registered for this LMS.")
    platform = _allow_service_origins(lti, platform, raw_claims)
    if claims.type == "LtiDeepLinkingRequest":
        response = _handle_deep_link_request(request, lti, platform, claims, raw_claims)
    else:
        response = _handle_resource_link_request(
            request, lti, platform, claims, raw_claims, has_cookies=not login.storage_target
        )
    delete_login_cookies(request, response, login)
    return response


def _handle_resource_link_request(
    request: Request,
    lti: LtiState,
    platform: Platform,
    claims: LaunchClaims,
    raw_claims: dict[str, Any],
    has_cookies: bool,
) -> Response:
    resource_link = parse_message(ResourceLinkRequest, raw_claims, _MESSAGE_LABEL).resource_link
    if claims.is_non_member:
        text = "You have no role in this course. Observers see grades in the LMS itself."
        return render_notice(request, "For students and staff", text)
    result = lti.lms.launches.process_launch(claims.to_launch(platform.id, resource_link))
    lms_urls = [*get_allowed_origins(platform), claims.return_url]
    if result and result.assignment:
        response = open_assignment_page(
            request, lti, result.principal, result.assignment, lms_urls, has_cookies
        )
    elif result and result.principal.role == "staff":
        state = PickerState(
            user=StoredPrincipal.from_principal(result.principal),
            lms_urls=lms_urls,
            link_id=resource_link.id,
            requested_assignment=resource_link.assignment,
            has_cookies=has_cookies,
        )
        response = open_picker(request, lti, state)
    else:
        text = "Your instructor has to open this link once, to set it up. Try again after that."
        return render_notice(request, "Not ready yet", text)
    response.background = tasks = BackgroundTasks()
    if result.link and result.link.found_item and not result.link.claimed_item:
        tasks.add_task(_try_adopt_line_item, lti, platform, result.link)
    if result.principal.role == "staff" and lti.lms.users.is_sync_due(result.lms_course):
        tasks.add_task(_try_sync_roster, lti, result.lms_course.course)
    return response


def _handle_deep_link_request(
    request: Request,
    lti: LtiState,
    platform: Platform,
    claims: LaunchClaims,
    raw_claims: dict[str, Any],
) -> Response:
    settings = parse_message(DeepLinkRequest, raw_claims, _MESSAGE_LABEL)
    if claims.profile.role != "staff":
        raise ForbiddenError("Only a course's teachers can choose an assignment.")
    if "ltiResourceLink" not in settings.accepted_types:
        raise InvalidValueError("The LMS accepts no activity here. Add seedgrade as an assignment.")
    return_origin = parse_origin(settings.return_url)
    lms_urls = [*get_allowed_origins(platform), return_origin, claims.return_url]
    user = None
    if claims.context and (
        result := lti.lms.launches.process_launch(claims.to_launch(platform.id))
    ):
        user = StoredPrincipal.from_principal(result.principal)
    deep_link = DeepLinkState(
        issuer=platform.issuer,
        client_id=platform.client_id,
        deployment=claims.deployment,
        family=claims.family.lower(),
        return_url=settings.return_url,
        data=settings.data,
        accepts_line_item=settings.accepts_line_item,
    )
    return open_picker(request, lti, PickerState(user=user, lms_urls=lms_urls, deep_link=deep_link))


def _allow_service_origins(
    lti: LtiState, platform: Platform, raw_claims: dict[str, Any]
) -> Platform:
    """Add the hosts of hosted Canvas's services, which may differ from the school's own URL."""
    allowed_origins = get_allowed_origins(platform)
    service_origins = find_canvas_service_origins(platform, raw_claims)
    new_origins = [origin for origin in service_origins if origin not in allowed_origins]
    if not new_origins:
        return platform
    platform = replace(platform, origins=[*platform.origins, *new_origins])
    return lti.lms.platforms.save_platform(LMS_PRINCIPAL, platform)


def _try_adopt_line_item(lti: LtiState, platform: Platform, link: Link) -> None:
    try:
        LineItemClient(lti.service_client, platform).adopt_activity_line_item(lti.lms, link)
    except UserError as error:
        logger.warning("Line item lookup failed for course %s: %s", link.course, error)


def _try_sync_roster(lti: LtiState, course_id: str) -> None:
    try:
        sync_roster(lti.lms, lti.service_client, LMS_PRINCIPAL, course_id)
    except UserError as error:
        logger.warning("Roster sync failed for course %s: %s", course_id, error)
