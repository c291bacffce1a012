"""Slips that transform the correct result, and slips that the assignment's author wrote."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from reference.answer_types import AnswerValues, Counts, Numbers, NumericType
from reference.data import Array
from reference.execution.runner import Mutation, StepCall, StepResult
from reference.matrix_types import MatrixType
from reference.steps import Part, Step
from seedgrade.formatting import format_list
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.slips.solution_structure import SolutionStructure

Transform = Callable[[Part, AnswerValues], AnswerValues | None]
_QUANTITY_ADVICE = "Send the quantity just as the handout asks for it."
_ROOT_SUMMARY = "taking the square root"
_ROOT_PRIOR = 3
_MAX_SWAPPED_LABELS = 20


@dataclass(frozen=True, eq=False)
class TransformResult(Mutation):
    """Applies `rule` to the result of `steps`."""

    steps: frozenset[Step]
    rule: Callable[[Any], Any]

    def intercept_step(self, call: StepCall, proceed: Callable[[], StepResult]) -> StepResult:
        """Run the step, and apply `rule` to its value."""
        result = proceed()
        return result._replace(value=self.rule(result.value))


@dataclass(frozen=True, eq=False)
class ReplaceStep(Mutation):
    """Runs the author's mistaken version of each step in `replacements`."""

    steps: frozenset[Step]
    replacements: Mapping[Step, Step]

    def intercept_step(self, call: StepCall, proceed: Callable[[], StepResult]) -> StepResult:
        """Run the replacement instead of the step."""
        return call.runner.execute_step(call, replacement=self.replacements[call.step])


@dataclass(frozen=True, eq=False)
class ReplacePart(Mutation):
    """Substitutes the answer to the part `other` for the result of `steps`."""

    steps: frozenset[Step]
    other: Part

    def intercept_step(self, call: StepCall, proceed: Callable[[], StepResult]) -> StepResult:
        """Return the unmutated result of `other`."""
        return call.runner.baseline.evaluate_step(self.other.step, self.other.settings)


def generate_authored_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield the slips that the assignment declares."""
    for authored in structure.assignment.slips:
        mutation = ReplaceStep(frozenset(authored.replacements), authored.replacements)
        first_word = authored.summary.split()[0]
        summary = (
            authored.summary[0].lower() + authored.summary[1:]
            if first_word.istitle()
            else authored.summary
        )
        if "," in summary:
            summary += ","
        prior = 10 if authored.credit else 4
        yield Slip(
            authored.name,
            summary,
            authored.advice,
            prior,
            (mutation,),
            systematic=True,
            authored=True,
            credit=authored.credit,
        )


def generate_result_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield slips that apply a function to the result, reorder it or answer another part."""
    yield from generate_transform_slips(structure.parts)
    yield from _generate_early_root_slips(structure)
    yield from _generate_divisor_slips(structure)
    yield from _generate_other_part_slips(structure)


def generate_transform_slips(parts: Sequence[Part]) -> Iterator[Slip]:
    """Yield the slips whose results follow from the correct answers to `parts` alone."""
    yield from _generate_function_slips()
    yield from _generate_label_order_slips(parts)
    if any(isinstance(part.kind, MatrixType) for part in parts):
        yield from _generate_matrix_order_slips()


def build_other_part_slip(other: Part, summary: str, mutation: Mutation) -> Slip:
    """Return the slip of sending the answer to the part `other`."""
    return Slip(f"part={other.id}", summary, "Read again what this part asks.", 0.7, (mutation,))


def _generate_function_slips() -> Iterator[Slip]:
    rules: list[tuple[str, str, float, Callable[[float], float]]] = [
        ("root", _ROOT_SUMMARY, _ROOT_PRIOR, lambda v: math.sqrt(v) if v >= 0 else math.nan),
        ("square", "squaring the result", 0.7, lambda v: v * v),
        ("negative", "a slipped sign in the result", 0.5, lambda v: -v),
        ("percent", "giving a percentage for a share", 0.7, lambda v: 100 * _require_fraction(v)),
        ("complement", "giving one minus the share", 1, lambda v: 1 - _require_fraction(v)),
    ]
    for tag, summary, prior, rule in rules:
        yield Slip(
            f"result={tag}",
            summary,
            _QUANTITY_ADVICE,
            prior,
            transform=_build_elementwise_transform(rule),
        )


def _generate_early_root_slips(structure: SolutionStructure) -> Iterator[Slip]:
    # A root taken in each replication, before averaging, is not the root of the average.
    for step in structure.steps:
        value = structure.values[step]
        if not step.is_data_step and isinstance(value, np.ndarray) and value.dtype == float:
            mutation = TransformResult(frozenset([step]), np.sqrt)
            yield Slip("result=root", _ROOT_SUMMARY, _QUANTITY_ADVICE, _ROOT_PRIOR, (mutation,))


def _generate_divisor_slips(structure: SolutionStructure) -> Iterator[Slip]:
    for name in structure.assignment.settings:
        if any(type(value) is int and value > 2 for value in structure.get_setting_values(name)):
            summary, advice = "taking a sum for a mean", "Divide by the number of terms."
            yield Slip(
                "result=sum",
                summary,
                advice,
                1.5,
                transform=_build_scaling_transform(name, lambda n: n),
            )
            summary = "dividing by one less than the number of terms"
            bessel_correction = _build_scaling_transform(name, lambda n: n / (n - 1))
            yield Slip("result=n-1", summary, advice, 0.3, transform=bessel_correction)


def _generate_matrix_order_slips() -> Iterator[Slip]:
    advice = "Check which variable is in the rows, and the order of its values."
    rules: list[tuple[str, str, float, Callable[[Array], Array]]] = [
        ("transposed", "exchanging the rows and the columns", 3, np.transpose),
        ("rows-reversed", "reversing the order of the rows", 1, np.flipud),
        ("columns-reversed", "reversing the order of the columns", 1, np.fliplr),
        ("reversed", "reversing the order of both the rows and the columns", 1, np.flip),
    ]
    for tag, summary, prior, rule in rules:
        yield Slip(f"matrix={tag}", summary, advice, prior, transform=_build_matrix_transform(rule))


def _build_matrix_transform(rule: Callable[[Array], Array]) -> Transform:
    def transform(part: Part, values: AnswerValues) -> AnswerValues | None:
        if not isinstance(part.kind, MatrixType):
            return None
        return tuple(rule(np.reshape(values, (len(part.kind.rows), -1))).ravel().tolist())

    return transform


def _generate_label_order_slips(parts: Sequence[Part]) -> Iterator[Slip]:
    vector_types = [part.kind for part in parts if not isinstance(part.kind, MatrixType)]
    for labels in dict.fromkeys(kind.labels for kind in vector_types):
        for order in _list_label_orders(len(labels)):
            moved_labels = format_list(label for i, label in enumerate(labels) if order[i] != i)
            yield Slip(
                f"labels={'-'.join(labels[i] for i in order)}",
                f"swapping the labels of {moved_labels}",
                "Check which name each value has; table() and sorting change their order.",
                1.5,
                transform=_build_reordering_transform(labels, order),
            )


def _generate_other_part_slips(structure: SolutionStructure) -> Iterator[Slip]:
    for other in structure.parts:
        compatible_steps = frozenset(
            part.step
            for part in structure.parts
            if part is not other
            and isinstance(part.kind, NumericType | Counts)
            and (part.kind.name, part.kind.labels) == (other.kind.name, other.kind.labels)
        )
        quantity = other.step.label
        if isinstance(other.kind, Numbers) and other.kind.of:
            quantity = f"the {other.kind.of}"
        summary = f"sending {quantity}, which part {other.id} asks for,"
        if other.step in compatible_steps:
            summary = f"answering with the settings of part {other.id}"
        yield build_other_part_slip(other, summary, ReplacePart(compatible_steps, other))


def _require_fraction(value: float) -> float:
    """Return `value`, or NaN if it is outside [0, 1], which discards the slip's result."""
    return value if 0 <= value <= 1 else math.nan


def _build_elementwise_transform(rule: Callable[[float], float]) -> Transform:
    return lambda part, v: tuple(map(rule, v)) if isinstance(part.kind, NumericType) else None


def _build_scaling_transform(setting: str, factor: Callable[[int], float]) -> Transform:
    def transform(part: Part, values: AnswerValues) -> AnswerValues | None:
        size = part.settings[setting]
        if setting not in part.step.settings or size < 10:
            return None
        return _build_elementwise_transform(lambda value: value * factor(size))(part, values)

    return transform


def _list_label_orders(label_count: int) -> list[tuple[int, ...]]:
    """Return all other permutations of up to three labels, else the reversal and single swaps."""
    identity = tuple(range(label_count))
    if label_count <= 3:
        return [order for order in permutations(identity) if order != identity]
    if label_count > _MAX_SWAPPED_LABELS:
        return [identity[::-1]]
    pairs = [
        pair for pair in combinations(identity, 2) if label_count <= 6 or pair[1] == pair[0] + 1
    ]
    return [identity[::-1]] + [tuple({a: b, b: a}.get(i, i) for i in identity) for a, b in pairs]


def _build_reordering_transform(labels: tuple[str, ...], order: tuple[int, ...]) -> Transform:
    return lambda part, v: tuple(v[i] for i in order) if part.kind.labels == labels else None
