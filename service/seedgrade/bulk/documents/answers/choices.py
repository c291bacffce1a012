"""Selects the answer to a multiple-choice part from its output or its prose."""

import re

from reference.answer_types import Choice
from seedgrade.bulk.documents.answers.selection import MAX_CANDIDATES, Selection
from seedgrade.bulk.documents.content import AnswerCandidate
from seedgrade.grading.parsing.console_output import OutputBlock
from seedgrade.grading.parsing.labels import match_option

_MAX_ANSWER_WORDS = 3
_ANSWER_PREFIX = re.compile(r"(?i)(?:my )?(?:answer|solution|ans)\s*(?:is|[:.=])\s*")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|worst)\b|n['’]t")
_POSITION_CALL = re.compile(r"(?:print\()?(?:which\.m|np\.argm)|.*\.argm\w+\(\)\)?$")
_ANSWER_NAME = re.compile(r"(?i)best|lowest|min|optimal|winner|chosen|prefer|select|answer")


def select_choice(choice: Choice, outputs: list[OutputBlock], paragraphs: list[str]) -> Selection:
    """Read an option that is stated on its own; leave one argued in a sentence to a person."""
    statements = [text for block in outputs if (text := _get_printed_statement(block))]
    statements += [_ANSWER_PREFIX.sub("", text, count=1).rstrip(".") for text in paragraphs]
    stated = {
        match_option(text, choice.options)
        for text in statements
        if len(text.split()) <= _MAX_ANSWER_WORDS and not _NEGATION.search(text)
    } - {None}
    if len(stated) == 1:
        return Selection(stated.pop())
    if not outputs and not paragraphs:
        return Selection()
    candidates = tuple(AnswerCandidate("", option) for option in choice.options[:MAX_CANDIDATES])
    return Selection(ambiguity="No single option is stated on its own.", candidates=candidates)


def _get_printed_statement(block: OutputBlock) -> str:
    if block.value is None:
        name, _, text = block.text.rpartition(":")
        return text.strip(" '\"") if not name or _ANSWER_NAME.search(name) else ""
    if isinstance(block.value, str):
        return "" if _POSITION_CALL.match(block.expression) else block.value
    if isinstance(block.value, dict) and len(block.value) == 1:
        ((name, cell),) = block.value.items()
        if "\n" in block.text and _POSITION_CALL.match(block.expression):
            return str(name)  # `which.min()` prints the name above its position.
        if isinstance(cell, str) and _ANSWER_NAME.search(name):
            return cell
    return ""
