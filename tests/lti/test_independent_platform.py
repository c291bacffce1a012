"""Interoperability with lti1p3platform, a third-party LTI platform, over a test transport."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography.hazmat.primitives import serialization as pem
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService

from tests.lti.lti_fixture import LEARNER, TEACHER, get_session_token, parse_form
from tests.lti.strict_platform import get_rsa_key

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:lti1p3platform")


class PlatformConfiguration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, lti):
        key = get_rsa_key("first").prepared
        private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
        public = key.public_key().public_bytes(
            pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo
        )
        self._registration = (
            Registration()
            .set_iss(lti.lms.issuer)
            .set_client_id(lti.client_id)
            .set_deployment_id("1")
            .set_oidc_login_url(f"{lti.url}/lti/login")
            .set_launch_url(f"{lti.url}/lti/launch")
            .set_deeplink_launch_url(f"{lti.url}/lti/launch")
            .set_tool_key_set(lti.api.get("/lti/jwks").json())
            .set_platform_private_key(private.decode())
            .set_platform_public_key(public.decode())
        )

    def get_registration_by_params(self):
        return self._registration


class PlatformLogin(OIDCLoginAbstract):
    def set_lti_message_hint(self):
        self._lti_message_hint = "hint"

    def get_redirect(self, url):
        return url


class PlatformLaunch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class DictRequest(Request):
    def build_metadata(self, request):
        return request


class RecordingGradeService(AssignmentsGradesService):
    find_lineitems = find_lineitem = create_lineitem = None
    update_lineitem = delete_lineitem = None

    def get_results(self, line_item_id, page=1, limit=None, user_id=None):
        results = {
            score["userId"]: {
                "userId": score["userId"],
                "resultScore": score["scoreGiven"],
                "resultMaximum": score["scoreMaximum"],
            }
            for score in self.received
        }
        return {"content": [results[user_id]] if user_id in results else [], "has_next": False}

    def update_score(self, line_item_id, score):
        self.received.append(score)
        return UpdateScoreStatus.SUCCESS


def test_deep_link_launch_and_score(moodle, answer_key):
    platform, lms, received = PlatformConfiguration(lti=moodle), moodle.lms, []
    line_items_url, line_item_url = f"{lms.url}/items", f"{lms.url}/items/1"

    def create_gradebook(**request):
        service = RecordingGradeService(
            DictRequest(request), platform, line_items_url, line_item_url
        )
        service.received = received
        return service

    def handle_scores(headers, raw):
        gradebook = create_gradebook(method="POST", headers=headers, json=json.loads(raw))
        return gradebook.handle_resp(gradebook.handle_update_score, line_item_id="1").code, b"", {}

    def handle_results(headers, _):
        gradebook = create_gradebook(method="GET", headers=headers, get_data={"user_id": "ann"})
        response = gradebook.handle_resp(gradebook.handle_get_results, line_item_id="1")
        assert response.code == 200, response.message
        return 200, response.result["content"], {"Content-Type": response.media_type}

    def handle_token(_, raw):
        return 200, platform.get_access_token(dict(parse_qsl(raw.decode()))), {}

    lms.pages = {
        urlsplit(lms.keys_url).path: lambda *_: (200, platform.get_jwks(), {}),
        urlsplit(lms.token_url).path: handle_token,
        "/items/1/scores": handle_scores,
        "/items/1/results": handle_results,
    }

    def launch(user, roles, prepare):
        browser, login = moodle.create_browser(), PlatformLogin(None, platform)
        login.set_lti_message_hint()
        authorization_url = urlsplit(browser.get(login.initiate_login(user)).headers["location"])
        message = PlatformLaunch(
            DictRequest({"get_data": dict(parse_qsl(authorization_url.query))}), platform
        )
        message.set_user_data(user, roles, user.title())
        message.set_launch_context_claim("2", context_title="Statistics")
        prepare(message)
        form = message.lti_launch()
        response = browser.post(form.pop("launch_url"), data=form)
        response.browser = browser
        return response

    picker = launch(
        "prof", TEACHER, lambda message: message.set_dl(f"{lms.url}/back", extra_data={"a": 1})
    )
    (item,) = platform.validate_deeplinking_resp(
        parse_form(moodle.submit_picker(picker, seeds="shared").text)[1]
    )
    assert item["lineItem"]["scoreMaximum"] == 14

    def configure_resource_link(message):
        message.set_resource_link_claim("7")
        message.set_custom_parameters_claim(item["custom"])
        message.set_ags(line_items_url, line_item_url)

    launched = launch("ann", LEARNER, configure_resource_link)
    moodle.course = launched.headers["location"].split("/")[2]
    moodle.tokens["ann"] = get_session_token(launched.browser, moodle.course)
    moodle.submit_answers("ann", d=answer_key["d"])
    assert moodle.wait_for_outbox() == []
    (score,) = received
    assert (score["userId"], score["scoreGiven"], score["scoreMaximum"]) == ("ann", 3, 14)

    received.append(score | {"scoreGiven": 13})  # A teacher changes the grade in the platform.
    moodle.set_override("ann", 5)
    (parked,) = moodle.wait_for_outbox()
    assert parked["remedy"] == "overwrite"
    assert len(received) == 2
