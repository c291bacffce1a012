"""Properties that every staff page must have."""

from urllib.parse import quote, urljoin

import pytest

from seedgrade.catalog import Catalog
from seedgrade.courses import Extension, Policy
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from tests.support.browsers import assert_accessible
from tests.support.servers import ADMIN_TOKEN
from tests.web.sign_in_helpers import follow_sign_in_link
from tests.web.staff.access_rules import RULES
from tests.web.staff.factories import ADMIN, populate_course
from tests.web.staff.staff_client import get_main_text

MARKUP = '</textarea></title>"><b id=injected>{{7*7}}</b>'
SPECIAL_CHARACTER_ID = f"../a&b=c#d?{MARKUP}"


def iter_page_urls(course, student=None):
    """Yield the URL of every page in the access rules, so that new pages are covered too."""
    for endpoint, rule in RULES.items():
        method, pattern = endpoint.split()
        query = rule.request.get("params", {})
        is_download = pattern.endswith(("/grades", "/feedback"))
        if method != "GET" or is_download or ("id" in query and not student):
            continue
        if "/compiled/" in pattern:  # These pages need an uploaded assignment.
            continue
        # The rules name a student whom these courses don't have.
        query = {name: student if value == "bob" else value for name, value in query.items()}
        encoded_parameters = "&".join(
            f"{name}={quote(value, safe='')}" for name, value in query.items()
        )
        yield f"{pattern.format(course=course, assignment='hw1')}?{encoded_parameters}"
    yield f"/courses/{course}/staff/assignments/resampling/settings"


def open_finished_page(page, url):
    """Open `url` or, if it starts a background job, the job's result."""
    while refresh := page.request.get(url).headers.get("refresh"):
        url = urljoin(url, refresh.partition("url=")[2])
    return page.goto(url)


@pytest.fixture(scope="module")
def server_url(server):
    with CourseServices(Settings(data_dir=server.data_dir), Catalog()) as services:
        populate_course(services, "full", 60)
        services.courses.save_course(ADMIN, "full", MARKUP, "UTC")
        (student,) = services.roster.enrol_members(
            ADMIN, "full", [MemberDetails(SPECIAL_CHARACTER_ID, f"0{MARKUP}", MARKUP)]
        )
        services.roster.enrol_members(
            ADMIN, "full", [MemberDetails(MARKUP, MARKUP, MARKUP)], "staff"
        )
        for prose_answer in services.manual_grading.list_manual_answers(ADMIN, "full", "hw1"):
            services.manual_grading.mark_answer(
                ADMIN, "full", "hw1", prose_answer.student, "k", 1, MARKUP
            )
        answers = {"k": MARKUP + "x" * 300, "e": MARKUP, "d": {MARKUP: 1}, MARKUP: 1, "a": 1}
        services.submissions.submit_answers(student.token, "full", "hw1", answers).result()
        services.manual_grading.set_override(
            ADMIN, "full", "hw1", SPECIAL_CHARACTER_ID, 1, "d", MARKUP
        )
        services.extensions.grant_extension(
            ADMIN, "full", "hw1", SPECIAL_CHARACTER_ID, Extension(attempts=1, reason=MARKUP)
        )
        services.courses.save_course(ADMIN, "empty", "Empty", "UTC")
        services.offerings.publish_offering(ADMIN, "empty", "hw1", Policy("personal"))
    return server.url


@pytest.mark.parametrize(
    ("course", "student", "width", "color_scheme"),
    [
        ("full", SPECIAL_CHARACTER_ID, 1200, "light"),
        ("full", SPECIAL_CHARACTER_ID, 320, "dark"),
        ("empty", "", 375, "light"),
    ],
    ids=["wide", "narrow and dark", "empty"],
)
def test_pages_are_accessible_fit_viewport_and_escape_text(
    server_url, new_page, course, student, width, color_scheme
):
    page = new_page(viewport={"width": width, "height": 800}, color_scheme=color_scheme)
    follow_sign_in_link(page, server_url, ADMIN_TOKEN)
    for url in iter_page_urls(course, student):
        assert open_finished_page(page, server_url + url).status == 200, url
        page.evaluate(
            "for (const details of document.querySelectorAll('details')) details.open = true"
        )
        assert page.locator("#injected").count() == 0, url
        assert course == "empty" or MARKUP in page.inner_text("body"), url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url
        assert_accessible(page)


def test_id_with_special_characters_round_trips_through_links_and_forms(server_url, page):
    follow_sign_in_link(page, server_url, ADMIN_TOKEN)
    page.goto(f"{server_url}/courses/full/staff/assignments/hw1")
    page.get_by_role("link", name=f"0{MARKUP}", exact=True).click()
    page.get_by_label("Score", exact=True).fill(MARKUP)
    page.get_by_label("Reason").fill(MARKUP)
    page.get_by_role("button", name="Override", exact=True).click()
    page.wait_for_selector("#error:focus")
    assert page.get_by_label("Score", exact=True).input_value() == MARKUP
    assert page.get_by_label("Reason").input_value() == MARKUP
    assert page.get_by_label("Score", exact=True).get_attribute("aria-invalid") == "true"
    assert_accessible(page)
    page.get_by_role("link", name="Change the extension").click()
    assert page.get_by_label("Student", exact=True).input_value() == SPECIAL_CHARACTER_ID


def test_every_form_requires_csrf_token(staff_client):
    staff_client.sign_in(ADMIN_TOKEN)
    staff_client.csrf = {"csrf": "0" * 64}
    entries_before = staff_client.services.courses.list_audit_entries(ADMIN, "stat")
    for endpoint in (endpoint for endpoint in RULES if endpoint.startswith("POST")):
        url = endpoint.split()[1].format(course="stat", assignment="hw1")
        response = staff_client.post(f"{url}?id=ann&student=ann&part=k")
        assert (response.status_code, "earlier sign-in" in get_main_text(response)) == (
            403,
            True,
        ), endpoint
    assert staff_client.services.courses.list_audit_entries(ADMIN, "stat") == entries_before


@pytest.mark.parametrize("text", ["", "%00", "%ED%A0%80", "-1", "9" * 400])
def test_invalid_query_or_form_values_cause_no_server_error(staff_client, text):
    staff_client.sign_in(ADMIN_TOKEN)
    staff_client.submit("ann", k="Noise.")
    parameter_names = (
        "id student part page cursor assignment q done format title timezone pasted name "
    )
    parameter_names += (
        "points reason comment number days due attempts seeds parts version column out_of"
    )
    encoded_parameters = "&".join(f"{name}={text}" for name in parameter_names.split())
    form_headers = {"Content-Type": "application/x-www-form-urlencoded"}
    for endpoint in (endpoint for endpoint in RULES if not endpoint.startswith("MOUNT")):
        method, pattern = endpoint.split()
        for query in (encoded_parameters, "id=ann&student=ann&part=k"):
            url = f"{pattern.format(course='stat', assignment='hw1')}?{query}"
            body = f"csrf={staff_client.csrf['csrf']}&{encoded_parameters}"
            response = staff_client.client.request(method, url, content=body, headers=form_headers)
            assert response.status_code < 500, endpoint
        staff_client.enrol_members(MemberDetails("ann"))
