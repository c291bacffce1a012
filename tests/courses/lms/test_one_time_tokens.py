from datetime import timedelta

import pytest
from pydantic import Field, ValidationError

from seedgrade.courses import ForbiddenError
from seedgrade.courses.lms.one_time_tokens import TokenPayload


class ExamplePayload(TokenPayload):
    kind = "Example"
    lifetime = timedelta(minutes=1)
    invalid_message = "The token is invalid."

    text: str = Field(alias="stored_text")


def test_token_is_single_use_unless_consuming_block_raises(lms_course):
    tokens, payload = lms_course.lms.one_time_tokens, ExamplePayload(text="a")
    secret = tokens.issue_token(payload)
    with pytest.raises(RuntimeError), tokens.consume_on_success(ExamplePayload, secret):
        raise RuntimeError
    assert tokens.consume_token(ExamplePayload, secret) == payload
    with pytest.raises(ForbiddenError, match="is invalid"):
        tokens.consume_token(ExamplePayload, secret)


def test_token_expires_after_its_lifetime(lms_course):
    tokens = lms_course.lms.one_time_tokens
    secret = tokens.issue_token(ExamplePayload(text="a"))
    lms_course.now += timedelta(seconds=59)
    assert tokens.get_payload(ExamplePayload, secret).text == "a"
    lms_course.now += timedelta(seconds=1)
    with pytest.raises(ForbiddenError):
        tokens.get_payload(ExamplePayload, secret)


def test_token_is_matched_by_kind_and_not_by_class_name(lms_course):
    class RenamedPayload(ExamplePayload):
        pass

    class OtherPayload(ExamplePayload):
        kind = "Other"

    tokens = lms_course.lms.one_time_tokens
    secret = tokens.issue_token(ExamplePayload(text="a"))
    with pytest.raises(ForbiddenError):
        tokens.consume_token(OtherPayload, secret)
    assert tokens.consume_token(RenamedPayload, secret).text == "a"


def test_payload_with_unknown_field_or_version_is_rejected_and_kept(lms_course):
    class ExtendedPayload(ExamplePayload):
        added_field: int = 1

    class NewerPayload(ExamplePayload):
        version: int = 2

    tokens = lms_course.lms.one_time_tokens
    for payload_type, field_name in [(ExtendedPayload, "added_field"), (NewerPayload, "version")]:
        secret = tokens.issue_token(payload_type(text="a"))
        with pytest.raises(ValidationError, match=field_name):
            tokens.consume_token(ExamplePayload, secret)
        assert tokens.consume_token(payload_type, secret).text == "a"
