"""Operators that replace a function with one that students confuse with it, or drop a step."""

from collections.abc import Iterator

from seedgrade.compiler.mutation.confusions import (
    FUNCTION_GROUPS,
    R_DISTRIBUTIONS,
    REWRITES,
    find_alternatives,
    split_module,
)
from seedgrade.compiler.mutation.context import MutationContext, get_local_names
from seedgrade.compiler.mutation.model import (
    SyntaxMutation,
    describe_call,
    describe_site,
    mutate_node,
    quote_code,
)
from seedgrade.compiler.script import is_capture
from seedgrade.compiler.syntax.tree import Edit, Node, get_root_name, replace_node

_FUNCTION_ADVICE = "Check which function the handout asks for."
_STEP_ADVICE = "The handout needs that step."
_TRANSFORMATIONS = frozenset(
    """sqrt log log2 log10 log1p exp abs scale I factor as.factor sort rev t unique na.omit dropna
    floor ceiling ceil cumsum solve plogis expit transform fit_transform filter subset query
    prop.table diff add_constant drop_duplicates sort_values arrange poly square sample permutation
    """.split()  # noqa: SIM905
)
# Leaving these out changes nothing, or changes the type of the result.
_STRUCTURAL_FUNCTIONS = frozenset(
    """c list return function data.frame tibble numeric length len nrow ncol range seq seq_len rep
    seq_along replicate sapply lapply vapply apply lm glm predict coef summary table fit array zeros
    read.csv read_csv library append enumerate zip float names mean sd var std median sum
    """.split()  # noqa: SIM905
)


def replace_functions(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace a function, whether it is called or passed to another one."""
    groups = FUNCTION_GROUPS[context.dialect.language]
    for node in context.find_nodes("name", "member", "other"):
        is_callee = node.is_child("call", 0)
        if not is_callee and (
            not node.is_child("argument", 0) or node.name in get_local_names(node)
        ):
            continue
        description = None if is_callee else context.get_description(node)
        if not node.name or (description is not None and description.type != "function"):
            continue
        for rank, entry in enumerate(find_alternatives(groups, node.name)):
            module, name = split_module(entry)
            text = node.text.removesuffix(node.name) + name
            if module:
                text = f"__import__({module!r}, fromlist=['*']).{name}"
            change = f"using {quote_code(f'{name}()')} instead of {quote_code(f'{node.name}()')}"
            yield mutate_node(node, text, change, 2 / (1 + rank / 2), _FUNCTION_ADVICE)


def replace_distribution_functions(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Confuse a density, a distribution function and a quantile function, or t with normal."""
    for call in context.find_nodes("call"):
        callee = call.children[0]
        prefix, family = call.name[:1], call.name[1:]
        if context.dialect.language == "r" and family in R_DISTRIBUTIONS and prefix in "dpq":
            for name in [other + family for other in "dpq" if other != prefix]:
                change = f"using {quote_code(f'{name}()')} instead of {describe_call(call)}"
                yield mutate_node(callee, name, change, 1.2, _FUNCTION_ADVICE)
        receiver = context.dialect.get_receiver(call)
        normal_function = None
        if call.is_call("qt", "pt", "rt"):
            normal_function = f"{prefix}norm"
        elif receiver is not None and receiver.name == "t" and call.is_call("ppf", "cdf", "sf"):
            normal_function = f"__import__('scipy.stats').stats.norm.{call.name}"
        if normal_function and call.arguments:
            kept = [call.arguments[0], *(a for a in call.arguments if a.name == "lower.tail")]
            text = f"{normal_function}({', '.join(argument.text for argument in kept)})"
            change = "using the normal distribution instead of the t distribution"
            yield mutate_node(call, text, change, 2, _FUNCTION_ADVICE)


def rewrite_calls(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Replace a call with one of the expressions in `REWRITES`."""
    for call in context.find_nodes("call"):
        operand = _get_operand(context, call)
        if operand is None or call.is_child("pipe", 1):
            continue
        for rewrite in REWRITES:
            is_r = context.dialect.language == "r"
            template = rewrite.r_template if is_r else rewrite.python_template
            is_applicable = call.is_call(*rewrite.functions) and not context.is_random(operand)
            if template and is_applicable and rewrite.operand_function in ("", operand.name):
                rest = "".join(f", {argument.text}" for argument in call.arguments[1:])
                text = template.format(call=call.text, x=operand.text, f=call.name, rest=rest)
                yield mutate_node(call, text, rewrite.change, rewrite.prior, _FUNCTION_ADVICE)


def _get_operand(context: MutationContext, call: Node) -> Node | None:
    """Return the value that `call` operates on: its first argument, or else its receiver."""
    receiver = context.dialect.get_receiver(call)
    if receiver is not None:
        variable = context.get_variables(call).get(get_root_name(receiver) or "")
        is_module = variable is not None and variable.type == "module" and "(" not in receiver.text
        if not is_module and not (call.is_call("transform", "fit_transform") and call.values):
            return receiver
    return call.values[0] if call.values else None


def _selects_from_operand(call: Node) -> bool:
    """Return whether a draw shuffles its operand, or samples the rows of a data frame."""
    if call.is_call("slice_sample", "sample_n", "sample_frac"):
        return True
    if call.is_call("sample") and call.children[0].kind == "member":
        return True
    return call.is_call("sample", "permutation") and len(call.arguments) == 1


def unwrap_calls(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Leave out a call that wraps a value, a method in a chain, or a stage of a pipe."""
    for call in context.find_nodes("call"):
        operand = _get_operand(context, call)
        if (
            operand is None
            or call.name in _STRUCTURAL_FUNCTIONS
            or (context.is_draw(call) and not _selects_from_operand(call))
        ):
            continue
        if (
            call.parent is not None
            and call.parent.kind == "block"
            and not call.find_ancestor("function")
        ):
            continue
        prior = 2 if call.name in _TRANSFORMATIONS else 0.4
        if call.parent is not None and call.is_child("pipe", 1):
            edit = replace_node(call.parent, operand.text)
            change = f"leaving out the step {quote_code(call)}"
            yield SyntaxMutation((edit,), change, max(prior, 0.8), _STEP_ADVICE)
            continue
        # Formulas give parentheses no arithmetic meaning, so `(x^2)` is as wrong there as `x^2`.
        text = f"({operand.text})" if operand.kind in ("binary", "unary") else operand.text
        change = f"leaving out {describe_call(call)}"
        transformer = context.dialect.get_receiver(call)
        if call.is_call("transform", "fit_transform") and transformer not in (None, operand):
            # One description makes the training set and the test set like sites.
            change = f"using the data without applying {quote_code(transformer or call)}"
        yield mutate_node(call, text, change, prior, _STEP_ADVICE)


def drop_statements(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Leave out a statement that updates a variable, such as `x <- x - mean(x)`."""
    for node in context.find_nodes("assign", "call", "index"):
        if node.find_statement() is not node or any(map(is_capture, node.walk())):
            continue
        if node.kind == "assign":
            target, value = node.children
            is_update = any(n.text == target.text for n in value.walk()) or node.name != "="
            is_update = is_update or (target.kind != "name" and not node.find_ancestor("loop"))
        else:
            is_method = context.dialect.language == "python" and not node.is_call("append")
            is_update = is_method or any(value.name == ":=" for value in node.values)
        if is_update and node.children[0].kind != "list":
            edit = Edit(node.start, node.end, context.dialect.empty_statement)
            change = f"leaving out the step {quote_code(node)}"
            yield SyntaxMutation((edit,), change, 1, _STEP_ADVICE, describe_site(node))


def drop_branches(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Leave out the `else` branch of a condition."""
    for node in context.find_nodes("if"):
        if len(node.children) == 3:
            edit = Edit(node.children[1].end, node.end, "")
            change = f"leaving out the `else` branch of {quote_code(node.children[0])}"
            yield SyntaxMutation((edit,), change, 0.7, _STEP_ADVICE)


def replace_probabilities(context: MutationContext) -> Iterator[SyntaxMutation]:
    """Use predicted classes where one class's predicted probability belongs."""
    for index in context.find_nodes("index"):
        call = index.children[0]
        if call.is_call("predict_proba"):
            text = call.text.replace("predict_proba", "predict")
            change = "using `predict()` instead of `predict_proba()`"
            yield mutate_node(index, text, change, 2.5, _FUNCTION_ADVICE)
