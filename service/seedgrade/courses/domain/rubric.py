"""Rubrics, and the fraction of a part's points that a set of ticked lines earns.

A line's value is stored as a fraction, so that it scales with the part's points as marks do.
"""

import hashlib
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from reference.answer_types import ManualType
from seedgrade.courses.domain.grade_state import ManualScore
from seedgrade.courses.domain.policy import check_range
from seedgrade.courses.errors import InvalidValueError
from seedgrade.courses.validation import clean_text
from seedgrade.json_codec import dump_json

MAX_RUBRIC_LINES = 50


@dataclass(frozen=True)
class RubricLine:
    """One criterion. The field names are stored JSON.

    Attributes:
        share: The fraction of the part's points, negative for a deduction. None means an equal
            part of whatever the other lines leave.
    """

    id: int
    text: str
    share: float | None = None


@dataclass(frozen=True)
class RubricLineInput:
    """One line of an edited rubric. `id` is null for a new line, `points` for an equal share."""

    text: str
    points: float | None = None
    id: int | None = None


@dataclass(frozen=True)
class Rubric:
    """The criteria of one part in one offering. The field names are stored JSON."""

    lines: tuple[RubricLine, ...]

    @staticmethod
    def from_answer_type(answer_type: ManualType, author_points: float) -> Rubric:
        """Convert the author's rubric. If the part is worth 0, line points count as weights."""
        line_points = answer_type.rubric_points
        total = author_points or sum(max(points or 0, 0) for points in line_points) or 1
        lines = [
            RubricLine(index, text, None if points is None else points / total)
            for index, (text, points) in enumerate(
                zip(answer_type.rubric, line_points, strict=True), start=1
            )
        ]
        return Rubric(tuple(lines))

    def compute_version(self) -> str:
        """Return a digest that changes with any line."""
        return hashlib.blake2b(dump_json(self.lines), digest_size=8).hexdigest()

    def compute_line_shares(self) -> dict[int, float]:
        """Return each line's fraction of the part's points, by line id."""
        fixed_shares = [line.share for line in self.lines if line.share is not None]
        remainder = max(0.0, 1 - math.fsum(share for share in fixed_shares if share > 0))
        equal_share = remainder / max(1, len(self.lines) - len(fixed_shares))
        return {line.id: equal_share if line.share is None else line.share for line in self.lines}

    def compute_share(self, ticks: Collection[int], adjustment: float = 0.0) -> float:
        """Return the fraction from 0 to 1 that the lines `ticks` earn, plus `adjustment`.

        Raises:
            InvalidValueError: `ticks` has an id that no line has.
        """
        shares = self.compute_line_shares()
        if unknown_ids := sorted(set(ticks) - shares.keys()):
            raise InvalidValueError(
                f"The rubric has no line {unknown_ids[0]}. "
                f"Its lines are {', '.join(map(str, shares))}."
            )
        ticked_share = _clamp_fraction(math.fsum(shares[line_id] for line_id in set(ticks)))
        return _clamp_fraction(ticked_share + adjustment)

    def replace_lines(self, inputs: Sequence[RubricLineInput], max_points: float) -> Rubric:
        """Return the rubric whose lines are `inputs`, for a part that is worth `max_points`.

        Raises:
            InvalidValueError: A line is empty, unknown or repeated, or its points are out of range.
        """
        check_range("The number of rubric lines", len(inputs), 1, MAX_RUBRIC_LINES)
        unused_lines = {line.id: line for line in self.lines}
        last_id = max(unused_lines)
        lines = []
        for number, line_input in enumerate(inputs, start=1):
            text = clean_text(f"Line {number}", line_input.text)
            if not text:
                raise InvalidValueError(f"Line {number} needs a text.")
            if line_input.id is None:
                last_id += 1
                line = RubricLine(last_id, text)
            elif line_input.id in unused_lines:
                line = replace(unused_lines.pop(line_input.id), text=text)
            else:
                raise InvalidValueError(f"Line {number} has an unknown or repeated id.")
            lines.append(_set_line_points(line, line_input.points, max_points, number))
        return Rubric(tuple(lines))

    def rescore_mark(self, mark: ManualScore) -> ManualScore:
        """Apply this rubric to the ticks of `mark`. A mark that has no ticks is unchanged."""
        if not mark.ticks:
            return mark
        ticks = [line.id for line in self.lines if line.id in mark.ticks]
        return replace(mark, ticks=ticks, share=self.compute_share(ticks, mark.adjustment))


def _set_line_points(
    line: RubricLine, points: float | None, max_points: float, number: int
) -> RubricLine:
    if points is None:
        return replace(line, share=None)
    if max_points:
        check_range(f"The points for line {number}", points, -max_points, max_points)
        return replace(line, share=points / max_points)
    if points:
        raise InvalidValueError("This part is worth nothing. Give it points before its lines.")
    return line


def _clamp_fraction(value: float) -> float:
    # Lines of 0.1, 0.2 and 0.7 must add up to exactly full marks.
    if math.isclose(value, 1) or value > 1:
        return 1.0
    return value if value > 1e-9 else 0.0
