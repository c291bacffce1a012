from functools import cache

from seedgrade.courses.lms.platforms import Platform
from seedgrade.lti.signing import export_public_pem
from seedgrade.store.lms import courses as lms_courses
from tests.http.rules import ANYBODY, STAFF, AccessRule
from tests.lti.lti_fixture import ADMIN
from tests.lti.strict_platform import StrictLms
from tests.support.servers import build_auth_headers
from tests.web import sign_in_helpers

NOBODY = frozenset()


@cache
def _get_lms():
    lms = StrictLms("moodle")
    lms.rosters["2"] = [{"user_id": "1", "roles": ["Learner"]}]
    return lms


def sign_in(client, token):
    """Sign in, and link the course to an LMS so that each endpoint can succeed."""
    services, lms = client.app.state.services.services, _get_lms()
    lms.tool_keys["tool"] = export_public_pem(services.lms.signing_keys.get_current_key())
    urls = (lms.auth_url, lms.token_url, lms.keys_url)
    platform = services.lms.platforms.save_platform(
        ADMIN, Platform("LMS", lms.issuer, "tool", *urls)
    )
    roster_url = lms.build_service_url("/2/memberships")
    with services.database.write("test") as connection:
        lms_course = lms_courses.LmsCourse("stat", platform.id, "1", "2", "moodle", roster_url)
        lms_courses.insert_lms_course(connection, lms_course)
        lms_courses.save_link(connection, lms_courses.Link("stat", "7"))
    is_authenticated = client.get("/api/v1/me", headers=build_auth_headers(token)).is_success
    return {
        "headers": build_auth_headers(token),
        "data": sign_in_helpers.sign_in(client, token) if is_authenticated else {},
    }


RULES = {
    "GET /lti/jwks": AccessRule(ANYBODY),
    "GET /lti/key.pem": AccessRule(ANYBODY),
    "GET /lti/canvas.json": AccessRule(ANYBODY),
    "GET /lti/login": AccessRule(ANYBODY),
    "POST /lti/login": AccessRule(ANYBODY),
    "GET /lti/launch": AccessRule(ANYBODY),
    # These require a one-time token. No bearer token or session can replace it.
    "POST /lti/launch": AccessRule(NOBODY, data={"id_token": "a.b.c", "state": "made-up"}),
    "POST /lti/choose": AccessRule(NOBODY, data={"assignment": "hw1", "seeds": "shared"}),
    "POST /lti/continue": AccessRule(NOBODY, data={"ticket": "made-up"}),
    "GET /lti/register": AccessRule(NOBODY),
    "GET /courses/{course}/lms": AccessRule(STAFF),
    "POST /courses/{course}/lms": AccessRule(STAFF, data={"action": "resend"}),
    "GET /api/v1/courses/{course}/lms": AccessRule(STAFF),
    "POST /api/v1/courses/{course}/lms/resend": AccessRule(STAFF, content="{}"),
    "PUT /api/v1/courses/{course}/lms/unchecked": AccessRule(
        STAFF, content='{"link": "7", "allowed": true}'
    ),
    "POST /api/v1/courses/{course}/lms/roster": AccessRule(STAFF),
}
