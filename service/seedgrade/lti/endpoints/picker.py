"""The assignment picker, for a deep linking request or a link without an assignment."""

import secrets
from typing import Any

from fastapi import APIRouter, Request, Response

from seedgrade.courses import ConflictError, ForbiddenError, InvalidValueError, SeedsMode
from seedgrade.courses.domain.datetimes import get_time_zone, list_time_zones
from seedgrade.http.problems import convert_to_problem
from seedgrade.http.urls import get_public_url
from seedgrade.lti.app_state import LtiState, LtiStateDep
from seedgrade.lti.configuration import DUE_TIME_PARAMETER
from seedgrade.lti.constants import CLAIM_PREFIX, DEEP_LINKING_PREFIX, LTI_VERSION
from seedgrade.lti.endpoints.rendering import RequestFieldsDep, templates
from seedgrade.lti.endpoints.sign_in import open_assignment_page
from seedgrade.lti.messages import SEEDS_MODES
from seedgrade.lti.outbound.line_items import build_line_item
from seedgrade.lti.signing import sign_jwt
from seedgrade.lti.token_payloads import DeepLinkState, PickerState

router = APIRouter()


def open_picker(request: Request, lti: LtiState, state: PickerState) -> Response:
    """Store `state` under a one-time token, and render the picker."""
    fields = {
        "ticket": lti.lms.one_time_tokens.issue_token(state),
        "assignment": state.requested_assignment or "",
    }
    return _render_picker(request, lti, state, fields)


@router.post("/lti/choose")
def submit_picker(request: Request, fields: RequestFieldsDep, lti: LtiStateDep) -> Response:
    """Apply the picker's form. On a user error, show it again with its token still valid."""
    secret = fields.get("ticket", "")
    state = lti.lms.one_time_tokens.get_payload(PickerState, secret)
    try:
        with lti.lms.one_time_tokens.consume_on_success(PickerState, secret):
            return _apply_selection(request, lti, state, fields)
    except (InvalidValueError, ConflictError, ForbiddenError) as error:
        return _render_picker(
            request, lti, state, fields, str(error), convert_to_problem(error).status_code
        )


def _apply_selection(
    request: Request, lti: LtiState, state: PickerState, fields: dict[str, str]
) -> Response:
    seeds = SEEDS_MODES.get(fields.get("seeds", ""))
    if not fields.get("assignment") or seeds is None:
        raise InvalidValueError("Choose an assignment, and its seeds.")
    if state.principal and state.principal.course:
        loaded = lti.services.assignments.get_assignment(
            state.principal.course, fields["assignment"]
        )
    else:
        loaded = lti.services.catalog.get(fields["assignment"])
    timezone = get_time_zone(fields["timezone"]).key if fields.get("timezone") else None
    points = float(sum(part.points for part in loaded.assignment.parts.values()))
    principal = state.principal
    if principal and principal.course:
        offering = lti.lms.launches.publish_assignment(
            principal, principal.course, loaded.id, seeds, state.link_id, timezone
        )
        points, timezone = offering.max_score, offering.timezone
    if state.deep_link is None:
        assert principal, "state.principal must be set when state.deep_link is None"
        return open_assignment_page(
            request, lti, principal, loaded.id, state.lms_urls, state.has_cookies
        )
    deep_link = state.deep_link
    content_item = _build_content_item(
        request, deep_link, loaded.id, loaded.assignment.title, points, seeds, timezone
    )
    claims = _build_deep_link_response(deep_link, content_item)
    signed_response = sign_jwt(lti.lms.signing_keys.get_current_key(), claims)
    return templates.render_page(
        request,
        "deep_link.html",
        {"action": deep_link.return_url, "jwt": signed_response},
        form_action=state.lms_urls,
        frame_ancestors=state.lms_urls,
    )


def _build_content_item(
    request: Request,
    deep_link: DeepLinkState,
    assignment_id: str,
    title: str,
    points: float,
    seeds: SeedsMode,
    timezone: str | None,
) -> dict[str, Any]:
    """Return the deep linking content item.

    A copied course has new ids, so the custom parameters contain everything needed to set it up.
    """
    custom = {"assignment": assignment_id, "seeds": seeds}
    if timezone:
        custom["timezone"] = timezone
    content_item: dict[str, Any] = {"type": "ltiResourceLink", "title": title, "custom": custom}
    if deep_link.family == "canvas":
        custom |= DUE_TIME_PARAMETER
    # Given a URL, Moodle would discard the selected tool and search for one that matches it.
    if deep_link.family != "moodle":
        content_item["url"] = f"{get_public_url(request)}/lti/launch"
    if points and deep_link.accepts_line_item:
        content_item["lineItem"] = build_line_item(assignment_id, title, points, deep_link.family)
    return content_item


def _build_deep_link_response(
    deep_link: DeepLinkState, content_item: dict[str, Any]
) -> dict[str, Any]:
    claims: dict[str, Any] = {
        "iss": deep_link.client_id,
        "aud": deep_link.issuer,
        "nonce": secrets.token_hex(16),
        CLAIM_PREFIX + "message_type": "LtiDeepLinkingResponse",
        CLAIM_PREFIX + "version": LTI_VERSION,
        CLAIM_PREFIX + "deployment_id": deep_link.deployment,
        DEEP_LINKING_PREFIX + "content_items": [content_item],
    }
    if deep_link.data is not None:
        claims[DEEP_LINKING_PREFIX + "data"] = deep_link.data
    return claims


def _render_picker(
    request: Request,
    lti: LtiState,
    state: PickerState,
    fields: dict[str, str],
    error: str = "",
    status_code: int = 200,
) -> Response:
    assignments = lti.services.catalog.list_assignments()
    principal, timezone, offerings = state.principal, "UTC", {}
    if principal and principal.course:
        assignments = lti.services.assignments.list_publishable(principal.course)
        timezone = lti.services.courses.get_course(principal, principal.course).timezone
        offerings = {
            offering.id: offering
            for offering in lti.services.offerings.list_offerings(principal, principal.course)
        }
    requested_id = state.requested_assignment
    if not error and requested_id and requested_id not in {loaded.id for loaded in assignments}:
        error = f"This link names {requested_id}, but there is no such assignment."
    context = {
        "assignments": assignments,
        "offerings": offerings,
        "fields": {"assignment": "", "seeds": "", "timezone": timezone} | fields,
        "time_zones": [] if offerings else list_time_zones(),
        "detect_time_zone": timezone == "UTC" and "timezone" not in fields,
        "error": error,
    }
    return templates.render_page(
        request, "picker.html", context, status=status_code, frame_ancestors=state.lms_urls
    )
