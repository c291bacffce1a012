"""Finds the discussion of results: the prose between an answer and the next question."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from seedgrade.compiler.handout.solution_blocks import (
    find_headings,
    get_heading_level,
    is_question_label,
    match_part_label,
)
from seedgrade.compiler.script import Script
from seedgrade.compiler.syntax.tree import Node

_RESULTS_HEADING = re.compile(
    r"""[\W\d]*(?:discussion|results?|conclusions?|interpretation|comments?|commentary|summary
        |findings|remarks?|observations?|explanation|output|takeaways?|(?:grading|marking)\ notes)
        (?:\ (?:of|and)\ .*)?\W*(?:\{.*\})?""",
    re.IGNORECASE | re.VERBOSE,
)


def find_question_starts(script: Script, lines: Sequence[str]) -> list[int]:
    """Return the indexes of the `lines` that start a question: its heading or its label."""
    headings = find_headings(lines)
    return [
        index
        for index, line in enumerate(lines)
        if (index in headings and not _RESULTS_HEADING.fullmatch(line))
        or is_question_label(line)
        or any(c.line > index and match_part_label(line, c.part_id) for c in script.comments)
    ]


def _is_subheading(line: str, parent_level: int) -> bool:
    is_deeper = (get_heading_level(line) or 0) > parent_level > 0
    return is_deeper and not is_question_label(line.lstrip("#"))


def find_discussions(
    script: Script, lines: Sequence[str], required_statements: Collection[Node]
) -> Iterator[tuple[str, range]]:
    """Yield each part's id, with the indexes of the `lines` that discuss its answer.

    Prose is an instruction, and no discussion, if a later answer or code that it depends on follows
    before the next question starts.
    """
    starts = find_question_starts(script, lines)
    code_lines = [s.line for s in script.statements if s in required_statements]
    comment_lines = [comment.line for comment in script.comments]
    boundaries = pairwise([*comment_lines, len(lines) + 1])
    for comment, (line, next_line) in zip(script.comments, boundaries, strict=True):
        level = next(filter(None, map(get_heading_level, reversed(lines[:line]))), 0)
        following = [index for index in starts if index >= line]
        # A subheading is part of the discussion, unless it is the last before the next answer.
        ends = (
            index
            for index, next_index in pairwise([*following, next_line])
            if next_index >= next_line or not _is_subheading(lines[index], level)
        )
        end = next(ends, len(lines))
        if end < next_line:
            start = max([line, *(code_line for code_line in code_lines if code_line <= end)])
            yield comment.part_id, range(start, end)
