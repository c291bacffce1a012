"""Combines the printed objects in a pasted answer into one value."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from seedgrade.formatting import quote_value
from seedgrade.grading.parsing.console_output.blocks import (
    ROW_NAME_COLUMN,
    OutputBlock,
    build_mapping,
    contains_decimal,
)
from seedgrade.grading.parsing.console_output.parser import parse_blocks
from seedgrade.grading.parsing.labels import match_label, match_labels
from seedgrade.grading.parsing.numbers import AnswerParseError

TRUNCATION_MESSAGE = (
    "This printout was cut short, so some rows or columns are missing. Print all of it, with "
    "print(x, n = Inf, width = Inf) for a tibble or x.to_string() in pandas."
)
_REORDERING_CALL = re.compile(r"\b(?:sort|sorted|rev|reversed|order)\(")
_NAME = re.compile(r"[^\W\d][\w.]*(?: \d+\b(?!\.))?")  # `mse_cubic` or `degree 3`.
_POWER = re.compile(r"(?:\^|\*\*) ?\d")


def parse_console_output(text: str, labels: tuple[str, ...] = ()) -> Any:
    """Parse a pasted answer into a cell, a list, a mapping or records, whose cells are text.

    `labels` are the part's labels, by which titles and echoed code are recognized as names.

    Raises:
        AnswerParseError: If the text has no structure, was cut short, or holds several objects
            that don't form one answer.
    """
    blocks = parse_blocks(text)
    if any(block.is_truncated for block in blocks):
        raise AnswerParseError(TRUNCATION_MESSAGE)
    for block, following in pairwise([*blocks, None]):
        assert block is not None
        if block.value is None and (following is None or _could_hold_answer(block.text, labels)):
            raise AnswerParseError(
                f"{quote_value(block.text.strip())} is not a number, a row of a table, "
                "or a name with its value."
            )
    blocks = concatenate_rows([block for block in blocks if block.value is not None], labels)
    values = [label_vector(block, labels) for block in blocks]
    if len(blocks) < 2:
        return values[0] if values else []
    names = [_get_name(block) for block in blocks]
    if any(match_labels(names, labels)) and not _names_labels(values[0], labels):
        return _pair_uniquely(names, values)
    if all(isinstance(value, str) for value in values):
        return values
    if all(isinstance(value, dict) for value in values):
        keys = [key for value in values for key in value]
        if merged := build_mapping(keys, [cell for value in values for cell in value.values()]):
            return merged
    if all(names):
        return _pair_uniquely(names, values)
    raise AnswerParseError(f"There are {len(blocks)} separate printouts here; send only one.")


def concatenate_rows(blocks: list[OutputBlock], labels: tuple[str, ...]) -> list[OutputBlock]:
    """Join consecutive one-row tables that have the same columns, such as one for each model.

    Rows whose columns are the `labels`, or whose titles name one, stay separate.
    """
    groups: list[list[OutputBlock]] = []
    for block in blocks:
        previous = groups[-1][-1] if groups else block
        are_rows = bool(groups) and _is_row(block, labels) and _is_row(previous, labels)
        if are_rows and block.value.keys() == previous.value.keys():
            groups[-1].append(block)
        else:
            groups.append([block])
    return [_concatenate_group(group, labels) for group in groups]


def label_vector(block: OutputBlock, labels: tuple[str, ...]) -> Any:
    """Return the block's value; an unnamed vector is named by the labels that its caption lists.

    `c(mse_cubic, mse_linear)` prints no names, but says which value is which.

    Raises:
        AnswerParseError: If the caption shows that the values may be in another order.
    """
    value = block.value
    if not isinstance(value, list) or not all(isinstance(cell, str) for cell in value):
        return value
    for caption in (block.title, block.expression):
        names = list_mentioned_labels(caption, labels)
        if len(names) == len(value) > 1:
            return dict(zip(names, value, strict=True))
        if len(value) == len(labels) and (len(names) > 1 or _REORDERING_CALL.search(caption)):
            raise AnswerParseError(
                f"The order of the values under {quote_value(caption)} is unknown."
            )
    return value


def list_mentioned_labels(text: str, labels: tuple[str, ...]) -> list[str]:
    """Return the labels that the words of `text` refer to, in order of first mention."""
    matches = (match_label(name, labels) for name in _NAME.findall(text))
    return list(dict.fromkeys(filter(None, matches)))


def _could_hold_answer(text: str, labels: tuple[str, ...]) -> bool:
    return contains_decimal(text) or bool(list_mentioned_labels(text, labels))


def _is_row(block: OutputBlock, labels: tuple[str, ...]) -> bool:
    if not isinstance(block.value, dict) or len(block.value) < 2:
        return False
    return not _names_labels(block.value, labels)


def _names_labels(value: Any, labels: tuple[str, ...]) -> bool:
    """Return whether `value` is a mapping with at least two of the labels among its keys."""
    if not isinstance(value, dict):
        return False
    return len(set(match_labels(list(value), labels)) - {None}) > 1


def _concatenate_group(group: list[OutputBlock], labels: tuple[str, ...]) -> OutputBlock:
    if len(group) == 1:
        return group[0]
    records = [block.value for block in group]
    names = [_get_name(block) for block in group]
    matches = match_labels(names, labels)
    if all(matches) and len(set(matches)) == len(group) and ROW_NAME_COLUMN not in records[0]:
        records = [
            record | {ROW_NAME_COLUMN: label}
            for record, label in zip(records, matches, strict=True)
        ]
    text = "\n".join(block.text for block in group)
    is_truncated = any(block.is_truncated for block in group)
    return replace(group[0], value=records, text=text, expression="", is_truncated=is_truncated)


def _get_name(block: OutputBlock) -> str:
    return block.title or _POWER.sub("", block.expression)


def _pair_uniquely(names: list[str], values: list[Any]) -> dict[str, Any]:
    mapping = build_mapping(names, values)
    if mapping is None:
        raise AnswerParseError("A name appears twice.")
    return mapping
