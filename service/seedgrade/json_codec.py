"""JSON serialization for responses, exports and stored columns."""

from pydantic_core import to_json


def dump_json(value: object, indent: int | None = None) -> bytes:
    """Serialize `value`, which may contain dataclasses and datetimes, as UTF-8 JSON.

    NaN and infinity become `null`. Stored attempt fingerprints are hashes of these exact bytes.
    """
    return to_json(value, indent=indent, inf_nan_mode="null")
