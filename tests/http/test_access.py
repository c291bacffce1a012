"""Requests every endpoint as nobody, a student, another course's staff, staff and the admin."""

import importlib
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from seedgrade.app import create_app
from seedgrade.courses import Principal
from seedgrade.courses.domain.grade_state import AmbiguousAnswer
from seedgrade.courses.student_files import NewFile
from seedgrade.settings import Settings
from tests.api.course_client import ADMIN_HEADERS, add_staff, create_course
from tests.support.compiled import build_archive
from tests.support.servers import ADMIN_TOKEN, build_auth_headers

MODULES = [
    importlib.import_module(
        ".".join(path.relative_to(Path(__file__).parents[2]).with_suffix("").parts)
    )
    for path in sorted(Path(__file__).parent.parent.rglob("access_rules.py"))
]
RULES = {endpoint: (rule, module) for module in MODULES for endpoint, rule in module.RULES.items()}
FILE_ID = "0" * 64
PARAMETERS = {
    "file_id": FILE_ID,
    "course": "stat",
    "assignment": "hw1",
    "student": "bob",
    "member": "bob",
    "part": "k",
}


class AccessFixture:
    """One app, whose database is restored before each request."""

    def __init__(self, client, data_dir):
        self.app = client.app
        students = create_course(client, "stat", seeds="personal", due="2999-01-01")
        client.put(
            "/api/v1/courses/other", json={"title": "O", "timezone": "UTC"}, headers=ADMIN_HEADERS
        )
        client.post(
            "/api/v1/courses/stat/assignments/hw1/submissions",
            json={"answers": {"e": 1.111234, "k": "Noise hides the curve."}},
            headers=build_auth_headers(students["bob"]),
        ).raise_for_status()
        services = client.app.state.services.services
        bob_key = (Principal.system("admin"), "stat", "hw1", "bob")
        services.student_files.store_files(*bob_key, [NewFile(FILE_ID, "document", "a.html", b"a")])
        services.ambiguous_answers.add_answers(
            *bob_key, [AmbiguousAnswer("d", FILE_ID, "Two tables.", "", options=[])]
        )
        course_path, files = "/api/v1/courses/stat", {"file": build_archive().content}
        for assignment_id in ("diabetes", "draft"):
            client.put(
                f"{course_path}/compiled/{assignment_id}", files=files, headers=ADMIN_HEADERS
            ).raise_for_status()
        client.put(
            f"{course_path}/assignments/diabetes", json={"seeds": "shared"}, headers=ADMIN_HEADERS
        ).raise_for_status()
        self.tokens = {
            "nobody": None,
            "student": students["ann"],
            "outsider": add_staff(client, "other", "rival"),
            "staff": add_staff(client, "stat", "ta"),
            "admin": ADMIN_TOKEN,
        }
        self.live = sqlite3.connect(data_dir / "seedgrade.db")
        self.saved = sqlite3.connect(":memory:")
        self.live.backup(self.saved)

    def close(self):
        self.live.close()
        self.saved.close()

    def send_request(self, endpoint, token):
        self.saved.backup(self.live)
        rule, module = RULES[endpoint]
        method, pattern = endpoint.replace("MOUNT", "GET").split(" ")
        path = rule.path or re.sub(r"{(\w+)}", lambda m: PARAMETERS.get(m[1], "1"), pattern)
        client = TestClient(self.app, follow_redirects=False)
        request = dict(rule.request)
        if token:
            sign_in = getattr(module, "sign_in", lambda *_: {"headers": build_auth_headers(token)})
            for name, extra in (sign_in(client, token) or {}).items():
                request[name] = {**request.get(name, {}), **extra}
        return client.request(method, path, **request)


@pytest.fixture(scope="module")
def access_fixture(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("data")
    app = create_app(Settings(data_dir=data_dir, admin_token=ADMIN_TOKEN))
    app.state.deferred_routes.install_routes()
    with TestClient(app) as client, closing(AccessFixture(client, data_dir)) as access_fixture:
        yield access_fixture


def is_denied(response):
    to_sign_in = response.is_redirect and response.headers["location"].startswith("/signin")
    return response.status_code in (401, 403) or to_sign_in


def test_every_endpoint_has_a_rule(access_fixture):
    routes = {
        f"{method} {re.sub(r':[a-z]+}', '}', endpoint.path)}"
        for endpoint in iter_route_contexts(access_fixture.app.routes)
        for method in endpoint.methods or ["MOUNT"]
        if method != "HEAD" or "GET" not in endpoint.methods
    }
    assert routes == RULES.keys()


@pytest.mark.parametrize("endpoint", RULES)
def test_only_allowed_roles_have_access(access_fixture, endpoint):
    responses = {
        role: access_fixture.send_request(endpoint, token)
        for role, token in access_fixture.tokens.items()
    }
    assert all(response.status_code < 500 for response in responses.values())
    allowed_roles = {role for role, response in responses.items() if not is_denied(response)}
    assert allowed_roles == RULES[endpoint][0].allowed


@pytest.mark.parametrize("endpoint", [r for r in RULES if " /api/v1/courses" in r])
def test_the_api_works_for_those_allowed_and_not_for_a_made_up_token(access_fixture, endpoint):
    response = access_fixture.send_request(
        endpoint, access_fixture.tokens[min(RULES[endpoint][0].allowed)]
    )
    assert response.is_success, response.text
    assert access_fixture.send_request(endpoint, "made-up").status_code == 401


@pytest.mark.parametrize("suffix", ["", "/submissions", "/solution", "/files", f"/files/{FILE_ID}"])
def test_a_student_cannot_name_a_classmate(access_fixture, suffix):
    path = f"/api/v1/courses/stat/assignments/hw1{suffix}?student=bob"
    access_fixture.saved.backup(access_fixture.live)
    response = TestClient(access_fixture.app).get(
        path, headers=build_auth_headers(access_fixture.tokens["student"])
    )
    assert response.status_code == 403
