"""Parses a section's outputs, and pairs each printed object with the code that printed it."""

import re
from dataclasses import replace
from itertools import groupby

from seedgrade.bulk.documents.answers.naming import describe_block
from seedgrade.bulk.documents.elements import DocumentElement, ElementKind
from seedgrade.grading.parsing.console_output import (
    OutputBlock,
    list_mentioned_labels,
    parse_blocks,
)
from seedgrade.grading.parsing.labels import match_label
from seedgrade.grading.parsing.numbers import AnswerParseError

_MAX_STATEMENT_LINES = 200
_MAX_CAPTION_LENGTH = 60
_MAX_CONTEXT_LENGTH = 2_000
_STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|#.*""")
_CONTINUED_LINE = re.compile(r"(?:%>%|\|>|[-+*/,\\]|<-|=)$")
_ASSIGNMENT = re.compile(r"""[\w.$\[\]"', ]+(?:<-|=(?!=))|(?:import|from|def)\b""")
_SILENT_CALL = re.compile(r"(?:library|set\.seed|options|par|plot|ggplot|lines|plt\.\w+)\(")


def parse_outputs(elements: list[DocumentElement], labels: tuple[str, ...]) -> list[OutputBlock]:
    """Return the printed objects in a section. An output over a limit has no structure."""
    blocks: list[OutputBlock] = []
    caption = code = ""
    for kind, group in groupby(elements, lambda element: element.kind):
        texts = [element.text for element in group]
        if kind is ElementKind.CODE:
            code = texts[-1]
        elif kind is ElementKind.OUTPUT:
            printed = [block for text in texts for block in parse_text(text)]
            printed = _attach_expressions(printed, code)
            if len(printed) == 1:
                printed = [_attach_label(printed[0], labels, caption, code)]
            blocks += printed
            caption = code = ""
        elif kind is not ElementKind.FIGURE:
            caption = texts[-1] if len(texts[-1]) <= _MAX_CAPTION_LENGTH else ""
    return blocks


def parse_text(text: str) -> list[OutputBlock]:
    """Return the blocks in `text`, or one truncated block if it is over the parser's limits."""
    try:
        return parse_blocks(text)
    except AnswerParseError:
        return [OutputBlock(None, text[:1000], is_truncated=True)]


def _attach_label(
    block: OutputBlock, labels: tuple[str, ...], caption: str, code: str
) -> OutputBlock:
    """Name a lone number by the one label that its caption or its code mentions, if any."""
    is_one_number = isinstance(block.value, str) or (
        isinstance(block.value, dict) and len(block.value) == 1
    )
    if not is_one_number:
        return block
    own_names = [describe_block(block), *(block.value if isinstance(block.value, dict) else ())]
    if any(match_label(name, labels) for name in own_names):
        return block
    for context in (caption, code[-_MAX_CONTEXT_LENGTH:]):
        if len(mentioned := list_mentioned_labels(context, labels)) == 1:
            return replace(block, title=f"{mentioned[0]} {describe_block(block)}".strip())
    return block


def _attach_expressions(blocks: list[OutputBlock], code: str) -> list[OutputBlock]:
    """Name each block by its statement, where statements and blocks correspond one to one."""
    printed = [block for block in blocks if block.value is not None]
    if not printed or not code:
        return blocks
    statements = _list_printing_statements(code)
    first, is_single = printed[0], len(printed) == 1
    # Consecutive bare numbers parse as one vector, though each may have its own statement.
    is_column = is_single and first.text.splitlines() == first.value and not first.title
    if is_column and len(statements) == len(first.value):
        pairs = zip(first.value, statements, strict=True)
        return [OutputBlock(value, value, "", statement) for value, statement in pairs]
    are_bare_numbers = all(isinstance(block.value, str) and not block.title for block in blocks)
    if is_single:
        statements = statements[-1:]
    elif len(statements) == 1 and are_bare_numbers:  # A loop printed one number at a time.
        text = "\n".join(block.text for block in blocks)
        return [OutputBlock([block.value for block in blocks], text, "", statements[0])]
    if len(statements) != len(printed):
        return blocks
    remaining = iter(statements)
    return [
        block if block.value is None else replace(block, expression=next(remaining))
        for block in blocks
    ]


def _list_printing_statements(code: str) -> list[str]:
    """Return the top-level R or Python statements that may print, each on one line."""
    statements: list[str] = []
    depth, is_continued = 0, False
    for source_line in code.splitlines()[-_MAX_STATEMENT_LINES:]:
        line = _STRING_OR_COMMENT.sub(r"\1", source_line).rstrip()
        if not line:
            continue
        if statements and (depth > 0 or is_continued or line[0] in " \t"):
            statements[-1] += " " + line.strip()
        else:
            statements.append(line.strip())
        syntax = _STRING_OR_COMMENT.sub("", line)
        depth = max(0, depth + sum(map(syntax.count, "([{")) - sum(map(syntax.count, ")]}")))
        is_continued = _CONTINUED_LINE.search(syntax) is not None
    return [
        each for each in statements if not (_ASSIGNMENT.match(each) or _SILENT_CALL.match(each))
    ]
