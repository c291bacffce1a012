import re

from tests.lti.live_platform import open_live_lti_fixture


def test_launched_student_can_create_token_and_submit_from_r(
    server, create_lms, rscript, answer_key
):
    with open_live_lti_fixture(server, create_lms("moodle")) as lti:
        browser = lti.register_platform().open_course().launch("ann").browser
        page = f"/courses/{lti.course}/token"
        fields = {"csrf": re.search(r'name="csrf" value="(\w+)"', browser.get(page).text)[1]}
        token = re.search("sg[0-9a-f]{40}", browser.post(page, data=fields).text)[0]
        lti.sign_in("ann")  # A later launch does not revoke the token.
        code = f'source("{server.url}/client.R"); submit("hw1", e = {answer_key["e"]})'
        rscript(code, SEEDGRADE_TOKEN=token)
        assert lti.wait_for_score("ann") == 1
