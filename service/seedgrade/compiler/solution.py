"""Loads one source on its own worker pool, and checks that its answers are reproducible."""

import contextlib
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from seedgrade.compiler.answers.encoding import RELATIVE_TOLERANCE
from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.incremental import Baseline, trace_script
from seedgrade.compiler.execution.pool import InterpreterPool
from seedgrade.compiler.execution.protocol import RawValue
from seedgrade.compiler.execution.runs import SCRIPT_TIMEOUT_SECONDS, RawAnswers, run_script
from seedgrade.compiler.execution.worker import Worker, WorkerExitError
from seedgrade.compiler.mutation.context import MutationContext
from seedgrade.compiler.mutation.generation import generate_mutants
from seedgrade.compiler.mutation.model import Mutant
from seedgrade.compiler.mutation.reordering import Reordering, find_reorderings
from seedgrade.compiler.script import Script, create_script
from seedgrade.compiler.sources.documents import Document
from seedgrade.compiler.syntax.python_parser import parse_python
from seedgrade.compiler.syntax.r_parser import parse_r

_UNSEEDED_RUN_COUNT = 12


@dataclass(frozen=True)
class Solution:
    """A source that runs. `answers` are its values on its own seeds."""

    script: Script
    pool: InterpreterPool
    baseline: Baseline
    answers: RawAnswers
    mutants: list[Mutant]
    reorderings: list[Reordering]

    @property
    def cost_seconds(self) -> float:
        """The CPU time of the statements on which the answers depend."""
        indexes = self.baseline.find_dependencies(self.script.computed_parts)
        return sum(self.baseline.statements[index].cpu_seconds for index in indexes)


def load_solution(
    name: str, document: Document, pool: InterpreterPool, earlier_seeds: Mapping[str, int]
) -> Solution:
    """Parse, run and trace `document`, and generate its mutants.

    Raises:
        BuildError: The source fails, or an answer differs between runs.
    """
    parse: Callable[[str], Any] = parse_python
    if document.language == "r":
        parse = partial(parse_r, get_parse_data=partial(_request_parse_data, pool, document))
    script = create_script(name, document, parse, earlier_seeds)
    if not script.statements:
        raise BuildError(str(document.path), "the source has no code")

    # The two tasks take about equally long. Each starts with a whole run, which loads the packages
    # so that they don't count as a statement's cost.
    other_seeds = {name: value + 1 for name, value in script.seeds.items()}
    analysis = pool.submit_task(partial(_analyze_script, script=script, other_seeds=other_seeds))
    reruns = pool.submit_task(partial(_rerun_script, script=script, other_seeds=other_seeds))
    answers, context, sliced_answers = analysis.result()
    repeated_answers, other_answers = reruns.result()
    _require_reproducible(script, answers, repeated_answers)
    baseline = context.baseline
    # A slice differs from a whole run if the script keeps state elsewhere, as in a file.
    if other_answers is not None and (
        sliced_answers.keys() != other_answers.keys()
        or _find_differences(script, other_answers, sliced_answers)
    ):
        baseline.is_incremental = False
        context = pool.run_task(lambda worker: MutationContext(worker, baseline))
    traced = {
        part_id: value
        for index, part_id in script.computed_parts.items()
        if (value := baseline.statements[index].value)
    }
    _require_reproducible(script, answers, traced)
    # An unseeded answer with few possible values can agree on three runs by chance.
    runs = pool.map_tasks(baseline.run_reseeded, range(3, 3 + _UNSEEDED_RUN_COUNT))
    mutants, reorderings = generate_mutants(context), find_reorderings(context)
    for run in runs:
        _require_reproducible(script, answers, run.answers)
    return Solution(script, pool, baseline, answers, mutants, reorderings)


def _request_parse_data(pool: InterpreterPool, document: Document, code: str) -> dict[str, Any]:
    try:
        response = pool.run_task(
            lambda w: w.send_request("parse", SCRIPT_TIMEOUT_SECONDS, code=code)
        )
    except WorkerExitError as error:
        raise BuildError(str(document.path), str(error)) from error
    parse_data: dict[str, Any] = json.loads(response)
    return parse_data


def _analyze_script(
    worker: Worker, script: Script, other_seeds: Mapping[str, int]
) -> tuple[RawAnswers, MutationContext, RawAnswers]:
    """Return the answers, the traced script, and the answers of its slice on `other_seeds`."""
    answers = run_script(worker, script, script.seeds, random_seed=1).answers
    baseline = Baseline(worker, script, script.seeds)
    sliced = baseline.run_slice(worker, other_seeds, script.computed_parts.values(), 0)
    return answers, MutationContext(worker, baseline), sliced.answers


def _rerun_script(
    worker: Worker, script: Script, other_seeds: Mapping[str, int]
) -> tuple[RawAnswers, RawAnswers | None]:
    """Return the answers again, and those on `other_seeds` unless the script fails on them."""
    answers = run_script(worker, script, script.seeds, random_seed=2).answers
    other_answers = None
    with contextlib.suppress(BuildError):
        other_answers = run_script(worker, script, other_seeds).answers
    codes = script.render_statements(script.seeds)
    if worker.traced_codes != codes:
        trace_script(worker, script, codes)
    return answers, other_answers


def _require_reproducible(script: Script, expected: RawAnswers, actual: RawAnswers) -> None:
    if part_ids := _find_differences(script, expected, actual):
        raise script.create_part_error(
            part_ids[0],
            "changes from run to run; set a seed before its first random draw, or add "
            "kind: range to its comment",
        )


def _find_differences(script: Script, expected: RawAnswers, actual: RawAnswers) -> list[str]:
    return [
        part_id
        for part_id, value in actual.items()
        if script.get_comment(part_id).options.kind != "range"
        and not _are_equal(expected[part_id], value)
    ]


def _are_equal(left: RawValue, right: RawValue) -> bool:
    if left.row_labels != right.row_labels:
        return False
    left_cells, right_cells = ([c for column in v.columns for c in column] for v in (left, right))
    return len(left_cells) == len(right_cells) and all(
        math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE)
        if isinstance(a, float) and isinstance(b, float)
        else a == b
        for a, b in zip(left_cells, right_cells, strict=True)
    )
