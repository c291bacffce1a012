"""Attempts, late penalties and rejected answers on a student's page, in a real browser."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.support.hw1_answers import ANSWER_KEY
from tests.web.staff.browser_actions import click_button
from tests.web.staff.deployments import deployed_server, deployment
from tests.web.staff.factories import SIGMA_AS_VARIANCE

__all__ = ["deployed_server", "deployment"]


def get_attempts_used(deployment, assignment="hw1"):
    parts = deployment.call_api("GET", f"/assignments/{assignment}?student=0011")["parts"]
    return {part: view["attempts_used"] for part, view in parts.items() if view["answer"]}


def test_submit_all_skips_partly_filled_part_and_reports_rejection(deployment):
    page = deployment.open_page("../assignments/hw1", member="0011")
    page.get_by_label("Your answer to part e").fill("about nine")
    click_button(page, "Submit part e")
    expect(page.locator("#message-e")).to_have_text("Not accepted: part e. It used no attempt.")
    expect(page.locator("#part-e").get_by_text("Not submitted yet.")).to_be_hidden()
    page.get_by_label("Your answer to part e").fill(repr(ANSWER_KEY["e"]))
    field = page.locator("[name='answer.d.linear']")
    field.fill("-1.2345678901234567e-05")
    assert field.evaluate("field => field.scrollWidth <= field.clientWidth")
    click_button(page, "Submit all changes")
    expect(page.locator("#message-")).to_contain_text("Not sent, because a field is empty: part d.")
    expect(field).to_have_value("-1.2345678901234567e-05")
    assert get_attempts_used(deployment) == {"e": 1}


def test_choice_can_be_cleared(deployment):
    deployment.call_api("PUT", "/assignments/overfitting", seeds="shared")
    page = deployment.open_page("../assignments/overfitting", member="0011")
    options = page.locator("fieldset.options").first
    options.get_by_role("radio").first.check()
    options.get_by_label("No answer").check()
    click_button(page, "Submit all changes")
    expect(page.locator("#message-")).to_have_text("There is nothing new to send.")
    assert get_attempts_used(deployment, "overfitting") == {}


def test_late_penalty_is_itemized_and_last_attempt_has_no_advice_to_resubmit(deployment):
    due = datetime.now(UTC) - timedelta(days=2, hours=12)
    deployment.publish(due=due.isoformat(timespec="seconds"), late_penalty=0.1, max_attempts=1)
    result = deployment.submit("0011", d=ANSWER_KEY["d"], e=SIGMA_AS_VARIANCE["e"])
    assert result["parts"]["e"]["feedback"] == "This value doesn't match."
    page = deployment.open_page("../assignments/hw1", member="0011")
    expect(page.locator("#result-d")).to_contain_text("2.1 of 3 points")
    expect(page.locator("#result-d")).to_contain_text("It was 3 days late, so 0.9 points came off.")
    summary = page.locator("#grade-summary")
    expect(summary).to_contain_text("An answer sent now is 3 days late, and loses 30%")
    expect(summary).to_contain_text("0.9 points deducted")
    expect(page.locator("#result-e")).not_to_contain_text("again")
    assert_accessible(page)
