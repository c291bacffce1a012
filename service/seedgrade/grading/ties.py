"""Detection of near ties, which make a set of seeds unsuitable for assigning to a student."""

import numpy as np

from reference.answer_types import Choice, Counts, Numbers
from reference.execution.runner import SolutionRunner
from seedgrade.grading.parsing.answers import compute_accepted_range
from seedgrade.grading.parsing.numbers import parse_number

ROUNDING_TIE = "rounding error could pick another winner"
_RELATIVE_ROUNDING_ERROR = 1e-9


def find_near_ties(runner: SolutionRunner) -> dict[str, str]:
    """Return a description of each near tie by part id, ignoring parts worth no points."""
    ties = {}
    for part in runner.assignment.computed_parts:
        values, kind = runner.compute_answer(part), part.kind
        if not part.points:
            continue
        if isinstance(kind, Numbers):
            ranges = [
                compute_accepted_range(kind, parse_number(f"{value:.2e}")) for value in values
            ]
            if any(len([v for v in values if low <= v <= high]) > 1 for low, high in ranges):
                ties[part.id] = "one label's value passes for another's at three digits"
        if isinstance(kind, Counts) and values.count(max(values)) > 1:
            ties[part.id] = "two labels share the highest count"
        if isinstance(kind, Counts | Choice):
            inputs = [
                runner.evaluate_step(step, part.settings).value
                for step in part.step.inputs.values()
            ]
            if any(map(_has_tied_minimum, inputs)):
                ties[part.id] = ROUNDING_TIE
    return ties


def _has_tied_minimum(table: object) -> bool:
    """Return whether a row of `table` has two smallest values equal up to rounding error."""
    if not isinstance(table, np.ndarray) or table.dtype != float or table.shape[-1:] < (2,):
        return False
    sorted_table = np.sort(table, axis=-1)
    return bool(
        np.isclose(
            sorted_table[..., 0], sorted_table[..., 1], rtol=_RELATIVE_ROUNDING_ERROR, atol=0
        ).any()
    )
