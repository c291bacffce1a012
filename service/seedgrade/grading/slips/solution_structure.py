"""The structure of a solution, as observed in one run with the default seeds."""

from typing import Any

from reference.assignment import Assignment
from reference.execution.runner import SolutionRunner
from reference.rng.distributions import Distribution
from reference.steps import Part, Step, StepInstance


class SolutionStructure:
    """The steps, values and distributions from which slips are generated.

    Attributes:
        assignment: The assignment.
        parts: Its computed parts.
        steps: The steps that those parts depend on, in order of definition.
        all_steps: The parts' complete lineage, as a set.
        drawing_steps: The `steps` that draw random numbers.
        repeated_steps: The `drawing_steps` that draw once for each replication.
        values: Each step's result, with the settings of the first part that uses it.
        distributions: Each drawing step's distributions, by variable name.
    """

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.parts = assignment.computed_parts
        used_steps = frozenset[Step]().union(*(part.step.lineage for part in self.parts))
        self.steps = [step for step in assignment.steps.values() if step in used_steps]
        self.drawing_steps = [step for step in self.steps if step.is_data_step]
        self.repeated_steps = [step for step in self.drawing_steps if step.repeat]
        self.all_steps = used_steps

        runner = SolutionRunner(assignment)
        self.values: dict[Step, Any] = {}
        self.distributions: dict[Step, dict[str, Distribution]] = {}
        for step in self.steps:
            result = runner.evaluate_step(step, self.get_parts_using(step)[0].settings)
            self.values[step] = result.value
            if result.draws:
                requests = result.draws.requests
                self.distributions[step] = {
                    name: distribution
                    for request in requests
                    for name, distribution in request.distributions.items()
                }

    def get_parts_using(self, *steps: Step) -> list[Part]:
        """Return the parts that depend on all of `steps`."""
        return [part for part in self.parts if part.step.lineage.issuperset(steps)]

    def get_setting_values(self, setting: str) -> list[Any]:
        """Return the distinct values of `setting`, in the order in which the parts use them."""
        parts = [part for part in self.parts if setting in part.step.settings]
        return list(dict.fromkeys(part.settings[setting] for part in parts))

    def get_draw_order(self, include_checkpoints: bool) -> dict[StepInstance, Part]:
        """Map each data set to the first part that uses it, in a script's draw order."""
        order: dict[StepInstance, Part] = {}
        for part in self.parts:
            if include_checkpoints or part.points:
                for step in self.drawing_steps:
                    if step in part.step.lineage:
                        order.setdefault(step.get_instance(part.settings), part)
        return order
