"""A mock LMS registered with the service, with helpers that launch users and inspect grades."""

import html
import re
import secrets
import time
from urllib.parse import urlsplit

import httpx

from seedgrade.courses import Principal
from seedgrade.courses.lms.platforms import Platform
from seedgrade.lti.signing import export_public_pem
from tests.lti.strict_platform import SCOPES, SESSION_COOKIE, MockLineItem
from tests.support.servers import ADMIN_TOKEN, build_auth_headers

CLAIM_PREFIX = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_PREFIX = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
NRPS_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
ROLE_PREFIX = "http://purl.imsglobal.org/vocab/lis/v2/"
TEACHER, LEARNER = [ROLE_PREFIX + "membership#Instructor"], [ROLE_PREFIX + "membership#Learner"]
SITE_ADMIN = [
    ROLE_PREFIX + "institution/person#Administrator",
    *TEACHER,
    ROLE_PREFIX + "system/person#Administrator",
]
ADMIN = Principal.system("admin")
ABSENT = object()
HTTP_CLIENT = httpx.Client(trust_env=False)


def parse_form(page):
    """Return the first form's action URL and its fields."""
    action = html.unescape(re.search(r'<form [^>]*action="([^"]+)"', page)[1])
    fields = re.findall(r'<input (?:type="hidden" )?name="(\w+)" value="([^"]*)"', page)
    return action, {name: html.unescape(value) for name, value in fields}


def get_session_token(browser, course_id):
    """Return the token in the session cookie, whose quoted value also lists the LMS's origins."""
    return browser.cookies[f"seedgrade.{course_id}"].strip('"').partition("|")[0]


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition was still false after {timeout_seconds} s"
        time.sleep(0.03)
    return result


class LtiFixture:
    """`create_browser` returns a client of the service. `services` uses the same database."""

    def __init__(self, lms, services, create_browser, client_id="tool", deployment="1"):
        self.lms, self.services, self.create_browser = lms, services, create_browser
        self.client_id, self.deployment = client_id, deployment
        self.api = create_browser()
        self.url = str(self.api.base_url).rstrip("/")
        self.course = None
        self.tokens = {}

    def register_platform(self, **settings):
        lms = self.lms
        lms.tool_keys[self.client_id] = export_public_pem(
            self.services.lms.signing_keys.get_current_key()
        )
        urls = (lms.auth_url, lms.token_url, lms.keys_url)
        platform = Platform("Our LMS", lms.issuer, self.client_id, *urls, **settings)
        self.platform = self.services.lms.platforms.save_platform(ADMIN, platform)
        return self

    def get_line_item(self, link="7"):
        name = f"{self.client_id}-{self.deployment}-{link}"
        return name, self.lms.line_items.setdefault(name, MockLineItem(self.client_id, 14, link))

    def build_claims(self, user, roles, context="2", link="7", graded=True, custom=None):
        grades = {"scope": SCOPES, "lineitems": self.lms.build_service_url("/lineitems")}
        if graded:
            grades["lineitem"] = self.lms.build_service_url(
                f"/lineitems/{self.get_line_item(link)[0]}"
            )
        elif self.lms.family == "moodle" and link in {c.link for c in self.lms.line_items.values()}:
            grades["lineitem"] = ""  # Moodle sends only a line item that the activity created.
        return {
            "iss": self.lms.issuer,
            "aud": self.client_id,
            "iat": int(time.time()),
            "exp": int(time.time()) + 60,
            "sub": user,
            "name": user.title(),
            "email": f"{user}@example.edu",
            CLAIM_PREFIX + "message_type": "LtiResourceLinkRequest",
            CLAIM_PREFIX + "version": "1.3.0",
            CLAIM_PREFIX + "deployment_id": self.deployment,
            CLAIM_PREFIX + "target_link_uri": f"{self.url}/lti/launch",
            CLAIM_PREFIX + "roles": roles,
            CLAIM_PREFIX + "context": {
                "id": context,
                "label": "STAT 101",
                "title": f"Statistics {context}",
            },
            CLAIM_PREFIX + "resource_link": {"id": link, "title": "Homework", "description": ""},
            CLAIM_PREFIX + "custom": {"assignment": "hw1", "seeds": "shared"}
            if custom is None
            else custom,
            CLAIM_PREFIX + "lis": {"person_sourcedid": "", "course_section_sourcedid": ""},
            CLAIM_PREFIX + "launch_presentation": {"return_url": f"{self.lms.url}/back?sesskey=a1"},
            CLAIM_PREFIX + "tool_platform": {"product_family_code": self.lms.family},
            AGS_CLAIM: grades,
        }

    def build_deep_link_changes(self, **settings):
        """Return the claim changes that turn a launch into a deep linking request."""
        settings = {"deep_link_return_url": f"{self.lms.url}/return?course=2&id=3", **settings}
        absent_claims = dict.fromkeys(
            [CLAIM_PREFIX + "resource_link", CLAIM_PREFIX + "custom", AGS_CLAIM], ABSENT
        )
        message_type = {CLAIM_PREFIX + "message_type": "LtiDeepLinkingRequest"}
        return (
            absent_claims | message_type | {DEEP_LINKING_PREFIX + "deep_linking_settings": settings}
        )

    def build_login_fields(
        self, user="ann", roles=LEARNER, changes=None, sign=None, **claim_options
    ):
        def create_id_token(nonce):
            claims = (
                self.build_claims(user, roles, **claim_options) | {"nonce": nonce} | (changes or {})
            )
            return (sign or self.lms.sign)({k: v for k, v in claims.items() if v is not ABSENT})

        hint = f'{{"launchid": "{secrets.token_hex(4)} & é"}}'
        parameters = {"client_id": self.client_id, "login_hint": "someone"}
        self.lms.launches[hint] = (
            parameters | {"redirect_uri": f"{self.url}/lti/launch"},
            create_id_token,
        )
        target = {"target_link_uri": "https://elsewhere.example/"}
        return parameters | target | {"iss": self.lms.issuer, "lti_message_hint": hint}

    def authorize_login(self, browser, *launch_args, **options):
        """Log in and authorize, and return the fields that the browser would post to launch."""
        login = browser.post("/lti/login", data=self.build_login_fields(*launch_args, **options))
        assert login.status_code == 302, login.text
        response = HTTP_CLIENT.get(login.headers["location"], headers={"Cookie": SESSION_COOKIE})
        return parse_form(response.raise_for_status().text)[1]

    def launch(self, *launch_args, browser=None, **options):
        browser = browser or self.create_browser()
        response = browser.post(
            "/lti/launch", data=self.authorize_login(browser, *launch_args, **options)
        )
        response.browser = browser
        return response

    def sign_in(self, *launch_args, **options):
        """Launch, assert that a session starts, and return its principal."""
        response = self.launch(*launch_args, **options)
        assert response.status_code == 303, response.text
        course = urlsplit(response.headers["location"]).path.split("/")[2]
        session = get_session_token(response.browser, course)
        principal = self.services.accounts.authenticate(session)
        self.tokens[principal.id] = session
        return principal

    def open_course(self, *students, **options):
        self.course = self.sign_in("prof", TEACHER, **options).course
        for student in students:
            self.sign_in(student, **options)
        return self

    def submit_picker(self, picker, assignment="hw1", seeds="personal", **extra):
        action, fields = parse_form(picker.text)
        selection = {"assignment": assignment, "seeds": seeds, **extra}
        return picker.browser.post(action, data=fields | selection)

    def call_api(self, method, path, token=ADMIN_TOKEN, **request):
        url = f"/api/v1/courses/{self.course}{path}"
        return self.api.request(method, url, headers=build_auth_headers(token), **request)

    def submit_answers(self, student, **answers):
        path, token = "/assignments/hw1/submissions", self.tokens[student]
        return (
            self.call_api("POST", path, token, json={"answers": answers}).raise_for_status().json()
        )

    def set_override(self, student, points):
        path = f"/assignments/hw1/overrides/{student}"
        self.call_api("PUT", path, json={"points": points}).raise_for_status()

    def get_status(self):
        return self.call_api("GET", "/lms").raise_for_status().json()

    def list_deliveries(self, state):
        return [row for link in self.get_status()["links"] for row in link[state]]

    def wait_for_outbox(self):
        """Wait until no delivery is waiting, and return the parked ones."""
        wait_until(lambda: not self.list_deliveries("waiting"))
        return self.list_deliveries("parked")

    def get_grade(self, student, link="7"):
        return self.get_line_item(link)[1].get_grade(student)

    def wait_for_score(self, student, link="7"):
        self.wait_for_outbox()
        score = self.get_grade(student, link).score
        return score and round(score, 6)

    def list_member_ids(self, role=None):
        return [member.id for member in self.services.roster.list_members(ADMIN, self.course, role)]
