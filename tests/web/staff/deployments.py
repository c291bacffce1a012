"""Live servers for browser tests: on SQLite directly, and on PostgreSQL behind a public URL."""

from itertools import count

import pytest
from playwright.sync_api import expect

from tests.support.servers import LiveServer, find_free_port
from tests.web.sign_in_helpers import follow_sign_in_link

_COURSE_NUMBERS = count()

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module", params=["sqlite", "postgresql-public-url"])
def deployed_server(request, tmp_path_factory):
    """A server, whose `browser_url` is the address at which browsers reach it."""
    port, settings = find_free_port(), {"SEEDGRADE_RATE_LIMIT": "off"}
    if request.param != "sqlite":
        settings["SEEDGRADE_DATABASE_URL"] = request.getfixturevalue("postgres").create_database()
        # Chromium resolves every subdomain of localhost to the loopback address.
        settings["SEEDGRADE_PUBLIC_URL"] = f"http://grades.localhost:{port}"
    with LiveServer(tmp_path_factory.mktemp("server"), port=port, **settings) as server:
        server.browser_url = settings.get("SEEDGRADE_PUBLIC_URL", server.url)
        yield server


@pytest.fixture
def deployment(deployed_server, new_page):
    return Deployment(deployed_server, new_page)


class Deployment:
    """A new course with three students in two sections, the staff `prof` and `ta`, and hw1."""

    def __init__(self, server, new_page):
        self.server, self._new_page = server, new_page
        self.course_id = f"course{next(_COURSE_NUMBERS)}"
        self.staff_url = f"{server.browser_url}/courses/{self.course_id}/staff"
        self._admin_client = server.create_client(server.admin_token)
        self.call_api("PUT", "", title="Statistics", timezone="UTC")
        students = [
            {"id": "0011", "name": "Ilse Varn", "email": "ivarn@example.edu", "section": "A"},
            {"id": "0012", "name": "Míro Ölek", "section": "B"},
            {"id": "0013", "name": "Tam Brell", "section": "B"},
        ]
        staff = [{"id": "prof", "name": "Pat Roe"}, {"id": "ta", "name": "Bo Diaz"}]
        members = self.call_api("POST", "/students", students=students)["students"]
        members += self.call_api("POST", "/staff", staff=staff)["staff"]
        self.tokens = {member["id"]: member["token"] for member in members}
        self.publish()

    def call_api(self, method, path, /, **body):
        """Make a request as the admin to a path under the course, and return its JSON."""
        url = f"/api/v1/courses/{self.course_id}{path}"
        response = self._admin_client.request(method, url, json=body or None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def publish(self, **policy):
        self.call_api("PUT", "/assignments/hw1", **{"seeds": "shared", **policy})

    def submit(self, student, **answers):
        url = f"/api/v1/courses/{self.course_id}/assignments/hw1/submissions"
        client = self.server.create_client(self.tokens[student])
        return client.post(url, json={"answers": answers}).raise_for_status().json()

    def get_offering(self):
        return self.call_api("GET", "/assignments/hw1")["offering"]

    def get_scores(self):
        grades = self.call_api("GET", "/assignments/hw1/grades")["grades"]
        return [grade["score"] for grade in grades]

    def open_page(self, subpath, member="prof"):
        """Sign in with a new browser context, and open a staff page."""
        page = self._new_page()
        follow_sign_in_link(page, self.server.browser_url, self.tokens[member])
        page.goto(f"{self.staff_url}/{subpath}")
        return page
