"""Finds the values that a marked statement assigns or prints, and wraps each in a capture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.protocol import CAPTURE_FUNCTION
from seedgrade.compiler.sources.answer_comments import AnswerComment
from seedgrade.compiler.sources.documents import Document
from seedgrade.compiler.syntax.tree import Edit, Node, get_root_name, parse_number

_OUTPUT_FUNCTIONS = ("print", "cat", "message", "display", "kable", "writeLines", "invisible")
_FORMATTING_FUNCTIONS = ("paste", "paste0", "sprintf", "format", "formatC", "str_c", "noquote")
_ROUNDING_FUNCTIONS = ("round", "around")
_MIN_DIGIT_COUNT = 3  # The significant digits that the default comparison needs.
# The text before a printed value, as in `"Test MSE: ", ` or `, R2 = {`.
_PRINTED_LABEL = re.compile(r"([^\W\d_][\w^ .-]{0,30}?)\s*[:=]\W*(?:(?:round|str)\()*$")


@dataclass(frozen=True)
class Capture:
    """The edits that record a part's answer.

    Attributes:
        edits: The edits to the marked statement.
        rounding_digits: The decimal places to which the statement rounds the answer for display.
        labels: The text printed before each of several values, if every one has some.
    """

    edits: list[Edit]
    rounding_digits: int | None = None
    labels: tuple[str, ...] = ()


def create_capture(document: Document, comment: AnswerComment, statement: Node) -> Capture:
    """Return the capture of the answer in `statement`, which `comment` marks.

    Raises:
        BuildError: The statement has no value.
    """
    is_compound = statement.kind in ("loop", "function") or statement.name == "statement"
    if is_compound or (statement.kind == "if" and document.language == "python"):
        raise BuildError(
            document.format_location(comment.line),
            f"part {comment.part_id} must mark an expression or an assignment, which has a value; "
            "move its comment to a line after the block that names the result",
        )
    if statement.kind == "assign" and statement.name != "=":
        target, operand = statement.children
        opening = f"{target.text} = {CAPTURE_FUNCTION}({target.text} {statement.name[:-1]} ("
        return Capture(
            [Edit(statement.start, operand.start, opening), Edit(operand.end, operand.end, "))")]
        )
    value = statement.unwrapped
    while value.kind == "assign":
        value = value.children[1].unwrapped
    # A choice can be a string that the solution formats.
    shown = _find_shown_values(value, is_formatted=not comment.options.options)
    shown = [node for node in shown if not _is_setting(node)] or shown
    unrounded = [_remove_rounding(node) for node in shown]
    edits = []
    for position, (node, _) in enumerate(unrounded, 1):
        # A Python tuple needs no parentheses of its own.
        opening, closing = ("(", ")") if node.kind == "list" else ("", "")
        closing += f", {position})" if len(shown) > 1 else ")"
        edits.append(Edit(node.start, node.start, f"{CAPTURE_FUNCTION}({opening}"))
        edits.append(Edit(node.end, node.end, closing))
    digits = min((digits for _, digits in unrounded if digits is not None), default=None)
    return Capture(edits, digits, _find_printed_labels(statement, shown))


def list_rounding_digits(answer: Node, statements: Sequence[Node]) -> list[int]:
    """Return the decimal places to which `answer` or a variable in it is rounded, fewest first."""
    nodes = list(answer.walk())
    for statement in reversed([s for s in statements if s.end <= answer.start]):
        targets = {get_root_name(n) for n in statement.walk() if n.is_child("assign", 0)}
        if targets & {node.name for node in nodes if node.kind == "name"}:
            nodes += statement.walk()
    calls = [node for node in nodes if node.is_call(*_ROUNDING_FUNCTIONS) and node.values]
    return sorted({int(parse_number(call.values[-1]) or 0) for call in calls} - {0})


def _find_shown_values(node: Node, is_formatted: bool) -> list[Node]:
    """Return the values in an expression such as `cat("MSE:", mse)`, or else `node` itself."""
    names = _OUTPUT_FUNCTIONS + (_FORMATTING_FUNCTIONS if is_formatted else ())
    if node.kind == "pipe" and node.children[1].is_call(*names):
        operands = node.children[:1]
    elif node.is_call(*names, "str"):
        is_template = node.children[0].kind == "member" and _is_text(node.children[0].children[0])
        operands = [
            argument.children[0]
            for argument in node.arguments
            if argument.children and (is_template or not argument.name)
        ]
    elif node.name == "f-string" or (node.name == "+" and _is_text(node)):
        operands = node.children
    elif node.kind == "binary" and node.name == "%" and _is_text(node.children[0]):
        fields = node.children[1].unwrapped
        operands = fields.values if fields.kind == "list" else [fields]
    else:
        return [node]
    values = [operand for operand in operands if operand.kind not in ("string", "number")]
    if not values:
        return [operand for operand in operands if operand.kind == "number"] or operands or [node]
    return [shown for value in values for shown in _find_shown_values(value, is_formatted)]


def _is_text(node: Node) -> bool:
    if node.kind == "binary" and node.name == "+":
        return any(map(_is_text, node.children))
    return node.kind == "string" or node.name == "f-string"


def _is_setting(node: Node) -> bool:
    """Return whether `node` is a variable that is only ever set to a literal, as `n` can be."""
    *_, root = node.iter_ancestors()
    values = [
        assignment.children[1]
        for assignment in root.walk()
        if assignment.kind == "assign" and assignment.children[0].text == node.text
    ]
    return len(values) == 1 and values[0].kind in ("number", "string")


def _remove_rounding(value: Node) -> tuple[Node, int | None]:
    """Return the operand of an outer `round(x, digits)` and its digits, or else `value`."""
    call = value.children[1] if value.kind == "pipe" else value
    places = parse_number(call.values[-1]) if call.values else None
    if call.is_call("signif") and len(call.values) == 2 and (places or 0) >= _MIN_DIGIT_COUNT:
        return call.values[0], None
    if not places or not call.is_call(*_ROUNDING_FUNCTIONS):
        return value, None
    if len(call.values) == 2:
        return call.values[0], int(places)
    if value.kind == "pipe":
        return value.children[0], int(places)
    callee = call.children[0]
    return (callee.children[0], int(places)) if callee.kind == "member" else (value, None)


def _find_printed_labels(statement: Node, shown: list[Node]) -> tuple[str, ...]:
    starts = [statement.start, *(node.end for node in shown[:-1])]
    labels = []
    for start, node in zip(starts, shown, strict=True):
        label = _PRINTED_LABEL.search(re.sub(r"\\[nt]", ",", node.code[start : node.start]))
        if label is not None:
            labels.append(label[1])
    is_complete = len({label.casefold() for label in labels}) == len(shown) > 1
    return tuple(labels) if is_complete else ()
