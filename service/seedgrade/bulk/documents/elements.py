"""The format-independent elements that a document is reduced to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from seedgrade.errors import UserError
from seedgrade.grading.parsing.console_output.blocks import contains_decimal
from seedgrade.grading.parsing.uploads import compute_file_id


class DocumentError(UserError):
    """A document, or an image in one, that can't be read."""


class SourceFileError(DocumentError):
    """A source file, or a notebook that was never run: it has code and no output."""


class NoHeadingError(DocumentError):
    """A document in which no heading names a part of the assignment."""


@dataclass(frozen=True, slots=True)
class DocumentFigure:
    """A figure, which is not decoded until it is needed.

    Attributes:
        encode_png: Returns the figure as a re-encoded PNG, or raises `DocumentError`.
        source: The undecoded data that determines the figure.
    """

    encode_png: Callable[[], bytes] = field(repr=False)
    source: tuple[str | bytes, ...] = field(repr=False)

    def compute_id(self) -> str:
        """Return the figure's file id, which is the same in every document that embeds it."""
        return compute_file_id("figure", *self.source)


class ElementKind(Enum):
    """What a document element holds."""

    HEADING = auto()
    PROSE = auto()
    CODE = auto()
    OUTPUT = auto()
    FIGURE = auto()


@dataclass(frozen=True, slots=True)
class DocumentElement:
    """One heading, paragraph, code cell, output or figure.

    Attributes:
        text: Plain text. For a figure that can't be shown, the reason.
        level: A heading's depth, from 1.
        is_in_solution: Whether the template marks it as the student's, as a callout does.
    """

    kind: ElementKind
    text: str = ""
    level: int = 0
    is_in_solution: bool = False
    figure: DocumentFigure | None = None


def format_table(rows: list[list[str]]) -> str:
    """Format a header and its rows as a Markdown table, which the console parser reads."""
    column_count = max(map(len, rows))
    cleaned = [[" ".join(cell.replace("|", "/").split()) for cell in row] for row in rows]
    padded = [row + [""] * (column_count - len(row)) for row in cleaned]
    widths = [min(max(3, *map(len, column)), 40) for column in zip(*padded, strict=True)]
    if not any(map(contains_decimal, padded[0])):  # Otherwise the table has no header.
        padded.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in padded
    )
