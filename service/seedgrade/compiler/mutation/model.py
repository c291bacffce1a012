"""Mutations and mutants, and the functions that operators use to write and describe them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from seedgrade.catalog.compiled.limits import MAX_LABEL_LENGTH
from seedgrade.compiler.execution.protocol import CAPTURE_FUNCTION
from seedgrade.compiler.script import SEED_PLACEHOLDER, is_capture
from seedgrade.compiler.syntax.tree import Edit, Node, apply_edits, replace_node

CHECK_HANDOUT = "Check it against the handout."
CHECK_FORMULA = "Check the formula term by term."

_MAX_QUOTE_LENGTH = 48


@dataclass(frozen=True)
class SyntaxMutation:
    """A change at one site. Mutations with equal `change` texts are at like sites.

    `change` followed by `site` describes it, as in "leaving out `x`" and " in `f()`". `prior` is
    its relative frequency among students, where 1 is an ordinary slip.
    """

    edits: tuple[Edit, ...]
    change: str
    prior: float
    advice: str = CHECK_HANDOUT
    site: str = ""


@dataclass(frozen=True)
class Mutant:
    """One or more like mutations, applied together.

    `changes_method` is false if it only changes which random numbers are drawn.
    """

    edits: tuple[Edit, ...]
    summary: str
    advice: str
    prior: float
    changes_method: bool = True

    @property
    def slip_id(self) -> str:
        """An id that is the same in every build, and for every mutant with this summary."""
        words = re.sub(r"[`\"']|\(\)", "", self.summary).replace(" = ", "=").split()
        return "-".join(words)[:MAX_LABEL_LENGTH]


def mutate_node(
    node: Node, text: str, change: str, prior: float, advice: str = CHECK_HANDOUT
) -> SyntaxMutation:
    """Return the mutation that replaces `node` with `text`."""
    return SyntaxMutation((replace_node(node, text),), change, prior, advice, describe_site(node))


def quote_code(code: str | Node) -> str:
    """Return `code` in backticks, on one short line, and free of instrumentation."""
    if isinstance(code, Node):
        captures = [node for node in code.walk() if is_capture(node)]
        edits = [replace_node(capture, capture.children[0].text) for capture in captures]
        code = apply_edits(code.code, edits, code.start, code.end)
    text = SEED_PLACEHOLDER.sub("seed", code.replace(CAPTURE_FUNCTION, ""))
    text = " ".join(re.sub(r"\s#.*", "", text).replace("`", "").split())
    return f"`{text}`" if len(text) <= _MAX_QUOTE_LENGTH else f"`{text[:_MAX_QUOTE_LENGTH]}…`"


def describe_call(call: Node) -> str:
    """Return the called function's name, as in "`predict()`"."""
    return quote_code(f"{call.name}()")


def describe_site(node: Node) -> str:
    """Return where `node` is: in its innermost call, or else in the variable that it computes."""
    for ancestor in node.iter_ancestors():
        if ancestor.kind == "call" and not ancestor.children[0].contains(node):
            if ancestor.name and not ancestor.is_call("c", "list", "I", "return", "print", "array"):
                return f" in {describe_call(ancestor)}"
        elif ancestor.kind == "assign" and ancestor.children[1] is not node:
            return f" when computing {quote_code(ancestor.children[0])}"
        elif ancestor.kind in ("block", "assign"):
            break
    return ""


def rewrite_arguments(container: Node, arguments: Iterable[str]) -> str:
    """Return the text of a call, an index or a list, with other `arguments`."""
    if not container.arguments:
        return f"{container.text[:-1]}{', '.join(arguments)})"
    first, last = container.arguments[0], container.arguments[-1]
    opening = container.code[container.start : first.start]
    return f"{opening}{', '.join(arguments)}{container.code[last.end : container.end]}"


def swap_nodes(left: Node, right: Node) -> tuple[Edit, ...]:
    """Return the edits that exchange two nodes."""
    return replace_node(left, right.text), replace_node(right, left.text)
