"""The syntax tree that both front ends produce, and text edits on its source."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

type NodeKind = Literal[
    "number",
    "string",  # name: the value.
    "logical",  # name: "true" or "false".
    "name",
    "call",  # name: the callee's last component. children: the callee, then arguments.
    "index",  # children: the object, then arguments.
    "argument",  # name: the keyword, or "". children: the value, unless it is empty.
    "member",  # name: the field. children: the object.
    "binary",  # name: the operator.
    "unary",  # name: the operator.
    "formula",
    "pipe",  # children: the input, then the stage.
    "group",  # Parentheses. children: the enclosed expression.
    "list",  # A Python list or tuple. children: arguments.
    "assign",  # name: "=", or an augmented operator. children: the target, then the value.
    "function",  # name: a Python definition's name. children: parameters, then the body.
    "parameter",  # children: the default value, if there is one.
    "loop",  # name: for, while, repeat or comprehension. The body is the last child.
    "if",
    "block",  # children: statements.
    "return",
    "other",
]


class SourceSyntaxError(Exception):
    """Code that does not parse. `line` is 1-based."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(eq=False, slots=True)
class Node:
    """A syntax tree node that spans `code[start:end]`."""

    kind: NodeKind
    code: str = field(repr=False)
    start: int
    end: int
    name: str = ""
    children: list[Node] = field(default_factory=list)
    parent: Node | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for child in self.children:
            child.parent = self

    @property
    def text(self) -> str:
        """The node's source text."""
        return self.code[self.start : self.end]

    @property
    def line(self) -> int:
        """The 1-based line on which the node starts."""
        return self.code.count("\n", 0, self.start) + 1

    @property
    def arguments(self) -> list[Node]:
        """The argument nodes of a call, an index or a list."""
        return [child for child in self.children if child.kind == "argument"]

    @property
    def values(self) -> list[Node]:
        """The values of the non-empty arguments."""
        return [argument.children[0] for argument in self.arguments if argument.children]

    @property
    def unwrapped(self) -> Node:
        """The node without enclosing parentheses."""
        return self.children[0].unwrapped if self.kind == "group" else self

    def walk(self) -> Iterator[Node]:
        """Yield the node and its descendants, in preorder."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def iter_ancestors(self) -> Iterator[Node]:
        """Yield the enclosing nodes, innermost first."""
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def find_ancestor(self, *kinds: NodeKind) -> Node | None:
        """Return the innermost enclosing node of one of `kinds`."""
        return next((node for node in self.iter_ancestors() if node.kind in kinds), None)

    def find_statement(self) -> Node:
        """Return the innermost statement that is or contains this node."""
        node = self
        while node.parent is not None and node.parent.kind != "block":
            node = node.parent
        return node

    def contains(self, other: Node) -> bool:
        """Return whether the span of `other` lies within this node's span."""
        return self.start <= other.start and other.end <= self.end

    def is_call(self, *names: str) -> bool:
        """Return whether the node calls a function with one of `names`."""
        return self.kind == "call" and self.name in names

    def is_child(self, kind: NodeKind, index: int) -> bool:
        """Return whether the node is `children[index]` of a node of `kind`."""
        parent = self.parent
        return parent is not None and parent.kind == kind and parent.children[index] is self


class Edit(NamedTuple):
    """Replaces `code[start:end]` with `text`."""

    start: int
    end: int
    text: str


def replace_node(node: Node, text: str) -> Edit:
    """Return the edit that replaces `node` with `text`."""
    return Edit(node.start, node.end, text)


def sort_edits(edits: Iterable[Edit]) -> list[Edit]:
    """Sort by position. Insertions at one position keep their order."""
    return sorted(edits, key=lambda edit: (edit.start, edit.end))


def have_overlap(edits: Iterable[Edit]) -> bool:
    """Return whether any two of `edits` replace the same text."""
    position = 0
    for edit in sort_edits(edits):
        if edit.start < position:
            return True
        position = edit.end
    return False


def apply_edits(code: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """Return `code[start:end]` with `edits` applied, which must not overlap."""
    pieces = []
    position = start
    for edit in sort_edits(edits):
        pieces += [code[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, code[position:end]])


def parse_number(node: Node) -> float | None:
    """Return the value of a decimal literal, or None for any other node."""
    if node.kind != "number":
        return None
    try:
        return float(node.text.removesuffix("L"))
    except ValueError:
        return None


def get_root_name(node: Node) -> str | None:
    """Return the variable that an expression such as `x$a[1]` or `x.fit()` starts from."""
    while node.kind in ("member", "index", "group", "call"):
        node = node.children[0]
    return node.name if node.kind == "name" else None
