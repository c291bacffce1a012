"""The Brightspace and Blackboard presets, from registration to a delivered grade.

The mock platform answers at the URLs that those vendors publish. Requests to any other host fail.
"""

import httpx
import pytest
from typer.testing import CliRunner

from seedgrade.cli import create_cli
from seedgrade.errors import UserError
from seedgrade.lti.outbound.http_client import LmsHttpClient
from tests.lti import lti_fixture
from tests.lti.lti_fixture import (
    CLAIM_PREFIX,
    DEEP_LINKING_PREFIX,
    LEARNER,
    NRPS_CLAIM,
    TEACHER,
    parse_form,
)

SITE_URL = "https://lms.example.edu"
GATEWAY_URL = "https://developer.blackboard.com/api/v1"
PUBLISHED_SETTINGS = {
    "brightspace": {
        "family": "desire2learn",
        "issuer": SITE_URL,
        "auth": f"{SITE_URL}/d2l/lti/authenticate",
        "token": "https://auth.brightspace.com/core/connect/token",
        "keys": f"{SITE_URL}/d2l/.well-known/jwks",
        "audience": "https://api.brightspace.com/auth/token",
    },
    "blackboard": {
        "family": "BlackboardLearn",
        "issuer": "https://blackboard.com",
        "auth": f"{GATEWAY_URL}/gateway/oidcauth",
        "token": f"{GATEWAY_URL}/gateway/oauth2/jwttoken",
        "keys": f"{GATEWAY_URL}/management/applications/tool/jwks.json",
        "audience": f"{GATEWAY_URL}/gateway/oauth2/jwttoken",
    },
}


class LoopbackTransport(httpx.HTTPTransport):
    """Sends requests for the published URLs to the mock platform."""

    def __init__(self, lms, settings):
        super().__init__()
        self.replacements = {
            settings["auth"]: lms.auth_url,
            settings["token"]: lms.token_url,
            settings["keys"]: lms.keys_url,
            f"{SITE_URL}/api/lti/": f"{lms.url}/api/lti/",
        }

    def handle_request(self, request):
        url = str(request.url)
        (prefix,) = filter(url.startswith, self.replacements)
        request.url = httpx.URL(self.replacements[prefix] + url.removeprefix(prefix))
        return super().handle_request(request)


@pytest.fixture
def run_add(app):
    def run(*options):
        settings = app.state.services.settings
        environment = {
            "SEEDGRADE_DATA_DIR": str(settings.data_dir),
            "SEEDGRADE_DATABASE_URL": settings.database_url,
        }
        arguments = ["lti", "add", "--client-id", "tool", *options]
        result = CliRunner().invoke(
            create_cli(), arguments, env=environment, catch_exceptions=False
        )
        assert result.exit_code == 0, result.output

    return run


@pytest.fixture(params=PUBLISHED_SETTINGS)
def preset(request, app, run_add, create_lms, create_lti_fixture, monkeypatch):
    settings = PUBLISHED_SETTINGS[request.param]
    lms = create_lms(settings["family"], settings["issuer"])
    lms.audience, lms.service_origin = settings["audience"], SITE_URL
    lti = create_lti_fixture(lms)
    run_add(f"--{request.param}", SITE_URL, "--deployment", lti.deployment)
    lms.tool_keys["tool"] = lti.api.get("/lti/key.pem").text
    with httpx.Client(transport=LoopbackTransport(lms, settings)) as client:
        monkeypatch.setattr(LmsHttpClient, "_get_client", lambda *_: client)
        monkeypatch.setattr(lti_fixture, "HTTP_CLIENT", client)
        yield lti
        app.state.lti.service_client.stopping = True  # No retry may reach a published URL.


def test_deep_link_launch_roster_and_score(preset, answer_key, no_retry_delay):
    lms = preset.lms
    deep_link_changes = preset.build_deep_link_changes(deep_link_return_url=f"{SITE_URL}/return")
    picker = preset.launch("prof", TEACHER, deep_link_changes)
    token = parse_form(preset.submit_picker(picker, seeds="shared").text)[1]["JWT"]
    (item,) = lms.verify_tool_jwt(token, "tool", lms.issuer)[DEEP_LINKING_PREFIX + "content_items"]
    assert (item["url"], item["lineItem"]["scoreMaximum"]) == (f"{preset.url}/lti/launch", 14)

    lms.rosters["2"] = [{"user_id": name, "roles": LEARNER} for name in ("ann", "bob")]
    roster = {NRPS_CLAIM: {"context_memberships_url": lms.build_service_url("/2/memberships")}}
    preset.open_course("ann", custom=item["custom"], changes=roster)
    assert preset.list_member_ids("student") == ["ann", "bob"]
    preset.submit_answers("ann", d=answer_key["d"])
    assert preset.wait_for_score("ann") == 3

    preset.get_grade("ann").score = 12
    preset.set_override("ann", 4)
    assert (len(preset.wait_for_outbox()), preset.wait_for_score("ann")) == (1, 12)


def test_another_schools_deployment_is_rejected(preset):
    response = preset.launch("prof", TEACHER, {CLAIM_PREFIX + "deployment_id": "other"})
    assert (response.status_code, "deployment other" in response.text) == (403, True)


def test_blackboard_requires_a_deployment(run_add):
    with pytest.raises(UserError, match="--deployment"):
        run_add("--blackboard", SITE_URL)
