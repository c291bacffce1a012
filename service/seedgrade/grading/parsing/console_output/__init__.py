"""Parses what R or Python printed back into the structure that was printed.

The structure (header, types row, row names, wrapped blocks) is recovered first, and values are
paired with names only through it. Text that has no recognizable structure is refused.
"""

from seedgrade.grading.parsing.console_output.blocks import ROW_NAME_COLUMN, OutputBlock
from seedgrade.grading.parsing.console_output.combining import (
    TRUNCATION_MESSAGE,
    concatenate_rows,
    label_vector,
    list_mentioned_labels,
    parse_console_output,
)
from seedgrade.grading.parsing.console_output.parser import MAX_OUTPUT_LENGTH, parse_blocks

__all__ = [
    "MAX_OUTPUT_LENGTH",
    "ROW_NAME_COLUMN",
    "TRUNCATION_MESSAGE",
    "OutputBlock",
    "concatenate_rows",
    "label_vector",
    "list_mentioned_labels",
    "parse_blocks",
    "parse_console_output",
]
