"""A solution, instrumented so that its seeds can be replaced and its answers captured."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from seedgrade.catalog.compiled.limits import MAX_SEEDS
from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.protocol import CAPTURE_FUNCTION
from seedgrade.compiler.sources.answer_comments import AnswerComment, find_answer_comments
from seedgrade.compiler.sources.captures import Capture, create_capture
from seedgrade.compiler.sources.documents import Document
from seedgrade.compiler.sources.seed_literals import find_seed_literals
from seedgrade.compiler.syntax.dialects import DIALECTS, Dialect
from seedgrade.compiler.syntax.tree import (
    Edit,
    Node,
    SourceSyntaxError,
    apply_edits,
    parse_number,
    replace_node,
)

SEED_PREFIX = "SEEDGRADE_SEED_"
SEED_PLACEHOLDER = re.compile(rf"{SEED_PREFIX}(\w+)")


@dataclass(frozen=True, eq=False)
class Script:
    """A solution whose code has a placeholder for each seed and a capture around each answer.

    In `tree`, a placeholder is an `other` node and a capture is a `group` node, so mutation
    operators treat neither as the author's code. `seeds` holds the source's own values.
    `captures` is keyed by part id. `released_code` has the placeholders but no captures.
    """

    name: str
    document: Document
    tree: Node
    seeds: dict[str, int]
    comments: list[AnswerComment]
    captures: dict[str, Capture]
    released_code: str

    @property
    def dialect(self) -> Dialect:
        """The dialect of the source's language."""
        return DIALECTS[self.document.language]

    @property
    def statements(self) -> list[Node]:
        """The top-level statements."""
        return self.tree.children

    @cached_property
    def computed_parts(self) -> dict[int, str]:
        """The ids of the parts that have an answer key, by statement index."""
        return {
            comment.statement_index: comment.part_id
            for comment in self.comments
            if comment.statement_index is not None and not comment.options.manual_kind
        }

    @cached_property
    def figure_parts(self) -> dict[int, str]:
        """The ids of the figure parts that mark a statement, by statement index."""
        return {
            comment.statement_index: comment.part_id
            for comment in self.comments
            if comment.statement_index is not None and comment.options.kind == "figure"
        }

    def get_comment(self, part_id: str) -> AnswerComment:
        """Return the answer comment of the part `part_id`."""
        return next(comment for comment in self.comments if comment.part_id == part_id)

    def get_answer_node(self, part_id: str) -> Node:
        """Return the first captured expression of the computed part `part_id`."""
        statement = self.statements[self.get_comment(part_id).statement_index or 0]
        return next(node for node in statement.walk() if is_capture(node)).children[0]

    def create_part_error(self, part_id: str, cause: str) -> BuildError:
        """Return an error that is located at the answer comment of `part_id`."""
        location = self.document.format_location(self.get_comment(part_id).line)
        return BuildError(location, f"part {part_id} {cause}")

    def render_statements(self, seeds: Mapping[str, int], edits: Iterable[Edit] = ()) -> list[str]:
        """Return the code of each statement, with `edits` applied and `seeds` inserted."""
        codes = []
        for statement in self.statements:
            own_edits = [edit for edit in edits if statement.start <= edit.start <= statement.end]
            code = apply_edits(self.tree.code, own_edits, statement.start, statement.end)
            codes.append(insert_seeds(code, seeds))
        return codes


def is_capture(node: Node) -> bool:
    """Return whether `node` is the capture around an answer."""
    return node.kind == "group" and node.name == CAPTURE_FUNCTION


def insert_seeds(code: str, seeds: Mapping[str, int]) -> str:
    """Replace each seed placeholder in `code` with its value in `seeds`."""
    return SEED_PLACEHOLDER.sub(lambda match: str(seeds[match[1]]), code)


def create_script(
    name: str, document: Document, parse: Callable[[str], Node], earlier_seeds: Mapping[str, int]
) -> Script:
    """Parse and instrument `document`.

    A seed with the value of one of `earlier_seeds`, which are other sources', is that same seed.

    Raises:
        BuildError: The code does not parse, or an answer comment is unusable.
    """
    try:
        tree = parse(document.code)
    except SourceSyntaxError as error:
        raise BuildError(document.format_location(error.line), f"syntax error: {error}") from error
    except RecursionError as error:
        cause = "an expression is nested too deeply; split it into several statements"
        raise BuildError(str(document.path), cause) from error
    comments = find_answer_comments(document, tree)
    seeds = {}
    seed_edits = []
    earlier_names = {value: seed_name for seed_name, value in earlier_seeds.items()}
    prefix = f"{name}_" if earlier_seeds else ""
    for own_name, literals in find_seed_literals(tree).items():
        value = int(parse_number(literals[0]) or 0)
        seed_name = earlier_names.get(value, prefix + own_name)
        seeds[seed_name] = value
        seed_edits += [replace_node(literal, SEED_PREFIX + seed_name) for literal in literals]
    if (seed_count := len({**earlier_seeds, **seeds})) > MAX_SEEDS:
        cause = f"the solution has {seed_count} different seeds; the limit is {MAX_SEEDS}"
        raise BuildError(str(document.path), cause)

    edits = list(seed_edits)
    captures = {}
    for comment in comments:
        if comment.statement_index is not None and not comment.options.manual_kind:
            statement = tree.children[comment.statement_index]
            captures[comment.part_id] = create_capture(document, comment, statement)
            edits += captures[comment.part_id].edits
    for statement in tree.children:
        if statement.line in document.optional_lines and document.language == "r":
            edits.insert(0, Edit(statement.start, statement.start, "try(silent = TRUE, {"))
            edits.append(Edit(statement.end, statement.end, "})"))

    instrumented = parse(apply_edits(tree.code, edits))
    for node in instrumented.walk():
        if node.kind == "name" and node.name.startswith(SEED_PREFIX):
            node.kind = "other"
        elif node.is_call(CAPTURE_FUNCTION):
            node.kind, node.children = "group", node.values[:1]
            node.children[0].parent = node
    released_code = apply_edits(tree.code, seed_edits)
    return Script(name, document, instrumented, seeds, comments, captures, released_code)
