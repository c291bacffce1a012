"""Copy detection, in a real browser on both databases."""

from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.web.sign_in_helpers import follow_sign_in_link
from tests.web.staff.browser_actions import click_button, open_tab


def test_a_copied_answer_is_flagged_for_staff_only(deployment, new_page):
    deployment.publish(seeds="personal")
    keys = {
        student: deployment.call_api("GET", f"/assignments/hw1/solution?student={student}")["key"]
        for student in ("0011", "0013")
    }
    for student, author in (("0011", "0011"), ("0012", "0011"), ("0013", "0013")):
        deployment.submit(student, d=keys[author]["d"])

    page = deployment.open_page("assignments/hw1")
    open_tab(page, "Copying")
    click_button(page, "Look for copied answers")
    flag_rows = page.get_by_role("region", name="Flags").locator("tbody tr")
    expect(flag_rows).to_have_count(1)
    expect(flag_rows.get_by_role("link")).to_have_text(["Míro Ölek", "Ilse Varn"])
    expect(flag_rows.get_by_role("cell").nth(1)).to_have_text("d")
    assert_accessible(page)

    page.get_by_role("link", name="Míro Ölek").click()
    expect(page.get_by_text("answers to part d fit the seeds of Ilse Varn")).to_be_visible()
    page.get_by_role("link", name="Ilse Varn").click()
    expect(page.get_by_text("Named in a copy flag.")).to_be_visible()
    open_tab(page, "Dashboard")
    expect(page.get_by_role("row").filter(has_text="Copy flag")).to_contain_text(["Míro Ölek"])
    assert deployment.get_scores() == [3, 0, 3]

    page, base_url = new_page(), deployment.server.browser_url
    follow_sign_in_link(page, base_url, deployment.tokens["0012"])
    page.goto(f"{base_url}/courses/{deployment.course_id}/assignments/hw1")
    expect(page.get_by_role("main")).to_contain_text("Incorrect")
    expect(page.get_by_role("main")).not_to_contain_text("Ilse")
    assert page.goto(f"{deployment.staff_url}/assignments/hw1/sharing").status == 403
