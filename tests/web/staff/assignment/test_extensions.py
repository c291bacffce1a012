"""The extensions page."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from seedgrade.courses import Extension, Policy
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import (
    HW1_URL,
    get_form_error,
    get_form_fields,
    get_main_text,
)


@pytest.mark.parametrize("identifier", ["ann", " ANN@example.edu", "Lee, Ann"])
def test_extension_accepts_id_email_or_name(staff_client, identifier):
    staff_client.services.offerings.publish_offering(
        ADMIN, "stat", "hw1", Policy("shared", due=datetime(2027, 2, 1))
    )
    staff_client.post(
        f"{HW1_URL}/extensions", {"student": identifier, "due": "2027-02-03", "attempts": "2"}
    )
    expected = {"ann": Extension(due=datetime(2027, 2, 4, 4, 59, tzinfo=UTC), attempts=2)}
    assert staff_client.services.extensions.list_extensions(ADMIN, "stat", "hw1") == expected
    form = get_form_fields(staff_client.get(f"{HW1_URL}/extensions?student=ann"), "/extensions")
    assert "The extension is saved" in get_main_text(
        staff_client.post(f"{HW1_URL}/extensions", form)
    )
    assert staff_client.services.extensions.list_extensions(ADMIN, "stat", "hw1") == expected


def test_blank_form_does_not_replace_extension(staff_client):
    staff_client.post(f"{HW1_URL}/extensions", {"student": "ann", "attempts": "2"})
    response = staff_client.post(f"{HW1_URL}/extensions", {"student": "ann", "attempts": "1"})
    assert "has an extension already" in get_form_error(response)
    assert staff_client.services.extensions.list_extensions(ADMIN, "stat", "hw1") == {
        "ann": Extension(attempts=2)
    }


def test_extension_for_unknown_id_suggests_closest_student(staff_client):
    response = staff_client.post(f"{HW1_URL}/extensions", {"student": "429", "attempts": "1"})
    assert "The likely match is 00429" in get_form_error(response)
    assert staff_client.services.extensions.list_extensions(ADMIN, "stat", "hw1") == {}


@pytest.mark.parametrize(
    ("extension", "interim_due"),
    [
        (Extension(days=3), None),
        (Extension(due=datetime(2097, 2, 4, tzinfo=UTC)), None),
        (Extension(due=datetime(2097, 2, 4, tzinfo=UTC)), datetime(2097, 3, 1)),
    ],
)
def test_extra_time_survives_an_edit_while_it_has_no_effect(staff_client, extension, interim_due):
    services = staff_client.services

    def set_due(due):
        services.offerings.publish_offering(ADMIN, "stat", "hw1", Policy("shared", due=due))

    set_due(datetime(2097, 2, 1))
    services.extensions.grant_extension(ADMIN, "stat", "hw1", "ann", extension)
    set_due(interim_due)
    response = staff_client.get(f"{HW1_URL}/extensions?student=ann")
    assert "No extra time" in get_main_text(response)
    form = get_form_fields(response, "/extensions") | {"attempts": "1"}
    assert staff_client.post(f"{HW1_URL}/extensions", form).status_code == 200
    set_due(datetime(2097, 2, 1))
    status = services.extensions.list_extension_statuses(ADMIN, "stat", "hw1")["ann"]
    assert (status.extension, status.has_extra_time) == (replace(extension, attempts=1), True)
