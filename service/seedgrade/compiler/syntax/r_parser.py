"""The R front end: converts the table of R's own `getParseData()` to a syntax tree."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from seedgrade.compiler.syntax.tree import Node, NodeKind, SourceSyntaxError

_EXPRESSION_TOKENS = {"expr", "expr_or_assign_or_help", "expr_or_help", "equal_assign"}
_LOOP_TOKENS = {"FOR", "WHILE", "REPEAT"}
_LOGICALS = {"TRUE": "true", "T": "true", "FALSE": "false", "F": "false"}
_PIPES = {"|>", "%>%"}


@dataclass(frozen=True)
class _Row:
    id: int
    token: str
    start: int
    end: int


def parse_r(code: str, get_parse_data: Callable[[str], dict[str, Any]]) -> Node:
    """Parse `code` into a block of top-level statements.

    `get_parse_data` sends code to an R worker's `parse` operation.

    Raises:
        SourceSyntaxError: R cannot parse `code`.
    """
    # R's columns depend on tab stops and on the locale. One ASCII character for each character
    # makes them plain offsets.
    response = get_parse_data(re.sub(r"[^\x00-\x7f]", "x", code.replace("\t", " ")))
    if "error" in response:
        message = response["error"]
        position = re.match(r"<text>:(\d+):\d+: (.*)", message)
        if position:
            raise SourceSyntaxError(int(position[1]), position[2])
        line = re.search(r"(?:line |:)(\d+)", message)
        raise SourceSyntaxError(int(line[1]) if line else 1, message)
    return _RConverter(code, response["rows"]).convert_program()


class _RConverter:
    def __init__(self, code: str, rows: list[list[Any]]) -> None:
        self._code = code
        offsets = [0, *accumulate(len(line) + 1 for line in code.split("\n"))]
        self._children: defaultdict[int, list[_Row]] = defaultdict(list)
        for row_id, parent_id, token, line1, column1, line2, column2 in rows:
            if token not in ("COMMENT", "';'"):
                start, end = offsets[line1 - 1] + column1 - 1, offsets[line2 - 1] + column2
                self._children[parent_id].append(_Row(row_id, token, start, end))
        for children in self._children.values():
            children.sort(key=lambda row: row.start)

    def convert_program(self) -> Node:
        return Node("block", self._code, 0, len(self._code), "", self._convert_all(0))

    def _get_text(self, row: _Row) -> str:
        return self._code[row.start : row.end]

    def _convert_all(self, parent_id: int) -> list[Node]:
        nodes = []
        for row in self._children[parent_id]:
            if row.token in _EXPRESSION_TOKENS:
                nodes.append(self._convert(row))
            elif row.token in ("exprlist", "forcond"):
                nodes += self._convert_all(row.id)
        return nodes

    def _convert(self, row: _Row) -> Node:
        kind, name, children = self._classify(row)
        return Node(kind, self._code, row.start, row.end, name, children)

    def _classify(self, row: _Row) -> tuple[NodeKind, str, list[Node]]:
        rows = self._children[row.id]
        first = rows[0]
        if len(rows) == 1:
            return self._classify_token(first)
        second = rows[1]
        if first.token in ("FUNCTION", "'\\\\'"):
            return "function", "", [*self._convert_parameters(rows[:-1]), self._convert(rows[-1])]
        if first.token in _LOOP_TOKENS:
            return "loop", first.token.lower(), self._convert_loop(row)
        if first.token == "IF":
            return "if", "", self._convert_all(row.id)
        if first.token == "'{'":
            return "block", "", self._convert_all(row.id)
        if first.token == "'('":
            return "group", "", self._convert_all(row.id)
        if second.token in ("NS_GET", "NS_GET_INT"):
            return "other", self._get_text(rows[2]), []
        if second.token in ("'$'", "'@'"):
            return "member", self._get_text(rows[2]).strip("`\"'"), [self._convert(first)]
        if second.token == "'('":
            callee = self._convert(first)
            return "call", callee.name, [callee, *self._convert_arguments(rows[1:])]
        if second.token in ("'['", "LBB"):
            delimited = rows[1:-1] if second.token == "LBB" else rows[1:]
            return "index", "", [self._convert(first), *self._convert_arguments(delimited)]
        return self._classify_operation(row)

    def _classify_token(self, row: _Row) -> tuple[NodeKind, str, list[Node]]:
        text = self._get_text(row)
        if text in _LOGICALS:
            return "logical", _LOGICALS[text], []
        if row.token == "NUM_CONST" and not text[0].isalpha():
            return "number", "", []
        if row.token == "STR_CONST":
            return "string", text[1:-1], []
        if row.token in ("SYMBOL", "SYMBOL_FUNCTION_CALL"):
            return "name", text.strip("`"), []
        return "other", "", []

    def _classify_operation(self, row: _Row) -> tuple[NodeKind, str, list[Node]]:
        operands = self._convert_all(row.id)
        operator = next(r for r in self._children[row.id] if r.token not in _EXPRESSION_TOKENS)
        symbol = self._get_text(operator)
        if symbol == "~":
            return "formula", symbol, operands
        if len(operands) == 1:
            return "unary", symbol, operands
        if symbol in ("<-", "<<-", "="):
            return "assign", "=", operands
        if symbol in ("->", "->>"):
            return "assign", "=", operands[::-1]
        return ("pipe" if symbol in _PIPES else "binary"), symbol, operands

    def _convert_loop(self, row: _Row) -> list[Node]:
        header = self._children[row.id][1]
        variables = [
            Node("parameter", self._code, token.start, token.end, self._get_text(token))
            for token in self._children[header.id]
            if header.token == "forcond" and token.token == "SYMBOL"
        ]
        return [*variables, *self._convert_all(row.id)]

    def _convert_parameters(self, rows: list[_Row]) -> list[Node]:
        parameters = []
        for index, row in enumerate(rows):
            if row.token == "SYMBOL_FORMALS":
                has_default = rows[index + 1].token == "EQ_FORMALS"
                default = [self._convert(rows[index + 2])] if has_default else []
                end = default[0].end if default else row.end
                name = self._get_text(row)
                parameters.append(Node("parameter", self._code, row.start, end, name, default))
        return parameters

    def _convert_arguments(self, rows: list[_Row]) -> list[Node]:
        """Convert the rows from an opening bracket to its closing one."""
        if len(rows) == 2:
            return []
        arguments = []
        pending: list[_Row] = []
        for row in rows[1:]:
            if row.token != "','" and row is not rows[-1]:
                pending.append(row)
                continue
            has_keyword = len(pending) > 1
            keyword = self._get_text(pending[0]).strip("`\"'") if has_keyword else ""
            value = [self._convert(r) for r in pending[-1:] if r.token in _EXPRESSION_TOKENS]
            start, end = (pending[0].start, pending[-1].end) if pending else (row.start, row.start)
            arguments.append(Node("argument", self._code, start, end, keyword, value))
            pending = []
        return arguments
