"""Operators that misplace a seed or repeat a draw."""

from collections.abc import Iterator
from itertools import pairwise

from seedgrade.compiler.mutation.confusions import RANDOMIZED_FUNCTIONS
from seedgrade.compiler.mutation.context import MutationContext, is_seed_statement
from seedgrade.compiler.mutation.model import SyntaxMutation, describe_call, quote_code
from seedgrade.compiler.script import SEED_PREFIX
from seedgrade.compiler.sources.seed_literals import get_function_name, is_seed_position
from seedgrade.compiler.syntax.tree import Edit, Node, replace_node

_SEED_ADVICE = "Set each seed once, exactly where the handout says."
_DRAW_ADVICE = "Every draw moves the generator on: run the code once, in order, from its seed."
_HABITUAL_SEEDS = (1, 123, 42, 0)
_GENERATOR = "seedgrade_generator"
_MODERN_METHODS = {"randn": "standard_normal", "rand": "random", "randint": "integers"}


def _find_seed_statements(context: MutationContext) -> list[Node]:
    return [
        node
        for statement in context.statements
        for node in statement.walk()
        if is_seed_statement(node) and node.find_statement() is node
    ]


def _get_following(statement: Node) -> list[Node]:
    siblings = statement.parent.children if statement.parent else []
    return siblings[siblings.index(statement) + 1 :]


def _describe_statement(statement: Node) -> str:
    if statement.kind == "assign":
        return quote_code(statement.children[0])
    if statement.kind == "loop":
        return "the loop"
    return describe_call(statement) if statement.kind == "call" else quote_code(statement)


def _find_seeded_statements(context: MutationContext, seed: Node) -> list[Node]:
    """Return the random statements after `seed` in its block, up to the next seed statement."""
    statements = []
    for statement in _get_following(seed):
        if is_seed_statement(statement):
            break
        if context.continues_stream(statement):
            statements.append(statement)
    return statements


def drop_seeds(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Leave out a seed after the first, or move a seed out of its loop."""
    seeds = _find_seed_statements(context)
    top_level = [seed for seed in seeds if seed.parent is context.script.tree]
    for seed in seeds:
        removal = replace_node(seed, context.dialect.empty_statement)
        seeded = _find_seeded_statements(context, seed)
        site = f" before {_describe_statement(seeded[0])}" if seeded else ""
        # With no earlier seed, the result would differ on every run.
        if top_level and seed is not top_level[0]:
            yield SyntaxMutation((removal,), "not setting the seed", 3, _SEED_ADVICE, site)
        if loop := seed.find_ancestor("loop"):
            edits = (*context.dialect.insert_before(loop, seed.text), removal)
            change = "setting the seed once, before the loop, instead of in each iteration"
            yield SyntaxMutation(edits, change, 2, _SEED_ADVICE)


def replace_seeds(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Use another of the assignment's seeds, or a habitual seed."""
    nodes = [node for statement in context.statements for node in statement.walk()]
    uses = {n: n.name.removeprefix(SEED_PREFIX) for n in nodes if n.name.startswith(SEED_PREFIX)}
    names = list(dict.fromkeys(uses.values()))
    advice = "Take each seed from your own copy of the handout."
    for node, name in uses.items():
        for other in names[:6]:
            if other != name:
                edit = replace_node(node, SEED_PREFIX + other)
                change = f"using the seed for `{other}` instead of the seed for `{name}`"
                yield SyntaxMutation((edit,), change, 1.5, advice)
        for value in _HABITUAL_SEEDS:
            change = f"using the seed {value} instead of the handout's"
            yield SyntaxMutation((replace_node(node, str(value)),), change, 0.4, advice)
    for first, second in pairwise(names):
        other_name = {first: second, second: first}
        edits = [
            replace_node(n, SEED_PREFIX + other_name[s]) for n, s in uses.items() if s in other_name
        ]
        change = f"swapping the seeds for `{first}` and `{second}`"
        yield SyntaxMutation(tuple(edits), change, 0.7, advice)
    for node in nodes:
        if is_seed_position(node) and (node.kind, node.name) == ("binary", "+"):
            seed = next((side for side in node.children if side.kind != "name"), node.children[0])
            change = f"using one seed throughout instead of {quote_code(node)}"
            yield SyntaxMutation((replace_node(node, seed.text),), change, 1.5, advice)


def replace_generators(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Draw from R's old sampler, or from NumPy's other generator."""
    calls = [n for statement in context.statements for n in statement.walk() if n.kind == "call"]
    advice = "Use the generator that the handout names."
    if any(call.is_call("sample", "sample.int", *RANDOMIZED_FUNCTIONS) for call in calls):
        edits = [
            Edit(call.end - 1, call.end - 1, ', sample.kind = "Rounding"')
            for call in calls
            if call.is_call("set.seed")
        ]
        if edits:
            change = 'using the sampler of R before 3.6 (`sample.kind = "Rounding"`)'
            yield SyntaxMutation(tuple(edits), change, 0.3, advice)
    module = "__import__('numpy').random"
    legacy_edits: list[Edit] = []
    modern_edits: list[Edit] = []
    for call in calls:
        callee = call.children[0]
        if call.is_call("default_rng", "RandomState"):
            other = "RandomState" if call.name == "default_rng" else "default_rng"
            edits = legacy_edits if call.name == "default_rng" else modern_edits
            edits.append(replace_node(callee, f"{module}.{other}"))
        elif callee.text.endswith(".random.seed"):
            generator = f"{module}.default_rng({', '.join(a.text for a in call.arguments)})"
            modern_edits.append(replace_node(call, f"globals().update({_GENERATOR}={generator})"))
        elif context.is_draw(call) and callee.text.endswith(f".random.{call.name}"):
            name = _MODERN_METHODS.get(call.name, call.name)
            modern_edits.append(replace_node(callee, f"{_GENERATOR}.{name}"))
        elif context.is_draw(call) and call.name == "integers":
            legacy_edits.append(replace_node(callee, f"{callee.children[0].text}.randint"))
    for edits, new, old in (
        (legacy_edits, "np.random.seed", "default_rng"),
        (modern_edits, "default_rng", "np.random.seed"),
    ):
        if edits:
            yield SyntaxMutation(tuple(edits), f"using `{new}()` instead of `{old}()`", 2, advice)


def repeat_seeds(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Set a seed again before a later draw, or inside a loop or a function that it precedes."""
    insert_before = context.dialect.insert_before
    for seed in _find_seed_statements(context):
        statements = _find_seeded_statements(context, seed)
        for statement in statements[1:]:
            edits = tuple(insert_before(statement, seed.text))
            site = f" before {_describe_statement(statement)}"
            yield SyntaxMutation(edits, "setting the seed again", 1.5, _SEED_ADVICE, site)
        reached = [node for statement in statements for node in context.walk_reachable(statement)]
        for node in dict.fromkeys(reached):
            body = _get_repeated_body(node)
            if body is None or not context.is_random(body) or body.contains(seed):
                continue
            edits = tuple(insert_before(body, seed.text))
            if name := get_function_name(node) if node.kind == "function" else "":
                change = f"setting the seed inside {quote_code(f'{name}()')}"
                yield SyntaxMutation(edits, change, 1.5, _SEED_ADVICE)
            else:
                advice = (
                    "Every iteration then draws the same numbers. Set it once, before the loop."
                )
                yield SyntaxMutation(edits, "setting the seed inside the loop", 3, advice)


def _get_repeated_body(node: Node) -> Node | None:
    if node.kind == "function" or (node.kind == "loop" and node.name in ("for", "comprehension")):
        return node.children[-1]
    return node.values[1] if node.is_call("replicate") and len(node.values) > 1 else None


def repeat_draws(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Run a random statement twice, as when a chunk is rerun without its seed."""
    for node in context.nodes:
        is_statement = node.find_statement() is node and node.kind != "if"
        if not is_statement or not context.continues_stream(node):
            continue
        is_top_level = node.parent is context.script.tree
        if node.kind == "loop" and context.dialect.language == "python":
            indent = node.code[node.code.rfind("\n", 0, node.start) + 1 : node.start]
            edits = [Edit(node.start, node.start, f"{node.text}\n{indent}")]
        elif context.dialect.language == "r" or node.kind in ("assign", "call", "group", "return"):
            repeated = node.children[0] if node.kind == "return" else node
            edits = context.dialect.insert_before(node, repeated.text)
        else:
            continue
        is_loop = node.kind == "loop" or any(n.is_call("replicate") for n in node.walk())
        subject = "running the loop" if is_loop else f"drawing {_describe_statement(node)}"
        change = f"{subject} a second time without setting the seed again"
        yield SyntaxMutation(
            tuple(edits), change, 1.5 if is_top_level or is_loop else 0.3, _DRAW_ADVICE
        )


def redraw_variables(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Draw a variable anew where the solution reuses it: in a loop, or in a later statement."""
    definitions = [
        statement
        for statement in context.statements
        if statement.kind == "assign" and statement.children[0].kind == "name"
        if context.is_random(statement)
    ]
    for definition in definitions:
        name = definition.children[0].name
        sites: dict[Node, bool] = {}
        for node in context.find_nodes("name"):
            if node.name != name or node.start < definition.end:
                continue
            loops = [body for a in node.iter_ancestors() if (body := _get_repeated_body(a))]
            random_loops = [b for b in loops if b.contains(node) and context.is_random(b)]
            if random_loops:
                body = random_loops[0]
                statements = body.children if body.kind == "block" else [body]
                sites[next(s for s in statements if s.contains(node))] = True
            elif not loops:
                sites[context.script.statements[context.get_statement_index(node)]] = False
        for site, is_in_loop in list(sites.items())[:6]:
            edits = tuple(context.dialect.insert_before(site, definition.text))
            advice = "Draw it once, and reuse it."
            if is_in_loop:
                yield SyntaxMutation(edits, f"drawing a new `{name}` in each iteration", 2, advice)
            else:
                where = f" before {_describe_statement(site)}"
                yield SyntaxMutation(edits, f"drawing `{name}` again", 0.4, advice, where)
