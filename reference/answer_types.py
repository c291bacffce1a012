"""The types of answer that a part can ask for."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

AnswerValues = tuple[float, ...]
Criterion = str | tuple[str, float | None]


class AnswerType:
    """Base class that converts between a solution's result, flat values and a JSON answer."""

    name: ClassVar[str]
    labels: tuple[str, ...] = ()

    def extract_values(self, result: Any) -> AnswerValues:
        """Flatten a solution function's `result` into one float for each label.

        Raises:
            ValueError: If `result` lacks a label or has the wrong number of values.
        """
        named_result = result._asdict() if hasattr(result, "_asdict") else result
        if hasattr(named_result, "keys"):
            names = list(named_result.keys())
            if isinstance(result, Mapping) or set(names) & set(self.labels):
                if missing := [label for label in self.labels if label not in names]:
                    raise ValueError(f"the result must have the label {missing[0]!r}, got {names}")
                result = [named_result[label] for label in self.labels]
        values = np.asarray(result, dtype=float)
        expected_count = len(self.labels) or 1
        if values.size != expected_count:
            raise ValueError(f"the result must have {expected_count} value(s), got {values.size}")
        return tuple(values.ravel().tolist())

    def format_answer(self, values: AnswerValues) -> object:
        """Convert `values` to the JSON answer that a student would submit."""
        return dict(zip(self.labels, values, strict=True))


class NumericType(AnswerType):
    """An answer compared at the digits submitted, or within an explicit tolerance.

    Args:
        absolute: The absolute tolerance.
        relative: The tolerance as a fraction of the expected value. Excludes `absolute`.

    Attributes:
        accepts_digits: Whether the key is correct when it is rounded to the digits submitted.
    """

    def __init__(self, *, absolute: float | None = None, relative: float | None = None) -> None:
        if absolute is not None and relative is not None:
            raise ValueError(f"pass absolute or relative, not both, got {absolute=}, {relative=}")
        for name, tolerance in ("absolute", absolute), ("relative", relative):
            if tolerance is not None and tolerance < 0:
                raise ValueError(f"{name} must be >= 0, got {tolerance}")
        self.absolute, self.relative = absolute, relative
        self.accepts_digits = absolute is None and relative is None

    @property
    def has_tolerance(self) -> bool:
        """Whether the author set an absolute or a relative tolerance."""
        return self.absolute is not None or self.relative is not None


class Number(NumericType):
    """A single number."""

    name = "number"

    def format_answer(self, values: AnswerValues) -> object:
        """Return the single value."""
        return values[0]


class Numbers(NumericType):
    """One number for each label, each worth an equal fraction of the points.

    Args:
        labels: Two or more distinct labels.
        of: The quantity's name, which selects the column when a student submits a wider table.
        mean_of_rows: Whether to also accept the table whose column means are the answer.
        absolute: The absolute tolerance.
        relative: The relative tolerance.
    """

    name = "numbers"

    def __init__(
        self,
        *labels: str,
        of: str = "",
        mean_of_rows: bool = False,
        absolute: float | None = None,
        relative: float | None = None,
    ) -> None:
        super().__init__(absolute=absolute, relative=relative)
        self.labels = _validate_distinct(labels, "labels")
        self.of, self.mean_of_rows = of, mean_of_rows


class Counts(AnswerType):
    """One count for each label, compared exactly and scored as a whole."""

    name = "counts"

    def __init__(self, *labels: str) -> None:
        self.labels = _validate_distinct(labels, "labels")

    def format_answer(self, values: AnswerValues) -> object:
        """Map each label to its integer count."""
        return dict(zip(self.labels, map(round, values), strict=True))


class Choice(AnswerType):
    """One of `options`. The solution function returns the option itself."""

    name = "choice"

    def __init__(self, *options: str | int) -> None:
        self.options = _validate_distinct(options, "options")

    def extract_values(self, result: Any) -> AnswerValues:
        """Return the index of the option `result`, or raise ValueError if it is no option."""
        if str(result) not in self.options:
            raise ValueError(f"the result must be one of {self.options}, got {result!r}")
        return (self.options.index(str(result)),)

    def format_answer(self, values: AnswerValues) -> object:
        """Return the option whose index is the single value."""
        return self.options[int(values[0])]


class ManualType(AnswerType):
    """An answer that has no key, and that staff mark against a rubric.

    Args:
        rubric: The criteria. Each is a text, or a text and its points. Negative points are a
            deduction. The criteria without points share the part's remaining points equally.
    """

    def __init__(self, *rubric: Criterion) -> None:
        if not rubric:
            raise ValueError("rubric must have at least one criterion, got none")
        self.rubric = tuple(line if isinstance(line, str) else line[0] for line in rubric)
        self.rubric_points = tuple(None if isinstance(line, str) else line[1] for line in rubric)


class Prose(ManualType):
    """Free text."""

    name = "prose"


class UploadType(ManualType):
    """An answer that a student uploads, or that is taken from their document.

    A part whose id is another part's id and a suffix, such as `b_plot`, is read from under that
    part's heading.
    """


class Plot(UploadType):
    """One or more raster images.

    Args:
        rubric: The criteria, as for `ManualType`.
        figure_index: The index, among the solution's figures, of the one shown to the marker.
    """

    name = "figure"

    def __init__(self, *rubric: Criterion, figure_index: int | None = None) -> None:
        super().__init__(*rubric)
        self.figure_index = figure_index


class File(UploadType):
    """A file of any type, or source code as text."""

    name = "file"


def _validate_distinct(names: tuple[object, ...], parameter_name: str) -> tuple[str, ...]:
    texts = tuple(map(str, names))
    if len(texts) < 2 or len({text.casefold() for text in texts}) < len(texts):
        raise ValueError(
            f"{parameter_name} must be two or more distinct names, ignoring case, got {texts}"
        )
    return texts
