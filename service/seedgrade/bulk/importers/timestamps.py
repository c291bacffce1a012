"""Parsing of submission times. A date such as 01/02/2027 needs the file to establish its order."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

lazy from dateutil import parser

DateOrder = Literal["day-first", "month-first"]

_NUMERIC_DATE = re.compile(r"\s*(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "BST": 1}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# In French, Spanish, German, Italian, Portuguese and Dutch, which an LMS may write dates in.
_MONTH_TRANSLATIONS = {
    "January": "janvier janv enero ene januar jänner gennaio gen janeiro januari",
    "February": "février févr febrero februar febbraio fevereiro fev februari",
    "March": "mars marzo märz mär março maart mrt",
    "April": "avril avr abril abr aprile",
    "May": "mai mayo maggio mag maio mei",
    "June": "juin junio juni giugno giu junho",
    "July": "juillet juil julio juli luglio lug julho",
    "August": "août agosto ago augustus",
    "September": "septembre septiembre settembre set setembro",
    "October": "octobre octubre oktober okt ottobre ott outubro out",
    "November": "novembre noviembre novembro",
    "December": "décembre déc diciembre dic dezember dez dicembre dezembro",
    "": "de à às um",
}
_ENGLISH_WORDS = {
    word: english for english, words in _MONTH_TRANSLATIONS.items() for word in words.split()
}
_WORD = re.compile(r"[^\W\d_]+")


class DateOrderDetector:
    """Infers from all of a file's dates whether the day or the month comes first."""

    def __init__(self) -> None:
        self._day_first_candidates = {False, True}

    def register_timestamp(self, text: str) -> RawTimestamp | None:
        """Use `text` as evidence of the date order, and wrap it. Return None if it is blank."""
        if date := _NUMERIC_DATE.match(text):
            if int(date[1]) > 12 or date[2] == ".":
                self._day_first_candidates.discard(False)
            elif int(date[3]) > 12:
                self._day_first_candidates.discard(True)
        return RawTimestamp(text.strip(), self) if text.strip() else None

    def assume_order(self, date_order: DateOrder) -> None:
        """Use `date_order`, unless the file's own dates establish one order."""
        if len(self._day_first_candidates) == 2:
            self._day_first_candidates = {date_order == "day-first"}

    def parse_candidates(self, text: str) -> list[datetime]:
        """Return the month-first and day-first values of `text`, or [] if it cannot be parsed.

        The two values are equal if the order is known or irrelevant.
        """
        orders = (
            sorted(self._day_first_candidates or (False, True))
            if _NUMERIC_DATE.match(text)
            else [False]
        )
        try:
            return [_parse_timestamp(text, orders[0]), _parse_timestamp(text, orders[-1])]
        except ValueError, OverflowError, OSError:
            return []


@dataclass(frozen=True, slots=True)
class RawTimestamp:
    """A timestamp as written. Parsing is deferred until the whole file has been seen."""

    text: str
    detector: DateOrderDetector

    @property
    def time(self) -> datetime | None:
        """The parsed time: naive if it names no zone, and None if unreadable or ambiguous."""
        candidates = set(self.detector.parse_candidates(self.text))
        return candidates.pop() if len(candidates) == 1 else None

    def compare_time(self, other: RawTimestamp) -> int | None:
        """Return 1 if this is later than `other`, -1 if earlier, 0 if equal and None if unknown."""
        orders = set()
        own_candidates, other_candidates = (
            self.detector.parse_candidates(self.text),
            other.detector.parse_candidates(other.text),
        )
        for own_time, other_time in zip(own_candidates, other_candidates, strict=False):
            if (own_time.tzinfo is None) != (other_time.tzinfo is None):
                return None
            if own_time == other_time:
                orders.add(0)
            else:
                orders.add(1 if own_time > other_time else -1)
        return orders.pop() if len(orders) == 1 else None


def _parse_timestamp(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(86400 * float(text.replace(",", "."))))
    if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text):
        return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    # Google Forms writes GMT+1 for UTC+1, but dateutil would invert the sign, as POSIX does.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text[:80])
    text = _WORD.sub(lambda word: _ENGLISH_WORDS.get(word[0].lower(), word[0]), text)
    time = parser.parse(text, dayfirst=day_first, default=datetime.min, tzinfos=_resolve_utc_offset)
    if time.year < 1970:
        raise ValueError(f"text must contain a date in or after 1970, got {text!r}")
    time.utcoffset()  # Raises for an offset of a day or more.
    return time


def _resolve_utc_offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is None and name in _ZONE_HOURS:
        return _ZONE_HOURS[name] * 3600
    return seconds
