"""From the dashboard to a cause's students, and to credit for a shared wrong answer."""

from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.support.hw1_answers import ANSWER_KEY
from tests.web.staff.browser_actions import click_button
from tests.web.staff.factories import SIGMA_AS_VARIANCE
from tests.web.staff.staff_client import HW1_URL, get_form_error, get_main_text

UNEXPLAINED = [12.34567, 23.45678, 34.56789]


def test_cause_opens_its_students(deployment):
    for student in ("0011", "0012"):
        deployment.submit(student, **SIGMA_AS_VARIANCE)
    deployment.submit("0012", **{part: ANSWER_KEY[part] for part in SIGMA_AS_VARIANCE})
    page = deployment.open_page("assignments/hw1")
    page.get_by_role("region", name="Confirmed causes").get_by_role("link").click()
    expect(page.locator("#current tbody th")).to_contain_text(["Ilse Varn"])
    expect(page.locator("#fixed tbody th")).to_contain_text(["Míro Ölek"])
    assert_accessible(page)
    page.get_by_role("navigation", name="Section").get_by_role("link", name="B").click()
    expect(page.locator("#current")).to_contain_text("Nobody's current answers have it.")
    expect(page.locator("#fixed tbody th")).to_contain_text(["Míro Ölek"])


def test_group_gets_credit_and_a_comment(deployment):
    for student in ("0011", "0012", "0013"):
        deployment.submit(student, d=UNEXPLAINED)
    page = deployment.open_page("assignments/hw1")
    page.get_by_role("region", name="Shared wrong answers").get_by_role("link").click()
    page.get_by_label("Include Tam Brell").uncheck()
    page.get_by_label("Credit, of 3 points").fill("4")
    page.get_by_label("Comment", exact=True).fill("You left out the <b>intercept</b>.")
    click_button(page, "Save for the ticked students")
    expect(page.locator("#error")).to_contain_text("The credit for part d")
    assert_accessible(page)
    page.get_by_label("Credit, of 3 points").fill("2")
    click_button(page, "Save for the ticked students")
    expect(page.get_by_role("status").first).to_contain_text("Saved.")
    assert deployment.get_scores() == [2, 2, 0]
    student_page = deployment.open_page("../assignments/hw1", member="0011")
    expect(student_page.locator("#result-d")).to_contain_text(
        "Comment from staff: You left out the <b>intercept</b>."
    )
    (group,) = deployment.call_api("GET", "/assignments/hw1/unexplained?section=B")
    assert [answer["points"] for answer in group["answers"]] == [2, None]
    answers = [{"student": "0013"}]
    deployment.call_api("PUT", "/assignments/hw1/unexplained", part="d", answers=answers, points=1)
    click_button(page, "Save for the ticked students")
    expect(page.locator("#error")).to_contain_text("changed after you opened it")
    assert deployment.get_scores() == [2, 2, 1]


def test_review_needs_a_selection(staff_client):
    response = staff_client.post(f"{HW1_URL}/unexplained?part=d", {"points": "1"})
    assert get_form_error(response) == "Select at least one student."


def test_student_page_names_a_cause_once_with_the_expected_values(staff_client):
    staff_client.submit("ann", **SIGMA_AS_VARIANCE)
    text = get_main_text(staff_client.get(f"{HW1_URL}/student?id=ann"))
    current_answers = text.partition("Override a score")[0]
    assert current_answers.count("square root") == 1
    assert "Sent 2.99071 Expected 8.9721" in current_answers
    assert "send this part" not in text
