"""The copy detection page."""

from seedgrade.courses import Policy
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import (
    HW1_URL,
    get_main_text,
)


def test_copy_flag_names_both_students(staff_client):
    assert "only with personal seeds" in get_main_text(staff_client.get(f"{HW1_URL}/sharing"))
    staff_client.services.offerings.publish_offering(ADMIN, "stat", "hw1", Policy("personal"))
    assert "Nobody's answers fit" in get_main_text(staff_client.get(f"{HW1_URL}/sharing?search=1"))
    staff_client.submit(
        "00429",
        d=staff_client.services.student_assignments.get_solution(ADMIN, "stat", "hw1", "ann").key[
            "d"
        ],
    )
    assert "Inés Quill 00429 Ann Lee ann d under 1 in" in get_main_text(
        staff_client.get(f"{HW1_URL}/sharing?search=1")
    )
    assert "Copy flag. This student's answers to part d fit the seeds of Ann Lee" in get_main_text(
        staff_client.get(f"{HW1_URL}/student?id=00429")
    )
    assert "Named in a copy flag" in get_main_text(staff_client.get(f"{HW1_URL}/student?id=ann"))
