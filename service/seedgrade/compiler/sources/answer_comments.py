"""Parses the `# answer:` comments that mark a solution's answers."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.answer_specs import Labels, RubricLineSpec
from seedgrade.catalog.compiled.fields import IDENTIFIER_PATTERN, Message, Points
from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.sources.documents import Document
from seedgrade.compiler.syntax.tree import Node
from seedgrade.formatting import quote_value

type ManualKind = Literal["prose", "figure", "file"]
type ComputedKind = Literal["number", "numbers", "counts", "matrix", "choice", "range"]

_COMMENT = re.compile(r"#+\|?[ \t]*(answer[ \t]*:.*)")
_EXAMPLE = "# answer: d, points: 3"


class AnswerOptions(BaseModel):
    """The options of one answer comment."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    answer: str
    points: Points = 1
    kind: Literal[
        "number", "numbers", "counts", "matrix", "choice", "range", "prose", "figure", "file", None
    ] = None
    prompt: Message = ""
    absolute: Annotated[float, Field(ge=0, lt=limits.MAX_MAGNITUDE)] | None = None
    relative: Annotated[float, Field(ge=0, le=limits.MAX_RELATIVE_TOLERANCE)] | None = None
    options: Labels | None = None
    labels: Labels | None = None
    rows: Labels | None = None
    columns: Labels | None = None
    rubric: Annotated[tuple[RubricLineSpec, ...], Field(max_length=limits.MAX_RUBRIC_LINES)] = ()

    @property
    def manual_kind(self) -> ManualKind | None:
        """The kind of a part that a person grades. A rubric alone implies prose."""
        match self.kind:
            case "prose" | "figure" | "file":
                return self.kind
            case None if self.rubric:
                return "prose"
        return None

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthands(cls, fields: dict[str, object]) -> dict[str, object]:
        expanded = dict(fields)
        if "tolerance" in expanded:
            tolerance = str(expanded.pop("tolerance"))
            if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d+)? ?%?", tolerance):
                raise ValueError(f"tolerance must be like 0.01 or 1%, got {tolerance!r}")
            if tolerance.endswith("%"):
                expanded["relative"] = float(tolerance.removesuffix("%")) / 100
            else:
                expanded["absolute"] = tolerance
        rubric = expanded.get("rubric", [])
        lines = rubric if isinstance(rubric, list) else [rubric]
        expanded["rubric"] = [{"text": line} if isinstance(line, str) else line for line in lines]
        return expanded

    @field_validator("answer")
    @classmethod
    def _validate_part_id(cls, part_id: str) -> str:
        if not re.fullmatch(IDENTIFIER_PATTERN, part_id.lower()):
            raise ValueError(
                f"a part id has up to 40 letters, digits and _, got {quote_value(part_id)}"
            )
        return part_id.lower()

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        if self.absolute is not None and self.relative is not None:
            raise ValueError("give an absolute tolerance or a relative one, not both")
        if self.manual_kind and not self.rubric:
            raise ValueError(f"kind: {self.kind} needs a rubric, such as rubric: [Names the cause]")
        if self.rubric and not self.manual_kind:
            raise ValueError(f"a rubric applies to prose, figure and file, not to {self.kind}")
        rubric_points = sum(line.points or 0 for line in self.rubric)
        if round(rubric_points, 9) > self.points:
            raise ValueError(
                f"the rubric's points, {rubric_points:g}, exceed points: {self.points:g}"
            )
        if self.options and self.kind not in (None, "choice"):
            raise ValueError(f"options apply to kind: choice, not to {self.kind}")
        return self


_OPTION_NAMES = (*AnswerOptions.model_fields, "tolerance")


@dataclass(frozen=True)
class AnswerComment:
    """An answer comment at the 1-based `line`, and the index of the statement that it marks."""

    options: AnswerOptions
    line: int
    statement_index: int | None

    @property
    def part_id(self) -> str:
        """The id of the part."""
        return self.options.answer


def find_answer_comments(document: Document, tree: Node) -> list[AnswerComment]:
    """Return the answer comments of `document`, whose syntax tree is `tree`.

    Raises:
        BuildError: There is no comment, or one is malformed, misplaced or repeated.
    """
    strings = [node for node in tree.walk() if node.kind == "string"]
    matches = [
        match
        for match in _COMMENT.finditer(tree.code)
        if not any(string.start <= match.start() < string.end for string in strings)
    ]
    if not matches:
        cause = f'no answer is marked; put a comment such as "{_EXAMPLE}" before a statement'
        raise BuildError(str(document.path), cause)
    if len(matches) > limits.MAX_PARTS:
        cause = f"it marks {len(matches)} answers; the limit is {limits.MAX_PARTS}"
        raise BuildError(str(document.path), cause)
    comments: dict[str, AnswerComment] = {}
    limits_by_match = [*(match.start() for match in matches[1:]), len(tree.code)]
    for match, limit in zip(matches, limits_by_match, strict=True):
        line = tree.code.count("\n", 0, match.start()) + 1
        location = document.format_location(line)
        is_nested = any(node.start < match.start() < node.end for node in tree.children)
        if is_nested or document.code_lines[line - 1].strip() != match[0].strip():
            cause = "an answer comment must be on its own line, before a top-level statement"
            raise BuildError(location, cause)
        options = _parse_options(_join_continuation(document, line, match[1]), location)
        if options.answer in comments:
            first = document.format_location(comments[options.answer].line)
            raise BuildError(location, f"part {options.answer} is already marked at {first}")
        following = (i for i, n in enumerate(tree.children) if match.start() < n.start < limit)
        index = next(following, None)
        if index is None and not options.manual_kind:
            raise BuildError(location, f"no statement follows the comment of part {options.answer}")
        comments[options.answer] = AnswerComment(options, line, index)
    return list(comments.values())


def _join_continuation(document: Document, line: int, text: str) -> str:
    """Append the following comment lines while `text` ends with a comma or has an open bracket."""
    for following in document.code_lines[line:]:
        is_open = text.count("[") > text.count("]") or text.rstrip().endswith(",")
        if not is_open or not following.lstrip().startswith("#") or _COMMENT.search(following):
            break
        text += " " + following.lstrip("#| \t")
    return text


def _parse_options(text: str, location: str) -> AnswerOptions:
    option_names = "|".join(_OPTION_NAMES)
    spaced = re.sub(rf"(^|, ?)({option_names}) ?:(?=\S)", r"\1\2: ", " ".join(text.split()))
    try:
        # BaseLoader keeps every scalar a string, so that options such as "no" and "1.10" survive.
        fields = yaml.load(f"{{{spaced}\n}}", yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", "it is nested too deeply")
        cause = f'the answer comment is not like "{_EXAMPLE}" ({problem}); quote text with , : or ?'
        raise BuildError(location, cause) from error
    try:
        return AnswerOptions.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            known = ", ".join(_OPTION_NAMES)
            cause = f"the answer comment has the unknown option {name!r}; the options are {known}"
        elif first["type"] == "value_error":
            cause = first["msg"].removeprefix("Value error, ")
        else:
            cause = f"{name}: {first['msg']}, got {quote_value(first['input'])}"
        raise BuildError(location, cause) from error
