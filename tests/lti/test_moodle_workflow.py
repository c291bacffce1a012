"""The documented Moodle workflow, for an admin who also teaches, with no public URL set.

The browser is an HTTP client that keeps cookies and posts auto-submitting forms.
"""

import re
import subprocess
from urllib.parse import parse_qsl

import pytest

from tests.lti.live_platform import open_live_lti_fixture
from tests.lti.lti_fixture import (
    DEEP_LINKING_PREFIX,
    LEARNER,
    NRPS_CLAIM,
    ROLE_PREFIX,
    SITE_ADMIN,
    parse_form,
    wait_until,
)
from tests.lti.strict_platform import render_auto_submit_form


class MoodleBrowser:
    def __init__(self, lti):
        self.lti, self.lms = lti, lti.lms
        self.browser = lti.create_browser()
        self.browser.follow_redirects = True
        self.browser.headers["Accept"] = "text/html"
        self.lms.pages["/return"] = lambda _, raw: (200, raw.decode(), {})

    def follow_forms(self, page):
        while ".submit()" in page.text:
            action, fields = parse_form(page.text)
            page = self.browser.post(page.url.join(action), data=fields)
        return page

    def launch(self, user, roles, changes=None, context="2", **claim_options):
        roster = {"context_memberships_url": self.lms.build_service_url(f"/{context}/memberships")}
        changes = {NRPS_CLAIM: roster} | (changes or {})
        fields = self.lti.build_login_fields(user, roles, changes, context=context, **claim_options)
        self.lms.pages["/launch"] = render_auto_submit_form(f"{self.lti.url}/lti/login", fields)
        return self.follow_forms(self.browser.get(f"{self.lms.url}/launch"))

    def submit_form(self, page, **fields):
        hidden = dict(re.findall(r'name="(csrf|nonce|student|ticket)" value="([^"]*)"', page.text))
        action_url = "/lti/choose" if "ticket" in hidden else page.url
        return self.follow_forms(
            self.browser.post(action_url, data=hidden | fields)
        ).raise_for_status()

    def submit_answers(self, assignment_page, **answers):
        self.submit_form(
            assignment_page, **{f"answer.{part}": str(value) for part, value in answers.items()}
        )

    def select_content(self, assignment, seeds, link, context="2"):
        picker = self.launch("2", SITE_ADMIN, self.lti.build_deep_link_changes(), context)
        returned = dict(
            parse_qsl(self.submit_form(picker, assignment=assignment, seeds=seeds).text)
        )
        value = self.lms.verify_tool_jwt(returned["JWT"], "tool", self.lms.issuer)
        (item,) = value[DEEP_LINKING_PREFIX + "content_items"]
        self.lti.get_line_item(link)[1].maximum = item["lineItem"]["scoreMaximum"]
        return {"custom": item["custom"], "link": link, "context": context}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_documented_moodle_workflow(serve, create_lms, rscript, answer_key, host):
    lms, server = create_lms("moodle"), serve()
    lms.non_students.add("2")
    for context in "23":
        lms.rosters[context] = [
            {
                "user_id": "2",
                "roles": [
                    "Instructor",
                    ROLE_PREFIX + "person#Administrator",
                ],
            },
            {"user_id": "3", "roles": ["Learner"], "name": "Ann", "lis_person_sourcedid": ""},
            {"user_id": "4", "roles": ["Learner"], "name": "Bob", "lis_person_sourcedid": ""},
        ]

    def run_lti(*arguments):
        command = [server.command[0], "lti", *arguments]
        return subprocess.check_output(command, env=server.environment, text=True)

    with open_live_lti_fixture(server, lms) as lti:
        lti.url = f"http://{host}:{server.port}"
        moodle_browser = MoodleBrowser(lti)
        assert "not registered here" in moodle_browser.launch("2", SITE_ADMIN).text
        lms.tool_keys["tool"] = re.search("(?s)-----BEGIN.*", run_lti("setup"))[0]
        run_lti("add", "--moodle", lms.url, "--client-id", "tool")
        assert "Not ready yet" in moodle_browser.launch("3", LEARNER).text

        hw1 = moodle_browser.select_content("hw1", "shared", "1")
        dashboard = moodle_browser.launch("2", SITE_ADMIN, **hw1).raise_for_status()
        lti.course = dashboard.url.path.split("/")[2]
        wait_until(lambda: lti.list_member_ids("student") == ["3", "4"])

        # Switch role to student, and back.
        moodle_browser.submit_answers(
            moodle_browser.launch("2", LEARNER, **hw1), e=answer_key["e"], k="My own trial."
        )
        assert moodle_browser.launch("2", SITE_ADMIN, **hw1).url == dashboard.url

        # Log in as Ann, who submits on the page and then from R.
        assignment_page = moodle_browser.launch("3", LEARNER, **hw1)
        assert moodle_browser.browser.get(dashboard.url).status_code == 403
        moodle_browser.submit_answers(
            assignment_page, e=answer_key["e"], k="Noise hides the curve."
        )
        assert lti.wait_for_score("3", "1") == 1
        page = moodle_browser.submit_form(
            moodle_browser.browser.get(assignment_page.url.join("../token"))
        )
        token = re.search("sg[0-9a-f]{40}", page.text)[0]
        errors = ", ".join(f"{model} = {error}" for model, error in answer_key["d"].items())
        code = f'source("{lti.url}/client.R"); submit("hw1", d = c({errors}))'
        rscript(code, SEEDGRADE_TOKEN=token)
        assert lti.wait_for_score("3", "1") == 4

        moodle_browser.launch("2", SITE_ADMIN, **hw1)
        marking = moodle_browser.browser.get(f"{dashboard.url}/marking").raise_for_status().text
        assert "Noise hides" in marking and "My own trial" not in marking
        lti.call_api("PUT", "/assignments/hw1/marks/3", json={"part": "k", "points": 2})
        assert lti.wait_for_score("3", "1") == 6
        policy = {"seeds": "shared", "points": {"f": 15}}
        lti.call_api("PUT", "/assignments/hw1", json=policy).raise_for_status()
        assert lti.wait_for_score("3", "1") == pytest.approx(6 / 27 * 14)

        second = moodle_browser.select_content("resampling", "personal", "2")
        assert moodle_browser.launch("4", LEARNER, **second).url.path.endswith(
            "/assignments/resampling"
        )
        other_course_link = moodle_browser.select_content("hw1", "shared", "3", context="3")
        moodle_browser.submit_answers(
            moodle_browser.launch("4", LEARNER, **other_course_link), e=answer_key["e"]
        )
        assert wait_until(lambda: lti.get_grade("4", "3").score) == 1
        assert lti.wait_for_score("4", "1") is None
        assert "No grade is waiting or parked" in run_lti("status", lti.course)
    assert "Traceback" not in server.log
