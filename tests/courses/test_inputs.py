from zoneinfo import ZoneInfo

import pytest

from seedgrade.catalog.variant import Variant
from seedgrade.courses import Extension, ExtensionInput, InvalidValueError, Policy, PolicyInput
from tests.courses.course_fixture import parse_naive, parse_utc


def test_policy_input_has_the_fields_and_defaults_of_policy():
    assert PolicyInput.model_fields.keys() == {*vars(Policy("shared")), *vars(Variant("hw1"))}
    assert PolicyInput.from_fields(seeds="shared").to_policy() == Policy("shared")


def test_extension_input_has_the_fields_and_defaults_of_extension():
    assert ExtensionInput.model_fields.keys() == vars(Extension()).keys()
    assert ExtensionInput.from_fields().to_extension() == Extension()


def test_date_opens_at_start_of_day_and_is_due_at_end_of_day():
    date = "2027-02-01"
    policy = PolicyInput.from_fields(seeds="shared", opens=date, due=date, closes=date).to_policy()
    assert policy.opens == parse_naive("2027-02-01 00:00")
    assert policy.due == policy.closes == parse_naive("2027-02-01 23:59")
    assert ExtensionInput.from_fields(due=date).to_extension().due == policy.due


@pytest.mark.parametrize("utc_text", ["2026-11-01 04:00", "2026-11-01 05:30", "2026-11-01 06:30"])
def test_datetime_keeps_its_instant_at_midnight_and_in_the_repeated_hour(utc_text):
    due = parse_utc(utc_text).astimezone(ZoneInfo("America/New_York"))
    policy = PolicyInput.from_fields(seeds="shared", due=due).to_policy()
    assert policy.due.timestamp() == due.timestamp()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"seeds": "mine"}, "seeds: Input should be 'shared', 'personal' or 'student'"),
        ({"deu": "2027-02-01"}, "deu: Extra inputs"),
        ({"max_attempts": True}, "max_attempts: Input should be a valid integer"),
        ({"points": {"d": "4"}}, "points.d: Input should be a valid number"),
        ({"due": "1/2/27"}, "'1/2/27' is not a time"),
    ],
)
def test_invalid_policy_input_names_the_cause(fields, message):
    with pytest.raises(InvalidValueError, match=message):
        PolicyInput.from_fields(**{"seeds": "shared"} | fields).to_policy()
