"""The settings page."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seedgrade.courses import Extension, Policy
from tests.api.course_client import ADMIN_HEADERS
from tests.support.servers import ADMIN_TOKEN
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import HW1_URL, get_form_error, get_form_fields, get_main_text

SETTINGS_URL = f"{HW1_URL}/settings"


def save_settings(staff_client, **changes):
    return staff_client.post(
        SETTINGS_URL, get_form_fields(staff_client.get(SETTINGS_URL), "/settings") | changes
    )


def test_form_sets_every_policy_field_in_course_time_zone(staff_client):
    scoring_fields = {
        "points.d": "2,5",
        "attempts.e": "3",
        "late_penalty": "10 %",
        "follow_through": "0",
    }
    date_fields = {"opens": "2027-01-25", "due": "2027-02-01", "closes": "2027-07-01"}
    save_settings(
        staff_client,
        max_attempts="",
        parts=["d", "e"],
        closes_time="12:00",
        **scoring_fields,
        **date_fields,
    )
    assert staff_client.get_policy() == Policy(
        "shared",
        max_attempts=None,
        opens=datetime(2027, 1, 25, 5, tzinfo=UTC),
        due=datetime(2027, 2, 2, 4, 59, tzinfo=UTC),
        closes=datetime(2027, 7, 1, 16, tzinfo=UTC),
        late_penalty=0.1,
        points={"d": 2.5},
        parts=("d", "e"),
        follow_through=0,
        part_attempts={"e": 3},
    )


FRACTIONS = st.integers(0, 1000).map(lambda thousandths: thousandths / 1000)
PARTS = st.sampled_from("abcdefghijk")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.builds(
        Policy,
        seeds=st.sampled_from(["shared", "personal"]),
        max_attempts=st.none() | st.integers(1, 1_000_000),
        due=st.integers(0, 10**8).map(lambda s: datetime(2027, 1, 1) + timedelta(seconds=s)),
        late_penalty=FRACTIONS,
        follow_through=st.none() | FRACTIONS,
        points=st.dictionaries(PARTS, FRACTIONS),
        part_attempts=st.dictionaries(PARTS, st.integers(1, 9)),
        parts=st.none() | st.sets(PARTS, min_size=1, max_size=10).map(sorted).map(tuple),
    )
)
def test_saving_unchanged_form_preserves_policy(staff_client, policy):
    stored = staff_client.services.offerings.publish_offering(ADMIN, "stat", "hw1", policy)[
        0
    ].policy
    assert "Saved." in get_main_text(save_settings(staff_client))
    assert staff_client.get_policy() == stored


@pytest.mark.parametrize(
    ("field", "value", "expected_message"),
    [
        ("max_attempts", "2.5", "Attempts at each part: give a whole number."),
        ("max_attempts", "0", "The number of attempts must be from 1"),
        ("max_attempts", "1e999", "is not a usable number"),
        ("points.d", "nan", 'Points for part d: "nan" is not a usable number.'),
        ("points.d", "50%", "is a percentage"),
        ("late_penalty", "110", "give a percentage from 0 to 100"),
        ("late_penalty", "10", "A late penalty needs a due time."),
        ("due_time", "12:00", "Due: give a date as well as a time"),
        ("due", "1/2/2027", "is not a time"),
        ("due", "0027-02-01", "The year must be"),
    ],
)
def test_invalid_field_is_reported_and_form_values_are_preserved(
    staff_client, field, value, expected_message
):
    form = get_form_fields(staff_client.get(SETTINGS_URL), "/settings")
    form |= {field: [value], "parts": ["d", "k"], "seeds": ["personal"]}
    response = staff_client.post(SETTINGS_URL, form)
    assert expected_message in get_form_error(response)
    assert get_form_fields(response, "/settings") == form
    assert staff_client.get_policy() == Policy("shared")


def test_only_the_admin_can_force_the_release_of_a_live_key(staff_client, seedgrade):
    services = staff_client.services
    services.courses.save_course(ADMIN, "other", "Other", "UTC")
    services.offerings.publish_offering(ADMIN, "other", "hw1", Policy("shared"))
    assert "Force the release" not in staff_client.post(f"{HW1_URL}/release").text
    assert staff_client.post(f"{HW1_URL}/release", {"force": "yes"}).status_code == 403

    staff_client.sign_in(ADMIN_TOKEN)
    response = staff_client.post(f"{HW1_URL}/release")
    assert "Another course" in get_form_error(response, 409)
    assert "Force the release" in response.text
    api_url = "/api/v1/courses/stat/assignments/hw1/release"
    assert staff_client.client.put(api_url, headers=ADMIN_HEADERS).status_code == 409
    assert "Another course" in seedgrade("assignment", "release", "stat", "hw1").stderr
    assert not services.offerings.get_offering(ADMIN, "stat", "hw1").released

    for force_release in (
        lambda: staff_client.post(f"{HW1_URL}/release", {"force": "yes"}),
        lambda: staff_client.client.put(f"{api_url}?force=true", headers=ADMIN_HEADERS),
        lambda: seedgrade("assignment", "release", "stat", "hw1", "--force"),
    ):
        force_release()
        assert services.offerings.get_offering(ADMIN, "stat", "hw1").released
        staff_client.post(f"{HW1_URL}/hide")


def test_release_is_blocked_by_active_extension_and_is_reversible(staff_client):
    policy = Policy("shared", due=datetime.now(UTC).replace(microsecond=0) - timedelta(days=3))
    staff_client.services.offerings.publish_offering(ADMIN, "stat", "hw1", policy)
    staff_client.services.extensions.grant_extension(
        ADMIN, "stat", "hw1", "ann", Extension(days=30)
    )
    assert "cut short the extension of ann" in get_form_error(
        staff_client.post(f"{HW1_URL}/release"), 409
    )
    staff_client.post(f"{HW1_URL}/extensions/end?student=ann")
    for action, state in (("release", "released"), ("hide", "closed"), ("withdraw", "withdrawn")):
        staff_client.post(f"{HW1_URL}/{action}")
        assert staff_client.services.offerings.get_offering(ADMIN, "stat", "hw1").state == state
    save_settings(staff_client)
    assert staff_client.services.offerings.get_offering(ADMIN, "stat", "hw1").state == "closed"
