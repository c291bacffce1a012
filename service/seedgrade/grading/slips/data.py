"""Slips in which the wrong data set is used."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import Any

import numpy as np

from reference.data import Data, Split
from reference.execution.runner import Mutation, StepCall, StepResult
from reference.steps import Part, Step, StepInstance
from seedgrade.grading.slips.results import TransformResult
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.slips.solution_structure import SolutionStructure
from seedgrade.grading.slips.streams import (
    DeferSeeding,
    RedrawInLoop,
    ReseedInLoop,
    ReuseDraw,
    SelectReplications,
    repeat_columns,
)

_DATA_SET_ADVICE = "Check which data set goes where."
_DRAW_ONCE_ADVICE = "Draw it once, before the loop, and keep it."
_MAX_MODELS = 10


@dataclass(frozen=True, eq=False)
class ReplaceData(Mutation):
    """Substitutes the data set of `other` for that of `steps`."""

    steps: frozenset[Step]
    other: Step

    def intercept_step(self, call: StepCall, proceed: Callable[[], StepResult]) -> StepResult:
        """Return the data of `other`, repeated for each replication if the step has any."""
        baseline = call.runner.baseline
        data: Any = baseline.evaluate_step(self.other, call.settings).value
        if call.step.repeat and not self.other.repeat:
            x, y = repeat_columns([data.x, data.y], call.settings[call.step.repeat])
            data = Data(x, y)
        return StepResult(data, baseline.evaluate_step(call.step, call.settings).draws)


@dataclass(frozen=True, eq=False)
class ReuseData(Mutation):
    """Makes `later_parts` use the data set that was drawn for `earlier_part`."""

    steps: frozenset[Step]
    earlier_part: Part
    later_parts: frozenset[Part]

    def affects(self, part: Part) -> bool:
        """Return whether `part` is one of `later_parts`."""
        return part in self.later_parts

    def intercept_step(self, call: StepCall, proceed: Callable[[], StepResult]) -> StepResult:
        """Evaluate the step with the settings of `earlier_part`."""
        if call.step.get_instance(call.settings) == call.step.get_instance(
            self.earlier_part.settings
        ):
            return proceed()
        return call.runner.evaluate_step(call.step, self.earlier_part.settings)


@dataclass(frozen=True, eq=False)
class RedrawForEachModel(Mutation):
    """Gives each model its own replications of `loop`. `steps` has its models on `model_axis`.

    With `separate_loops` each model has a loop of its own, and otherwise the models share one.
    """

    steps: frozenset[Step]
    loop: Step
    model_axis: int
    model_count: int
    separate_loops: bool

    def intercept_step(self, call: StepCall, proceed: Callable[[], StepResult]) -> StepResult:
        """Run the step on each model's replications, and keep that model's results."""
        loop_steps, results = frozenset([self.loop]), []
        for index in range(self.model_count):
            selection = SelectReplications(loop_steps, self.model_count, index, self.separate_loops)
            runner = call.runner.replace_mutation(self, selection)
            table = runner.evaluate_step(call.step, call.settings).value
            results.append(table.take(index, self.model_axis))
        return StepResult(np.stack(results, self.model_axis))


def generate_data_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield slips that substitute, reuse or redraw a data set."""
    yield from _generate_replaced_data_slips(structure)
    yield from _generate_split_slips(structure)
    yield from _generate_reused_data_slips(structure)
    yield from _generate_reused_draw_slips(structure)
    yield from _generate_redrawn_data_slips(structure)
    yield from _generate_data_for_each_model_slips(structure)


def _generate_replaced_data_slips(structure: SolutionStructure) -> Iterator[Slip]:
    data_steps = [step for step in structure.steps if isinstance(structure.values[step], Data)]
    replacements = {
        (step, other): ReplaceData(frozenset([step]), other)
        for step, other in permutations(data_steps, 2)
        if _get_predictor_shape(structure.values[step])
        == _get_predictor_shape(structure.values[other])
    }
    for (step, other), mutation in replacements.items():
        # A batch of replications can replace one data set only inside its own loop.
        if other.repeat and not structure.get_parts_using(step, other):
            continue
        summary = f"using {other.label} in place of {step.label}"
        prior = 2 if structure.get_parts_using(step, other) else 0.8
        slip_id = f"data@{step.name}={other.name}"
        yield Slip(slip_id, summary, _DATA_SET_ADVICE, prior, (mutation,), rare=bool(step.repeat))
    for left, right in combinations(data_steps, 2):
        are_unrepeated = not (left.repeat or right.repeat)
        if (
            are_unrepeated
            and (left, right) in replacements
            and structure.get_parts_using(left, right)
        ):
            summary = f"exchanging {left.label} and {right.label}"
            mutations = (replacements[left, right], replacements[right, left])
            yield Slip(f"data={left.name}<>{right.name}", summary, _DATA_SET_ADVICE, 0.5, mutations)


def _generate_split_slips(structure: SolutionStructure) -> Iterator[Slip]:
    rules: list[tuple[str, str, Callable[[Split], Split]]] = [
        ("train", "using the training rows for the test rows", lambda s: Split(s.train, s.train)),
        ("test", "using the test rows for the training rows", lambda s: Split(s.test, s.test)),
        ("exchanged", "exchanging the training and test rows", lambda s: Split(s.test, s.train)),
    ]
    for step in structure.steps:
        if isinstance(structure.values[step], Split):
            for tag, summary, rule in rules:
                mutation = TransformResult(frozenset([step]), rule)
                yield Slip(f"data@{step.name}={tag}", summary, _DATA_SET_ADVICE, 2, (mutation,))


def _get_predictor_shape(data: Data) -> tuple[int, ...]:
    return data.x.shape[data.y.ndim :]


def _generate_reused_data_slips(structure: SolutionStructure) -> Iterator[Slip]:
    for step in structure.drawing_steps:
        dependent_parts = structure.get_parts_using(step)
        first_parts: dict[StepInstance, Part] = {}
        for part in dependent_parts:
            first_parts.setdefault(step.get_instance(part.settings), part)
        for instance, earlier_part in first_parts.items():
            later_parts = [
                part
                for part in dependent_parts[dependent_parts.index(earlier_part) :]
                if instance not in part.instances
            ]
            if later_parts:
                yield Slip(
                    f"data@{step.name}=part-{earlier_part.id}",
                    f"keeping {step.label} from part {earlier_part.id}",
                    "This part needs it drawn anew, with its own settings.",
                    1 if step.repeat else 3,
                    (ReuseData(frozenset([step]), earlier_part, frozenset(later_parts)),),
                )


def _generate_reused_draw_slips(structure: SolutionStructure) -> Iterator[Slip]:
    for step in structure.repeated_steps:
        distributions = structure.distributions[step]
        if len(distributions) < 2:
            continue
        sources = [s for s in structure.drawing_steps if s.seed and not s.repeat]
        for name, distribution in distributions.items():
            matching_sources = [
                s for s in sources if structure.distributions[s].get(name) == distribution
            ]
            for source in [None, *matching_sources]:
                origin = f" of {source.label}" if source else ""
                yield Slip(
                    f"data@{step.name}=fixed-{name}" + (f"-{source.name}" if source else ""),
                    f"keeping the same {name}{origin} in every replication",
                    "Each replication draws all of its data anew.",
                    0.6 if name == next(iter(distributions)) else 0.2,
                    (ReuseDraw(frozenset([step]), name, source),),
                )


def _generate_redrawn_data_slips(structure: SolutionStructure) -> Iterator[Slip]:
    for loop in structure.repeated_steps:
        for fixed in structure.drawing_steps:
            if fixed.repeat or not loop.seed or not structure.get_parts_using(fixed, loop):
                continue
            yield Slip(
                f"data@{fixed.name}=lazy",
                f"letting R put off drawing {fixed.label} until the loop has begun",
                "R evaluates an argument only when it is first used, so its set.seed ran inside "
                "the loop. Store the data in a variable before the call, or force() it.",
                1.5,
                (DeferSeeding(frozenset([loop]), fixed),),
            )
            for fixed_first, order in ((False, "last"), (True, "first")):
                slip_id = f"data@{fixed.name}=new-{order}"
                summary = f"drawing {fixed.label} anew in each replication"
                yield Slip(
                    slip_id,
                    summary,
                    _DRAW_ONCE_ADVICE,
                    2,
                    (RedrawInLoop(fixed, loop, fixed_first),),
                )
                summary = f"setting the seed of {fixed.label}, and drawing it, inside the loop"
                mutation = ReseedInLoop(frozenset([loop]), fixed, fixed_first)
                yield Slip(f"{slip_id}-seeded", summary, _DRAW_ONCE_ADVICE, 0.7, (mutation,))


def _generate_data_for_each_model_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield slips for each step that turns a loop's data into a table of replications by models."""
    advice = "Draw once in each replication, and fit every model to that same data."
    for loop, step in product(structure.repeated_steps, structure.steps):
        table = structure.values[step]
        is_table = isinstance(table, np.ndarray) and table.ndim == 2
        if not is_table or step.is_data_step or loop not in step.inputs.values():
            continue
        replications = structure.get_parts_using(step)[0].settings[loop.repeat or ""]
        model_axis = 1 if table.shape[0] == replications else 0
        model_count = table.shape[model_axis]
        if table.shape[1 - model_axis] != replications or not 1 < model_count <= _MAX_MODELS:
            continue
        for tag, location, separate_loops in (
            ("each-model", "inside the loop", False),
            ("loop-per-model", "in a loop of its own", True),
        ):
            summary = f"drawing {loop.label} anew for each model, {location},"
            mutation = RedrawForEachModel(
                frozenset([step]), loop, model_axis, model_count, separate_loops
            )
            yield Slip(f"data@{loop.name}={tag}", summary, advice, 1, (mutation,), rare=True)
