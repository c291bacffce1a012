"""The page for one student's work."""

from tests.web.staff.staff_client import (
    HW1_URL,
    get_form_error,
    get_main_text,
)


def test_overrides_are_set_displayed_and_removed(staff_client):
    staff_client.submit("ann", e="9.00000")
    url = f"{HW1_URL}/student/override?id=ann"
    assert "give a number" in get_form_error(staff_client.post(url, {"part": "e", "points": ""}))
    page = staff_client.post(url, {"part": "e", "points": "1", "reason": "Fair enough"})
    assert "Overridden to 1 by prof : Fair enough" in get_main_text(page)
    assert "Taking σ² itself" in get_main_text(page)
    staff_client.post(url, {"part": "", "points": "7"})
    scores = [staff_client.get_grade("ann").score]
    for query in ("", "&part=e"):
        staff_client.post(f"{HW1_URL}/student/override/remove?id=ann{query}")
        scores.append(staff_client.get_grade("ann").score)
    assert scores == [7, 1, 0.5]
