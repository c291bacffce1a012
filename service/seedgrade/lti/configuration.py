"""The tool configuration that an LMS requires, and the endpoint URLs of common LMSs."""

import re
from typing import Any
from urllib.parse import urlsplit

from seedgrade.courses.lms.platforms import Platform, is_loopback, parse_origin
from seedgrade.lti.constants import AGS_CLAIM, NRPS_CLAIM, SCOPES

TOOL_NAME = "seedgrade"
TOOL_DESCRIPTION = "Grades seeded statistics homework, and names the slip behind a wrong number."
# Every hosted Canvas school shares the issuer of its environment.
HOSTED_CANVAS_ISSUERS = (
    "https://canvas.instructure.com",
    "https://canvas.beta.instructure.com",
    "https://canvas.test.instructure.com",
)
DUE_TIME_PARAMETER = {"due_at": "$Canvas.assignment.dueAt.iso8601"}
_CANVAS_PARAMETERS = {"timezone": "$Person.address.timezone"} | DUE_TIME_PARAMETER
_BLACKBOARD_GATEWAY = "https://developer.blackboard.com/api/v1"
_PUBLIC_SERVICE_URL = re.compile(r"(https://[a-z0-9.-]+\.[a-z]{2,})/api/lti/.*")


def get_moodle_endpoints(site_url: str) -> dict[str, str]:
    """Return the issuer and endpoint URLs of the Moodle site at `site_url`."""
    # Moodle displays its endpoint URLs next to its site URL, so accept any of them.
    site_url = site_url.strip().partition("/mod/lti/")[0].rstrip("/")
    return {
        "issuer": site_url,
        "auth_url": f"{site_url}/mod/lti/auth.php",
        "token_url": f"{site_url}/mod/lti/token.php",
        "keys_url": f"{site_url}/mod/lti/certs.php",
    }


def get_canvas_endpoints(site_url: str, is_self_hosted: bool = False) -> dict[str, str]:
    """Return the issuer and endpoint URLs of the Canvas instance at `site_url`.

    Hosted Canvas authorizes logins on one host for all schools, with variants for its beta and
    test environments.
    """
    site_url = site_url.strip().rstrip("/")
    environment = re.search(r"\.(beta\.|test\.)instructure\.com", site_url)
    subdomain = environment[1] if environment else ""
    auth_origin = f"https://sso.{subdomain}canvaslms.com"
    if is_self_hosted or is_loopback(site_url):
        auth_origin = site_url
    return {
        "issuer": f"https://canvas.{subdomain}instructure.com",
        "auth_url": f"{auth_origin}/api/lti/authorize_redirect",
        "token_url": f"{site_url}/login/oauth2/token",
        "keys_url": f"{site_url}/api/lti/security/jwks",
    }


def get_brightspace_endpoints(site_url: str) -> dict[str, str]:
    """Return the issuer, endpoint URLs and token audience of the Brightspace site at `site_url`."""
    origin = parse_origin(site_url.strip())
    return {
        "issuer": origin,
        "auth_url": f"{origin}/d2l/lti/authenticate",
        "token_url": "https://auth.brightspace.com/core/connect/token",
        "keys_url": f"{origin}/d2l/.well-known/jwks",
        "audience": "https://api.brightspace.com/auth/token",
    }


def get_blackboard_endpoints(client_id: str) -> dict[str, str]:
    """Return the issuer and endpoint URLs of Blackboard's gateway, which all its schools share."""
    return {
        "issuer": "https://blackboard.com",
        "auth_url": f"{_BLACKBOARD_GATEWAY}/gateway/oidcauth",
        "token_url": f"{_BLACKBOARD_GATEWAY}/gateway/oauth2/jwttoken",
        "keys_url": f"{_BLACKBOARD_GATEWAY}/management/applications/{client_id}/jwks.json",
    }


def find_canvas_service_origins(platform: Platform, claims: dict[str, Any]) -> list[str]:
    """Return the origins of the services in a verified launch from hosted Canvas.

    Canvas builds these URLs on the account's domain, which a school with a vanity domain may not
    know. Only HTTPS origins with a domain name and the default port are returned.
    """
    if platform.issuer not in HOSTED_CANVAS_ISSUERS:
        return []
    services = [claims.get(name) for name in (AGS_CLAIM, NRPS_CLAIM)]
    urls = [url for service in services if isinstance(service, dict) for url in service.values()]
    matches = [_PUBLIC_SERVICE_URL.fullmatch(url) for url in urls if isinstance(url, str)]
    return sorted({match[1] for match in matches if match})


def build_canvas_configuration(tool_url: str) -> dict[str, Any]:
    """Return the JSON configuration for a Canvas developer key."""
    placement = {
        "placement": "assignment_selection",
        "message_type": "LtiDeepLinkingRequest",
        "target_link_uri": f"{tool_url}/lti/launch",
        "selection_width": 800,
        "selection_height": 700,
    }
    return {
        "title": TOOL_NAME,
        "description": TOOL_DESCRIPTION,
        "oidc_initiation_url": f"{tool_url}/lti/login",
        "target_link_uri": f"{tool_url}/lti/launch",
        "public_jwk_url": f"{tool_url}/lti/jwks",
        "scopes": SCOPES,
        "custom_fields": _CANVAS_PARAMETERS,
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(tool_url).netloc,
                "tool_id": TOOL_NAME,
                "privacy_level": "public",
                "settings": {"text": TOOL_NAME, "placements": [placement]},
            }
        ],
    }


def build_client_metadata(tool_url: str, family: str) -> dict[str, Any]:
    """Return the dynamic registration request for an LMS of the product `family`."""
    deep_linking_message: dict[str, Any] = {
        "type": "LtiDeepLinkingRequest",
        "target_link_uri": f"{tool_url}/lti/launch",
        "label": TOOL_NAME,
    }
    tool_configuration: dict[str, Any] = {
        "domain": urlsplit(tool_url).netloc,
        "description": TOOL_DESCRIPTION,
        "target_link_uri": f"{tool_url}/lti/launch",
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "messages": [deep_linking_message],
    }
    if family == "canvas":
        deep_linking_message["placements"] = [
            "https://canvas.instructure.com/lti/assignment_selection"
        ]
        tool_configuration["custom_parameters"] = _CANVAS_PARAMETERS
        tool_configuration["https://canvas.instructure.com/lti/privacy_level"] = "public"
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "client_name": TOOL_NAME,
        "initiate_login_uri": f"{tool_url}/lti/login",
        "redirect_uris": [f"{tool_url}/lti/launch"],
        "jwks_uri": f"{tool_url}/lti/jwks",
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(SCOPES),
        "https://purl.imsglobal.org/spec/lti-tool-configuration": tool_configuration,
    }
