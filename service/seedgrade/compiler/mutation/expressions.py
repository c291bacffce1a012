"""Operators that change arithmetic, comparisons and model formulas."""

import re
from collections.abc import Iterator

from seedgrade.compiler.mutation.context import MutationContext
from seedgrade.compiler.mutation.model import (
    CHECK_FORMULA,
    SyntaxMutation,
    describe_call,
    describe_site,
    mutate_node,
    quote_code,
    swap_nodes,
)
from seedgrade.compiler.syntax.tree import Edit, Node, parse_number, replace_node

_OPERATOR_PRIORS: dict[str, dict[str, float]] = {
    "+": {"-": 0.7},
    "-": {"+": 0.7},
    "*": {"/": 0.6, "+": 0.15},
    "/": {"*": 0.6},
    "//": {"/": 0.6},
    "%/%": {"/": 0.6},
    "%*%": {"*": 0.5},
    "@": {"*": 0.5},
    "^": {"*": 0.2},
    "**": {"*": 0.2},
    "<": {">": 1.2, "<=": 1},
    "<=": {"<": 1.2, ">=": 1, ">": 0.8, "==": 0.4},
    ">": {"<": 1.2, ">=": 1},
    ">=": {">": 1.2, "<=": 1, "<": 0.8, "==": 0.4},
    "==": {"!=": 1.5, ">=": 0.4, "<=": 0.3},
    "!=": {"==": 2},
    "&": {"|": 1},
    "|": {"&": 1},
    "&&": {"||": 1},
    "||": {"&&": 1},
    "and": {"or": 1},
    "or": {"and": 1},
}
_COMMUTATIVE_OPERATORS = ("+", "*", "&", "|", "&&", "||", "and", "or")
_POWERS = ("^", "**")
_SIZE = re.compile(r"(length|len|nrow)\(.*\)|[nNB](_?\w{1,5})?|.*\.(size|shape\[0\])")
_MODEL_ADVICE = "Check the model's terms against the handout."
_MAX_ADDED_TERMS = 4


def _is_formula_term(node: Node) -> bool:
    enclosing = node.find_ancestor("formula", "call")
    is_lambda = enclosing is not None and len(enclosing.children) == 1
    return enclosing is not None and enclosing.kind == "formula" and not is_lambda


def _replace_operator(node: Node, operator: str) -> Edit:
    left, right = node.children
    return Edit(left.end, right.start, f" {operator} ")


def change_operators(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace a binary operator, exchange its operands, or drop one of them."""
    for node in context.find_nodes("binary"):
        if _is_formula_term(node):
            continue
        left, right = node.children
        site = f" in {quote_code(node)}"
        for operator, prior in _OPERATOR_PRIORS.get(node.name, {}).items():
            change = f"using `{operator}` instead of `{node.name}`"
            yield SyntaxMutation(
                (_replace_operator(node, operator),), change, prior, CHECK_FORMULA, site
            )
        if node.name in ("-", "/"):
            edit = replace_node(node, f"({right.text}) {node.name} ({left.text})")
            change = "reversing the subtraction" if node.name == "-" else "reversing the division"
            # A difference of two means is reversed far more often than `n - 1` is.
            is_symmetric = left.kind == right.kind and (
                left.kind != "call" or left.name == right.name
            )
            yield SyntaxMutation((edit,), change, 1.8 if is_symmetric else 0.6, CHECK_FORMULA, site)
        if node.name in (*_COMMUTATIVE_OPERATORS, *_POWERS, "-", "/"):
            change = f"leaving out {quote_code(f'{node.name} {right.text}')}"
            prior = 1.3 if right.kind == "number" else 0.9
            yield mutate_node(node, left.text, change, prior, CHECK_FORMULA)
        if node.name in _COMMUTATIVE_OPERATORS or (node.name in "-/" and left.kind == "number"):
            change = f"leaving out {quote_code(f'{left.text} {node.name}')}"
            prior = 2 if parse_number(left) == 1 else 0.7
            yield mutate_node(node, right.text, change, prior, CHECK_FORMULA)
    for node in context.find_nodes("unary"):
        change = f"leaving out the `{node.name}` of {quote_code(node)}"
        yield mutate_node(node, node.children[0].text, change, 0.8, CHECK_FORMULA)


def change_precedence(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Drop parentheses, or apply an operator after a summary instead of before it."""
    for group in context.find_nodes("group"):
        inner = group.children[0]
        if inner.kind == "binary" and group.parent is not None and group.parent.kind == "binary":
            change = f"leaving out the parentheses of {quote_code(group)}"
            yield mutate_node(group, inner.text, change, 0.8, CHECK_FORMULA)
    for call in context.find_nodes("call"):
        operation = call.values[0].unwrapped if call.values else None
        if operation is None or operation.kind != "binary" or len(call.values) > 2:
            continue
        left, right = operation.children
        opening = call.code[call.start : call.values[0].start]
        closing = call.code[call.values[0].end : call.end]
        name = describe_call(call)
        if call.is_call("mean", "sum") and operation.name in _POWERS:
            text = f"({opening}{left.text}{closing}{operation.name}{right.text})"
            change = f"taking the power after {name} instead of inside it"
            yield mutate_node(call, text, change, 1, CHECK_FORMULA)
        elif call.is_call("mean", "median", "sqrt", "log") and operation.name in ("/", "*", "+"):
            first, second = (f"{opening}{side.text}{closing}" for side in (left, right))
            change = f"applying {name} to {quote_code(left)} and {quote_code(right)} separately"
            yield mutate_node(call, f"({first} {operation.name} {second})", change, 0.5)
            change = f"applying {name} to {quote_code(left)} alone"
            yield mutate_node(call, f"({first} {operation.name} {right.text})", change, 0.3)


def change_squared_errors(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace a mean squared error with its root, the absolute error, or a variance."""
    is_r = context.dialect.language == "r"
    for power in context.find_nodes("binary"):
        if power.name not in _POWERS or parse_number(power.children[1]) != 2:
            continue
        difference = power.children[0].unwrapped
        if (difference.kind, difference.name) != ("binary", "-"):
            continue
        change = "taking absolute errors instead of squared errors"
        yield mutate_node(power, f"abs({difference.text})", change, 0.8, CHECK_FORMULA)
        mean = power.find_ancestor("call")
        if mean is None or not mean.is_call("mean"):
            continue
        root = context.dialect.format_power(mean.text, "0.5")
        change = "taking the square root of the mean squared error"
        yield SyntaxMutation(
            (replace_node(mean, root),), change, 3, "The handout asks for no root."
        )
        for operand in (*difference.children, difference):
            variance = "var({})" if is_r else "__import__('numpy').var({})"
            change = f"taking the variance of {quote_code(operand)} for the mean squared error"
            edit = replace_node(mean, variance.format(operand.text))
            yield SyntaxMutation((edit,), change, 0.7, CHECK_FORMULA)


def change_tails(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Give a two-sided p-value for a one-sided one."""
    for call in context.find_nodes("call"):
        if call.is_call("pnorm", "pt", "cdf", "sf"):
            is_complement = call.is_child("binary", 1) and call.parent and call.parent.name == "-"
            tail = call.parent if call.parent and is_complement else call
            change = "doubling the tail probability"
            advice = "Check whether the test is one-sided."
            yield mutate_node(tail, f"(2 * ({tail.text}))", change, 1.5, advice)


def change_counts(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Make a divisor or the degrees of freedom differ by one, or take a divisor's root."""
    for node in context.find_nodes("name", "call", "member", "index"):
        parent = node.parent
        if parent is None or not _SIZE.fullmatch(node.text):
            continue
        is_divisor = node.is_child("binary", 1) and parent.name == "/"
        is_under_root = parent.parent is not None and parent.parent.is_call("sqrt")
        if is_divisor or is_under_root or context.get_role(node) == "df":
            change = f"using {quote_code(f'{node.text} - 1')} instead of {quote_code(node)}"
            yield mutate_node(node, f"({node.text} - 1)", change, 0.7, CHECK_FORMULA)
        if is_divisor:
            change = f"dividing by the square root of {quote_code(node)}"
            yield mutate_node(node, context.dialect.format_power(node.text, "0.5"), change, 0.4)


def change_formulas(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Drop or add a model's terms, change an interaction, or exchange response and predictor."""
    for node in context.find_nodes("binary"):
        if not _is_formula_term(node):
            continue
        left, right = node.children
        if node.name in ("+", "-", "*"):
            change = f"leaving out the term {quote_code(right)}"
            if node.name == "-":
                change = f"leaving out {quote_code(f'- {right.text}')}"
            yield mutate_node(node, left.text, change, 1, _MODEL_ADVICE)
        if node.name in ("+", "*") and left.kind != "binary":
            change = f"leaving out the term {quote_code(left)}"
            yield mutate_node(node, right.text, change, 0.8, _MODEL_ADVICE)
        for operator in {"+": "*", "*": "+:", ":": "*"}.get(node.name, ""):
            change = f"using `{operator}` instead of `{node.name}` in the formula"
            prior = 0.3 if node.name == "+" else 1.5
            yield SyntaxMutation((_replace_operator(node, operator),), change, prior, _MODEL_ADVICE)
    for formula in context.find_nodes("formula"):
        if len(formula.children) == 2:
            yield from _change_formula_sides(context, formula)
    for string in context.find_nodes("string"):
        yield from _change_formula_string(string)


def _change_formula_sides(context: MutationContext, formula: Node) -> Iterator[SyntaxMutation]:
    response, terms = formula.children
    change = "using every other column as a predictor (`~ .`)"
    yield mutate_node(terms, ".", change, 0.7, _MODEL_ADVICE)
    yield mutate_node(terms, f"{terms.text} - 1", "leaving out the intercept", 0.3, _MODEL_ADVICE)
    if terms.kind == "name" and terms.name != ".":
        change = "swapping the response and the predictor"
        yield SyntaxMutation(
            swap_nodes(response, terms), change, 1, _MODEL_ADVICE, describe_site(formula)
        )
    names = {node.name for node in formula.walk() if node.kind == "name"}
    tables = [v for v in context.get_variables(formula).values() if names & v.fields.keys()]
    columns = {c: None for t in tables if t.type == "table" for c in t.fields if c not in names}
    for column in list(columns)[: 0 if "." in names else _MAX_ADDED_TERMS]:
        change = f"adding the term {quote_code(column)}"
        yield mutate_node(terms, f"{terms.text} + `{column}`", change, 0.2, _MODEL_ADVICE)


def _change_formula_string(string: Node) -> Iterator[SyntaxMutation]:
    """Mutate a formula that is written as a string, as statsmodels takes it."""
    response, tilde, right_side = string.name.partition("~")
    if not tilde or not response.strip():
        return
    terms = [term.strip() for term in re.split(r"\+(?![^(]*\))", right_side)]
    for term in terms if len(terms) > 1 else []:
        text = repr(f"{response}~ {' + '.join(other for other in terms if other != term)}")
        yield mutate_node(
            string, text, f"leaving out the term {quote_code(term)}", 1, _MODEL_ADVICE
        )
    for call in re.finditer(r"([\w.]+)\(([^()]*)\)", string.name):
        text = repr(string.name.replace(call[0], call[2]))
        yield mutate_node(string, text, f"leaving out `{call[1]}()`", 2, _MODEL_ADVICE)
    for operator in "+:" if " * " in right_side else "":
        change = f"using `{operator}` instead of `*` in the formula"
        text = repr(string.name.replace(" * ", f" {operator} "))
        yield mutate_node(string, text, change, 1.5, _MODEL_ADVICE)
