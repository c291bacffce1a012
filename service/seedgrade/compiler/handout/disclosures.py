"""Finds the text that discloses an answer: its value at any rounding, or the correct option."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from seedgrade.catalog.compiled.answer_specs import (
    ChoiceSpec,
    ComputedSpec,
    RangeSpec,
    ToleranceSpec,
)
from seedgrade.catalog.compiled.fields import ValuesByPart
from seedgrade.compiler.handout.numbers import WrittenNumber, find_numbers
from seedgrade.compiler.script import Script
from seedgrade.compiler.syntax.tree import Node, parse_number

OMISSION = "…"

_DISTINCTIVE_DIGIT_COUNT = 3
# A handout gives these levels even where the code leaves them to a function's defaults.
_CONVENTIONAL_VALUES = (0, 1, 0.01, 0.05, 0.1, 0.5, 0.9, 0.95, 0.99, 0.025, 0.975)
_SENTENCE = re.compile(
    r"""^\#.* | (?:^[ \t]*(?:[-*+>]|\(?\w{1,2}[.)])[ \t]+)?
        (?P<body>\S.*?(?:\n(?![ \t]*(?:$|[-*+\#]\s|\(?\w{1,2}[.)]\s)).*?)*?
        (?:[.!?](?=\s)|(?=\n[ \t]*(?:$|[-*+\#]\s|\(?\w{1,2}[.)]\s))|\Z))""",
    re.MULTILINE | re.VERBOSE,
)
_CONCLUSION = re.compile(
    r"""\b(?:wins?|won|winner|best|better|worse|optimal|lowest|smallest|largest|highest|beats
        |outperforms|prefer\w*|chosen|selected|we\ (?:choose|select|pick)|correct|answer\ is
        |conclude|therefore|thus|hence|so|clearly|would\ be|turns\ out
        |(?:is|are|was|has|have|gives?)\ (?:\w+\ ){0,2}
         (?:lower|higher|smaller|larger|less|more|least))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_INSTRUCTION = re.compile(
    r"""\?|\b(?:whether|either|if)\b
      | (?:^\W*|[,:;]\s+|\b(?:now|then|next|finally|please|and|so)\s+)
        (?:use|send|submit|report|give|state|say|name|fit|compute|calculate|find|choose|select|pick
          |draw|set|take|let|run|repeat|simulate|generate|estimate|compare|plot|count|keep|try
          |decide|determine|explain|identify|which|what|how)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Disclosure:
    """The span `text[start:end]`, which gives away the answer to the part `part_id`."""

    start: int
    end: int
    part_id: str


@dataclass(frozen=True)
class _NumericAnswer:
    """One value of a part. It is correct from `low` to `high`, and is computed from `inputs`."""

    part_id: str
    value: float
    low: float
    high: float
    inputs: frozenset[float]

    def is_input(self, number: WrittenNumber) -> bool:
        return _round_value(number.value / (100 if number.is_percent else 1)) in self.inputs

    def matches(self, number: WrittenNumber) -> bool:
        value = abs(self.value)
        scales = [1.0, 100.0] if number.is_percent else [1.0]
        is_distinctive = number.digit_count >= _DISTINCTIVE_DIGIT_COUNT
        is_rough = number.digit_count <= 1 and not (number.has_decimals or number.is_approximate)
        if any(
            self.low <= sign * number.value / s <= self.high for s in scales for sign in (1, -1)
        ):
            return not is_rough or value.is_integer()
        if is_rough or (value.is_integer() and not number.is_approximate):
            return False
        # A reader can undo a change of unit, a complement, a root or a square.
        equivalents = [value * scale for scale in scales]
        if 0 < value < 1 and (is_distinctive or number.is_stated):
            equivalents += [(1 - value) * scale for scale in scales]
        if is_distinctive and number.has_decimals:
            equivalents += [value * 10.0**power for power in (-6, -3, -2, 2, 3)]
            equivalents += [math.sqrt(value), value**2]
        return any(map(number.approximates, equivalents))


class DisclosureDetector:
    """Knows the answers on the sources' own seeds, and which numbers are the task's inputs.

    Args:
        scripts: The sources.
        specs: The type of each computed part.
        answer_keys: The key of each route.
        required_statements: The statements on which answers depend, from all of `scripts`.
    """

    def __init__(
        self,
        scripts: Sequence[Script],
        specs: Mapping[str, ComputedSpec],
        answer_keys: Collection[ValuesByPart],
        required_statements: Collection[Node],
    ) -> None:
        self.required_statements = required_statements
        self._literals = _list_literals(script.tree for script in scripts)
        self._answers: list[_NumericAnswer] = []
        self._options: dict[str, str] = {}
        for part_id, spec in specs.items():
            if isinstance(spec, ChoiceSpec):
                options = (spec.options[int(key[part_id][0])] for key in answer_keys)
                self._options |= dict.fromkeys(options, part_id)
                continue
            inputs = _derive_inputs(
                node
                for script in scripts
                for node in _find_input_nodes(script, part_id, required_statements)
            )
            for values in {key[part_id] for key in answer_keys}:
                self._answers += [
                    _NumericAnswer(part_id, value, *_get_bounds(spec, index, value), inputs)
                    for index, value in enumerate(values)
                ]

    def find_disclosures(self, text: str) -> Iterator[Disclosure]:
        """Yield each number that is an answer, or its whole sentence if that draws a conclusion."""
        numbers = list(find_numbers(text))
        for sentence in _SENTENCE.finditer(text):
            body = sentence["body"] or ""
            is_conclusion = bool(_CONCLUSION.search(body)) and not _INSTRUCTION.search(body)
            matches = [
                (number, answer)
                for number in numbers
                if sentence.start() <= number.start < sentence.end()
                for answer in self._answers
                if answer.matches(number)
            ]
            if is_conclusion:
                part_ids = [a.part_id for n, a in matches if n.is_stated or not a.is_input(n)]
                if part_ids := part_ids or self._find_named_choices(body):
                    yield Disclosure(*sentence.span("body"), part_ids[0])
                    continue
            # Beside one answer, as in a table, a number that equals another is no coincidence.
            disclosed = {a.part_id for n, a in matches if self._is_evident(n, a)}
            spans = {
                (n.start, n.end): a.part_id
                for n, a in matches
                if a.part_id in disclosed
                and (n.digit_count < _DISTINCTIVE_DIGIT_COUNT or n.is_stated or not a.is_input(n))
            }
            yield from (Disclosure(*span, part_id) for span, part_id in spans.items())

    def quotes_answer(self, message: str) -> bool:
        """Return whether `message` quotes a literal that an author copied from an answer."""
        return any(
            _round_value(number.value) in self._literals
            and (number.digit_count > 1 or answer.value.is_integer())
            and not answer.is_input(number)
            and answer.matches(number)
            for number in find_numbers(message)
            for answer in self._answers
        )

    def _is_evident(self, number: WrittenNumber, answer: _NumericAnswer) -> bool:
        """Return whether a number that matches `answer` is unlikely to do so by coincidence."""
        if answer.is_input(number):
            return False
        if number.digit_count >= _DISTINCTIVE_DIGIT_COUNT or number.is_stated:
            return True
        return number.digit_count > 1 and _round_value(number.value) not in self._literals

    def _find_named_choices(self, sentence: str) -> list[str]:
        return [
            part_id
            for option, part_id in self._options.items()
            if re.search(rf"(?<![\w.]){re.escape(option)}(?!\w)", sentence, _get_case_flag(option))
        ]


def _get_case_flag(option: str) -> re.RegexFlag:
    """Match an option such as "A" exactly, since "a" is also a word."""
    return re.IGNORECASE if len(option) > 1 else re.NOFLAG


def _get_bounds(spec: ComputedSpec, index: int, value: float) -> tuple[float, float]:
    if isinstance(spec, RangeSpec):
        return spec.low[index], spec.high[index]
    margin = 1e-9 * abs(value)
    if isinstance(spec, ToleranceSpec):
        margin += spec.absolute or abs(value) * (spec.relative or 0)
    return value - margin, value + margin


def _round_value(value: float) -> float:
    return float(f"{value:.9g}")


def _list_literals(roots: Iterable[Node]) -> set[float]:
    values = (parse_number(node) for root in roots for node in root.walk())
    return {_round_value(value) for value in values if value is not None}


def _find_input_nodes(script: Script, part_id: str, required: Collection[Node]) -> Iterator[Node]:
    """Yield the code that the part can depend on, except an answer that is written as a literal."""
    answer = script.get_answer_node(part_id)
    has_variables = any(node.kind == "name" and node.name != "c" for node in answer.walk())
    statements = [s for s in script.statements if s in required and s.start <= answer.start]
    code = "\n".join(statement.text for statement in statements)
    for statement in statements:
        target, value = statement.children if statement.kind == "assign" else (None, statement)
        if target is not None and target.text == "params":
            yield from (a for a in value.arguments if f"params${a.name}" in code)
        elif target is not None and target.text == answer.text and value.kind == "number":
            continue
        elif has_variables or not statement.contains(answer):
            yield statement


def _derive_inputs(nodes: Iterable[Node]) -> frozenset[float]:
    """Return the literals in `nodes`, and the other forms in which a handout states them."""
    values = set[float](_CONVENTIONAL_VALUES)
    for value in _list_literals(nodes) - {0}:
        values |= {value, 1 / value, value * value}
        if value < 1:
            values |= {1 - value, abs(2 * value - 1)}
    return frozenset(map(_round_value, values))
