"""Parsing, localization and formatting of times in a course's time zone."""

from datetime import date, datetime, time
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from seedgrade.courses.errors import InvalidValueError

LAST_MINUTE = time(23, 59)
SUPPORTED_YEARS = range(1970, 9000)


@cache
def _index_time_zones() -> dict[str, str]:
    """Map each case-folded IANA time zone name to its canonical spelling."""
    return {name.casefold(): name for name in available_timezones() - {"localtime", "Factory"}}


def list_time_zones() -> list[str]:
    """Return the sorted names of the time zones that a course can use."""
    return sorted(_index_time_zones().values())


def get_time_zone(name: str) -> ZoneInfo:
    """Look up an IANA time zone, ignoring case and accepting spaces for underscores.

    Raises:
        InvalidValueError: No time zone has this name.
    """
    key = _index_time_zones().get(name.strip().replace(" ", "_").casefold())
    if key is None:
        raise InvalidValueError(
            f"{name[:60]!r} is not a time zone. Give one such as America/New_York."
        )
    return ZoneInfo(key)


def parse_datetime(text: str, is_deadline: bool = True) -> datetime:
    """Parse an ISO 8601 date or time. A date alone means 23:59 if `is_deadline`, else 00:00.

    Raises:
        InvalidValueError: `text` is not ISO 8601.
    """
    text = text.strip()
    try:
        return datetime.combine(date.fromisoformat(text), LAST_MINUTE if is_deadline else time())
    except ValueError:
        pass
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise InvalidValueError(
            f"{text[:60]!r} is not a time. Write it like 2027-02-01 23:59."
        ) from None


def localize_datetime(value: datetime, zone: ZoneInfo, is_deadline: bool = True) -> datetime:
    """Convert an aware datetime to `zone`, or interpret a naive datetime in `zone`.

    A local time that a daylight saving transition repeats or skips resolves in the student's
    favour: to the later instant if `is_deadline`, and otherwise to the earlier one.

    Raises:
        InvalidValueError: The year is not in SUPPORTED_YEARS.
    """
    if value.year not in SUPPORTED_YEARS:
        raise InvalidValueError(
            f"The year must be from {SUPPORTED_YEARS[0]} to {SUPPORTED_YEARS[-1]}."
        )
    if value.tzinfo:
        return value.astimezone(zone)
    timestamps = [value.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1)]
    return datetime.fromtimestamp(max(timestamps) if is_deadline else min(timestamps), zone)


def format_datetime(value: datetime) -> str:
    """Format an aware datetime for messages, such as `2027-02-01 23:59 EST`."""
    return f"{value:%Y-%m-%d %H:%M %Z}"
