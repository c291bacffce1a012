import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from seedgrade.lti.endpoints.registration import create_invitation_url
from tests.api.course_client import assert_problem
from tests.lti.lti_fixture import ADMIN
from tests.lti.strict_platform import NRPS_SCOPE, SCOPES

TOOL_CONFIGURATION_CLAIM = "https://purl.imsglobal.org/spec/lti-tool-configuration"


def serve_registration(lti, current=None, **changes):
    """Serve the registration endpoints, and return a list that collects the posted bodies.

    `current` is the registration that Moodle returns for an update's token.
    """
    lms, posted = lti.lms, []
    configuration = {
        "issuer": lms.issuer,
        "authorization_endpoint": lms.auth_url,
        "token_endpoint": lms.token_url,
        "jwks_uri": lms.keys_url,
        "registration_endpoint": f"{lms.url}/register",
        "https://purl.imsglobal.org/spec/lti-platform-configuration": {
            "product_family_code": lms.family
        },
    }

    def require_token(body):
        def handle_request(headers, raw):
            if not raw and "client_id" in body:
                return (200, current, {}) if current else (500, "<html>Error</html>", {})
            posted.extend([json.loads(raw)] if raw else [])
            return (200, body, {}) if headers["Authorization"] == "Bearer t0k" else (401, b"", {})

        return handle_request

    lms.pages["/openid"] = require_token(configuration | changes)
    lms.pages["/register"] = require_token({"client_id": lti.client_id})
    return posted


def request_registration(lti, invitation, token="t0k"):
    query = dict(parse_qsl(urlsplit(invitation).query))
    query |= {"openid_configuration": f"{lti.lms.url}/openid", "registration_token": token}
    return lti.api.get("/lti/register", params=query)


def create_invitation(lti, url=None, site=None):
    return create_invitation_url(lti.services.lms, ADMIN, url or lti.url, "", site)


@pytest.mark.parametrize("family", ["moodle", "canvas"])
def test_invitation_registers_one_lms(create_lti_fixture, family):
    lti = create_lti_fixture(family)
    lti.lms.issuer = lti.lms.url
    posted = serve_registration(lti)
    invitation = create_invitation(lti)
    assert "An invitation" in lti.api.get(invitation).text
    assert "401" in assert_problem(request_registration(lti, invitation, "wrong"), 422)
    assert "org.imsglobal.lti.close" in request_registration(lti, invitation).text
    (metadata,) = posted
    assert metadata["jwks_uri"] == f"{lti.url}/lti/jwks"
    assert set(metadata["scope"].split()) == {*SCOPES, NRPS_SCOPE}
    (message,) = metadata[TOOL_CONFIGURATION_CLAIM]["messages"]
    assert ("assignment_selection" in str(message)) == (family == "canvas")

    lti.lms.tool_keys["tool"] = lti.api.get("/lti/key.pem").text
    lti.open_course("ann").set_override("ann", 5)
    assert lti.wait_for_score("ann") == 5
    assert "invitation" in assert_problem(request_registration(lti, invitation), 403)


def test_configuration_is_not_fetched_without_valid_invitation(create_lti_fixture, create_lms):
    lti, fetched = create_lti_fixture("moodle"), []
    lti.lms.pages["/openid"] = lambda *_: fetched.append(1)
    for invitation, reason in [
        ("", "invitation"),
        ("?invitation=made-up", "invitation"),
        (create_invitation(lti, site=create_lms("moodle").url), "This invitation is for"),
        (create_invitation(lti, url="https://grades.example.edu"), "loopback"),
    ]:
        assert reason in assert_problem(request_registration(lti, invitation), 403)
    assert (fetched, lti.services.lms.platforms.list_platforms()) == ([], [])


def build_current_registration(lti):
    """Return a tool as Moodle describes it when it was configured manually, with a PEM."""
    return {
        "client_id": lti.client_id,
        "initiate_login_uri": f"{lti.url}/lti/login",
        "redirect_uris": [f"{lti.url}/lti/launch"],
        "jwks_uri": "",
        "scope": " ".join([*SCOPES, NRPS_SCOPE]),
    }


@pytest.mark.parametrize(
    ("changes", "post_count"),
    [({}, 0), ({"scope": NRPS_SCOPE}, 1), ({"initiate_login_uri": "http://localhost/old"}, 1)],
)
def test_moodles_update_replaces_only_an_outdated_registration(moodle, changes, post_count):
    posted = serve_registration(moodle, build_current_registration(moodle) | changes)
    assert "is registered" in request_registration(moodle, create_invitation(moodle)).text
    assert len(posted) == post_count
    assert moodle.services.lms.platforms.list_platforms() == [moodle.platform]


def test_moodle_can_register_a_second_tool(moodle, create_lti_fixture):
    second = create_lti_fixture(moodle.lms, "second")
    serve_registration(second)
    assert "is registered" in request_registration(second, create_invitation(second)).text
    assert len(moodle.services.lms.platforms.list_platforms()) == 2


def test_invitation_cannot_overwrite_registration(moodle, create_lti_fixture):
    impostor = create_lti_fixture("moodle")
    serve_registration(impostor, issuer=moodle.lms.issuer)
    assert "another issuer" in assert_problem(
        request_registration(impostor, create_invitation(impostor)), 403
    )
    posted = serve_registration(
        moodle, build_current_registration(moodle), jwks_uri=impostor.lms.keys_url
    )
    assert "already registered" in assert_problem(
        request_registration(moodle, create_invitation(moodle)), 409
    )
    assert posted == []
    assert moodle.services.lms.platforms.list_platforms() == [moodle.platform]


def test_key_set_publishes_only_public_parts_of_every_key(moodle):
    signing_keys = moodle.services.lms.signing_keys
    signing_keys.rotate_keys(ADMIN)
    jwks = moodle.api.get("/lti/jwks").json()["keys"]
    assert all(jwk.keys() == {"kty", "alg", "use", "kid", "n", "e"} for jwk in jwks)
    expected_ids = [key.id for key in signing_keys.get_published_keys().values()]
    assert [jwk["kid"] for jwk in jwks] == expected_ids
    assert len(jwks) == 3
