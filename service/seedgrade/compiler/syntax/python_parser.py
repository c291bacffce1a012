"""The Python front end: converts an `ast` module to a syntax tree."""

import ast
import re
import warnings
from itertools import accumulate

from seedgrade.compiler.syntax.tree import Node, NodeKind, SourceSyntaxError

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.And: "and",
    ast.Or: "or", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==",
    ast.NotEq: "!=", ast.USub: "-", ast.UAdd: "+", ast.Not: "not", ast.Invert: "~",
}  # fmt: skip
_CLOSING_PARENTHESIS = re.compile(r"(?:\s|#[^\n]*\n)*\)")

type _Located = ast.expr | ast.stmt | ast.arg | ast.keyword
type _Classification = tuple[NodeKind, str, list[Node]]


def parse_python(code: str) -> Node:
    """Parse `code` into a block of top-level statements.

    Raises:
        SourceSyntaxError: `code` is not valid Python.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(code)
    except SyntaxError as error:
        raise SourceSyntaxError(error.lineno or 1, error.msg) from error
    converter = _PythonConverter(code)
    return Node("block", code, 0, len(code), "", [*map(converter.convert_statement, module.body)])


class _PythonConverter:
    def __init__(self, code: str) -> None:
        self._code = code
        self._lines = code.split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def convert_statement(self, statement: ast.stmt) -> Node:
        start, end = self._get_span(statement)
        if isinstance(statement, ast.Expr):
            node = self._convert_operand(statement.value, start, end)
            if (node.start, node.end) == (start, end):
                return node
            return Node("group", self._code, start, end, "", [node])
        if decorators := getattr(statement, "decorator_list", None):
            start = self._code.rindex("@", 0, self._get_span(decorators[0])[0])
        return Node(*self._locate(self._classify_statement(statement, start, end), start, end))

    def _locate(
        self, classification: _Classification, start: int, end: int
    ) -> tuple[NodeKind, str, int, int, str, list[Node]]:
        kind, name, children = classification
        return kind, self._code, start, end, name, children

    def _get_offset(self, line: int, byte_column: int) -> int:
        prefix = self._lines[line - 1].encode()[:byte_column].decode()
        return self._offsets[line - 1] + len(prefix)

    def _get_span(self, node: _Located) -> tuple[int, int]:
        start = self._get_offset(node.lineno, node.col_offset)
        return start, self._get_offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _convert(self, expression: ast.expr) -> Node:
        start, end = self._get_span(expression)
        return Node(*self._locate(self._classify_expression(expression, start, end), start, end))

    def _convert_operand(self, expression: ast.expr, low: int, high: int) -> Node:
        """Convert `expression`, with a group for each pair of parentheses in `code[low:high]`."""
        node = self._convert(expression)
        while True:
            before = self._code[low : node.start].rstrip()
            closing = _CLOSING_PARENTHESIS.match(self._code, node.end, high)
            if not before.endswith("(") or closing is None:
                return node
            node = Node("group", self._code, low + len(before) - 1, closing.end(), "", [node])

    def _convert_block(self, statements: list[ast.stmt]) -> Node:
        nodes = [self.convert_statement(statement) for statement in statements]
        return Node("block", self._code, nodes[0].start, nodes[-1].end, "", nodes)

    def _convert_children(self, parent: ast.AST) -> list[Node]:
        nodes = []
        for _, value in ast.iter_fields(parent):
            items = value if isinstance(value, list) else [value]
            if items and isinstance(items[0], ast.stmt):
                nodes.append(self._convert_block(items))
                continue
            for item in items:
                if isinstance(item, ast.expr):
                    nodes.append(self._convert(item))
                elif isinstance(item, ast.AST):
                    nodes += self._convert_children(item)
        return nodes

    def _convert_parameters(self, signature: ast.arguments) -> list[Node]:
        positional = [*signature.posonlyargs, *signature.args]
        missing = [None] * (len(positional) - len(signature.defaults))
        defaults = [*missing, *signature.defaults, *signature.kw_defaults]
        parameters = []
        for parameter, default in zip([*positional, *signature.kwonlyargs], defaults, strict=True):
            children = [self._convert(default)] if default else []
            start, end = self._get_span(parameter)
            end = children[0].end if children else end
            parameters.append(Node("parameter", self._code, start, end, parameter.arg, children))
        return parameters

    def _convert_targets(self, target: ast.expr) -> list[Node]:
        return [
            Node("parameter", self._code, *self._get_span(name), name.id)
            for name in ast.walk(target)
            if isinstance(name, ast.Name)
        ]

    def _convert_argument(self, item: ast.expr | ast.keyword, low: int, high: int) -> Node:
        if isinstance(item, ast.keyword):
            start, end = self._get_span(item)
            value = self._convert_operand(item.value, start, end)
            return Node("argument", self._code, start, end, item.arg or "**", [value])
        value = self._convert_operand(item, low, high)
        return Node("argument", self._code, value.start, value.end, "", [value])

    def _classify_statement(self, statement: ast.stmt, start: int, end: int) -> _Classification:
        match statement:
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
                operands = [self._convert(target), self._convert_operand(value, start, end)]
                return "assign", "=", operands
            case ast.AugAssign(target, operator, value):
                operands = [self._convert(target), self._convert_operand(value, start, end)]
                return "assign", _OPERATORS.get(type(operator), "?") + "=", operands
            case ast.FunctionDef(name, signature, body):
                parameters = self._convert_parameters(signature)
                return "function", name, [*parameters, self._convert_block(body)]
            case ast.For(target, iterable, body):
                header = [*self._convert_targets(target), self._convert(iterable)]
                return "loop", "for", [*header, self._convert_block(body)]
            case ast.While(condition, body):
                return "loop", "while", [self._convert(condition), self._convert_block(body)]
            case ast.If():
                return "if", "", self._convert_children(statement)
            case ast.Return():
                return "return", "", self._convert_children(statement)
        return "other", "statement", self._convert_children(statement)

    def _classify_expression(self, expression: ast.expr, start: int, end: int) -> _Classification:
        match expression:
            case ast.Constant(bool(value)):
                return "logical", str(value).lower(), []
            case ast.Constant(int() | float()):
                return "number", "", []
            case ast.Constant(str(value)):
                return "string", value, []
            case ast.Name(name):
                return "name", name, []
            case ast.Attribute(owner, name):
                return "member", name, [self._convert_operand(owner, start, end)]
            case ast.Call(function, positional, keywords):
                callee = self._convert_operand(function, start, end)
                low = self._code.index("(", callee.end) + 1
                arguments = [self._convert_argument(item, low, end - 1) for item in positional]
                arguments += [self._convert_argument(item, low, end - 1) for item in keywords]
                return "call", callee.name, [callee, *sorted(arguments, key=lambda a: a.start)]
            case ast.Subscript(owner, subscript):
                items = subscript.elts if isinstance(subscript, ast.Tuple) else [subscript]
                indexed = self._convert_operand(owner, start, end)
                arguments = [self._convert_argument(item, indexed.end, end) for item in items]
                return "index", "", [indexed, *arguments]
        return self._classify_compound(expression, start, end)

    def _classify_compound(self, expression: ast.expr, start: int, end: int) -> _Classification:
        match expression:
            case ast.List(items) | ast.Tuple(items):
                return "list", "", [self._convert_argument(i, start + 1, end - 1) for i in items]
            case (
                ast.BinOp(left, operator, right)
                | ast.BoolOp(operator, [left, right])
                | ast.Compare(left, [operator], [right])
            ) if type(operator) in _OPERATORS:
                operands = [self._convert_operand(side, start, end) for side in (left, right)]
                return "binary", _OPERATORS[type(operator)], operands
            case ast.UnaryOp(unary_operator, operand):
                symbol = _OPERATORS[type(unary_operator)]
                return "unary", symbol, [self._convert_operand(operand, start, end)]
            case ast.Lambda(signature, body):
                return "function", "", [*self._convert_parameters(signature), self._convert(body)]
            case ast.ListComp(body, generators) | ast.GeneratorExp(body, generators):
                header = []
                for generator in generators:
                    header += self._convert_targets(generator.target)
                    header += map(self._convert, [generator.iter, *generator.ifs])
                return "loop", "comprehension", [*header, self._convert(body)]
            case ast.JoinedStr(pieces):
                fields = [p.value for p in pieces if isinstance(p, ast.FormattedValue)]
                return "other", "f-string", [self._convert(field) for field in fields]
            case ast.Slice():
                return "other", "slice", self._convert_children(expression)
        return "other", "", self._convert_children(expression)
