from tests.http.rules import ANYBODY, MEMBERS, STAFF, STUDENT, AccessRule
from tests.support.servers import ADMIN_TOKEN
from tests.web import sign_in_helpers

COURSE_PATH = "/courses/{course}"
ASSIGNMENT_PATH = COURSE_PATH + "/assignments/{assignment}"


def sign_in(client, token):
    return {"data": sign_in_helpers.sign_in(client, token)}


RULES = {
    "MOUNT /static": AccessRule(ANYBODY, path="/static/site.css"),
    "GET /": AccessRule(ANYBODY),
    "GET /signin": AccessRule(ANYBODY),
    "POST /signin": AccessRule(ANYBODY, data={"token": ADMIN_TOKEN}),
    "POST /signout": AccessRule(ANYBODY),
    "GET /assignments/{assignment}": AccessRule(ANYBODY),
    "POST /assignments/{assignment}": AccessRule(ANYBODY, data={"answer.e": "1.23"}),
    "POST /assignments/{assignment}/paste": AccessRule(
        ANYBODY, data={"part": "d", "text": "1 2 3"}
    ),
    f"GET {COURSE_PATH}": AccessRule(MEMBERS),
    f"GET {COURSE_PATH}/token": AccessRule(STUDENT | {"staff"}),
    f"POST {COURSE_PATH}/token": AccessRule(STUDENT | {"staff"}),
    f"GET {ASSIGNMENT_PATH}": AccessRule(MEMBERS),
    f"POST {ASSIGNMENT_PATH}": AccessRule(STUDENT, data={"answer.e": "1.23"}),
    f"GET {ASSIGNMENT_PATH}/upload": AccessRule(STUDENT),
    f"POST {ASSIGNMENT_PATH}/upload": AccessRule(STUDENT, files={"file": ("a.html", "<p>")}),
    f"POST {ASSIGNMENT_PATH}/upload/submit": AccessRule(STUDENT, data={"answer.e": "1.234"}),
    f"GET {ASSIGNMENT_PATH}/files/{{file_id}}": AccessRule(STAFF, params={"student": "bob"}),
    f"GET {ASSIGNMENT_PATH}/files/{{file_id}}/image": AccessRule(STAFF, params={"student": "bob"}),
    f"GET {ASSIGNMENT_PATH}/history": AccessRule(MEMBERS),
    f"GET {ASSIGNMENT_PATH}/data/{{name}}": AccessRule(MEMBERS),
    f"GET {ASSIGNMENT_PATH}/solution": AccessRule(STAFF),
}
