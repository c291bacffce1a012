"""Finds the printed objects that have the rows and columns of a matrix part."""

from collections.abc import Iterator
from itertools import groupby

from reference.matrix_types import MatrixType
from seedgrade.bulk.documents.answers.candidates import ShapedValue
from seedgrade.bulk.documents.answers.naming import describe_block
from seedgrade.grading.parsing.console_output import OutputBlock
from seedgrade.grading.parsing.matrices import flatten_matrix
from seedgrade.grading.parsing.numbers import AnswerParseError


def list_matrices(blocks: list[OutputBlock], matrix_type: MatrixType) -> Iterator[ShapedValue]:
    """Yield each output that is a matrix as a whole, or else each matrix within it.

    The whole output comes first, because a cross-tabulation can be split into several blocks.
    """
    for segment_text, group in groupby(blocks, key=lambda block: block.segment_text):
        segment_blocks = list(group)
        if whole := _read_matrix(segment_blocks[0], segment_text, matrix_type):
            yield whole
            continue
        for block in segment_blocks:
            if matrix := _read_matrix(block, block.text, matrix_type):
                yield matrix


def _read_matrix(block: OutputBlock, text: str, matrix_type: MatrixType) -> ShapedValue | None:
    try:
        return ShapedValue(describe_block(block), flatten_matrix(text, matrix_type))
    except AnswerParseError:
        return None
