"""How R and Python spell the constructs that mutation operators generate."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from seedgrade.compiler.syntax.tree import Edit, Node

type Language = Literal["r", "python"]


class Dialect(ABC):
    """The language-specific spelling of generated code."""

    language: ClassVar[Language]
    display_name: ClassVar[str]
    true: ClassVar[str]
    false: ClassVar[str]
    power: ClassVar[str]
    keyword_separator: ClassVar[str]
    empty_statement: ClassVar[str]
    mask_negation: ClassVar[str]

    def format_keyword(self, keyword: str, value: str) -> str:
        """Return an argument with `keyword`, or `value` alone if `keyword` is empty."""
        return f"{keyword}{self.keyword_separator}{value}" if keyword else value

    def format_power(self, base: str, exponent: str) -> str:
        """Return a parenthesized expression for `base` raised to `exponent`."""
        return f"(({base}){self.power}{exponent})"

    @abstractmethod
    def insert_before(self, node: Node, statement: str) -> list[Edit]:
        """Return edits that run the simple `statement` before each evaluation of `node`."""

    @abstractmethod
    def get_receiver(self, call: Node) -> Node | None:
        """Return the input that `call` takes from outside its parentheses, if there is one."""


class RDialect(Dialect):
    """R, in which braces make a statement sequence valid in any expression."""

    language = "r"
    display_name = "R"
    true = "TRUE"
    false = "FALSE"
    power = "^"
    keyword_separator = " = "
    empty_statement = "NULL"
    mask_negation = "!"

    def insert_before(self, node: Node, statement: str) -> list[Edit]:
        """Enclose `statement` and `node` in braces."""
        return [Edit(node.start, node.start, f"{{{statement}; "), Edit(node.end, node.end, "}")]

    def get_receiver(self, call: Node) -> Node | None:
        """Return the left side of the pipe of which `call` is a stage."""
        return call.parent.children[0] if call.parent and call.is_child("pipe", 1) else None


class PythonDialect(Dialect):
    """Python, in which statements and expressions take different forms of insertion."""

    language = "python"
    display_name = "Python"
    true = "True"
    false = "False"
    power = "**"
    keyword_separator = "="
    empty_statement = "pass"
    mask_negation = "~"

    def insert_before(self, node: Node, statement: str) -> list[Edit]:
        """Insert a line, a semicolon-separated statement, or the first item of a tuple."""
        if node.kind == "block":
            node = node.children[0]
        if node.find_statement() is not node:
            expression = re.sub(r"^(\w+)\s*=(?!=)", r"\1 :=", statement)
            opening = Edit(node.start, node.start, f"(({expression}), ")
            return [opening, Edit(node.end, node.end, ")[1]")]
        prefix = node.code[node.code.rfind("\n", 0, node.start) + 1 : node.start]
        separator = "; " if prefix.strip() else f"\n{prefix}"
        return [Edit(node.start, node.start, statement + separator)]

    def get_receiver(self, call: Node) -> Node | None:
        """Return the object or module of which `call` calls a member."""
        callee = call.children[0]
        return callee.children[0] if callee.kind == "member" else None


DIALECTS: dict[Language, Dialect] = {"r": RDialect(), "python": PythonDialect()}
