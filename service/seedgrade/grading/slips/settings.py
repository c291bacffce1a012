"""Slips in which a setting has the wrong value."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from reference.execution.runner import Mutation
from reference.rng.distributions import Normal
from reference.steps import Part, Step
from seedgrade.formatting import format_value
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.slips.solution_structure import SolutionStructure

_MIN_SIZE = 10  # Integer settings of at least this value are treated as sizes.
_ROUND_SIZES = [digit * 10**exponent for exponent in range(1, 6) for digit in (1, 2, 5)]
_ROUND_FRACTIONS = (0.2, 0.25, 0.3, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9)
_SINGLE_STEP_PRIOR_FACTOR = 0.4
_MAX_TUPLE_LENGTH = 8

SettingRule = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class ReplaceSetting(Mutation):
    """Replaces the value of the setting `name` with `rule(value)` in `steps`."""

    steps: frozenset[Step]
    name: str
    rule: SettingRule

    def affects(self, part: Part) -> bool:
        """Return whether `part` depends on `steps`, and `rule` changes its value of the setting."""
        value = part.settings[self.name]
        return super().affects(part) and self.rule(value) != value

    def transform_setting(self, name: str, value: Any) -> Any:
        """Apply `rule` to `value` if `name` is the mutated setting."""
        return self.rule(value) if name == self.name else value


def generate_setting_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield slips that change one numeric setting, or one element of a tuple setting."""
    for name in structure.assignment.settings:
        values = structure.get_setting_values(name)
        if values and isinstance(values[0], tuple):
            yield from _SettingSlipGenerator(structure, name).generate_element_slips()
        elif values and type(values[0]) in (int, float):
            yield from _SettingSlipGenerator(structure, name).generate_number_slips()


class _SettingSlipGenerator:
    """Generates the slips of the setting `name`."""

    def __init__(self, structure: SolutionStructure, name: str) -> None:
        self.structure, self.name = structure, name
        self.display_name = name.replace("_", " ")
        self.values = structure.get_setting_values(name)
        self.dependent_steps = frozenset(
            step for step in structure.all_steps if name in step.direct_settings
        )

    def generate_number_slips(self) -> Iterator[Slip]:
        is_used_repeatedly = any(
            len(self.dependent_steps & part.step.lineage) > 1 for part in self.structure.parts
        )
        scopes = [
            step
            for step in self.structure.steps
            if step in self.dependent_steps and is_used_repeatedly
        ]
        slips_by_id: dict[str, Slip] = {}
        for slip in self._generate_candidates():
            if slip.id not in slips_by_id or slip.prior > slips_by_id[slip.id].prior:
                slips_by_id[slip.id] = slip
        for slip in slips_by_id.values():
            yield slip
            for step in scopes:
                yield _restrict_to_steps(
                    slip, frozenset([step]), step.name, step.label, rare=slip.prior < 1
                )

    def generate_element_slips(self) -> Iterator[Slip]:
        first_value = self.values[0]
        if len(first_value) > _MAX_TUPLE_LENGTH or not all(
            type(item) in (int, float) for item in first_value
        ):
            return
        rules: list[tuple[str, str, float, SettingRule]] = [
            ("+1", "one more", 0.3, lambda v: v + 1),
            ("-1", "one less", 0.3, lambda v: v - 1),
        ]
        if any(isinstance(item, float) or item < 0 for item in first_value):
            rules = [
                ("negated", "a slipped sign", 1, lambda v: -v),
                ("*10", "a slipped decimal point", 0.6, lambda v: v * 10),
                ("/10", "a slipped decimal point", 0.6, lambda v: v / 10),
                ("0", "a term left out", 0.4, lambda v: 0),
            ]
        drawing_steps = frozenset(step for step in self.dependent_steps if step.is_data_step)
        for index, item in enumerate(first_value):
            for tag, description, prior, rule in rules:
                used, expected = format_value(rule(item)), format_value(item)
                summary = f"{description} in the {self.display_name}, {used} for {expected},"
                slip = self._build_slip(
                    f"[{index + 1}]{tag}", summary, prior, _build_element_rule(index, rule)
                )
                yield slip
                if drawing_steps and drawing_steps != self.dependent_steps:
                    yield _restrict_to_steps(slip, drawing_steps, "data", "the data", rare=True)
                    yield _restrict_to_steps(
                        slip,
                        self.dependent_steps - drawing_steps,
                        "result",
                        "the last step",
                        rare=False,
                    )
        for index in range(len(first_value) - 1):
            left, right = format_value(first_value[index]), format_value(first_value[index + 1])
            summary = f"swapping {left} and {right} in the {self.display_name}"
            yield self._build_slip(f"swap{index + 1}", summary, 0.3, _build_swap_rule(index))

    def _generate_candidates(self) -> Iterator[Slip]:
        first_value, is_size = self.values[0], _is_size(self.values[0])
        other_values = [
            value
            for name in self.structure.assignment.settings
            for value in self.structure.get_setting_values(name)
            if type(value) in (int, float) and _is_size(value) == is_size
        ]
        is_replication_count = any(step.repeat == self.name for step in self.dependent_steps)
        max_value = math.inf
        if is_size:
            max_value = max(10 * max(self.values), 0 if is_replication_count else max(other_values))
        for value in other_values:
            if value <= max_value:
                yield self._build_constant_slip(value, 1.5 if value in self.values else 0.8)
        for value in _ROUND_SIZES:
            if is_size and any(current / 5 <= value <= current * 2 for current in self.values):
                yield self._build_constant_slip(value, 0.25)
        if not is_size:
            yield self._build_constant_slip(1, 0.5)  # As when a factor or a divisor is left out.
        if 0.5 <= first_value < 1:
            for value in _ROUND_FRACTIONS:
                yield self._build_constant_slip(value, 0.3)

        normals = [
            distribution
            for step in self.dependent_steps
            for distribution in self.structure.distributions.get(step, {}).values()
            if isinstance(distribution, Normal)
        ]
        is_sd = any(distribution.sd is first_value for distribution in normals) and not is_size
        if is_sd:
            yield self._build_constant_slip(1, 2, " (the library's default)")
        if any(distribution.mean is first_value for distribution in normals):
            yield self._build_constant_slip(0, 1.5, " (the library's default)")
        yield from self._generate_arithmetic_slips(max_value, is_size, is_sd)

    def _generate_arithmetic_slips(
        self, max_value: float, is_size: bool, is_sd: bool
    ) -> Iterator[Slip]:
        name, first_value = self.display_name, self.values[0]
        note = f" In the handout, {name} is a standard deviation, not a variance." if is_sd else ""
        rules: list[tuple[str, str, float, SettingRule, str]] = [
            ("sqrt", f"the square root of {name}", 3 if is_sd else 0.5, _compute_root, note),
            ("squared", f"the square of {name}", 2 if is_sd else 0.5, lambda v: v * v, note),
            ("tenth", f"a tenth of {name}", 2.5 if is_size else 0.6, lambda v: v / 10, ""),
            ("tenfold", f"ten times {name}", 1.2 if is_size else 0.6, lambda v: v * 10, ""),
            ("half", f"half of {name}", 0.3, lambda v: v / 2, ""),
            ("double", f"twice {name}", 0.3, lambda v: v * 2, ""),
            ("+1", f"{name} + 1", 0.25, lambda v: v + 1, ""),
            ("-1", f"{name} - 1", 0.25, lambda v: v - 1, ""),
        ]
        if not is_size:
            rules.append(("negated", f"minus {name}", 0.2 if is_sd else 1, lambda v: -v, ""))
        for tag, description, prior, rule, rule_note in rules:
            rule = _constrain_rule(rule, max_value, is_size)
            if (len(self.values) == 1 and not rule_note) or (tag == "squared" and is_size):
                yield self._build_constant_slip(rule(first_value), prior)
            else:
                slip = self._build_slip(
                    tag, f"using {description} instead of {name}", prior, rule, rule_note
                )
                yield replace(slip, systematic=True, rare=prior < 0.5)

    def _build_constant_slip(self, value: float, prior: float, note: str = "") -> Slip:
        slip = self._build_slip(
            f"{value:g}", self._describe_value(value) + note, prior, lambda _: value
        )

        def get_advice(part: Part) -> str:
            return f"The handout asks for {self._describe_value(part.settings[self.name])}."

        return replace(slip, advice=get_advice, rare=prior < 0.5)

    def _build_slip(
        self, tag: str, summary: str, prior: float, rule: SettingRule, note: str = ""
    ) -> Slip:
        def get_advice(part: Part) -> str:
            expected = part.settings[self.name]
            used = self._describe_value(rule(expected))
            return f"That is {used}, where the handout asks for {format_value(expected)}.{note}"

        mutation = ReplaceSetting(self.dependent_steps, self.name, rule)
        return Slip(f"{self.name}={tag}", summary, get_advice, prior, (mutation,))

    def _describe_value(self, value: Any) -> str:
        phrase = self.structure.assignment.phrases.get(self.name, self.display_name + " = {}")
        return phrase.replace("{}", format_value(value))


def _restrict_to_steps(
    slip: Slip, steps: frozenset[Step], name: str, label: str, rare: bool
) -> Slip:
    mutation = slip.mutations[0]
    assert isinstance(mutation, ReplaceSetting)
    return replace(
        slip,
        id=f"{slip.id}@{name}",
        summary=f"{slip.summary} in {label} alone",
        prior=slip.prior * _SINGLE_STEP_PRIOR_FACTOR,
        mutations=(replace(mutation, steps=steps),),
        rare=slip.rare or rare,
    )


def _is_size(value: Any) -> bool:
    return type(value) is int and value >= _MIN_SIZE


def _compute_root(value: float) -> float:
    return math.sqrt(abs(value))


def _constrain_rule(rule: SettingRule, max_value: float, require_integer: bool) -> SettingRule:
    """Wrap `rule` to preserve integers, and to keep the value where the result is implausible.

    A result is implausible above `max_value`, or if `require_integer` and it is no integer.
    """

    def apply_rule(value: Any) -> Any:
        new_value = rule(value)
        if isinstance(value, int) and new_value == int(new_value):
            new_value = int(new_value)
        if new_value > max_value or (require_integer and not isinstance(new_value, int)):
            return value
        return new_value

    return apply_rule


def _build_element_rule(index: int, rule: SettingRule) -> SettingRule:
    return lambda items: tuple(rule(v) if i == index else v for i, v in enumerate(items))


def _build_swap_rule(index: int) -> SettingRule:
    return lambda items: (*items[:index], items[index + 1], items[index], *items[index + 2 :])
