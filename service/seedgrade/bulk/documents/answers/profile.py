"""What is known about a part without any student's seeds."""

import math
import re
from dataclasses import dataclass

from reference.answer_types import AnswerType, AnswerValues, Counts, NumericType
from seedgrade.grading.parsing.answers import ParsedAnswer

_MIN_RELATIVE_MARGIN = 0.25


@dataclass(frozen=True, slots=True)
class PartPlausibility:
    """A part's question, and the range of its answer over unrelated seeds.

    Attributes:
        ranges: The plausible interval for each label. Empty if the answer is the same on all
            seeds, since an interval would then give the key away.
        count_total: What a part's counts add up to; 0 if that depends on the seeds.
    """

    answer_type: AnswerType
    prompt: str
    is_optional: bool
    ranges: tuple[tuple[float, float], ...] = ()
    count_total: float = 0

    @classmethod
    def from_samples(
        cls, answer_type: AnswerType, prompt: str, points: float, samples: list[AnswerValues]
    ) -> PartPlausibility:
        """Build a profile from the part's answers on unrelated seeds."""
        ranges = []
        if isinstance(answer_type, NumericType) and len(set(samples)) > 1:
            ranges = [_widen_range(column) for column in zip(*samples, strict=True)]
        totals = {sum(sample) for sample in samples} if isinstance(answer_type, Counts) else set()
        count_total = totals.pop() if len(totals) == 1 else 0
        return cls(answer_type, prompt, points == 0, tuple(ranges), count_total)

    def is_plausible(self, answer: ParsedAnswer) -> bool:
        """Return whether every value given could be right on some seeds."""
        return all(
            low <= value <= high
            for value, (low, high) in zip(answer.values, self.ranges, strict=False)
            if isinstance(value, float)
        )

    def list_table_lengths(self) -> set[int]:
        """Return the row counts that a wide or long table of all replications could have."""
        stated = {int(text.replace(",", "")) for text in re.findall(r"\d[\d,]*", self.prompt)}
        return stated | {count * len(self.answer_type.labels) for count in stated}


def _widen_range(values: AnswerValues) -> tuple[float, float]:
    low, high = min(values), max(values)
    if low == high:
        return -math.inf, math.inf
    margin = max(high - low, _MIN_RELATIVE_MARGIN * max(abs(low), abs(high)))
    return low - margin, high + margin
