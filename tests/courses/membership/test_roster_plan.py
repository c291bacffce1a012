"""Class lists: each row's classification, and the equality of a preview and its application."""

from dataclasses import replace
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from seedgrade.courses.membership.roster_plan import MemberDetails, RosterOptions, RosterPlan
from seedgrade.courses.versions import StaleVersionError
from seedgrade.store.members import Member
from tests.courses.course_fixture import ADMIN

MEMBERS = {
    member.id: member
    for member in [
        Member("c", "0011", "student", "Varn, Ilse", "ivarn@example.edu", True, "A"),
        Member("c", "0012", "student", "Míro Ölek", "", True, "B"),
        Member("c", "0013", "student", "Tam Brell", "tbrell@example.edu", False),
        Member("c", "ta", "staff", "Bo Diaz", "bo@example.edu", True),
    ]
}


def plan_roster(*people, **options):
    return RosterPlan("c", people, MEMBERS, RosterOptions(**options))


@pytest.mark.parametrize(
    ("person", "status", "applied"),
    [
        (MemberDetails("0014", "Nora Bay"), "new", True),
        (MemberDetails("0014", "Ilse Varn", "ilse2@example.edu"), "new", True),
        (MemberDetails("0011"), "unchanged", False),
        (MemberDetails("0011", "Ilse Dorn", "idorn@example.edu", "B"), "changed", True),
        (MemberDetails("0011", "Kit Dorn", "IVARN@example.edu"), "changed", True),
        (MemberDetails("0013"), "returning", True),
        (MemberDetails("11"), "duplicate", False),
        (MemberDetails("13.0"), "duplicate", False),
        (MemberDetails("ivarn@example.edu"), "duplicate", False),
        (MemberDetails("9001", "I. V.", "IVarn@example.edu"), "duplicate", False),
        (MemberDetails("m@example.edu", "Olek, Miro", "m@example.edu"), "duplicate", False),
        (MemberDetails("i@example.org", "Ilse Varn", "i@example.org"), "duplicate", False),
        (MemberDetails("9002", "Bo Diaz", "bo@example.edu"), "duplicate", False),
        (MemberDetails("0011", "Nora Bay"), "conflict", False),
        (MemberDetails("0012", "", "ivarn@example.edu"), "conflict", False),
        (MemberDetails("0013", "Nora Bay"), "conflict", False),
        (MemberDetails("ta", "Nora Bay"), "staff", False),
    ],
)
def test_row_classification(person, status, applied):
    plan = plan_roster(person)
    assert (plan.rows[0].status, plan.rows[0].applied) == (status, applied)
    changed_ids = [
        member.id for member in plan.members.values() if member != MEMBERS.get(member.id)
    ]
    assert changed_ids == ([person.id] if applied else [])


def test_namesakes_on_separate_rows_are_two_people():
    plan = plan_roster(MemberDetails("0012"), MemberDetails("0020", "Míro Ölek"))
    assert [row.status for row in plan.rows] == ["unchanged", "new", "missing"]


def test_student_matched_by_a_held_row_is_not_dropped():
    people = [MemberDetails("11"), MemberDetails("0013", "Míro Ölek")]
    assert plan_roster(*people, drop_missing=True).members == {}


def test_duplicate_can_be_merged_or_enrolled():
    person = MemberDetails("m@example.edu", "Miro Olek", "m@example.edu")
    assert plan_roster(person, merge_duplicates=True).members == {
        "0012": replace(MEMBERS["0012"], name="Miro Olek", email="m@example.edu")
    }
    assert list(plan_roster(person, accept={person.id}).members) == [person.id]


def test_stale_preview_is_not_applied(course):
    version = course.services.courses.get_version(ADMIN, "stats")
    course.enrol("cy")
    with pytest.raises(StaleVersionError, match="Name: none -> Cy"):
        course.services.roster.update_roster(
            ADMIN, "stats", [MemberDetails("ann")], RosterOptions(drop_missing=True), version
        )
    assert course.get_principal("cy").id == "cy"


IDS = st.sampled_from(["007", "7", "008", "009", "ann", "ANN", "a@x.edu"])
PEOPLE = st.lists(
    st.builds(
        MemberDetails,
        IDS,
        st.sampled_from(["", "Ann Lee", "Lee, Ann", "Bo Diaz", "Ann Fox"]),
        st.sampled_from(["", "a@x.edu", "b@x.edu"]),
        st.sampled_from(["", "A", "B"]),
    ),
    min_size=1,
    max_size=5,
    unique_by=lambda person: person.id,
)
OPTIONS = st.builds(
    RosterOptions, st.booleans(), st.booleans(), st.sets(IDS, max_size=3), st.sets(IDS, max_size=1)
)
COURSE_NUMBERS = count()


@settings(
    max_examples=25,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(steps=st.lists(st.tuples(PEOPLE, OPTIONS), min_size=2, max_size=4))
def test_preview_equals_applied_result_and_stores_nothing(course, steps):
    services, course_id = course.services, f"c{next(COURSE_NUMBERS)}"
    services.courses.save_course(ADMIN, course_id, "", "UTC")

    def get_stored_state():
        members = services.roster.list_members(ADMIN, course_id, include_removed=True)
        return members, services.courses.get_version(ADMIN, course_id)

    for people, options in steps:
        state = get_stored_state()
        preview = services.roster.update_roster(ADMIN, course_id, people, options, dry_run=True)
        assert get_stored_state() == state
        applied = services.roster.update_roster(ADMIN, course_id, people, options, state[1])
        students = [replace(student, token=None) for student in applied.students]
        assert preview == replace(applied, students=students)
        changed_members = set(get_stored_state()[0]) - set(state[0])
        changing_rows = [
            row
            for row in preview.rows
            if row.applied and (row.changes or row.status != "duplicate")
        ]
        assert (
            len(changing_rows) <= len(changed_members) <= sum(row.applied for row in preview.rows)
        )
