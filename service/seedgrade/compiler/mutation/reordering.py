"""Finds the routes that exchange two independent draws under one seed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

from seedgrade.compiler.mutation.context import MutationContext, is_seed_statement
from seedgrade.compiler.mutation.model import quote_code
from seedgrade.compiler.sources.seed_literals import SEED_FUNCTIONS
from seedgrade.compiler.syntax.tree import Edit, Node, get_root_name, have_overlap, replace_node
from seedgrade.formatting import format_list

MAX_REORDERINGS = 12
_REORDERING_PRIOR = 0.2


@dataclass(frozen=True)
class Reordering:
    """Edits that make the same draws in another order."""

    edits: tuple[Edit, ...]
    description: str
    prior: float


type _Swap = tuple[Node, Node, Reordering]  # The two draws, and their exchange.


def find_reorderings(context: MutationContext) -> list[Reordering]:
    """Return each exchange of consecutive independent draws, and then their combinations."""
    swaps = list(_find_swaps(context))[:MAX_REORDERINGS]
    groups: list[tuple[_Swap, ...]] = [(swap,) for swap in swaps]
    if len(swaps) > 2:
        groups.append(tuple(swaps))
    groups += combinations(swaps, 2)
    reorderings = []
    for group in groups:
        edits = tuple(edit for _, _, swap in group for edit in swap.edits)
        draws = [draw for first, second, _ in group for draw in (first, second)]
        if len(set(draws)) == len(draws) and not have_overlap(edits):
            description = format_list([swap.description for _, _, swap in group])
            reorderings.append(Reordering(edits, description, _REORDERING_PRIOR ** len(group)))
    return reorderings[:MAX_REORDERINGS]


def _find_swaps(context: MutationContext) -> Iterator[_Swap]:
    blocks = [context.script.tree, *context.find_nodes("block")]
    sequences = [block.children for block in blocks]
    sequences += [
        [function.children[-1]]
        for function in context.find_nodes("function")
        if function.children[-1].kind != "block" and context.dialect.language == "r"
    ]
    swap_count = 0
    for statements in sequences:
        draws = [
            (index, draw)
            for index, statement in enumerate(statements)
            for draw in _find_draws(context, statement)
        ]
        for (first_index, first), (second_index, second) in pairwise(draws):
            if first is None or second is None:
                continue
            if _is_independent(context, second, statements[first_index : second_index + 1]):
                swap_count += 1
                variable = f"seedgrade_draw_{swap_count}"
                hoisted = f"{variable} = {second.text}"
                insertion = context.dialect.insert_before(statements[first_index], hoisted)
                edits = (*insertion, replace_node(second, variable))
                description = f"{_describe_draw(second)} drawn before {_describe_draw(first)}"
                yield first, second, Reordering(edits, description, _REORDERING_PRIOR)


def _describe_draw(draw: Node) -> str:
    is_assigned = draw.parent is not None and draw.is_child("assign", 1)
    return quote_code(draw.parent.children[0] if draw.parent and is_assigned else draw)


def _find_draws(context: MutationContext, statement: Node) -> list[Node | None]:
    """Return the outermost draws of `statement`, with None for any that can't be moved."""
    if is_seed_statement(statement):
        return [None]
    if not context.is_random(statement):
        return []
    draws: list[Node | None] = []
    pending = [statement]
    while pending:
        node = pending.pop()
        is_user_draw = node.is_call(*context.user_functions) and context.is_random(node)
        if context.is_draw(node) or is_user_draw or node.is_call("replicate"):
            is_seeded = any(n.is_call(*SEED_FUNCTIONS) for n in context.walk_reachable(node))
            draws.append(None if is_seeded or node is statement else node)
        elif node.kind in ("loop", "function", "if", "pipe", "formula"):
            draws += [None] if context.is_random(node) else []
        else:
            pending.extend(reversed(node.children))
    return draws or [None]


def _is_independent(context: MutationContext, draw: Node, statements: list[Node]) -> bool:
    """Return whether `draw`, in the last of `statements`, reads nothing that the others write."""
    reads = {node.name for node in context.walk_reachable(draw) if node.kind == "name"}
    if function := context.user_functions.get(draw.name):
        own_names = {node.name for node in function.walk() if node.kind == "parameter"}
        own_names |= {node.name for node in function.walk() if node.is_child("assign", 0)}
        reads = (reads - own_names) | {node.name for node in draw.walk() if node.kind == "name"}
    # The keywords of `tibble(x = ..., y = rnorm(n, x))` define names for the later arguments.
    written = {
        argument.name
        for call in draw.iter_ancestors()
        for argument in call.arguments
        if statements[-1].contains(argument) and argument.end <= draw.start
    }
    for statement in statements[:-1]:
        for node in statement.walk():
            if node.kind == "assign":
                written |= {n.name for n in node.children[0].walk() if n.kind == "name"}
            elif node.kind == "call" and node.find_statement() is node:
                written |= {get_root_name(node) or "", *(value.name for value in node.values)}
            elif node.kind in ("parameter", "function"):
                written.add(node.name)
    return not reads & written
