"""Replaces the numbers in prose that depend on the seeds: seeds, inline code and answers."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from seedgrade.catalog.compiled.models import SeededText, SeedReference
from seedgrade.compiler.handout.disclosures import OMISSION, DisclosureDetector
from seedgrade.compiler.handout.solution_blocks import find_exempt_lines
from seedgrade.compiler.script import SEED_PLACEHOLDER, Script
from seedgrade.compiler.syntax.tree import Edit, Node, apply_edits, parse_number

_SEED_MARK = "\0"  # Encloses a seed's name in intermediate text. No source contains it.
_INLINE_CODE = re.compile(r"`(?:r|\{r\}|\{python\})\s+([^`]+)`")
_INTEGER = re.compile(r"(?<![^\W_])(?<!\d[.,])(?<!\.)(\d+)L?(?![^\W_]|\.\d|,\d{3}\b|%)")
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n")
_SEED_WORD = r"(?:seed|random\W?_?state|rng)"
_CONNECTIVES = "of|to|is|as|be|at|with|the|a|value|number|equal|set|should|must|generator|texttt"
_SEED_BEFORE = re.compile(
    rf"""(?: {_SEED_WORD}\w* (?:[^\w,;)]+(?:{_CONNECTIVES}))*
           | seeds (?:\W+(?:{_CONNECTIVES}|are|and|or|then|\d+))*
           | seed\s+(?:for|of|before)\s[^,;\d]{{1,40}}\s(?:to|is)
         ) (?:[^\w,;)]|_)* $ | seeds\W[^a-z]*\d,\s*$""",
    re.IGNORECASE | re.VERBOSE,
)
_SEED_AFTER = re.compile(r"[\W_]*(?:as|for|is)\s+(?:the|your|a)\s+(?:\w+\s+)?seed", re.IGNORECASE)
_COURSE_PREFIX = re.compile(r"(?:[A-Z]{2,}|Stats?|Math|Statistics|Room|page|p\.)[ -]?$")
_YEARS = range(1900, 2101)
_MAX_QUOTE_LENGTH = 60


class ProseSubstituter:
    """Rewrites the prose of `scripts`. `notes` collects what the author should review."""

    def __init__(self, scripts: Sequence[Script], detector: DisclosureDetector) -> None:
        self.notes: list[str] = []
        self.has_omissions = False
        self.detector = detector
        self._seed_names = {v: name for script in scripts for name, v in script.seeds.items()}
        self._literals = {parse_number(node) for script in scripts for node in script.tree.walk()}

    def substitute_prose(self, script: Script, text: str, first_line: int) -> str:
        """Rewrite `text`, which starts at `first_line`. Pass the result to `create_seeded_text`."""

        def add_note(match: re.Match[str], message: str) -> None:
            line = first_line + match.string.count("\n", 0, match.start())
            self.notes.append(f"{script.document.format_location(line)}: {message}")

        def replace_inline_code(match: re.Match[str]) -> str:
            line = first_line + text.count("\n", 0, match.start())
            value = _evaluate_constant(script, match[1].strip(), line)
            if value is None:
                add_note(match, f"the handout omits `{match[1]}`, which the solution computes.")
            return mark_placeholders(value or OMISSION) + "\n" * match[0].count("\n")

        marked = self.mark_seeds(_INLINE_CODE.sub(replace_inline_code, text))
        for match in _INTEGER.finditer(marked):
            if int(match[1]) in self._seed_names and "seed" in _get_sentence(match).lower():
                add_note(match, f"{match[1]} is not read as a seed, so every student sees it.")
        return self.omit_answers(script, marked, first_line)

    def omit_answers(self, script: Script, text: str, first_line: int) -> str:
        """Replace what discloses an answer in `text`, which starts at `first_line`."""
        exempt_indexes = find_exempt_lines(script.document)
        edits = []
        for disclosure in self.detector.find_disclosures(text):
            line = first_line + text.count("\n", 0, disclosure.start)
            if line - 1 not in exempt_indexes:
                edits.append(Edit(disclosure.start, disclosure.end, OMISSION))
                omitted = text[disclosure.start : disclosure.end]
                self.report_omission(script, line, omitted, f"gives away part {disclosure.part_id}")
        return apply_edits(text, edits)

    def report_omission(self, script: Script, line: int, text: str, reason: str) -> None:
        """Note that the handout omits `text`. `reason` completes "which ..."."""
        self.has_omissions = True
        quote = textwrap.shorten(text.replace(_SEED_MARK, ""), _MAX_QUOTE_LENGTH, placeholder=" …")
        location = script.document.format_location(line)
        self.notes.append(f'{location}: the handout omits "{quote}", which {reason}.')

    def mark_seeds(self, text: str) -> str:
        """Mark each number in `text` that stands for a seed."""

        def replace_seed(match: re.Match[str]) -> str:
            name = self._seed_names.get(int(match[1]))
            return f"{_SEED_MARK}{name}{_SEED_MARK}" if name and self._is_seed(match) else match[0]

        return _INTEGER.sub(replace_seed, text)

    def _is_seed(self, match: re.Match[str]) -> bool:
        """Decide whether a number that equals a seed stands for it, as in "seed 1" or not "Q 1"."""
        before = _SENTENCE_END.split(match.string[max(0, match.start() - 80) : match.start()])[-1]
        if _SEED_BEFORE.search(before) or _SEED_AFTER.match(match.string, match.end()):
            return True
        value = int(match[1])
        if value in self._literals or value < 10 or _COURSE_PREFIX.search(before):
            return False
        if re.search(_SEED_WORD, _get_sentence(match), re.IGNORECASE):
            return True
        return value > 100 and value % 50 != 0 and value not in _YEARS


def mark_placeholders(code: str) -> str:
    """Convert the seed placeholders in `code` to the marks that `create_seeded_text` reads."""
    return SEED_PLACEHOLDER.sub(lambda match: f"{_SEED_MARK}{match[1]}{_SEED_MARK}", code)


def create_seeded_text(marked_text: str) -> SeededText:
    """Split text at its seed marks."""
    return tuple(
        SeedReference(seed=piece) if index % 2 else piece
        for index, piece in enumerate(marked_text.split(_SEED_MARK))
        if piece
    )


def _get_sentence(match: re.Match[str]) -> str:
    before = _SENTENCE_END.split(match.string[max(0, match.start() - 300) : match.start()])[-1]
    return before + _SENTENCE_END.split(match.string[match.start() : match.start() + 300])[0]


def _evaluate_constant(script: Script, expression: str, line: int) -> str | None:
    """Return the value of a variable or a parameter that the solution sets to a literal."""
    definitions: list[tuple[int, Node]] = []
    for statement in script.statements:
        if statement.kind == "assign":
            target, value = statement.children
            members: Mapping[str, Node] = {
                f"{target.text}${argument.name}": argument.children[0]
                for argument in value.arguments
                if value.is_call("list") and argument.children
            }
            if definition := {target.text: value, **members}.get(expression):
                definitions.append((statement.line, definition))
    if not definitions:
        return None
    earlier = [node for definition_line, node in definitions if definition_line < line]
    node = earlier[-1] if earlier else definitions[0][1]
    if node.kind == "string":
        return node.name
    is_constant = re.fullmatch(r"-?[\d.]+(e-?\d+)?L?", node.text)
    return node.text.removesuffix("L") if is_constant or SEED_PLACEHOLDER.match(node.text) else None
