"""Removes the solution blocks and the hidden text from a source's prose."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from seedgrade.compiler.sources.answer_comments import AnswerComment
from seedgrade.compiler.sources.documents import Document

_PRIVATE = r"solution|answer|instructor|hidden|when-meta|when-profile|\bsol\b|\bkey\b"
_DELIMITED_BLOCKS = re.compile(
    rf"""
    (?:<!--\s*)?(?-i:BEGIN\ SOLUTION).*?(?:(?-i:END\ SOLUTION)(?:\s*-->)?|\Z)
    | <!--.*?(?:-->|\Z)
    | \\begin\{{(solution|answer)\}}.*?(?:\\end\{{\1\}}|\Z)
    | <details[^>]*>\s*<summary[^>]*>[^\n]*?(?:{_PRIVATE}).*?(?:</details>|\Z)
    | <(span|details)\b[^>]*(?:{_PRIVATE})[^>]*>.*?(?:</\2>|\Z)
    | ^(`{{3,}})[^\n`]*(?:{_PRIVATE})[^\n`]*$.*?(?:^\3|\Z)
    | \[[^\]]*\]\{{[^}}]*(?:{_PRIVATE})[^}}]*\}}
    """,
    re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_DIV_OPENING = re.compile(r"\s*(?::{3,}\s*([^:\s].*)|<div\b([^>]*)>)", re.IGNORECASE)
_DIV_CLOSING = re.compile(r"\s*:{3,}\s*$|.*</div>", re.IGNORECASE)
_SOLUTION_LABEL = re.compile(
    r"""[\s>#*_]*(?:<\w+[^>]*>)*(?:(?:model|sample|suggested)\s+)?(?:solution|answer)s?
        (?:\s+(?:(?:to|for)\s+)?(?:(?:part|question|problem|exercise)\s+)?\(?\d*[a-z]?\)?)?
        \s*(?:[:.*_<{]|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_QUESTION_WORD = "(?:part|question|problem|exercise|task|q)"
_WORDED_LABEL = re.compile(
    rf"[\s*_]*{_QUESTION_WORD}\s*\(?(?:\d[\d.]*[a-z]?|\b[a-z])\)?(?:[.:*_]|\s+[(\[—–-]|\s*$)",
    re.IGNORECASE,
)
_LETTERED_LABEL = re.compile(r"[\s*_]*\d*\(?[a-z]\)[\s*_]|[*_]{2}\(?\d+[a-z]?[.)]")
_PUBLIC_MARK = re.compile(r"<!--\s*public\s*-->")
_FENCE = re.compile(r"\s*(```|~~~)")
_PARAGRAPH_LEVEL = 7  # Below every heading level.


def get_heading_level(line: str) -> int | None:
    """Return the level of an ATX heading, or None for any other line."""
    heading = re.match(r"(#{1,6})\s", line)
    return len(heading[1]) if heading else None


def find_headings(lines: Sequence[str]) -> list[int]:
    """Return the indexes of the `lines` that are headings, outside fenced code."""
    indexes = []
    is_fenced = False
    for index, line in enumerate(lines):
        is_fenced ^= bool(_FENCE.match(line))
        if not is_fenced and get_heading_level(line):
            indexes.append(index)
    return indexes


def match_part_label(line: str, part_id: str) -> re.Match[str] | None:
    """Match a label such as "(d)", "d." or "Problem 1d" at the start of `line`.

    An id such as `q2` also has the labels of `2`.
    """
    name = f"(?:{re.escape(part_id)}|{re.sub(r'^[a-z]+_?(?=\d)', '', part_id)})"
    numbered = rf"{_QUESTION_WORD}\s*(?:\d+\s*(?=\D))?\(?{name}\b\)?[.:]?"
    pattern = rf"[\s#*_]*(?:{numbered}|\d*\s*\({name}\)|{name}[.):](?![^\s*_]))"
    return re.match(pattern, line, re.IGNORECASE)


def is_question_label(line: str) -> bool:
    """Return whether `line` starts with a label such as "(c)" or "Problem 2.", of any part."""
    return bool(_WORDED_LABEL.match(line) or _LETTERED_LABEL.match(line))


def find_exempt_lines(document: Document) -> set[int]:
    """Return the indexes of the lines in the paragraphs that contain `<!-- public -->`."""
    indexes: set[int] = set()
    for _, group in groupby(enumerate(document.prose_lines), lambda item: bool(item[1])):
        paragraph = dict(group)
        if any(_PUBLIC_MARK.search(line or "") for line in paragraph.values()):
            indexes.update(paragraph)
    return indexes


def extract_public_prose(document: Document, comments: Sequence[AnswerComment]) -> list[str | None]:
    """Return `document.prose_lines`, with None for each line that students must not see."""
    lines = _remove_delimited_blocks(document)
    private_divs: list[bool] = []
    # The heading level and the div depth at which a labelled solution began.
    section: tuple[int, int] | None = None
    is_fenced = False
    for index, line in enumerate(lines):
        if line is None:
            continue
        is_fenced ^= bool(_FENCE.match(line))
        opening = None if is_fenced else _DIV_OPENING.match(line)
        is_closing = not is_fenced and bool(_DIV_CLOSING.match(line))
        if opening:
            private_divs.append(bool(re.search(_PRIVATE, opening[1] or opening[2], re.IGNORECASE)))
        level = None if is_fenced else get_heading_level(line)
        if section is not None:
            section_level, depth = section
            is_next_heading = level is not None and level <= section_level
            is_next_part = _starts_next_part(line, index + 1, comments)
            if section_level == _PARAGRAPH_LEVEL and not is_fenced and _WORDED_LABEL.match(line):
                is_next_part = True
            if is_next_heading or is_next_part or len(private_divs) < depth:
                section = None
        if section is None and not is_fenced and _SOLUTION_LABEL.match(line):
            section = level or _PARAGRAPH_LEVEL, len(private_divs)
        if section is not None or any(private_divs):
            lines[index] = None
        elif opening or is_closing:
            lines[index] = re.sub(r"^\s*:{3,}.*|</?div\b[^>]*>", "", line)
        if is_closing and private_divs:
            private_divs.pop()
    return lines


def _starts_next_part(line: str, line_number: int, comments: Sequence[AnswerComment]) -> bool:
    """Return whether `line` follows one part's answer and has the label of the next part."""
    return any(
        previous.line < line_number < following.line and match_part_label(line, following.part_id)
        for previous, following in pairwise(comments)
    )


def _remove_delimited_blocks(document: Document) -> list[str | None]:
    # In a script, the delimiters can be comments in the code.
    delimiters = [
        delimiter[0] if (delimiter := re.search("(BEGIN|END) SOLUTION", code)) else ""
        for code in document.code_lines
    ]
    pairs = zip(document.prose_lines, delimiters, strict=True)
    text = "\n".join(delimiter if prose is None else prose for prose, delimiter in pairs)
    remaining = _DELIMITED_BLOCKS.sub(lambda match: "\n" * match[0].count("\n"), text)
    return [
        None if original is None else line
        for original, line in zip(document.prose_lines, remaining.split("\n"), strict=True)
    ]
