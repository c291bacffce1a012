import base64
import json
import time

import jwt
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seedgrade.lti.id_tokens import MAX_FETCHES_PER_MINUTE
from tests.api.course_client import assert_problem
from tests.lti.lti_fixture import (
    ABSENT,
    ADMIN,
    AGS_CLAIM,
    CLAIM_PREFIX,
    LEARNER,
    NRPS_CLAIM,
    ROLE_PREFIX,
    TEACHER,
)
from tests.lti.strict_platform import get_rsa_key


def omit_claims(*names):
    return {"changes": dict.fromkeys(names, ABSENT)}


def override_claim(name, value):
    return {"changes": {name: value}}


def sign_with(key="first", algorithm="RS256", **headers):
    secret = {
        "RS256": lambda: get_rsa_key(key),
        "HS256": lambda: jwt.Key.from_secret("k" * 32),
        "none": lambda: None,
    }
    return {"sign": lambda claims: jwt.encode(claims, secret[algorithm](), algorithm, headers)}


CERTIFICATION_CASES = {
    "no kid": (sign_with(), "no kid"),
    "unknown kid": (sign_with(kid="other"), "does not publish"),
    "wrong version": (override_claim(CLAIM_PREFIX + "version", "11.3"), "invalid version"),
    "no version": (omit_claims(CLAIM_PREFIX + "version"), "no version"),
    "not an LTI message": (
        {
            "sign": lambda _: jwt.encode(
                {"name": "x"}, get_rsa_key("first"), "RS256", {"kid": "first"}
            )
        },
        "not valid",
    ),
    "required claims missing": (
        omit_claims("aud", "iss", CLAIM_PREFIX + "target_link_uri"),
        "missing",
    ),
    "bad iat and exp": ({"changes": {"iat": 11111, "exp": 22222}}, "expired"),
    "no message type": (omit_claims(CLAIM_PREFIX + "message_type"), "no message_type"),
    "no roles": (omit_claims(CLAIM_PREFIX + "roles"), "no roles"),
    "no deployment id": (omit_claims(CLAIM_PREFIX + "deployment_id"), "no deployment_id"),
    "no resource link id": (
        override_claim(CLAIM_PREFIX + "resource_link", {"title": "x"}),
        "no resource_link.id",
    ),
    "no sub": (omit_claims("sub"), "no sub"),
}
OTHER_INVALID_CASES = {
    "another key": (sign_with("forged", kid="first"), "Signature"),
    "HS256": (sign_with(algorithm="HS256", kid="first"), "alg"),
    "unsigned": (sign_with(algorithm="none", kid="first"), "alg"),
    "not a token": ({"sign": lambda _: "a.b"}, "not valid"),
    "another issuer": (override_claim("iss", "https://other.example"), "issuer"),
    "another audience": (override_claim("aud", "other"), "Audience"),
    "two audiences and no azp": (override_claim("aud", ["tool", "other"]), "azp"),
    "another azp": (override_claim("azp", "other"), "azp"),
    "another nonce": (override_claim("nonce", "old"), "nonce"),
    "no nonce": (omit_claims("nonce"), "nonce"),
    "no exp": (omit_claims("exp"), "exp"),
    "an old iat": (override_claim("iat", 11111), "clocks"),
    "a future iat": (override_claim("iat", time.time() + 86400), "clocks"),
    "no target": (omit_claims(CLAIM_PREFIX + "target_link_uri"), "no target_link_uri"),
    "an unknown type": (
        override_claim(CLAIM_PREFIX + "message_type", "LtiOther"),
        "invalid message_type",
    ),
    "an empty sub": (override_claim("sub", ""), "no sub"),
    "a sub with a NUL": (override_claim("sub", "a\0b"), "invalid sub"),
}
UNUSUAL_VALID_CASES = {
    "several roles": override_claim(
        CLAIM_PREFIX + "roles",
        [*LEARNER, ROLE_PREFIX + "membership#Mentor", ROLE_PREFIX + "x#User"],
    ),
    "a short role": override_claim(CLAIM_PREFIX + "roles", ["Learner"]),
    "an unknown role": override_claim(
        CLAIM_PREFIX + "roles", ["https://example.edu/roles#Instructor"]
    ),
    "no roles": override_claim(CLAIM_PREFIX + "roles", []),
    "an institution-level instructor": override_claim(
        CLAIM_PREFIX + "roles",
        [
            *LEARNER,
            ROLE_PREFIX + "institution/person#Instructor",
            ROLE_PREFIX + "system/person#Administrator",
        ],
    ),
    "no name": omit_claims("name"),
    "no email": omit_claims("email"),
    "no context": omit_claims(CLAIM_PREFIX + "context"),
    "nulls": {
        "changes": dict.fromkeys(
            ["name", "email", CLAIM_PREFIX + "custom", CLAIM_PREFIX + "lis", NRPS_CLAIM]
        )
    },
    "PHP's empty object": override_claim(CLAIM_PREFIX + "custom", []),
    "a malformed name": override_claim("name", "<b>Ann\0\n" + "é" * 300),
    "a list of one audience": override_claim("aud", ["tool"]),
    "two audiences with azp": {"changes": {"aud": ["other", "tool"], "azp": "tool"}},
    "numbers for ids": {
        "changes": {CLAIM_PREFIX + "context": {"id": 2}, CLAIM_PREFIX + "resource_link": {"id": 7}}
    },
    "no grade service": omit_claims(AGS_CLAIM),
}


@pytest.mark.parametrize(
    "cases", [CERTIFICATION_CASES, OTHER_INVALID_CASES], ids=["certification", "other"]
)
def test_invalid_launches_are_rejected_with_specific_errors(lti, cases):
    lti.open_course()
    for name, (options, reason) in cases.items():
        response = lti.launch("eve", **options)
        assert response.status_code in (403, 422), name
        assert reason in response.json()["detail"], name
        assert not any(cookie.startswith("seedgrade") for cookie in response.browser.cookies), name
    assert len(CERTIFICATION_CASES) == 12
    assert lti.list_member_ids() == ["prof"]


def test_unusual_valid_launches_sign_student_in(lti):
    lti.open_course()
    for number, (name, options) in enumerate(UNUSUAL_VALID_CASES.items()):
        principal = lti.sign_in(f"s{number}", **options)
        assert (principal.role, principal.course, principal.id) == (
            "student",
            lti.course,
            f"s{number}",
        ), name


def test_staff_role_requires_context_role(moodle):
    assistant = ROLE_PREFIX + "membership/Instructor#TeachingAssistant"
    for roles in (["Instructor"], [assistant], [*LEARNER, *TEACHER], ["ContentDeveloper"]):
        assert moodle.sign_in("prof", roles).role == "staff"


def test_replayed_launch_is_rejected(moodle):
    moodle.open_course()
    browser = moodle.create_browser()
    form = moodle.authorize_login(browser)
    cookies = dict(browser.cookies)
    assert browser.post("/lti/launch", data=form).status_code == 303
    browser.cookies.update(cookies)
    assert "already used" in assert_problem(browser.post("/lti/launch", data=form), 403)
    with_new_state = moodle.authorize_login(browser) | {"id_token": form["id_token"]}
    assert "nonce" in assert_problem(browser.post("/lti/launch", data=with_new_state), 403)


def test_launch_requires_registered_deployment_and_active_platform(moodle):
    moodle.register_platform(deployments=["9"])
    assert "deployment 1" in assert_problem(moodle.launch("prof", TEACHER), 403)
    form = moodle.register_platform().authorize_login(moodle.api, "prof", TEACHER)
    moodle.register_platform(active=False)
    assert "not registered" in assert_problem(moodle.api.post("/lti/launch", data=form), 404)


def test_key_set_fetches_are_rate_limited(moodle):
    moodle.open_course("ann")
    assert len(moodle.lms.list_requests("keys")) == 1
    moodle.lms.kid = "second"
    moodle.sign_in("ann")
    for _ in range(MAX_FETCHES_PER_MINUTE + 3):
        assert moodle.launch(**sign_with(kid="made up")).status_code == 403
    assert len(moodle.lms.list_requests("keys")) == MAX_FETCHES_PER_MINUTE
    moodle.sign_in("ann")


def test_key_set_fetch_failure_is_reported(moodle):
    moodle.lms.faults["keys"] = [503, (200, [1], {})]
    assert "503" in assert_problem(moodle.launch("prof", TEACHER), 503)
    assert "not a key set" in assert_problem(moodle.launch("prof", TEACHER), 503)
    moodle.open_course()


def test_staff_launch_creates_course_and_student_launch_enrols(moodle):
    assert "Not ready yet" in moodle.launch("ann").text
    assert moodle.services.courses.list_visible_courses(ADMIN) == []
    custom = {"assignment": "hw1", "seeds": "personal", "timezone": "America/Denver"}
    moodle.open_course("ann", custom=custom)
    (course,) = moodle.services.courses.list_visible_courses(ADMIN)
    assert (course.title, course.timezone) == ("Statistics 2", "America/Denver")
    assert course.id.startswith("stat-101-")
    assert (moodle.list_member_ids("staff"), moodle.list_member_ids("student")) == (
        ["prof"],
        ["ann"],
    )
    response = moodle.launch("ann")
    page = response.browser.get(response.headers["location"])
    seeds = moodle.call_api("GET", "/assignments/hw1", moodle.tokens["ann"]).json()["seeds"]
    assert str(seeds["train"]) in page.text
    assert f"frame-ancestors {moodle.lms.url}" in page.headers["content-security-policy"]


def test_link_without_context_creates_separate_course(moodle):
    moodle.open_course("ann", **omit_claims(CLAIM_PREFIX + "context"))
    assert moodle.list_member_ids() == ["ann", "prof"]
    assert (
        moodle.sign_in("prof", TEACHER, link="8", **omit_claims(CLAIM_PREFIX + "context")).course
        != moodle.course
    )


def test_launch_preserves_policy_and_withdrawal(moodle):
    moodle.open_course()
    moodle.call_api("PUT", "/assignments/hw1", json={"seeds": "personal", "max_attempts": 2})
    moodle.call_api("DELETE", "/assignments/hw1")
    moodle.open_course()
    offering = moodle.services.offerings.get_offering(ADMIN, moodle.course, "hw1")
    assert (offering.policy.seeds, offering.max_attempts) == ("personal", 2)
    assert offering.state == "withdrawn"


def test_student_number_becomes_member_id_unless_in_use(moodle):
    moodle.open_course()
    number = override_claim(CLAIM_PREFIX + "lis", {"person_sourcedid": "00429"})
    assert moodle.sign_in("ann", **number).id == "00429"
    assert moodle.sign_in("eve", **number).id == "00429-2"
    assert moodle.sign_in("ann").id == "00429"
    assert (
        moodle.sign_in(
            "mal", **override_claim(CLAIM_PREFIX + "lis", {"person_sourcedid": "prof"})
        ).id
        == "prof-2"
    )
    assert moodle.sign_in("a/b c").id == "user"


def test_demotion_revokes_staff_sessions(moodle):
    moodle.open_course()
    as_staff = moodle.tokens["prof"]
    assert moodle.sign_in("prof", LEARNER).role == "student"
    assert moodle.call_api("GET", "/lms", as_staff).status_code == 401


def test_observer_is_not_enrolled(canvas):
    canvas.open_course()
    assert "Observers" in canvas.launch("parent", [ROLE_PREFIX + "membership#Mentor"]).text
    assert canvas.list_member_ids() == ["prof"]


def test_arbitrary_claim_values_cause_no_server_error(moodle):
    moodle.open_course()
    text = st.text(st.characters(), max_size=8) | st.just("\ud800")
    nested_keys = ["id", "title", "scope", "lineitem", "assignment", "context_memberships_url"]
    values = st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | text,
        lambda children: (
            st.lists(children) | st.dictionaries(st.sampled_from(nested_keys), children)
        ),
        max_leaves=4,
    )
    names = st.sampled_from([*moodle.build_claims("x", []), "nonce", "azp", "nbf", NRPS_CLAIM])

    def sign(claims):
        payload = json.dumps(claims).encode()
        return jwt.api_jws.encode(payload, get_rsa_key("first"), "RS256", {"kid": "first"})

    @settings(max_examples=80, suppress_health_check=list(HealthCheck))
    @given(names, values)
    def launch(name, value):
        assert moodle.launch("prof", TEACHER, {name: value}, sign).status_code < 500

    launch()
    header = base64.urlsafe_b64encode(b'{"alg": "RS256", "kid": ["a"]}').decode().rstrip("=")
    assert moodle.launch(sign=lambda _: f"{header}.e30.AAAA").status_code == 403
