"""Operators that change a literal, or the scale on which a parameter is given."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from seedgrade.compiler.mutation.confusions import NEUTRAL_PARAMETERS
from seedgrade.compiler.mutation.context import MutationContext
from seedgrade.compiler.mutation.model import (
    SyntaxMutation,
    describe_site,
    mutate_node,
    quote_code,
    swap_nodes,
)
from seedgrade.compiler.syntax.tree import Node, parse_number, replace_node

_MIN_SIZE = 10  # Whole numbers from here up are taken for sizes.
_MAX_ENLARGED_SIZE = 10_000
_ROUND_SIZES = [first * 10**zeros for zeros in range(1, 6) for first in (1, 2, 2.5, 3, 5)]
_ROUND_FRACTIONS = (0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95, 0.99)
_CRITICAL_VALUES = (1.645, 1.96, 2, 2.576)
_TUNING_ROLE = re.compile(
    r"k|df|degree|centers|mtry|cv|n?_?folds|max_\w+|min_\w+|n_(clusters|neighbors|components|splits)",
    re.IGNORECASE,
)
_SPREAD_ROLE = re.compile(r"(\w+_)?(sd|sigma|scale|std|tau)(log|_\w+)?", re.IGNORECASE)
_RATE_ROLE = re.compile(r"rate|scale|lam|lambda|lambd|C|alpha|theta")
_PROBABILITY_ROLE = re.compile(r"p|prob|test_size|train_size|frac|prop")


def change_numbers(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace each number with the values that students mistake for it."""
    roles = {node: context.get_role(node) for node in context.find_nodes("number")}
    value_counts = Counter(map(parse_number, roles))
    for node, role in roles.items():
        value = parse_number(node)
        if value is None or role in NEUTRAL_PARAMETERS - {"x", "y"} or _is_rounding(node):
            continue
        candidates = list(_list_alternatives(node, value))
        if role:
            candidates += [(parse_number(o) or 0, 0.8) for o, r in roles.items() if r == role]
        if _TUNING_ROLE.fullmatch(role) and value.is_integer():
            candidates += [(other, 0.3) for other in _list_tuning_values(context, node)]
        weight = 1 if role else 0.6
        for alternative, prior in candidates:
            # Another operator leaves out a term, which describes `n - 0` better.
            is_term = node.parent is not None and node.parent.name in ("+", "-")
            can_be_zero = value < _MIN_SIZE and not is_term
            if not math.isclose(alternative, value) and (alternative or can_be_zero):
                text = _format_number(alternative, node)
                old, new = _bind(context, node, node.text), _bind(context, node, text)
                yield mutate_node(node, text, f"using {new} instead of {old}", prior * weight)
                # A constant that is written out several times has like sites in any role.
                if value_counts[value] > 1 and (
                    _is_subscript(node) or value not in range(_MIN_SIZE)
                ):
                    noun = "position " if _is_subscript(node) else ""
                    change = f"using {noun}{_shorten(text)} instead of {node.text}"
                    yield mutate_node(node, text, change, 0.55 * prior)


def change_interval_levels(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Change both ends of a pair of quantiles, such as 0.025 and 0.975, together."""
    for node in context.find_nodes("call", "list"):
        numbers = [value for value in node.values if value.kind == "number"]
        ends = [parse_number(number) or 0 for number in numbers]
        total = round(sum(ends), 9)
        if len(ends) != 2 or total not in (1, 100) or not 0 < ends[0] < ends[1]:
            continue
        other_total = 100 if total == 1 else 1
        alternatives = [(2 * ends[0], total, 2), (ends[0] / 2, total, 1), (total / 200, total, 0.5)]
        for low, whole, prior in [*alternatives, (ends[0] * other_total / total, other_total, 1)]:
            texts = [f"{low:.10g}", f"{whole - low:.10g}"]
            old = " and ".join(number.text for number in numbers)
            change = f"using {' and '.join(texts)} instead of {old}"
            edits = tuple(map(replace_node, numbers, texts, strict=True))
            yield SyntaxMutation(
                edits, change, prior, "Check the level.", describe_site(numbers[0])
            )


def change_parameter_scales(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Give a variance for a standard deviation, a scale for a rate, or a complement."""
    power = context.dialect.format_power
    for node in context.nodes:
        is_setting = node.kind == "number" and node.is_child("assign", 1)
        if not is_setting and not node.is_child("argument", 0):
            continue
        role = context.get_role(node)
        is_label = node.parent and node.parent.parent and node.parent.parent.is_call("c", "list")
        if not role or is_label or node.kind in ("logical", "string", "function"):
            continue
        name = quote_code(role)
        advice = "Check which parameterization the handout and the function each use."
        if _SPREAD_ROLE.fullmatch(role):
            change = f"reading {name} as a variance and passing its square root"
            yield mutate_node(node, power(node.text, "0.5"), change, 3, advice)
            change = f"passing the variance instead of the standard deviation as {name}"
            yield mutate_node(node, power(node.text, "2"), change, 2.5, advice)
        if _RATE_ROLE.fullmatch(role):
            change = f"using the reciprocal of {name}"
            yield mutate_node(node, f"(1 / ({node.text}))", change, 2.5, advice)
        if _PROBABILITY_ROLE.fullmatch(role) and node.kind != "number" and not node.is_call("c"):
            change = f"using one minus {name}"
            yield mutate_node(node, f"(1 - ({node.text}))", change, 0.5, advice)


def flip_logicals(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace each logical literal with its opposite."""
    for node in context.find_nodes("logical"):
        if context.get_role(node) not in NEUTRAL_PARAMETERS:
            text = context.dialect.false if node.name == "true" else context.dialect.true
            old, new = _bind(context, node, node.text), _bind(context, node, text)
            yield mutate_node(node, text, f"using {new} instead of {old}", 1.8)


def swap_sizes(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Exchange two sizes in one statement, such as the sample size and the replication count."""
    for statement in context.statements:
        sizes = [
            node
            for node in statement.walk()
            if node.kind in ("name", "number")
            and context.get_role(node) in ("n", "size", "times", "nrow", "ncol", "R")
            and node.is_child("argument", 0)
        ]
        for left, right in combinations(sizes[:4], 2):
            if left.text != right.text:
                change = f"swapping {quote_code(left)} and {quote_code(right)}"
                yield SyntaxMutation(swap_nodes(left, right), change, 0.8)
    settings = [
        statement.children
        for statement in context.statements
        if statement.kind == "assign" and (parse_number(statement.children[1]) or 0) >= _MIN_SIZE
    ]
    for (left_name, left), (right_name, right) in combinations(settings[:5], 2):
        change = f"swapping the values of {quote_code(left_name)} and {quote_code(right_name)}"
        yield SyntaxMutation(swap_nodes(left, right), change, 0.8)


def _list_alternatives(node: Node, value: float) -> Iterator[tuple[float, float]]:
    """Yield each alternative to `value`, with its prior."""
    parent = node.parent
    is_exponent = parent is not None and parent.name in ("^", "**") and node.is_child("binary", 1)
    if is_exponent and value == 2:
        yield 3, 1  # Another operator leaves out the square.
    elif value.is_integer() and (is_exponent or _is_subscript(node)):
        yield from [(value + 1, 1), (max(value - 1, 0), 1)]
    elif value.is_integer() and value >= _MIN_SIZE:
        yield from [(value // 10, 1.2), (value // 2, 0.6), (2 * value, 0.6)]
        if 10 * value <= _MAX_ENLARGED_SIZE:
            yield 10 * value, 1.2
        nearest = sorted(_ROUND_SIZES, key=lambda size: abs(math.log(size / value)))
        yield from [(size, 0.3) for size in nearest[:4]]
        yield from [(size, 0.5) for size in (100, 500, 1000) if size <= 20 * value <= 400 * size]
        yield from [(value - 1, 0.2), (value + 1, 0.2)]
    elif value.is_integer():
        yield from [(value + 1, 0.8), (abs(value - 1), 0.8), (2 * value, 0.4), (1, 0.4)]
        if value > 1:
            yield 1 / value, 0.2
        if value == 5:
            yield from [(10, 1.5), (3, 0.4)]
        if not value:
            yield 0.5, 0.3
    elif value < 1:
        yield from [(1 - value, 1.5), (1 / value, 0.6), (value / 2, 0.6), (2 * value, 0.6)]
        yield from [(10 * value, 0.5), (value / 10, 0.5), (100 * value, 0.2), (1, 0.3)]
        if value > 0.5:
            yield from [((1 + value) / 2, 1), (2 * value - 1, 1)]
        nearest_fractions = sorted(_ROUND_FRACTIONS, key=lambda other: abs(other - value))
        yield from [(fraction, 0.7) for fraction in nearest_fractions[:5]]
    else:
        yield from [(1 / value, 0.5), (2 * value, 0.5), (value / 2, 0.5), (1, 0.4)]
        yield from [(math.floor(value), 0.5), (math.ceil(value), 0.5)]
    if value in _CRITICAL_VALUES and parent is not None and parent.name == "*":
        yield from [(other, 0.3 if value == 2 else 1.2) for other in _CRITICAL_VALUES]


def _list_tuning_values(context: MutationContext, node: Node) -> set[float]:
    """Return small whole numbers, and the numbers of predictors in the tables at `node`."""
    tables = [value for value in context.get_variables(node).values() if len(value.shape) == 2]
    column_counts = {table.shape[1] - offset for table in tables for offset in (0, 1)}
    return {*range(1, 11), *sorted(column_counts)[-4:]}


def _is_subscript(node: Node) -> bool:
    container = node.parent.parent if node.parent and node.is_child("argument", 0) else None
    return container is not None and container.kind == "index"


def _shorten(number: str) -> str:
    return re.sub(r"(\.\d{4})\d{4,}", r"\1", number)


def _is_rounding(node: Node) -> bool:
    call = node.parent.parent if node.parent else None
    return call is not None and call.is_call("round", "signif")


def _format_number(value: float, original: Node) -> str:
    text = f"{value:.12g}"
    return f"{text}.0" if text.isdigit() and original.text.endswith(".0") else text


def _bind(context: MutationContext, node: Node, text: str) -> str:
    """Quote `text` with the name that `node` is bound to, or else in its enclosing operation."""
    text = _shorten(text)
    if role := context.get_role(node):
        return quote_code(context.dialect.format_keyword(role, text))
    enclosing = node.parent
    if enclosing is not None and enclosing.kind == "argument":
        enclosing = enclosing.parent
    if enclosing is None or enclosing.kind not in ("binary", "index") or len(enclosing.text) > 24:
        return quote_code(text)
    code = node.code
    return quote_code(code[enclosing.start : node.start] + text + code[node.end : enclosing.end])
