"""Endpoints for this tool's public keys and configuration, and for dynamic registration."""

import re
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from seedgrade.courses import ConflictError, ForbiddenError, InvalidValueError, Principal
from seedgrade.courses.access import require_admin
from seedgrade.courses.lms import LmsServices
from seedgrade.courses.lms.platforms import Platform, is_loopback, parse_origin
from seedgrade.courses.lms.users import LMS_PRINCIPAL
from seedgrade.http.responses import create_json_response
from seedgrade.http.urls import get_public_url
from seedgrade.lti.app_state import LtiState, LtiStateDep
from seedgrade.lti.configuration import (
    HOSTED_CANVAS_ISSUERS,
    build_canvas_configuration,
    build_client_metadata,
)
from seedgrade.lti.endpoints.rendering import RequestFieldsDep, render_notice
from seedgrade.lti.messages import OpenIdConfiguration, RegistrationResponse
from seedgrade.lti.outbound.http_client import LmsResponse, TransientLmsError
from seedgrade.lti.signing import build_key_set, export_public_pem
from seedgrade.lti.token_payloads import RegistrationInvitation

router = APIRouter()


def create_invitation_url(
    lms: LmsServices, principal: Principal, tool_url: str, name: str, lms_url: str | None
) -> str:
    """Issue an invitation, and return its dynamic registration URL. Requires the admin.

    If `lms_url` is given, only the LMS at that origin can use the invitation.
    """
    require_admin(principal)
    invitation = RegistrationInvitation(
        tool_url=tool_url, name=name, origin=parse_origin(lms_url) if lms_url else None
    )
    return f"{tool_url}/lti/register?invitation={lms.one_time_tokens.issue_token(invitation)}"


@router.get("/lti/jwks")
def get_key_set(lti: LtiStateDep) -> Response:
    """Return the published public keys as a JSON Web Key Set."""
    return create_json_response(build_key_set(lti.lms.signing_keys.get_published_keys().values()))


@router.get("/lti/key.pem")
def get_public_pem(lti: LtiStateDep) -> Response:
    """Return the current public key in PEM format."""
    return PlainTextResponse(export_public_pem(lti.lms.signing_keys.get_current_key()))


@router.get("/lti/canvas.json")
def get_canvas_configuration(request: Request) -> Response:
    """Return the JSON configuration for a Canvas developer key."""
    return create_json_response(build_canvas_configuration(get_public_url(request)))


@router.get("/lti/register")
def handle_registration(request: Request, fields: RequestFieldsDep, lti: LtiStateDep) -> Response:
    """Register the LMS that opened an invitation URL, or show instructions to a person."""
    secret = fields.get("invitation", "")
    lti.lms.one_time_tokens.get_payload(RegistrationInvitation, secret)
    if not fields.get("openid_configuration"):
        text = "Enter this page's URL in the LMS, as the dynamic registration URL."
        return render_notice(request, "An invitation to register", text)
    with lti.lms.one_time_tokens.consume_on_success(RegistrationInvitation, secret) as invitation:
        _register_platform(
            lti, invitation, fields["openid_configuration"], fields.get("registration_token")
        )
    text = "Now turn the tool on in the LMS: activate it in Moodle, or enable its key in Canvas."
    return render_notice(request, "seedgrade is registered", text, close_frame=True)


def _register_platform(
    lti: LtiState,
    invitation: RegistrationInvitation,
    configuration_url: str,
    registration_token: str | None,
) -> None:
    """Fetch the LMS's OpenID configuration, register this tool there, and store the platform."""
    origin = _parse_lms_origin(invitation, configuration_url)
    # Hosted Canvas serves every school's configuration from its shared issuer, so only the
    # registration endpoint identifies the school.
    if origin not in HOSTED_CANVAS_ISSUERS:
        _require_invited_origin(invitation, origin)
    headers = {"Accept": "application/json"}
    if registration_token:
        if not re.fullmatch("[!-~]+", registration_token):
            raise InvalidValueError(
                "registration_token must contain only visible ASCII characters."
            )
        headers["Authorization"] = f"Bearer {registration_token}"
    response = lti.service_client.send_request([origin], "GET", configuration_url, headers=headers)
    configuration = response.raise_for_status().parse_model(OpenIdConfiguration)
    if parse_origin(configuration.issuer) != origin:
        raise ForbiddenError(
            f"The configuration at {origin} names another issuer, {configuration.issuer}."
        )
    _parse_lms_origin(invitation, configuration.authorization_endpoint)
    _parse_lms_origin(invitation, configuration.token_endpoint)
    _parse_lms_origin(invitation, configuration.jwks_uri)
    lms_origin = _parse_lms_origin(invitation, configuration.registration_endpoint)
    _require_invited_origin(invitation, lms_origin)

    family = configuration.family.lower()
    platform = Platform(
        name=invitation.name or urlsplit(lms_origin).netloc,
        issuer=configuration.issuer,
        client_id="",
        auth_url=configuration.authorization_endpoint,
        token_url=configuration.token_endpoint,
        keys_url=configuration.jwks_uri,
        # Canvas's `authorization_server` is a bare host. It accepts its token URL as the audience.
        audience=None if family == "canvas" else configuration.authorization_server,
        origins=[lms_origin],
    )
    metadata = build_client_metadata(invitation.tool_url, family)
    send_request = partial(
        lti.service_client.send_request,
        [lms_origin],
        url=configuration.registration_endpoint,
        headers=headers,
    )
    known_issuers = {known.issuer for known in lti.lms.platforms.list_platforms()}
    if family == "moodle" and platform.issuer in known_issuers:
        # This may be Moodle's "Update", whose POST resets the tool's key type and visibility.
        current = _parse_current_registration(send_request(method="GET"))
        if (
            current
            and _is_registered(lti, replace(platform, client_id=current.client_id))
            and _is_up_to_date(current, metadata)
        ):
            return
    response = send_request(method="POST", json=metadata).raise_for_status()
    platform = replace(platform, client_id=response.parse_model(RegistrationResponse).client_id)
    if not _is_registered(lti, platform):
        lti.lms.platforms.save_platform(LMS_PRINCIPAL, platform, overwrite=False)


def _parse_current_registration(response: LmsResponse) -> RegistrationResponse | None:
    """Return the registration that an update's token grants access to, or None for a new one."""
    try:
        return response.raise_for_status().parse_model(RegistrationResponse)
    except InvalidValueError, TransientLmsError:
        return None


def _is_up_to_date(current: RegistrationResponse, metadata: dict[str, Any]) -> bool:
    """Return whether posting `metadata` would only undo the settings of Moodle's admin.

    Moodle does not fetch keys from loopback or a non-standard port, so there the PEM must stay.
    """
    keys_url = metadata["jwks_uri"]
    needs_pem = is_loopback(keys_url) or urlsplit(keys_url).port not in (None, 443)
    return (
        current.initiate_login_uri == metadata["initiate_login_uri"]
        and set(metadata["redirect_uris"]) <= {url.strip() for url in current.redirect_uris}
        and set(metadata["scope"].split()) <= set(current.scope.split())
        and (needs_pem or current.jwks_uri == keys_url)
    )


def _is_registered(lti: LtiState, platform: Platform) -> bool:
    """Return whether `platform` is stored.

    Raises:
        ConflictError: It is stored with other URLs, which an invitation may not change.
    """
    for known in lti.lms.platforms.list_platforms():
        if (known.issuer, known.client_id) == (platform.issuer, platform.client_id):
            if _get_endpoints(known) != _get_endpoints(platform):
                raise ConflictError(
                    "An LMS with this issuer and client id is already registered, with other "
                    "URLs. The admin can change them with `seedgrade lti add`."
                )
            return True
    return False


def _get_endpoints(platform: Platform) -> tuple[str, ...]:
    return platform.auth_url, platform.token_url, platform.keys_url


def _parse_lms_origin(invitation: RegistrationInvitation, url: str) -> str:
    """Return the origin of `url`, which may be on loopback only if this tool is too."""
    origin = parse_origin(url)
    if is_loopback(origin) and not is_loopback(invitation.tool_url):
        raise ForbiddenError("A service with a public URL cannot register an LMS on loopback.")
    return origin


def _require_invited_origin(invitation: RegistrationInvitation, origin: str) -> None:
    if invitation.origin not in (None, origin):
        raise ForbiddenError(f"This invitation is for {invitation.origin}.")
