"""An HTTP client for the student pages, which submits forms like a browser without JavaScript."""

import re
from html import unescape
from html.parser import HTMLParser

from tests.api.course_client import ADMIN_HEADERS
from tests.support.servers import build_auth_headers
from tests.web.sign_in_helpers import HTML_HEADERS, sign_in

ASSIGNMENTS = ["hw1", "bias-variance", "classification", "overfitting", "resampling"]
# What R prints for hw1's part d, and the same with σ taken as a variance.
CORRECT_ANSWER = {"linear": "9.293776", "quadratic": "9.583155", "cubic": "9.648192"}
SLIP_ANSWER = {"linear": "3.15384", "quadratic": "3.19439", "cubic": "3.21606"}


class StudentClient:
    """Creates a course with the students ann and bob, and opens pages as either."""

    def __init__(self, client, course_id="stat", title="Statistics", name="Ann Lee"):
        self.client, self.course_id, self.course_url = client, course_id, f"/courses/{course_id}"
        self.hw1_url = f"{self.course_url}/assignments/hw1"
        self.call_admin_api("PUT", "", title=title, timezone="America/New_York")
        roster = [{"id": "ann", "name": name}, {"id": "bob"}]
        enrolled = self.call_admin_api("POST", "/students", students=roster)["students"]
        self.tokens = {student["id"]: student["token"] for student in enrolled}

    def call_admin_api(self, method, path, **body):
        url = f"/api/v1{self.course_url}{path}"
        response = self.client.request(method, url, json=body or None, headers=ADMIN_HEADERS)
        return response.raise_for_status().json()

    def publish(self, assignment="hw1", **policy):
        self.call_admin_api("PUT", f"/assignments/{assignment}", **{"seeds": "shared", **policy})
        return self

    def get_answer_key(self, assignment="hw1", student="ann"):
        path = f"/assignments/{assignment}/solution?student={student}"
        return self.call_admin_api("GET", path)["key"]

    def list_submissions(self, assignment="hw1"):
        return self.call_admin_api("GET", f"/assignments/{assignment}/submissions")["items"]

    def submit_from_r(self, assignment="hw1", **answers):
        url = f"/api/v1{self.course_url}/assignments/{assignment}/submissions"
        headers = build_auth_headers(self.tokens["ann"])
        self.client.post(url, json={"answers": answers}, headers=headers).raise_for_status()

    def open_page(self, path, student="ann"):
        sign_in(self.client, self.tokens[student])
        return HtmlPage(self.client, self.client.get(path, headers=HTML_HEADERS))


class HtmlPage(HTMLParser):
    """A parsed response, with the values of the form fields in its `<main>` element."""

    def __init__(self, client, response):
        super().__init__()
        self.client, self.response, self.status_code = client, response, response.status_code
        self.html, self.fields, self.tags, self._textarea_name = response.text, {}, [], None
        self.feed(self.html[self.html.index("<main") :])

    def handle_starttag(self, tag, attributes):
        attributes_by_name = dict(attributes)
        self.tags.append((tag, attributes_by_name))
        if tag == "textarea":
            self._textarea_name = attributes_by_name["name"]
            self.fields[self._textarea_name] = ""
        elif tag == "input" and (
            attributes_by_name.get("type") != "radio" or "checked" in attributes_by_name
        ):
            self.fields[attributes_by_name["name"]] = attributes_by_name.get("value", "")

    def handle_data(self, data):
        if self._textarea_name:
            self.fields[self._textarea_name] += data.replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self._textarea_name = None

    def submit_form(self, part="", headers=HTML_HEADERS, **answers):
        """Enter `answers`, and click the button of `part`, or by default the one for all parts."""
        form = self.fields | build_form_fields(answers) | ({"part": part} if part else {})
        response = self.client.post(self.response.url.path, data=form, headers=headers)
        return HtmlPage(self.client, response)

    @property
    def text(self):
        return _extract_text(self.html)

    def get_part_text(self, part_id):
        return _extract_text(
            re.search(rf'aria-labelledby="title-{part_id}">(.*?)</section>', self.html, re.S)[1]
        )


def build_form_fields(answers):
    fields = {}
    for part, answer in answers.items():
        if isinstance(answer, dict):
            fields |= {f"answer.{part}.{label}": str(value) for label, value in answer.items()}
        else:
            fields[f"answer.{part}"] = str(answer)
    return fields


def _extract_text(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())
