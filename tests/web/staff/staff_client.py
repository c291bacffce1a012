"""An HTTP client for one course's staff pages, and helpers that parse the responses."""

import base64
import html
import re
from html.parser import HTMLParser

from seedgrade.courses import Policy
from seedgrade.courses.membership.roster_plan import MemberDetails
from tests.web.sign_in_helpers import HTML_HEADERS, sign_in
from tests.web.staff.factories import ADMIN

COURSE_URL = "/courses/stat/staff"
HW1_URL = f"{COURSE_URL}/assignments/hw1"


class StaffClient:
    """Creates the course `stat` with two students and hw1, and signs in as its staff."""

    def __init__(self, client):
        self.client = client
        self.services = client.app.state.services.services
        self.services.courses.save_course(ADMIN, "stat", "Statistics", "America/New_York")
        self.tokens = {}
        self.enrol_members(
            MemberDetails("ann", "Ann Lee", "ann@example.edu"), MemberDetails("00429", "Inés Quill")
        )
        self.enrol_members(MemberDetails("prof"), role="staff")
        self.services.offerings.publish_offering(ADMIN, "stat", "hw1", Policy("shared"))
        self.sign_in(self.tokens["prof"])

    def enrol_members(self, *members, role="student"):
        enrolled = self.services.roster.enrol_members(ADMIN, "stat", members, role)
        self.tokens |= {member.id: member.token for member in enrolled}

    def sign_in(self, token):
        self.client.cookies.clear()
        self.csrf = sign_in(self.client, token)

    def submit(self, student, assignment="hw1", **answers):
        self.services.submissions.submit_answers(
            self.tokens[student], "stat", assignment, answers
        ).result()

    def get(self, url):
        return self._follow_progress(self.client.get(url, headers=HTML_HEADERS))

    def post(self, url, fields=(), files=None):
        data = {**self.csrf, **dict(fields)}
        response = self.client.post(url, data=data, files=files, headers=HTML_HEADERS)
        return self._follow_progress(response)

    def _follow_progress(self, response):
        """Reload a job's progress page until it shows the result, as a browser does."""
        refresh = response.headers.get("refresh")
        return self.get(refresh.partition("url=")[2]) if refresh else response

    def get_grade(self, student):
        return self.services.grades.get_grade(ADMIN, "stat", "hw1", student)

    def get_policy(self):
        return self.services.offerings.get_offering(ADMIN, "stat", "hw1").policy


def get_main_text(response):
    """Return the text of the page's `<main>` element, with normalized whitespace."""
    main = response.text.partition("<main")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


def get_form_error(response, status=422):
    assert response.status_code == status, get_main_text(response)
    return html.unescape(re.search(r'id="error".*</span> (.*)</p>', response.text)[1])


def get_inline_download(response, filename_suffix):
    pattern = rf'download="[^"]*{filename_suffix}" href="data:[^,]*,([^"]*)"'
    return base64.b64decode(re.search(pattern, response.text)[1]).decode("utf-8-sig")


def get_form_fields(response, action):
    """Return the fields that a browser would submit for the form whose URL ends in `action`."""
    parser = _FormParser(action)
    parser.feed(response.text)
    return parser.fields


class _FormParser(HTMLParser):
    def __init__(self, action):
        super().__init__()
        self.action, self.fields, self.in_target_form, self.current_field = action, {}, False, None

    def handle_starttag(self, tag, attribute_pairs):
        attributes = dict(attribute_pairs)
        if tag == "form":
            self.in_target_form = attributes["action"].partition("?")[0].endswith(self.action)
        elif self.in_target_form and tag in ("select", "textarea"):
            self.current_field = (tag, attributes["name"])
        elif self.current_field and "selected" in attributes:
            self.fields.setdefault(self.current_field[1], []).append(attributes["value"])
        elif self.in_target_form and tag == "input" and "value" in attributes:
            values = self.fields.setdefault(attributes["name"], [])
            if "checked" in attributes or attributes.get("type") not in ("radio", "checkbox"):
                values.append(attributes["value"])

    def handle_data(self, text):
        if self.current_field and self.current_field[0] == "textarea":
            self.fields[self.current_field[1]] = [text.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.current_field = None
