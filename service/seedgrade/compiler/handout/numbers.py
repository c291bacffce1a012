"""Finds the numbers in prose, with the precision at which each is written."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

_WORDS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_NUMBER = re.compile(
    rf"""
    (?P<ignored> \0\w+\0 | \w+://[^\s)]+ | \]\([^\s)]+ | \d+(?:\.\d+){{2,}}
      | (?:\^|(?<=[^\W_])_)\{{?-?\d+ | ^[\s>\#*_]*\(?\d{{1,2}}[a-z]?[.)](?!\d)
      | \b(?:part|question|problem|exercise|task|homework|hw|lab|week|chapter|section|figure|table
            |page|equation|step)s?[ ~]\(?\d+(?:\.\d+)?
      | \d+\ (?:points?|pts|marks?|(?:significant\ )?(?:digits|figures)|decimals?)\b )
    | (?<![^\W_])(?<!\d\.)(?=\.?\d)
      (?P<whole> [1-9]\d{{0,2}}(?:(?:,|\{{,\}}|\\,)\d{{3}})+(?!\d) | \d{{1,30}} )?
      (?:(?:\.|\{{,\}}|(?<=\d),(?=\d+\b(?!,\d)))(?P<decimals>\d{{1,30}}))?
      (?:e(?P<exponent>[-+]?\d\d?)
        | \s*(?:\\times|\\cdot|[×x*])\s*10\^[{{(]?(?P<power>[-+]?\d\d?)[}})]? )?
      (?P<percent>\s?\\?%|\ per\ ?cent)?
    | \b(?P<word>{"|".join(_WORDS)})\b
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_APPROXIMATION = r"about|around|roughly|approximately|nearly|almost|near|close\ to|\\approx|[≈~]"
_APPROXIMATION_BEFORE = re.compile(rf"(?:{_APPROXIMATION})[\s$*_`−-]*$", re.IGNORECASE)
_RESULT_BEFORE = re.compile(
    rf"""(?: \b(?:is|are|was|were|be|equals?|gives?|get|got|obtain|wins?|won|only|just|under|over
                 |below|above|between) | {_APPROXIMATION} | [=:|&] ) [\s$*_`−-]*$""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class WrittenNumber:
    """The unsigned number at `text[start:end]`.

    Attributes:
        value: Its value, ignoring a percent sign.
        unit: The place value of its last significant digit.
        digit_count: The number of significant digits.
        has_decimals: Whether it has a decimal part.
        is_percent: Whether a percent sign follows it.
        is_approximate: Whether it follows a word such as "about".
        is_stated: Whether it follows a word or a sign that introduces a value, such as "is".
    """

    start: int
    end: int
    value: float
    unit: float
    digit_count: int
    has_decimals: bool
    is_percent: bool
    is_approximate: bool
    is_stated: bool

    def approximates(self, value: float) -> bool:
        """Return whether this is `value` rounded up or down, at up to three significant digits."""
        if self.digit_count <= 1:
            return abs(value - self.value) <= self.unit / 2
        unit = self.unit * 10 ** max(0, self.digit_count - 3)
        difference = abs(value - self.value)
        return difference < unit and not math.isclose(difference, unit)


def find_numbers(text: str) -> Iterator[WrittenNumber]:
    """Yield the numbers in `text`, except those in a label, a reference, a URL or a subscript."""
    for match in _NUMBER.finditer(text):
        if match["ignored"] or not match[0]:
            continue
        before = text[max(0, match.start() - 30) : match.start()]
        is_approximate = bool(_APPROXIMATION_BEFORE.search(before))
        whole, decimals = re.sub(r"\D", "", match["whole"] or ""), match["decimals"] or ""
        if match["word"]:
            whole = str(_WORDS.index(match["word"].lower()) + 2)
        digits = (whole + decimals).lstrip("0")
        exponent = int(match["exponent"] or match["power"] or 0) - len(decimals)
        if is_approximate and not decimals:
            exponent += len(digits) - len(digits.rstrip("0"))
            digits = digits.rstrip("0")
        yield WrittenNumber(
            start=match.start(),
            end=match.end(),
            value=float(f"{digits or 0}e{exponent}"),
            unit=10.0**exponent,
            digit_count=len(digits),
            has_decimals=bool(decimals),
            is_percent=bool(match["percent"]),
            is_approximate=is_approximate,
            is_stated=bool(_RESULT_BEFORE.search(before)),
        )
