"""Parsing of a matrix that is typed as rows, or printed by `table()` or `crosstab()`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seedgrade.grading.parsing.console_output import MAX_OUTPUT_LENGTH
from seedgrade.grading.parsing.console_output.lines import split_segments
from seedgrade.grading.parsing.numbers import AnswerParseError, is_number

_POSITIONAL_NAME = re.compile(r"\[\d+,\]|\[,\d+\]")
_TABLE_RULE = re.compile(r"[-:|+\s]*")


@dataclass(frozen=True)
class RawMatrix:
    """A matrix as submitted. The names of an axis are None if it has none."""

    cells: list[list[Any]]
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    row_title: str = ""
    column_title: str = ""

    def transpose(self) -> RawMatrix:
        """Return the matrix with its rows and columns exchanged."""
        cells = [list(column) for column in zip(*self.cells, strict=True)]
        return RawMatrix(
            cells, self.column_names, self.row_names, self.column_title, self.row_title
        )


def parse_matrix_text(text: str, labels: Sequence[str]) -> RawMatrix:
    """Parse rows of numbers, or a header above rows that each begin with a name.

    `labels` are the expected names, so that one with a space stays whole.

    Raises:
        AnswerParseError: `text` has another structure, or is too long.
    """
    if len(text) > MAX_OUTPUT_LENGTH:
        raise AnswerParseError(f"The text is over the limit of {MAX_OUTPUT_LENGTH:,} characters.")
    lines = _tokenize(text, labels)
    if len(lines) < 2:
        raise AnswerParseError("A matrix needs one line for each row.")
    if all(len(line) == len(lines[0]) and all(map(is_number, line)) for line in lines):
        return RawMatrix(lines)
    column_count = len(lines[-1]) - 1
    column_title = row_title = ""
    # R prints the columns' title on a line above the header, and the rows' title in its corner.
    if len(lines[0]) == 1 and lines[0][0] not in labels:
        (column_title,) = lines.pop(0)
    header, *body = lines
    corner = " ".join(header[:-column_count])
    # pandas prints the columns' title in the corner, and the rows' title on a line below it.
    if body and len(body[0]) == 1:
        column_title, (row_title,) = corner, body.pop(0)
    else:
        row_title = corner
    is_rectangular = all(len(line) == column_count + 1 for line in body)
    if not body or not is_rectangular or not 0 < column_count <= len(header):
        raise AnswerParseError("These lines are not the rows of one matrix.")
    return RawMatrix(
        [line[1:] for line in body],
        _keep_names([line[0] for line in body]),
        _keep_names(header[-column_count:]),
        row_title,
        column_title,
    )


def _tokenize(text: str, labels: Sequence[str]) -> list[list[str]]:
    spaced_labels = sorted((label for label in labels if " " in label), key=len, reverse=True)
    token = re.compile("|".join([*map(re.escape, spaced_labels), r"[^\s|]+"]))
    rows = []
    for segment in split_segments(text):
        for line in re.split(r"[\n;]", "\n".join(segment.lines)):
            if _TABLE_RULE.fullmatch(line):
                continue
            tokens = [word.removesuffix(",") for word in token.findall(line)]
            rows.append(tokens[0].split(",") if len(tokens) == 1 else tokens)
    return rows


def _keep_names(names: list[str]) -> list[str] | None:
    return None if all(map(_POSITIONAL_NAME.fullmatch, names)) else names
