import json

import pytest
from pydantic import ValidationError

from seedgrade.lti.token_payloads import LoginState, PickerState, RegistrationInvitation

LMS_URL = "https://lms.example.edu"
# The payloads as release 0.1.0 stored them, by kind.
STORED_PAYLOADS = {
    "Login": {"issuer": LMS_URL, "client_id": "tool", "nonce": "n", "browser": "b", "again": "/"},
    "Choice": {
        "who": {"role": "staff", "id": "u1", "course": "c", "name": "Di", "token_digest": None},
        "frames": [LMS_URL],
        "link": "7",
        "named": "hw1",
        "deep_link": {
            "issuer": LMS_URL,
            "client_id": "tool",
            "deployment": "1",
            "family": "moodle",
            "return_url": f"{LMS_URL}/return",
            "data": {"opaque": [1, "two"]},
        },
    },
    "Invitation": {"url": "https://tool.example.edu", "name": "LMS", "origin": LMS_URL},
}
PAYLOAD_TYPES = [LoginState, PickerState, RegistrationInvitation]


@pytest.mark.parametrize("payload_type", PAYLOAD_TYPES)
def test_unversioned_payload_round_trips_as_version_1(payload_type):
    stored = STORED_PAYLOADS[payload_type.kind]
    payload = payload_type.model_validate_json(json.dumps(stored))
    assert json.loads(payload.model_dump_json(exclude_unset=True)) == stored
    assert json.loads(payload.model_dump_json())["version"] == 1


@pytest.mark.parametrize("payload_type", PAYLOAD_TYPES)
@pytest.mark.parametrize("field_name", ["unknown_field", "version"])
def test_unknown_field_or_version_is_rejected(payload_type, field_name):
    stored = STORED_PAYLOADS[payload_type.kind] | {field_name: 2}
    with pytest.raises(ValidationError, match=field_name):
        payload_type.model_validate_json(json.dumps(stored))


@pytest.mark.parametrize("key", ["who", "deep_link"])
def test_unknown_nested_field_is_rejected(key):
    stored = STORED_PAYLOADS["Choice"]
    stored = stored | {key: stored[key] | {"unknown_field": 1}}
    with pytest.raises(ValidationError, match="unknown_field"):
        PickerState.model_validate_json(json.dumps(stored))
