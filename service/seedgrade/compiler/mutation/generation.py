"""Applies every operator, at each site and at each set of like sites."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from seedgrade.compiler.mutation import (
    arguments,
    expressions,
    functions,
    literals,
    seeding,
    variables,
)
from seedgrade.compiler.mutation.context import MutationContext
from seedgrade.compiler.mutation.model import Mutant, SyntaxMutation
from seedgrade.compiler.syntax.tree import apply_edits, have_overlap

type Operator = Callable[[MutationContext], Iterator[SyntaxMutation]]

METHOD_OPERATORS: tuple[Operator, ...] = (
    literals.change_numbers,
    literals.change_interval_levels,
    literals.change_parameter_scales,
    literals.flip_logicals,
    literals.swap_sizes,
    arguments.drop_arguments,
    arguments.drop_optional_arguments,
    arguments.change_choices,
    arguments.add_arguments,
    arguments.swap_arguments,
    variables.replace_variables,
    variables.replace_statistics,
    variables.replace_data_splits,
    variables.swap_data_splits,
    variables.replace_fields,
    variables.change_subsets,
    functions.replace_functions,
    functions.replace_distribution_functions,
    functions.rewrite_calls,
    functions.unwrap_calls,
    functions.drop_statements,
    functions.drop_branches,
    functions.replace_probabilities,
    expressions.change_operators,
    expressions.change_precedence,
    expressions.change_squared_errors,
    expressions.change_tails,
    expressions.change_counts,
    expressions.change_formulas,
)
STREAM_OPERATORS: tuple[Operator, ...] = (
    seeding.drop_seeds,
    seeding.replace_seeds,
    seeding.replace_generators,
    seeding.repeat_seeds,
    seeding.repeat_draws,
    seeding.redraw_variables,
)
# A student tends to make the same slip at every like site. The other sets of sites share this
# weight between them, up to a maximum for each.
_PARTIAL_WEIGHT = 2.5
_MAX_PARTIAL_FACTOR = 0.7


def generate_mutants(context: MutationContext) -> list[Mutant]:
    """Return the mutants that have distinct code, in descending order of prior."""
    mutants = list(_apply_operators(context, METHOD_OPERATORS))
    for mutant in _apply_operators(context, STREAM_OPERATORS):
        mutants.append(replace(mutant, changes_method=False))
    code = context.script.tree.code
    by_code: dict[str, Mutant] = {}
    for mutant in sorted(mutants, key=lambda mutant: -mutant.prior):
        by_code.setdefault(apply_edits(code, mutant.edits), mutant)
    by_code.pop(code, None)
    return list(by_code.values())


def _apply_operators(context: MutationContext, operators: tuple[Operator, ...]) -> Iterator[Mutant]:
    like_mutations = defaultdict[str, list[SyntaxMutation]](list)
    for operator in operators:
        for mutation in operator(context):
            like_mutations[mutation.change].append(mutation)
    for mutations in like_mutations.values():
        yield from _combine_sites(context, mutations)


def _combine_sites(context: MutationContext, mutations: list[SyntaxMutation]) -> Iterator[Mutant]:
    """Yield a mutant for the like sites in the script, a part, a statement, a call and each one."""
    statements = context.script.statements
    answer_ends = [statements[index].end for index in context.script.computed_parts]
    scopes = defaultdict[object, list[SyntaxMutation]](list)
    for position, mutation in enumerate(sorted(mutations, key=lambda m: -m.prior)):
        start = mutation.edits[0].start
        section = sum(end < start for end in answer_ends)
        statement = sum(node.end < start for node in statements)
        line = context.script.tree.code.count("\n", 0, start)
        keys = [("section", section), ("statement", statement), ("line", line)]
        for key in ["script", ("site", mutation.site), *keys, position]:
            edits = [edit for other in scopes[key] for edit in other.edits]
            if mutation.edits[0] not in edits and not have_overlap([*edits, *mutation.edits]):
                scopes[key].append(mutation)
    groups = dict.fromkeys(map(tuple, scopes.values()))
    partial_factor = min(_MAX_PARTIAL_FACTOR, _PARTIAL_WEIGHT / len(groups))
    for group in groups:
        first = group[0]
        site = first.site if all(other.site == first.site for other in group) else ""
        summary = f"{first.change.rstrip(',')}{site}" if site else first.change
        prior = first.prior * (1 if len(group) == len(scopes["script"]) else partial_factor)
        edits = [edit for mutation in group for edit in mutation.edits]
        yield Mutant(tuple(edits), summary, first.advice, prior)
