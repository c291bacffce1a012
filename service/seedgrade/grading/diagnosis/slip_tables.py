"""Tables of the result that each slip gives for a part, sorted for binary search."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from reference.answer_types import AnswerValues
from reference.execution.runner import Mutation, SolutionRunner
from reference.rng.draws import DrawBudgetExceededError
from reference.steps import Part
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.slip_guard import guard_slip
from seedgrade.grading.slips.slip import Slip

SlipRow = tuple[Slip, AnswerValues]
# Each tried slip's values for one part: empty if it has none, and `None` if it was deferred.
SlipResults = dict[Slip, AnswerValues | None]

# Smaller magnitudes are flushed to zero. A slip that makes a fit perfect leaves only rounding
# error, which differs between languages.
_ZERO_THRESHOLD = 1e-18


class SlipTable:
    """The results of a group of slips for one part, sorted by their first value.

    Attributes:
        deferred: The slips that have no row because they exceeded the draw budget.
        candidate_count: The number of slips that a match was sought among.
    """

    __slots__ = ("_first_values", "_slips", "_values", "candidate_count", "deferred")

    def __init__(self, rows: list[SlipRow], deferred: list[Slip]) -> None:
        rows = [
            (slip, tuple([value if abs(value) > _ZERO_THRESHOLD else 0.0 for value in values]))
            for slip, values in rows
        ]
        rows.sort(key=lambda row: row[1][0])
        self._slips = [slip for slip, _ in rows]
        self._first_values = array("d", [values[0] for _, values in rows])
        self._values = array("d", [value for _, values in rows for value in values])
        self.deferred = deferred
        self.candidate_count = len(rows)

    def find_matches(self, answer: ParsedAnswer) -> list[SlipRow]:
        """Return the rows whose values `answer` matches."""
        first_low, first_high = answer.ranges[0]
        start = bisect_left(self._first_values, first_low)
        if start == len(self._slips) or self._first_values[start] > first_high:
            return []
        last_low, last_high = answer.ranges[-1]
        column_count, rows = len(answer.ranges), []
        for row_index in range(start, bisect_right(self._first_values, first_high, start)):
            end = (row_index + 1) * column_count
            if last_low <= self._values[end - 1] <= last_high:  # Rejects most rows cheaply.
                values = tuple(self._values[end - column_count : end])
                if answer.matches_key(values):
                    rows.append((self._slips[row_index], values))
        return rows


def flush_tiny_ranges(answer: ParsedAnswer) -> ParsedAnswer:
    """Return `answer` with ranges of rounding-error magnitude set to zero, as in `SlipTable`."""
    for low, _ in answer.ranges:
        if -_ZERO_THRESHOLD < low < _ZERO_THRESHOLD:
            ranges = [
                (0.0, 0.0) if abs(interval[0]) < _ZERO_THRESHOLD else interval
                for interval in answer.ranges
            ]
            return replace(answer, ranges=tuple(ranges))
    return answer


def compute_slip_rows(
    runner: SolutionRunner, jobs: Iterable[tuple[Slip, list[Part]]], budget: float
) -> tuple[dict[Part, list[SlipRow]], dict[Part, list[Slip]]]:
    """Run each slip in `jobs` for those of its parts that it affects.

    Returns:
        The rows by part, and by part the slips in which a step needed more than `budget` draws.
    """
    rows: dict[Part, list[SlipRow]] = {}
    deferred: dict[Part, list[Slip]] = {}
    values_by_effect: dict[Hashable, AnswerValues] = {}
    with np.errstate(all="ignore"):
        for slip, parts in jobs:
            runners: dict[tuple[Mutation, ...], SolutionRunner] = {(): runner}
            for part in filter(slip.affects, parts):
                mutations = slip.get_mutations(part)
                effect = _describe_effect(mutations, part, runner.seeds)
                values = values_by_effect.get(effect)
                if values is None and mutations not in runners:
                    runners[mutations] = runner.with_mutations(mutations, budget)
                try:
                    with guard_slip(slip.id):
                        if values is None:
                            values = runners[mutations].compute_answer(part)
                            values_by_effect[effect] = values
                        if slip.transform and values:
                            values = slip.transform(part, values)
                except DrawBudgetExceededError:
                    deferred.setdefault(part, []).append(slip)
                except Exception:
                    continue  # The slip makes the solution fail, so no student has its result.
                else:
                    if values and all(map(math.isfinite, values)):
                        rows.setdefault(part, []).append((slip, values))
    return rows, deferred


def _describe_effect(
    mutations: tuple[Mutation, ...], part: Part, seeds: Mapping[str, int]
) -> Hashable:
    """Return a value that is equal for slips that change the steps of `part` in the same way."""
    lineage = part.step.lineage
    return part, *[(mutation.steps & lineage, mutation.get_effect(seeds)) for mutation in mutations]
