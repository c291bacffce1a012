"""Operators that replace a variable, a list element or a subset with a like one."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import permutations

from seedgrade.compiler.execution.protocol import ValueDescription
from seedgrade.compiler.mutation.confusions import FIELD_GROUPS, find_alternatives
from seedgrade.compiler.mutation.context import MutationContext, get_local_names
from seedgrade.compiler.mutation.model import (
    SyntaxMutation,
    describe_site,
    mutate_node,
    quote_code,
    rewrite_arguments,
    swap_nodes,
)
from seedgrade.compiler.syntax.tree import Node, get_root_name, replace_node

_MAX_ALTERNATIVES = 4
_VECTOR_TYPES = {"vector", "labels", "mask"}
_TEST_WORD = r"(?:testing|test|validation|valid|holdout|val|te|tst)"
_TRAINING_WORD = r"(?:training|train|trn|tr)"
_SIZE_NAME = r"^[nNBRM]|reps|size|count|total|tries|attempts|proposals"
# For each function, a pattern for the names of the variables that can stand in for its result.
_STATISTIC_NAMES = {
    **dict.fromkeys(("length", "len", "nrow", "sample"), _SIZE_NAME),
    **dict.fromkeys(("sd", "std"), "sigma|sd"),
    "mean": "^mu|true",
}
_DATA_ADVICE = "Check which data each step should use."


def replace_variables(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace a variable with another of the same type, and a call with its earlier result."""
    for node in _find_variable_reads(context):
        candidates = _rank_like_variables(context, node)
        for name in sorted(candidates, key=lambda name: -candidates[name])[:_MAX_ALTERNATIVES]:
            change = f"using {quote_code(name)} instead of {quote_code(node)}"
            yield mutate_node(node, name, change, candidates[name], _DATA_ADVICE)
    results = [
        statement.children
        for statement in context.statements
        if statement.kind == "assign" and statement.children[0].kind == "name"
    ]
    for call in context.find_nodes("call"):
        for target, value in results:
            is_earlier = value.end < call.start and value.unwrapped.is_call(call.name)
            if is_earlier and call.name in context.user_functions:
                change = f"reusing {quote_code(target)} instead of computing {quote_code(call)}"
                yield SyntaxMutation((replace_node(call, target.text),), change, 2, _DATA_ADVICE)


def replace_statistics(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Use a setting where a computed size or estimate belongs, as `B` for `length(x)`."""
    for call in context.find_nodes("call"):
        pattern = _STATISTIC_NAMES.get(call.name)
        if pattern is None or call.is_child("pipe", 1):
            continue
        numbers = [name for name, v in context.get_variables(call).items() if v.type == "number"]
        names = [
            n for n in dict.fromkeys([*get_local_names(call), *numbers]) if re.search(pattern, n)
        ]
        for name in names[:_MAX_ALTERNATIVES]:
            if call.is_call("sample"):
                if len(call.arguments) != 2 or call.arguments[1].name != "replace":
                    continue
                texts = [*(argument.text for argument in call.arguments), f"size = {name}"]
                change = f"drawing {quote_code(name)} values instead of as many as the data have"
                yield mutate_node(call, rewrite_arguments(call, texts), change, 0.6)
            else:
                change = f"using {quote_code(name)} instead of {quote_code(call)}"
                yield mutate_node(call, name, change, 0.4)


def _find_variable_reads(context: MutationContext) -> list[Node]:
    return [
        node
        for node in context.find_nodes("name")
        if not node.is_child("call", 0)
        and not node.find_ancestor("formula")
        and not any(
            target.is_child("assign", 0) and get_root_name(target) == node.name
            for target in node.iter_ancestors()
        )
    ]


def _rank_like_variables(context: MutationContext, node: Node) -> dict[str, float]:
    """Return a prior for each variable that could stand in for `node`."""
    variables = context.get_variables(node)
    local_names = get_local_names(node)
    description = context.get_description(node)
    priors = {}
    if node.name in local_names:
        priors = {name: 0.3 * _get_affinity(node.name, name) for name in local_names}
        # A function can ignore its parameter, and read a global variable instead.
        for name in variables.keys() - local_names:
            if (affinity := _get_affinity(node.name, name)) > 1:
                priors[name] = 0.3 * affinity
    elif description is not None:
        sources = _find_sources(context, node)
        for name, other in variables.items():
            if _are_alike(description, other):
                affinity = max(_get_affinity(node.name, name), 5 if name in sources else 0)
                priors[name] = 0.4 * affinity
    priors.pop(node.name, None)
    return dict(sorted(priors.items()))


def _find_sources(context: MutationContext, node: Node) -> set[str]:
    """Return the variables from which the variable at `node` was computed directly."""
    earlier = context.baseline.statements[: context.get_statement_index(node)]
    return next((result.reads for result in reversed(earlier) if node.name in result.writes), set())


def _are_alike(left: ValueDescription, right: ValueDescription) -> bool:
    if left.type in _VECTOR_TYPES and right.type in _VECTOR_TYPES:
        return left.type == right.type or left.shape == right.shape
    if left.type != right.type or left.type in ("module", "generator", "function"):
        return False
    if left.type == "table":
        return left.shape[1:] == right.shape[1:] or bool(left.fields.keys() & right.fields.keys())
    return True


def _get_affinity(name: str, other: str) -> float:
    """Return how easily two names are confused, from 1 for unrelated ones up."""
    if _find_counterparts(name, [other], _TEST_WORD, _TRAINING_WORD):
        return 6
    if _find_counterparts(name, [other], _TRAINING_WORD, _TEST_WORD):
        return 4
    return 3 if SequenceMatcher(None, name, other).ratio() > 0.55 else 1


def _find_counterparts(name: str, names: list[str], old_word: str, new_word: str) -> list[str]:
    """Return the `names` that differ from `name` by having `new_word` in place of `old_word`."""
    counterparts = []
    for word in re.finditer(rf"(?i:{old_word})(?![a-z])", name):
        before, after = name[: word.start()], name[word.end() :]
        if not new_word:
            before, after = (
                (before, after[1:]) if after[:1] in "_." and after else (before.rstrip("_."), after)
            )
        pattern = f"{re.escape(before)}(?i:{new_word}){re.escape(after)}"
        counterparts += [other for other in names if re.fullmatch(pattern, other)]
    return counterparts


def replace_data_splits(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace every variable of one split together, as `X_test` and `y_test` with the training."""
    directions = [
        (_TEST_WORD, _TRAINING_WORD, "the training data instead of the test data", 3.5),
        (_TRAINING_WORD, _TEST_WORD, "the test data instead of the training data", 2),
        (_TRAINING_WORD, "", "all the data instead of the training data", 2.5),
        (_TEST_WORD, "", "all the data instead of the test data", 1.5),
    ]
    for node in _find_variable_reads(context):
        names = [*get_local_names(node), *context.get_variables(node)]
        for old_word, new_word, description, prior in directions:
            for name in _find_counterparts(node.name, names, old_word, new_word)[:1]:
                yield mutate_node(node, name, f"using {description}", prior, _DATA_ADVICE)


def swap_data_splits(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Exchange the definitions of a training set and its test set."""
    assignments = [node for node in context.find_nodes("assign") if node.children[0].kind == "name"]
    for training, test in permutations(assignments, 2):
        (training_name, rows), (test_name, other_rows) = training.children, test.children
        is_pair = _find_counterparts(
            training_name.name, [test_name.name], _TRAINING_WORD, _TEST_WORD
        )
        if is_pair and training.parent is test.parent:
            change = "swapping the training data and the test data"
            yield SyntaxMutation(swap_nodes(rows, other_rows), change, 1.5, _DATA_ADVICE)


def replace_fields(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace a list element, an attribute or a column with another of the same object."""
    for node in context.find_nodes("member", "string", "name"):
        if node.is_child("call", 0) or node.is_child("assign", 0):
            continue
        fields = _find_sibling_fields(context, node)
        like = [name for name, kind in fields.items() if kind == fields.get(node.name)]
        like.sort(key=lambda name: -SequenceMatcher(None, name, node.name).ratio())
        priors = dict.fromkeys(like[: _MAX_ALTERNATIVES + 1], 0.35)
        if node.kind == "member":
            priors |= dict.fromkeys(find_alternatives(FIELD_GROUPS, node.name), 2)
        for name, prior in priors.items():
            if name != node.name and (node.kind == "string" or re.fullmatch(r"[\w.]+", name)):
                head, _, tail = node.text.rpartition(node.name)
                change = f"using {quote_code(name)} instead of {quote_code(node.name)}"
                yield mutate_node(node, head + name + tail, change, prior)


def _find_sibling_fields(context: MutationContext, node: Node) -> dict[str, str]:
    """Return the fields, with their types, of the object in which `node` names a field."""
    owner = node.children[0] if node.kind == "member" else None
    if node.kind == "string" and (index := node.find_ancestor("index")):
        owner = index.children[0]
    description = context.get_description(owner) if owner else None
    if description is not None and node.name in description.fields:
        return description.fields
    if not node.name or (node.kind == "name" and node.name in get_local_names(node)):
        return {}
    variables = context.get_variables(node)
    if node.kind == "name" and node.name in variables and not node.find_ancestor("formula"):
        return {}
    tables = [variable for variable in variables.values() if variable.type == "table"]
    return next((table.fields for table in reversed(tables) if node.name in table.fields), {})


def _selects_several(selector: Node, description: ValueDescription | None) -> bool:
    """Return whether a subscript can be a subset, and is not one position or a column."""
    if description is not None:
        return description.type not in ("number", "scalar")
    if selector.kind == "binary":
        return selector.name not in ("+", "-", "*", ":=")
    loops = [ancestor for ancestor in selector.iter_ancestors() if ancestor.kind == "loop"]
    counters = [loop.children[0].name for loop in loops if loop.children[1].kind != "parameter"]
    return selector.kind not in ("number", "string", "list") and selector.text not in counters


def change_subsets(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Use a whole object instead of its subset, or the complement of the subset."""
    for index in context.find_nodes("index"):
        if index.is_child("assign", 0) or not index.arguments[:1] or not index.values:
            continue
        subscript = index.values[0]
        is_negated = subscript.kind == "unary" and subscript.name in ("-", "!", "~")
        selector = subscript.children[0] if is_negated else subscript
        description = context.get_description(selector)
        if not is_negated and not _selects_several(selector, description):
            continue
        owner = index.children[0]
        if len(index.values) > 1:
            edit = replace_node(subscript, "TRUE" if context.dialect.language == "r" else ":")
        else:
            is_accessor = owner.kind == "member" and owner.name in ("loc", "iloc")
            edit = replace_node(index, owner.children[0].text if is_accessor else owner.text)
        change = f"using all the data instead of the subset {quote_code(f'[{subscript.text}]')}"
        yield SyntaxMutation((edit,), change, 1.8, _DATA_ADVICE, describe_site(index))
        opposites = [selector.text] if is_negated else []
        if not is_negated and selector.name != "slice":
            is_mask = selector.kind == "binary" and selector.name != ":"
            is_mask = is_mask or (description is not None and description.type == "mask")
            operand = selector.text if selector.kind == "name" else f"({selector.text})"
            if is_mask or context.dialect.language == "r":
                opposites = [(context.dialect.mask_negation if is_mask else "-") + operand]
        for text in opposites:
            old, new = quote_code(f"[{subscript.text}]"), quote_code(f"[{text}]")
            change = f"selecting {new} instead of {old}"
            yield mutate_node(subscript, text, change, 2.5 if is_negated else 1, _DATA_ADVICE)
