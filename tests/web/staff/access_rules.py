from tests.http.rules import ADMIN, ANYBODY, STAFF, AccessRule
from tests.web.access_rules import sign_in

__all__ = ["RULES", "sign_in"]

COURSE_PATH = "/courses/{course}/staff"
ASSIGNMENT_PATH = COURSE_PATH + "/assignments/{assignment}"
BOB_QUERY = {"id": "bob"}
CLASS_FILE = {"file": ("class.csv", "student,e\nbob,1.23\n")}
GRADEBOOK_FILE = {"file": ("export.csv", "student,hw1\nbob,\n")}
COURSE_DETAILS = {"title": "T", "timezone": "UTC"}

RULES = {
    "MOUNT /staff/static": AccessRule(ANYBODY, path="/staff/static/staff.css"),
    "GET /admin": AccessRule(ADMIN),
    "POST /admin": AccessRule(ADMIN, data={"id": "new", **COURSE_DETAILS}),
    f"GET {COURSE_PATH}": AccessRule(STAFF),
    f"GET {COURSE_PATH}/details": AccessRule(ADMIN),
    f"POST {COURSE_PATH}/details": AccessRule(ADMIN, data=COURSE_DETAILS),
    f"GET {COURSE_PATH}/compiled": AccessRule(STAFF),
    f"POST {COURSE_PATH}/compiled": AccessRule(STAFF),
    f"GET {COURSE_PATH}/compiled/{{assignment}}": AccessRule(STAFF),
    f"GET {COURSE_PATH}/compiled/{{assignment}}/zip": AccessRule(STAFF),
    f"POST {COURSE_PATH}/compiled/{{assignment}}/delete": AccessRule(STAFF),
    f"GET {COURSE_PATH}/audit": AccessRule(STAFF),
    f"GET {COURSE_PATH}/roster": AccessRule(STAFF),
    f"POST {COURSE_PATH}/roster": AccessRule(STAFF, files=CLASS_FILE),
    f"POST {COURSE_PATH}/roster/apply": AccessRule(STAFF, data={"people": '[{"id": "cy"}]'}),
    f"POST {COURSE_PATH}/roster/links": AccessRule(STAFF),
    f"GET {COURSE_PATH}/team": AccessRule(STAFF),
    f"POST {COURSE_PATH}/team": AccessRule(STAFF, data={"id": "cy"}),
    f"GET {COURSE_PATH}/member": AccessRule(STAFF, params=BOB_QUERY),
    f"POST {COURSE_PATH}/member": AccessRule(STAFF, params=BOB_QUERY, data={"name": "Bob"}),
    f"POST {COURSE_PATH}/member/link": AccessRule(STAFF, params=BOB_QUERY),
    f"POST {COURSE_PATH}/member/remove": AccessRule(STAFF, params=BOB_QUERY),
    f"GET {ASSIGNMENT_PATH}": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/settings": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/settings": AccessRule(STAFF, data={"seeds": "personal", "parts": "e"}),
    f"GET {ASSIGNMENT_PATH}/variant": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/variant": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/seeds": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/preview": AccessRule(STAFF, params={"student": "bob"}),
    f"POST {ASSIGNMENT_PATH}/preview": AccessRule(STAFF, data={"answer.e": "1.234567"}),
    f"POST {ASSIGNMENT_PATH}/release": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/hide": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/withdraw": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/student": AccessRule(STAFF, params=BOB_QUERY),
    f"POST {ASSIGNMENT_PATH}/student/override": AccessRule(
        STAFF, params=BOB_QUERY, data={"points": "1"}
    ),
    f"POST {ASSIGNMENT_PATH}/student/override/remove": AccessRule(STAFF, params=BOB_QUERY),
    f"GET {ASSIGNMENT_PATH}/extensions": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/extensions": AccessRule(STAFF, data={"student": "bob", "days": "1"}),
    f"POST {ASSIGNMENT_PATH}/extensions/end": AccessRule(STAFF, params={"student": "bob"}),
    f"GET {ASSIGNMENT_PATH}/marking": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/marking/all": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/marking/feedback": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/marking/rubric": AccessRule(STAFF, params={"part": "k"}),
    f"POST {ASSIGNMENT_PATH}/marking/rubric": AccessRule(STAFF, params={"part": "k"}),
    f"GET {ASSIGNMENT_PATH}/marking/ambiguous": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/marking/ambiguous": AccessRule(
        STAFF, params={"student": "bob", "part": "d", "document": "0" * 64}, data={"choice": "0"}
    ),
    f"POST {ASSIGNMENT_PATH}/marking": AccessRule(
        STAFF, params={"student": "bob", "part": "k"}, data={"points": "1"}
    ),
    f"GET {ASSIGNMENT_PATH}/causes": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/unexplained": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/unexplained": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/sharing": AccessRule(STAFF, params={"search": "1"}),
    f"GET {ASSIGNMENT_PATH}/regrade": AccessRule(STAFF, params={"preview": "1"}),
    f"POST {ASSIGNMENT_PATH}/regrade": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/upload": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/upload": AccessRule(STAFF, files=CLASS_FILE, data={"do": "record"}),
    f"GET {ASSIGNMENT_PATH}/grades": AccessRule(STAFF),
    f"GET {ASSIGNMENT_PATH}/gradebook": AccessRule(STAFF),
    f"POST {ASSIGNMENT_PATH}/gradebook": AccessRule(STAFF, files=GRADEBOOK_FILE),
}
