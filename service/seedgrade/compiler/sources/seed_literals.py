"""Finds the literals that seed a solution's generators, and names them."""

import re
from collections.abc import Iterator

from seedgrade.catalog.compiled.limits import MAX_SEED_VALUE
from seedgrade.compiler.syntax.tree import Node, get_root_name, parse_number

SEED_FUNCTIONS = (
    *("set.seed", "with_seed", "local_seed", "seed", "manual_seed", "set_seed", "default_rng"),
    *("RandomState", "Random", "SeedSequence", "PCG64", "MT19937", "Philox", "SFC64"),
)
SEED_KEYWORDS = ("seed", "random_state", "random_seed", "rng", "iseed")
_SEED_NAME = re.compile("seed|random_?state", re.IGNORECASE)
_MAX_NAME_LENGTH = 24


def find_seed_literals(tree: Node) -> dict[str, list[Node]]:
    """Return the seed literals by seed name. Literals with equal values are one seed."""
    literals: dict[Node, None] = {}
    visited: set[Node] = set()
    for node in tree.walk():
        if is_seed_position(node):
            literals.update(dict.fromkeys(_resolve_literals(tree, node, visited)))
    by_value: dict[float | None, list[Node]] = {}
    for literal in sorted(literals, key=lambda node: node.start):
        by_value.setdefault(parse_number(literal), []).append(literal)
    by_name: dict[str, list[Node]] = {}
    for nodes in by_value.values():
        name = base = _choose_name(tree, nodes[0])
        suffix = 1
        while name in by_name:
            suffix += 1
            name = f"{base}_{suffix}"
        by_name[name] = nodes
    return by_name


def is_seed_position(node: Node) -> bool:
    """Return whether `node` is the value of a seed argument or of a seed parameter."""
    holder = node.parent
    if holder is None or holder.kind not in ("argument", "parameter") or holder.parent is None:
        return False
    if holder.name in SEED_KEYWORDS:
        return True
    call = holder.parent
    return call.is_call(*SEED_FUNCTIONS) and not holder.name and call.arguments[0] is holder


def _resolve_literals(tree: Node, node: Node, visited: set[Node]) -> Iterator[Node]:
    """Follow a seed expression back through variables and parameters to its literals."""
    if node in visited:
        return
    visited.add(node)
    value = parse_number(node)
    origins: list[Node] = []
    if value is not None and value.is_integer() and value <= MAX_SEED_VALUE:
        yield node
    elif node.kind in ("group", "index", "member") or (node.kind, node.name) == ("binary", "+"):
        origins = node.children if node.kind == "binary" else node.children[:1]
        if node.kind in ("index", "member") and not _SEED_NAME.search(origins[0].text):
            origins = []
    elif node.kind == "list" or node.is_call("c", "list", "int", "as.integer"):
        origins = node.values
    elif node.kind == "name":
        origins = list(_find_origins(tree, node))
    for origin in origins:
        yield from _resolve_literals(tree, origin, visited)


def _find_origins(tree: Node, name: Node) -> Iterator[Node]:
    """Yield the expressions that can be bound to the variable `name`."""
    for scope in name.iter_ancestors():
        parameters = [child.name for child in scope.children if child.kind == "parameter"]
        if name.name in parameters:
            if scope.kind == "function":
                yield from _find_bound_arguments(tree, scope, parameters.index(name.name))
            return
    uses = [node for node in tree.walk() if node.kind == "name" and node.name == name.name]
    targets = [use for use in uses if use.is_child("assign", 0)]
    # In `n <- 100; set.seed(n)`, a personal value of `n` would change the task.
    if _SEED_NAME.search(name.name) or all(use in targets or is_seed_position(use) for use in uses):
        for target in targets:
            if target.parent is not None and target.parent.parent is tree:
                yield target.parent.children[1]


def _find_bound_arguments(tree: Node, function: Node, position: int) -> Iterator[Node]:
    parameters = [child.name for child in function.children[:-1]]
    if not _SEED_NAME.search(parameters[position]) and parameters[position] != "s":
        return
    yield from function.children[position].children
    for call in tree.walk():
        if call.is_call(get_function_name(function)):
            keywords = {argument.name for argument in call.arguments}
            unbound = iter(name for name in parameters if name not in keywords)
            for argument in call.arguments:
                if (argument.name or next(unbound, "")) == parameters[position]:
                    yield from argument.children


def get_function_name(function: Node) -> str:
    """Return the name under which `function` is defined, or "" if it is anonymous."""
    if function.parent is not None and function.is_child("assign", 1):
        return function.parent.children[0].name
    return function.name


def _choose_name(tree: Node, literal: Node) -> str:
    """Name a seed after its variable, or else after the first result that it determines."""
    statement_index = next(i for i, node in enumerate(tree.children) if node.contains(literal))
    name = "seed"
    for statement in tree.children[statement_index:]:
        calls = [node for node in statement.walk() if node.kind == "call"]
        is_result = statement.contains(literal) or bool(calls)
        if (
            statement.kind == "assign"
            and is_result
            and not statement.children[1].is_call(*SEED_FUNCTIONS)
        ):
            name = statement.children[0].text.partition(",")[0]
            break
        targets = [node for node in statement.walk() if node.is_child("assign", 0)]
        if statement.kind == "loop" and targets:
            name = get_root_name(targets[-1]) or name
            break
        if statement.kind == "function" and statement.contains(literal):
            name = statement.name
            break
    if name == "params" and literal.parent is not None:
        name = literal.parent.name
    words = [word for word in re.findall("[a-z0-9]+", name.lower()) if word != "seed"]
    return "_".join(words)[:_MAX_NAME_LENGTH] or "seed"
