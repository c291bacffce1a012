"""Decoding of a submission's bytes into raw answers, within limits on size and nesting."""

import json
import math
import re
from typing import Any

from seedgrade.errors import UserError
from seedgrade.formatting import quote_value

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 16
MAX_VALUES = 50_000

_EXAMPLE = '{"answers": {"a": 1.23}}'
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class InvalidSubmissionError(UserError):
    """A submission can't be decoded. `malformed` is true if it is not valid JSON."""

    def __init__(self, message: str, *, malformed: bool = False) -> None:
        super().__init__(message)
        self.malformed = malformed


class SubmissionTooLargeError(InvalidSubmissionError):
    """A submission exceeds `MAX_BYTES` or `MAX_VALUES`."""

    pass


def decode_submission(body: bytes | str, allow_bare: bool = False) -> dict[str, Any]:
    """Return the raw answers by part name from the JSON `body`.

    With `allow_bare`, an object with no "answers" member is taken as the answers.

    Raises:
        InvalidSubmissionError: `body` is invalid JSON, exceeds a limit or has the wrong shape.
    """
    return extract_answers(decode_json(body), allow_bare)


def extract_answers(document: Any, allow_bare: bool = False) -> dict[str, Any]:
    """Perform `decode_submission` on a `document` that `decode_json` returned."""
    if not isinstance(document, dict):
        raise InvalidSubmissionError(f"A submission is a JSON object, such as {_EXAMPLE}.")
    if "answers" not in document:
        if allow_bare:
            return document
        raise InvalidSubmissionError(
            f'The submission has no "answers". It should look like {_EXAMPLE}.'
        )
    answers = document["answers"]
    if not isinstance(answers, dict):
        raise InvalidSubmissionError(
            f'"answers" must be an object with a key for each part: {_EXAMPLE}.'
        )
    return answers


def decode_json(body: bytes | str) -> Any:
    """Decode `body` into values that can be stored and serialized again.

    NUL and lone surrogates become U+FFFD. Non-finite numbers and very long integers become strings.

    Raises:
        InvalidSubmissionError: `body` is invalid JSON, is nested deeper than `MAX_DEPTH`, or
            repeats a name with different values.
        SubmissionTooLargeError: `body` exceeds `MAX_BYTES` or `MAX_VALUES`.
    """
    if len(body) > MAX_BYTES:
        raise SubmissionTooLargeError(f"The submission is over the limit of {MAX_BYTES:,} bytes.")
    try:
        text = body if isinstance(body, str) else body.decode(json.detect_encoding(body))
        # Each value but the last is followed by a comma, and counting is faster than decoding.
        if text.count(",") > MAX_VALUES and _JSON_STRING.sub("", text).count(",") > MAX_VALUES:
            raise _build_value_count_error()
        document = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        location = f"line {error.lineno}, column {error.colno}"
        message = f"This is not valid JSON: {error.msg.removesuffix(' at')} at {location}."
        raise InvalidSubmissionError(message, malformed=True) from None
    except UnicodeDecodeError:
        raise InvalidSubmissionError(
            "This is not valid JSON: it isn't UTF-8.", malformed=True
        ) from None
    except RecursionError:
        raise _build_depth_error() from None
    if text.count("[") + text.count("{") > MAX_DEPTH or text.count(",") >= MAX_VALUES - MAX_DEPTH:
        _check_limits(document)
    return _replace_unstorable(document) if "\\u" in text else document


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for name, value in pairs:
            if members[name] != value:
                raise InvalidSubmissionError(
                    f"{quote_value(name)} is given twice, with different values."
                )
    return members


def _parse_float(text: str) -> float | str:
    """Keep an overflowing number as text, so that it invalidates only its own part."""
    value = float(text)
    return value if math.isfinite(value) else text


def _parse_integer(text: str) -> int | str:
    return int(text) if len(text) < 19 else text


_DECODER = json.JSONDecoder(
    object_pairs_hook=_build_object,
    parse_float=_parse_float,
    parse_int=_parse_integer,
    parse_constant=str,
)


def _check_limits(document: Any) -> None:
    level, value_count = [document], 0
    for _ in range(MAX_DEPTH + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return
        value_count += sum(map(len, containers))
        if value_count > MAX_VALUES:
            raise _build_value_count_error()
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise _build_depth_error()


def _build_value_count_error() -> InvalidSubmissionError:
    return SubmissionTooLargeError(f"The JSON is over the limit of {MAX_VALUES:,} values.")


def _build_depth_error() -> InvalidSubmissionError:
    return InvalidSubmissionError(
        f"The JSON is nested deeper than the limit of {MAX_DEPTH} levels."
    )


def _replace_unstorable(value: Any) -> Any:
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {
            _replace_unstorable(name): _replace_unstorable(item) for name, item in value.items()
        }
    if isinstance(value, list):
        return [_replace_unstorable(item) for item in value]
    return value
