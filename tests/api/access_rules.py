from tests.http.rules import ADMIN, ANYBODY, MEMBERS, SIGNED_IN, STAFF, STUDENT, AccessRule
from tests.support.compiled import build_archive

C = "/api/v1/courses/{course}"
A = C + "/assignments/{assignment}"
ANSWERS = {"json": {"answers": {"e": 1.23}}}
CLASS = {"files": {"file": ("class.csv", "student,e\nbob,1.23\n")}}
EXPORT = {"files": {"file": ("export.csv", "student,hw1 /14\nbob,\n")}}
ZIP = {"file": ("diabetes.zip", build_archive().content)}
UPLOAD_PATH = "/api/v1/courses/stat/compiled/diabetes"

RULES = {
    "GET /healthz": AccessRule(ANYBODY),
    "GET /readyz": AccessRule(ANYBODY),
    "GET /metrics": AccessRule(ANYBODY),
    "GET /client.R": AccessRule(ANYBODY),
    "GET /client.py": AccessRule(ANYBODY),
    "GET /openapi.json": AccessRule(ANYBODY),
    "GET /docs": AccessRule(ANYBODY),
    "GET /docs/oauth2-redirect": AccessRule(ANYBODY),
    "MOUNT /docs/static": AccessRule(ANYBODY, path="/docs/static/swagger-ui.css"),
    "GET /api/v1/assignments": AccessRule(ANYBODY),
    "GET /api/v1/assignments/{assignment}": AccessRule(ANYBODY),
    "POST /api/v1/assignments/{assignment}/check": AccessRule(ANYBODY, **ANSWERS),
    "POST /api/v1/assignments/{assignment}/bulk": AccessRule(STAFF | {"outsider"}, **CLASS),
    "GET /api/v1/me": AccessRule(SIGNED_IN),
    "POST /api/v1/admin/token": AccessRule(ADMIN),
    "GET /api/v1/courses": AccessRule(SIGNED_IN),
    f"PUT {C}": AccessRule(ADMIN, json={"title": "T", "timezone": "UTC"}),
    f"GET {C}": AccessRule(MEMBERS),
    f"GET {C}/audit": AccessRule(STAFF),
    f"GET {C}/students": AccessRule(STAFF),
    f"POST {C}/students": AccessRule(STAFF, json={"students": [{"id": "cy"}]}),
    f"POST {C}/roster": AccessRule(STAFF, **CLASS),
    f"GET {C}/staff": AccessRule(STAFF),
    f"POST {C}/staff": AccessRule(STAFF, json={"staff": [{"id": "cy"}]}),
    f"POST {C}/tokens/{{member}}": AccessRule(STAFF),
    f"PATCH {C}/members/{{member}}": AccessRule(STAFF, json={"name": "Bob"}),
    f"DELETE {C}/members/{{member}}": AccessRule(STAFF),
    f"POST {A}/trial": AccessRule(STAFF, **ANSWERS),
    f"GET {A}/seed-groups": AccessRule(STAFF),
    f"GET {A}/variant": AccessRule(STAFF),
    f"GET {C}/compiled": AccessRule(STAFF),
    f"PUT {C}/compiled/{{assignment}}": AccessRule(STAFF, path=UPLOAD_PATH, files=ZIP),
    f"GET {C}/compiled/{{assignment}}": AccessRule(STAFF, path=UPLOAD_PATH),
    f"DELETE {C}/compiled/{{assignment}}": AccessRule(
        STAFF, path="/api/v1/courses/stat/compiled/draft"
    ),
    f"GET {A}/data/{{name}}": AccessRule(
        MEMBERS, path="/api/v1/courses/stat/assignments/diabetes/data/rents 2026.csv"
    ),
    "GET /api/v1/assignments/{assignment}/data/{name}": AccessRule(ANYBODY),
    f"GET {C}/assignments": AccessRule(MEMBERS),
    f"GET {A}": AccessRule(MEMBERS),
    f"PUT {A}": AccessRule(STAFF, json={"seeds": "personal"}),
    f"POST {A}/policy-preview": AccessRule(STAFF, json={"seeds": "personal"}),
    f"DELETE {A}": AccessRule(STAFF),
    f"PUT {A}/release": AccessRule(STAFF),
    f"DELETE {A}/release": AccessRule(STAFF),
    f"GET {A}/solution": AccessRule(STAFF),
    f"POST {A}/submissions": AccessRule(STUDENT, **ANSWERS),
    f"GET {A}/submissions": AccessRule(MEMBERS),
    f"GET {A}/marks": AccessRule(STAFF),
    f"PUT {A}/marks/{{student}}": AccessRule(STAFF, json={"part": "k", "points": 1}),
    f"GET {A}/rubrics/{{part}}": AccessRule(STAFF),
    f"PUT {A}/rubrics/{{part}}": AccessRule(STAFF, json={"lines": [{"text": "A reason."}]}),
    f"GET {A}/ambiguous": AccessRule(STAFF),
    f"PUT {A}/ambiguous/{{student}}": AccessRule(STAFF, json={"part": "d", "choice": 0}),
    f"GET {A}/files": AccessRule(MEMBERS),
    f"POST {A}/files": AccessRule(STAFF, params={"student": "bob", "part": "a_code"}, **CLASS),
    f"GET {A}/files/{{file_id}}": AccessRule(STAFF, params={"student": "bob"}),
    f"GET {A}/feedback": AccessRule(STAFF),
    f"PUT {A}/overrides/{{student}}": AccessRule(STAFF, json={"points": 1}),
    f"DELETE {A}/overrides/{{student}}": AccessRule(STAFF),
    f"GET {A}/extensions": AccessRule(STAFF),
    f"PUT {A}/extensions/{{student}}": AccessRule(STAFF, json={"days": 1}),
    f"DELETE {A}/extensions/{{student}}": AccessRule(STAFF),
    f"GET {A}/grades": AccessRule(STAFF),
    f"POST {A}/gradebook": AccessRule(STAFF, params={"include_pending": True}, **EXPORT),
    f"GET {A}/dashboard": AccessRule(STAFF),
    f"GET {A}/causes": AccessRule(STAFF),
    f"GET {A}/unexplained": AccessRule(STAFF),
    f"PUT {A}/unexplained": AccessRule(
        STAFF, json={"part": "e", "answers": [{"student": "bob"}], "points": 1}
    ),
    f"GET {A}/flags": AccessRule(STAFF),
    f"GET {A}/jobs": AccessRule(STAFF),
    f"GET {A}/regrade": AccessRule(STAFF),
    f"POST {A}/regrade": AccessRule(STAFF),
    f"POST {A}/bulk/check": AccessRule(STAFF, **CLASS),
    f"POST {A}/bulk/record": AccessRule(STAFF, **CLASS),
}
