"""Splits console output into blocks, by trying each recognizer at each line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from seedgrade.grading.parsing.console_output import aligned_tables, ruled_tables, vectors
from seedgrade.grading.parsing.console_output.blocks import (
    BlockMatch,
    OutputBlock,
    contains_decimal,
)
from seedgrade.grading.parsing.console_output.lines import OutputSegment, split_segments
from seedgrade.grading.parsing.console_output.literals import match_literal
from seedgrade.grading.parsing.console_output.sentences import match_sentences
from seedgrade.grading.parsing.numbers import AnswerParseError

MAX_OUTPUT_LENGTH = 100_000
MAX_OUTPUT_LINES = 5_000
MAX_OUTPUT_BLOCKS = 200

# From the most distinctive syntax to the least.
_RECOGNIZERS = (
    vectors.match_r_vector,
    aligned_tables.match_tibble,
    vectors.match_polars_series,
    ruled_tables.match_polars_frame,
    ruled_tables.match_dashed_table,
    match_literal,
    ruled_tables.match_delimited_table,
    ruled_tables.match_summary,
    vectors.match_pandas_series,
    vectors.match_integer_named_vector,
    aligned_tables.match_aligned_table,
    vectors.match_numeric_rows,
    match_sentences,
)
_MAX_PRINT_FOOTER = re.compile(r"\s*\[ reached .*max\.print")
_LIST_POSITION = re.compile(r"(?:\[\[\d+\]\])+")


def parse_blocks(text: str) -> list[OutputBlock]:
    """Parse `text` into the objects that were printed, in order.

    A line without structure becomes the title of the object after it, or a block whose value is
    None if it can't be one.

    Raises:
        AnswerParseError: If `text` is over the limit on characters, lines or blocks.
    """
    if len(text) > MAX_OUTPUT_LENGTH:
        raise AnswerParseError(f"The text is over the limit of {MAX_OUTPUT_LENGTH:,} characters.")
    if len(text.splitlines()) > MAX_OUTPUT_LINES:
        raise AnswerParseError(f"The text is over the limit of {MAX_OUTPUT_LINES:,} lines.")
    blocks: list[OutputBlock] = []
    for segment in split_segments(text):
        first_index = len(blocks)
        for block in _parse_segment(segment):
            previous = blocks[-1] if len(blocks) > first_index else None
            if previous and _MAX_PRINT_FOOTER.match(block.text):
                blocks[-1] = replace(previous, is_truncated=True)
            elif previous and block.value is not None and _can_be_title(previous):
                title = f"{previous.text.strip().strip('$:`')} {block.title}".strip()
                blocks[-1] = replace(block, title=title)
            else:
                blocks.append(block)
            if len(blocks) > MAX_OUTPUT_BLOCKS:
                raise AnswerParseError(
                    f"The text is over the limit of {MAX_OUTPUT_BLOCKS} separate printouts."
                )
    return blocks


def _parse_segment(segment: OutputSegment) -> Iterator[OutputBlock]:
    lines = segment.lines
    segment_text = "\n".join(lines)
    index = 0
    while index < len(lines):
        if not lines[index] or _LIST_POSITION.fullmatch(lines[index]):
            index += 1
            continue
        matches = (recognize(lines, index) for recognize in _RECOGNIZERS)
        match = next(filter(None, matches), BlockMatch(None, index + 1))
        text = "\n".join(lines[index : match.end])
        if not ruled_tables.is_rule(text):
            yield OutputBlock(
                match.value, text, match.title, segment.expression, match.is_truncated, segment_text
            )
        index = match.end


def _can_be_title(block: OutputBlock) -> bool:
    if block.value is not None or "\n" in block.text:
        return False
    return block.text.endswith(":") or not contains_decimal(block.text)
