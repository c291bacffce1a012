"""What mutation operators know about a script: its data flow, its values and its functions."""

from collections.abc import Iterator
from functools import cached_property

from seedgrade.compiler.execution.incremental import Baseline
from seedgrade.compiler.execution.protocol import (
    RANDOM_STATE,
    ParameterDescription,
    ValueDescription,
)
from seedgrade.compiler.execution.worker import Worker
from seedgrade.compiler.mutation.confusions import (
    DRAW_FUNCTIONS,
    EXTERNAL_FUNCTION,
    PRESENTATION_FUNCTIONS,
    RANDOMIZED_FUNCTIONS,
)
from seedgrade.compiler.script import insert_seeds, is_capture
from seedgrade.compiler.sources.seed_literals import (
    SEED_FUNCTIONS,
    SEED_KEYWORDS,
    get_function_name,
)
from seedgrade.compiler.syntax.tree import Node, get_root_name


class MutationContext:
    """A traced script. `nodes` are the mutable nodes of the statements that answers depend on."""

    def __init__(self, worker: Worker, baseline: Baseline) -> None:
        self.baseline = baseline
        self.script = baseline.script
        self.dialect = self.script.dialect
        self._statement_indexes = {node: i for i, node in enumerate(self.script.statements)}
        relevant = baseline.find_dependencies(self.script.computed_parts)
        self.statements = [self.script.statements[index] for index in sorted(relevant)]
        self.nodes = [node for statement in self.statements for node in _walk_mutable(statement)]
        self._descriptions: dict[Node, ValueDescription | None] = {}
        self._variables: list[dict[str, ValueDescription]] = [{}]
        for result in baseline.statements:
            self._variables.append(self._variables[-1] | result.variables)
        for statement in self.statements:
            self._inspect_statement(worker, statement)

    def find_nodes(self, *kinds: str) -> list[Node]:
        """Return the mutable nodes of `kinds`."""
        return [node for node in self.nodes if node.kind in kinds]

    def get_statement_index(self, node: Node) -> int:
        """Return the index of the top-level statement that contains `node`."""
        lineage = [node, *node.iter_ancestors()]
        return self._statement_indexes[lineage[-2]]

    def get_variables(self, node: Node) -> dict[str, ValueDescription]:
        """Return the global variables that code at `node` can read."""
        index = self.get_statement_index(node)
        statement = self.script.statements[index]
        if statement.kind == "loop":
            index += 1
        elif _get_defined_function(statement):
            written = self.baseline.statements[index].writes
            callers = (i for i, s in enumerate(self.baseline.statements) if s.reads & written)
            index = next((caller for caller in callers if caller > index), index)
        return {name: v for name, v in self._variables[index].items() if name != RANDOM_STATE}

    def get_description(self, node: Node) -> ValueDescription | None:
        """Describe a global variable, a callee, or the object of a member or an index."""
        if node in self._descriptions:
            return self._descriptions[node]
        if node.kind == "name" and node.name not in get_local_names(node):
            return self.get_variables(node).get(node.name)
        return None

    def get_parameters(self, call: Node) -> list[ParameterDescription]:
        """Return the parameters of the function that `call` calls, if they are known."""
        description = self.get_description(call.children[0])
        if description is not None and description.parameters:
            return description.parameters
        definition = self.user_functions.get(call.name)
        return [
            ParameterDescription(
                name=node.name, default="".join(c.text for c in node.children), choices=[]
            )
            for node in (definition.children[:-1] if definition else [])
        ]

    def get_parameter(self, argument: Node) -> ParameterDescription | None:
        """Return the parameter to which a call's `argument` is bound."""
        call = argument.parent
        if call is None or call.kind != "call":
            return None
        parameters = self.get_parameters(call)
        if argument.name:
            return next((p for p in parameters if p.name == argument.name), None)
        keywords = {other.name for other in call.arguments}
        unbound = [parameter for parameter in parameters if parameter.name not in keywords]
        position = [other for other in call.arguments if not other.name].index(argument)
        if call.is_child("pipe", 1):
            position += 1
        candidates = unbound[: position + 1]
        if len(candidates) <= position or any(p.name == "..." for p in candidates):
            return None
        return candidates[position]

    def get_role(self, value: Node) -> str:
        """Return the parameter or the variable to which `value` is bound, or "" if it is not."""
        holder = value.parent
        if holder is None:
            return ""
        if holder.kind == "argument":
            parameter = self.get_parameter(holder)
            return holder.name or (parameter.name if parameter else "")
        if holder.kind == "parameter":
            return holder.name
        return holder.children[0].name if value.is_child("assign", 1) else ""

    @cached_property
    def user_functions(self) -> dict[str, Node]:
        """The functions that the script defines, by name."""
        functions = [node for node in self.script.tree.walk() if node.kind == "function"]
        return {name: node for node in functions if (name := get_function_name(node))}

    def walk_reachable(self, node: Node) -> Iterator[Node]:
        """Yield the descendants of `node`, and those of each user function that it reaches."""
        pending, visited = [node], set()
        while pending:
            for descendant in pending.pop().walk():
                yield descendant
                name = descendant.name if descendant.kind == "name" else ""
                if name in self.user_functions and name not in visited:
                    visited.add(name)
                    pending.append(self.user_functions[name])

    def is_draw(self, node: Node) -> bool:
        """Return whether `node` is a call of a function that draws random numbers itself."""
        if node.kind != "call" or node.name in self.user_functions:
            return False
        if self.dialect.language == "python":
            receiver = self.dialect.get_receiver(node)
            is_method = receiver is not None and receiver.text not in ("np", "numpy", "math")
            return is_method and node.name in DRAW_FUNCTIONS["python"]
        return node.name in DRAW_FUNCTIONS["r"]

    def is_random(self, node: Node) -> bool:
        """Return whether evaluating `node` advances a generator."""
        if _get_defined_function(node) or is_seed_statement(node):
            return False
        if node in self._statement_indexes:
            index = self._statement_indexes[node]
            result = self.baseline.statements[index]
            return RANDOM_STATE in result.writes or any(
                description.type == "generator" and name in result.reads
                for name, description in result.variables.items()
            )
        return any(
            self.is_draw(descendant) or descendant.is_call(*RANDOMIZED_FUNCTIONS)
            for descendant in self.walk_reachable(node)
        )

    def continues_stream(self, node: Node) -> bool:
        """Return whether `node` draws random numbers, without being known to seed them first."""
        if node in self._statement_indexes:
            result = self.baseline.statements[self._statement_indexes[node]]
            if RANDOM_STATE in result.writes - result.reads:
                return False
        return self.is_random(node)

    def _inspect_statement(self, worker: Worker, statement: Node) -> None:
        subjects = [
            node.children[0]
            for node in _walk_mutable(statement)
            if node.kind in ("call", "member", "index")
            and not (node.kind == "member" and node.is_child("call", 0))
            and get_root_name(node) not in get_local_names(node)
        ]
        texts = list(dict.fromkeys(subject.text for subject in subjects))
        expressions = [insert_seeds(text, self.baseline.seeds) for text in texts]
        index = self._statement_indexes[statement]
        descriptions = self.baseline.inspect_expressions(worker, index, expressions)
        by_text = dict(zip(texts, descriptions, strict=True))
        self._descriptions.update({s: by_text[s.text] for s in subjects if by_text[s.text]})


def is_seed_statement(node: Node) -> bool:
    """Return whether `node` seeds the global generator, or assigns a new seeded one."""
    call = node.children[1] if node.kind == "assign" else node
    return call.is_call(*SEED_FUNCTIONS) and len(call.arguments) > 0 and call.name != "with_seed"


def get_local_names(node: Node) -> list[str]:
    """Return the parameters and the local variables of the functions that enclose `node`."""
    names = []
    for scope in node.iter_ancestors():
        if scope.kind == "function" or scope.name == "comprehension" or scope.is_call("replicate"):
            names += [child.name for child in scope.children if child.kind == "parameter"]
            names += [
                descendant.name
                for descendant in scope.walk()
                if descendant.kind == "name"
                and descendant.is_child("assign", 0)
                and descendant.parent is not None
                and descendant.parent.end <= node.start
            ]
    return list(dict.fromkeys(names))


def _get_defined_function(statement: Node) -> Node | None:
    value = statement.children[1] if statement.kind == "assign" else statement
    return value if value.kind == "function" else None


def _walk_mutable(node: Node) -> Iterator[Node]:
    """Walk `node`, skipping assignment targets, seeds, output, files and literal answers."""
    if node.is_call(*SEED_FUNCTIONS) or (node.kind == "argument" and node.name in SEED_KEYWORDS):
        return
    if node.kind == "call" and EXTERNAL_FUNCTION.fullmatch(node.name):
        return
    is_output = node.is_call(*PRESENTATION_FUNCTIONS)
    if is_output and not any(map(is_capture, node.walk())) and node.find_statement() is node:
        return
    if is_capture(node) and not any(n.kind == "name" for n in node.walk() if n.name != "c"):
        return  # Describing a change to the literal would disclose the answer.
    if not is_capture(node) and not is_output:
        yield node
    for child in node.children:
        if not child.is_child("assign", 0) or child.kind == "index":
            yield from _walk_mutable(child)
