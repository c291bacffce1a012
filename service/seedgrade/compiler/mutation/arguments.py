"""Operators that drop, add, exchange or change a call's arguments, using its signature."""

from collections.abc import Iterator
from itertools import combinations

from seedgrade.compiler.mutation.confusions import (
    EXTRA_ARGUMENTS,
    NEUTRAL_PARAMETERS,
    STRING_GROUPS,
    find_alternatives,
)
from seedgrade.compiler.mutation.context import MutationContext
from seedgrade.compiler.mutation.model import (
    SyntaxMutation,
    describe_call,
    describe_site,
    mutate_node,
    quote_code,
    rewrite_arguments,
    swap_nodes,
)
from seedgrade.compiler.script import is_capture
from seedgrade.compiler.sources.seed_literals import SEED_KEYWORDS
from seedgrade.compiler.syntax.tree import Node, replace_node
from seedgrade.formatting import format_list

_COMMON_CHOICES = ('s = "lambda.min"', 'type = "response"')
_MAX_CHOICES = 5
_MAX_ADDED_ARGUMENTS = 8
_CONSTRUCTORS = ("c", "list", "data.frame", "tibble", "dict", "summarise", "summarize", "mutate")
_INPUT_FUNCTIONS = ("read.csv", "read_csv", "read.table", "read_excel", "DataFrame", "Series")
_DEFAULT_ADVICE = "Without it, the function uses its default."


def _is_collection(node: Node) -> bool:
    return node.kind == "list" or node.is_call(*_CONSTRUCTORS)


def drop_arguments(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Leave out an optional argument, or one item of a list of steps or of columns."""
    for container in context.find_nodes("call", "list"):
        if _is_collection(container) and container.parent and is_capture(container.parent):
            continue
        for argument in container.arguments:
            prior = _get_omission_prior(context, container, argument)
            if prior:
                others = _list_remaining_arguments(context, container, argument)
                edit = replace_node(container, rewrite_arguments(container, others))
                change = f"leaving out {quote_code(_bind_argument(context, argument))}"
                advice = _DEFAULT_ADVICE if prior > 1 else "Check what the handout asks for."
                yield SyntaxMutation((edit,), change, prior, advice, describe_site(argument))


def drop_optional_arguments(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Leave out every argument of a draw but its size, as in `runif(n)` for `runif(n, 2, 5)`."""
    for call in filter(context.is_draw, context.find_nodes("call")):
        parameters = {argument: context.get_parameter(argument) for argument in call.arguments}
        dropped = [a for a, p in parameters.items() if p and p.default and p.name != "size"]
        if len(dropped) > 1:
            kept = [_bind_argument(context, a) for a in call.arguments if a not in dropped]
            names = format_list([quote_code(_bind_argument(context, a)) for a in dropped])
            edit = replace_node(call, rewrite_arguments(call, kept))
            site = f" in {describe_call(call)}"
            yield SyntaxMutation((edit,), f"leaving out {names}", 1, _DEFAULT_ADVICE, site)


def _list_remaining_arguments(
    context: MutationContext, container: Node, dropped: Node
) -> list[str]:
    # scikit-learn rejects a seed for folds that are not shuffled.
    companions = SEED_KEYWORDS if dropped.name == "shuffle" else ()
    return [
        _bind_argument(context, argument) if argument.start > dropped.start else argument.text
        for argument in container.arguments
        if argument is not dropped and argument.name not in companions
    ]


def _get_omission_prior(context: MutationContext, container: Node, argument: Node) -> float:
    if argument.name in SEED_KEYWORDS or argument.name in NEUTRAL_PARAMETERS:
        return 0
    if not argument.children or (len(container.arguments) == 1 and container.kind == "list"):
        return 0
    if _is_collection(container):
        is_item = not argument.name and argument.children[0].kind in ("string", "call", "list")
        return 0.8 if is_item and len(container.arguments) <= 12 else 0
    parameter = context.get_parameter(argument)
    if container.name in context.user_functions and not (parameter and parameter.default):
        return 0
    if argument.name:
        return 2.5 if parameter is None or parameter.default else 1.9
    if parameter is None:
        return 1 if len(container.arguments) > 1 else 0
    if parameter.default:
        return 2
    return 0 if argument is container.arguments[0] else 1.5


def _bind_argument(context: MutationContext, argument: Node) -> str:
    """Return the text of `argument`, with a keyword if its parameter is known."""
    parameter = context.get_parameter(argument)
    if argument.name or parameter is None:
        return argument.text
    return context.dialect.format_keyword(parameter.name, argument.text)


def change_choices(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace a string with another of the parameter's documented or commonly confused choices."""
    for node in context.find_nodes("string"):
        argument = node.parent if node.is_child("argument", 0) else None
        parameter = context.get_parameter(argument) if argument else None
        documented = parameter.choices if parameter and node.name in parameter.choices else []
        choices = dict.fromkeys([*find_alternatives(STRING_GROUPS, node.name), *documented])
        role = context.get_role(node)
        for rank, choice in enumerate([c for c in choices if c != node.name][:_MAX_CHOICES]):
            old = quote_code(context.dialect.format_keyword(role, f'"{node.name}"'))
            new = quote_code(context.dialect.format_keyword(role, f'"{choice}"'))
            yield mutate_node(node, f'"{choice}"', f"using {new} instead of {old}", 1.5 - rank / 5)


def add_arguments(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Pass a non-default value for a parameter that the solution leaves at its default."""
    for call in context.find_nodes("call"):
        if call.is_call(*_CONSTRUCTORS, *_INPUT_FUNCTIONS):
            continue
        bound = {context.get_role(value) for value in call.values}
        additions = {
            addition: 1 if addition in _COMMON_CHOICES else 0.25
            for addition in _list_signature_additions(context, call)
        }
        additions |= dict.fromkeys(EXTRA_ARGUMENTS[context.dialect.language].get(call.name, []), 1)
        for addition, prior in additions.items():
            if addition.partition("=")[0].strip() not in bound:
                texts = [*(argument.text for argument in call.arguments), addition]
                edit = replace_node(call, rewrite_arguments(call, texts))
                advice = "The handout does not ask for it."
                site = f" to {describe_call(call)}"
                yield SyntaxMutation((edit,), f"adding {quote_code(addition)}", prior, advice, site)


def _list_signature_additions(context: MutationContext, call: Node) -> list[str]:
    dialect = context.dialect
    flips, choices = [], []
    for parameter in context.get_parameters(call):
        if parameter.name in NEUTRAL_PARAMETERS or parameter.name.startswith(("na.", "_")):
            continue
        if parameter.default in (dialect.true, dialect.false):
            value = dialect.false if parameter.default == dialect.true else dialect.true
            flips.append(dialect.format_keyword(parameter.name, value))
        # R's default is the first choice, and Python's is given on its own.
        default = parameter.default.removeprefix("c(").partition(",")[0].strip("\"'")
        others = [choice for choice in parameter.choices if choice != default][:3]
        choices += [dialect.format_keyword(parameter.name, f'"{choice}"') for choice in others]
    return [*flips[:_MAX_ADDED_ARGUMENTS], *choices[:_MAX_ADDED_ARGUMENTS]]


def swap_arguments(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Exchange two arguments of a call, or the two subscripts of a matrix."""
    for container in context.find_nodes("call", "index", "list"):
        arguments = container.arguments
        if _is_collection(container) and len(arguments) != 2:
            continue
        for left, right in combinations(arguments[:4], 2):
            if container.kind == "index" and not (left.children and right.children):
                if any(value.kind == "number" for value in container.values):
                    site = f" in {quote_code(container)}"
                    edits = swap_nodes(left, right)
                    yield SyntaxMutation(edits, "swapping rows and columns", 1.2, site=site)
            elif left.children and right.children:
                first, second = left.children[0], right.children[0]
                if first.text != second.text and _are_interchangeable(context, first, second):
                    change = f"swapping {quote_code(first)} and {quote_code(second)}"
                    advice = "Check their order."
                    site = describe_site(first)
                    yield SyntaxMutation(swap_nodes(first, second), change, 0.9, advice, site)


def _are_interchangeable(context: MutationContext, left: Node, right: Node) -> bool:
    """Return whether two values could have the same type."""
    literal_types = {"number": "number", "string": "scalar", "logical": "logical"}
    types = set()
    for node in (left, right):
        if node.kind in ("formula", "function", "block") or context.get_role(node) in SEED_KEYWORDS:
            return False
        description = context.get_description(node)
        types.add(literal_types.get(node.kind, description.type if description else None))
    if None in types:
        return not types & {"logical", "scalar", "function", "model"}
    return len(types) == 1 or types <= {"vector", "labels", "mask"}
