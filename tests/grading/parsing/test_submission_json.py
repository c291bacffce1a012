import json

import pytest
from pydantic_core import from_json

from seedgrade.grading.parsing.submission_json import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_VALUES,
    InvalidSubmissionError,
    SubmissionTooLargeError,
    decode_json,
    decode_submission,
)
from seedgrade.json_codec import dump_json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_encodings_are_decoded(encoding):
    assert decode_submission('{"answers": {"k": "σ"}}'.encode(encoding)) == {"k": "σ"}


@pytest.mark.parametrize(
    ("body", "message", "malformed"),
    [
        (b'{"answers":\n {"e": 8.97,}}', "line 2", True),
        (b"", "not valid JSON", True),
        (b'{"answers": {"k": "\xe9"}}', "UTF-8", True),
        (b"[1]", "JSON object", False),
        (b'{"e": 1}', 'no "answers"', False),
        (b'{"answers": [1]}', "must be an object", False),
        (b'{"answers": {"e": 1, "e": 2}}', '"e" is given twice', False),
        (b"[" * 100_000, "nested deeper", False),
    ],
    ids=range(8),
)
def test_errors_state_their_cause(body, message, malformed):
    with pytest.raises(InvalidSubmissionError, match=message) as error_info:
        decode_submission(body)
    assert error_info.value.malformed == malformed


def test_limits_are_exact():
    assert decode_json("[" * MAX_DEPTH + "1" + "]" * MAX_DEPTH)
    with pytest.raises(InvalidSubmissionError, match="nested"):
        decode_json("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1))
    assert decode_json("1".ljust(MAX_BYTES)) == 1
    assert len(decode_json(json.dumps([0] * MAX_VALUES))) == MAX_VALUES
    for body in ("1".ljust(MAX_BYTES + 1), json.dumps([0] * (MAX_VALUES + 1))):
        with pytest.raises(SubmissionTooLargeError):
            decode_json(body)


def test_decoded_values_can_be_serialized():
    body = '[NaN, -Infinity, 1e999, %s, "a\\u0000\\ud800", "\\ud83d\\ude00"]' % ("9" * 5000)
    expected = ["NaN", "-Infinity", "1e999", "9" * 5000, "a\ufffd\ufffd", "😀"]
    assert from_json(dump_json(decode_json(body))) == expected
