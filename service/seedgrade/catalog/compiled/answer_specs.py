"""The answer types of a compiled assignment's parts.

Every computed answer is stored as a flat tuple of `value_count` floats.
"""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.fields import FormatModel, Label, Message, Points, Values


def _require_distinct(labels: tuple[str, ...]) -> tuple[str, ...]:
    if len({label.casefold() for label in labels}) < len(labels):
        raise ValueError(f"labels must differ by more than case, got {list(labels)}")
    return labels


type Labels = Annotated[
    tuple[Label, ...],
    Field(min_length=2, max_length=limits.MAX_VALUES_PER_PART, fail_fast=True),
    AfterValidator(_require_distinct),
]


class ToleranceSpec(FormatModel):
    """Compared at the digits given, unless an `absolute` or a `relative` tolerance is set.

    With `accepts_digits`, an answer that is right at the digits given passes either way.
    """

    absolute: Annotated[float, Field(ge=0, lt=limits.MAX_MAGNITUDE)] | None = None
    relative: Annotated[float, Field(ge=0, le=limits.MAX_RELATIVE_TOLERANCE)] | None = None
    accepts_digits: bool = False

    @model_validator(mode="after")
    def _require_one_tolerance(self) -> Self:
        if self.absolute is not None and self.relative is not None:
            raise ValueError("absolute and relative are mutually exclusive")
        return self


class NumberSpec(ToleranceSpec):
    """One number."""

    kind: Literal["number"] = "number"

    @property
    def value_count(self) -> int:
        """The length of the part's stored values."""
        return 1


class NumbersSpec(ToleranceSpec):
    """One number for each label. An unnamed vector has the labels "1", "2", and so on."""

    kind: Literal["numbers"] = "numbers"
    labels: Labels

    @property
    def value_count(self) -> int:
        """The length of the part's stored values."""
        return len(self.labels)


class CountsSpec(FormatModel):
    """One exact count for each label."""

    kind: Literal["counts"] = "counts"
    labels: Labels

    @property
    def value_count(self) -> int:
        """The length of the part's stored values."""
        return len(self.labels)


class MatrixSpec(ToleranceSpec):
    """A matrix, stored in row-major order. With `counts`, its cells are exact whole numbers.

    `row_title` and `column_title` name the dimensions, as in `table(predicted, truth)`.
    """

    kind: Literal["matrix"] = "matrix"
    rows: Labels
    columns: Labels
    row_title: Message = ""
    column_title: Message = ""
    counts: bool = False

    @property
    def value_count(self) -> int:
        """The length of the part's stored values."""
        return len(self.rows) * len(self.columns)


class ChoiceSpec(FormatModel):
    """One of `options`, stored as its index."""

    kind: Literal["choice"] = "choice"
    options: Labels

    @property
    def value_count(self) -> int:
        """The length of the part's stored values."""
        return 1


class RangeSpec(FormatModel):
    """Numbers that are correct from `low` to `high` inclusive, on every route and variant.

    `labels` is empty for a single number. The answer key holds one correct run's values.
    """

    kind: Literal["range"] = "range"
    labels: Labels | tuple[()] = ()
    low: Values
    high: Values

    @property
    def value_count(self) -> int:
        """The length of the part's stored values."""
        return len(self.labels) or 1

    @model_validator(mode="after")
    def _require_ordered_bounds(self) -> Self:
        if not len(self.low) == len(self.high) == self.value_count:
            raise ValueError(f"low and high must each have {self.value_count} value(s)")
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError(f"low must be <= high, got {self.low} and {self.high}")
        return self


class RubricLineSpec(FormatModel):
    """One criterion. Lines without `points` divide the part's remaining points equally."""

    text: Annotated[Message, Field(min_length=1)]
    points: Points | None = None


class ManualSpec(FormatModel):
    """Prose, a figure or a file, which a person grades against `rubric`. It has no key."""

    kind: Literal["prose", "figure", "file"]
    rubric: Annotated[
        tuple[RubricLineSpec, ...],
        Field(min_length=1, max_length=limits.MAX_RUBRIC_LINES, fail_fast=True),
    ]


type ComputedSpec = NumberSpec | NumbersSpec | CountsSpec | MatrixSpec | ChoiceSpec | RangeSpec
type AnswerSpec = Annotated[
    NumberSpec | NumbersSpec | CountsSpec | MatrixSpec | ChoiceSpec | RangeSpec | ManualSpec,
    Field(discriminator="kind"),
]
