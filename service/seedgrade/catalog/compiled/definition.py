"""Converts a manifest to the parts and answer types that the grader uses."""

from typing import NoReturn

from reference.answer_types import (
    AnswerType,
    Choice,
    Counts,
    File,
    ManualType,
    Number,
    Numbers,
    NumericType,
    Plot,
    Prose,
)
from reference.matrix_types import CountMatrix, Matrix
from reference.steps import Part, Step
from seedgrade.catalog.compiled.answer_specs import (
    AnswerSpec,
    ChoiceSpec,
    CountsSpec,
    ManualSpec,
    MatrixSpec,
    NumberSpec,
    NumbersSpec,
    RangeSpec,
    ToleranceSpec,
)
from seedgrade.catalog.compiled.models import CompiledPart, Manifest
from seedgrade.grading.range_types import NumberRange, NumbersRange

_MANUAL_TYPES: dict[str, type[ManualType]] = {"prose": Prose, "figure": Plot, "file": File}


class CompiledDefinition:
    """Implements `AssignmentDefinition` for a compiled assignment.

    Raises:
        ValueError: A part's labels or options are not distinct.
    """

    def __init__(self, manifest: Manifest) -> None:
        self.title, self.follow_through = manifest.title, manifest.follow_through
        self.seeds = manifest.seed_sets[0]
        self.parts: dict[str, Part] = {}
        for spec in manifest.parts:
            answer_type, step = _build_answer_type(spec.answer), self._build_step(spec)
            if isinstance(answer_type, NumericType) and isinstance(spec.answer, ToleranceSpec):
                answer_type.accepts_digits |= spec.answer.accepts_digits
            self.parts[spec.id] = Part(spec.id, answer_type, spec.prompt, spec.points, {}, step)
        self.computed_parts = [self.parts[part_id] for part_id in manifest.computed_specs]

    def _build_step(self, spec: CompiledPart) -> Step:
        """Build the part's node in the dependency graph, from which feedback locates an error."""
        inputs = {
            part.id: part.step
            for part in self.parts.values()
            if part.id in spec.depends_on and (spec.seeded or not part.step.seeded)
        }
        # The manifest doesn't say which seeds a part uses, and only their presence matters here.
        is_seeded_upstream = spec.reuses_draws and any(step.seeded for step in inputs.values())
        seed = next(iter(self.seeds), None) if spec.seeded and not is_seeded_upstream else None
        return Step(f"code for part {spec.id}", _refuse_execution, tuple(inputs), inputs, seed)


def _refuse_execution(*_: object) -> NoReturn:
    raise TypeError("a compiled assignment's steps can't be executed")


def _build_answer_type(spec: AnswerSpec) -> AnswerType:
    match spec:
        case NumberSpec():
            return Number(absolute=spec.absolute, relative=spec.relative)
        case NumbersSpec():
            return Numbers(*spec.labels, absolute=spec.absolute, relative=spec.relative)
        case CountsSpec():
            return Counts(*spec.labels)
        case MatrixSpec():
            return _build_matrix_type(spec)
        case ChoiceSpec():
            return Choice(*spec.options)
        case RangeSpec() if spec.labels:
            return NumbersRange(spec.labels, list(zip(spec.low, spec.high, strict=True)))
        case RangeSpec():
            return NumberRange(spec.low[0], spec.high[0])
        case ManualSpec():
            rubric = [
                line.text if line.points is None else (line.text, line.points)
                for line in spec.rubric
            ]
            return _MANUAL_TYPES[spec.kind](*rubric)


def _build_matrix_type(spec: MatrixSpec) -> AnswerType:
    if spec.counts:
        return CountMatrix(
            spec.rows, spec.columns, row_title=spec.row_title, column_title=spec.column_title
        )
    return Matrix(
        spec.rows,
        spec.columns,
        row_title=spec.row_title,
        column_title=spec.column_title,
        absolute=spec.absolute,
        relative=spec.relative,
    )
