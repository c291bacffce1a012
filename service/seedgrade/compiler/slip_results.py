"""Runs a solution's mutants on every variant, and keeps those that change an answer."""

import math
import re
import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, batched, chain, product

from seedgrade.catalog.compiled.answer_specs import (
    ChoiceSpec,
    ComputedSpec,
    NumberSpec,
    NumbersSpec,
    RangeSpec,
)
from seedgrade.catalog.compiled.fields import ValuesByPart
from seedgrade.catalog.compiled.models import SlipResult
from seedgrade.compiler.answer_keys import AnswerKeys, VariantKeys
from seedgrade.compiler.answers.encoding import (
    are_values_close,
    encode_usable_answers,
    is_within_range,
)
from seedgrade.compiler.execution.incremental import Baseline
from seedgrade.compiler.execution.worker import Worker
from seedgrade.compiler.handout.disclosures import DisclosureDetector
from seedgrade.compiler.mutation.model import Mutant
from seedgrade.compiler.options import BuildOptions, BuildProgress
from seedgrade.compiler.solution import Solution
from seedgrade.formatting import format_list

_UNLIMITED_BUDGET_FRACTION = 0.8
# The personal variants share a multiple of the budget, with a minimum for each.
_POOL_BUDGET_FACTOR = 5
_MIN_VARIANT_BUDGET_FRACTION = 0.1
_MAX_DISCRETE_DENOMINATOR = 20_000
_RIVAL_PRIOR_RATIO = 0.4
_MAX_RIVALS = 2


@dataclass(frozen=True)
class SourceSlips:
    """The mutants of one source that change an answer, and their results on each variant.

    Of the `run_count` mutants that ran, `truncated_count` reached the budget before their last
    part. `uncaught` lists, for each range part, the mutants whose value it accepts.
    """

    mutants: list[Mutant]
    results: list[tuple[SlipResult, ...]]
    run_count: int
    truncated_count: int
    uncaught: dict[str, list[Mutant]]


@dataclass(frozen=True)
class _MutantRun:
    mutant: Mutant
    max_cost_seconds: float
    cost_seconds: float
    values: ValuesByPart
    is_truncated: bool


def compute_slip_results(
    solution: Solution,
    keys: AnswerKeys,
    detector: DisclosureDetector,
    options: BuildOptions,
    progress: BuildProgress,
) -> SourceSlips:
    """Run every mutant on the source's own seeds, and the useful ones on the personal seeds."""
    mutants = [m for m in solution.mutants if not detector.quotes_answer(m.summary)]
    return _MutantRunner(replace(solution, mutants=mutants), keys, options, progress).run_all()


class _MutantRunner:
    def __init__(
        self, solution: Solution, keys: AnswerKeys, options: BuildOptions, progress: BuildProgress
    ) -> None:
        self._solution = solution
        self._script = solution.script
        self._mutants = solution.mutants[: options.max_mutant_count]
        self._keys = keys
        self._options = options
        self._progress = progress
        self._spent_seconds = 0.0
        self._lock = threading.Lock()

    def run_all(self) -> SourceSlips:
        own_variant = self._keys.variants[0]
        file_name = self._script.document.path.name
        self._progress.start_stage(f"Mutating {file_name}", len(self._mutants))
        runs = list(self._solution.pool.map_tasks(self._run_in_budget, self._mutants))
        equivalent_runs = defaultdict[object, list[_MutantRun]](list)
        for run in runs:
            if result := self._create_result(run, own_variant):
                equivalent_runs[_get_equivalence_key(result)].append(run)
        useful = [group[0] for group in equivalent_runs.values()]
        runs_by_variant = [useful, *self._run_on_personal_variants(useful)]
        truncated = {r.mutant for rs in (runs, *runs_by_variant) for r in rs if r.is_truncated}
        return SourceSlips(
            mutants=[_merge_mutants([r.mutant for r in rs]) for rs in equivalent_runs.values()],
            results=list(
                map(self._create_results, runs_by_variant, self._keys.variants, strict=True)
            ),
            run_count=len(runs),
            truncated_count=len(truncated),
            uncaught=self._find_uncaught(runs),
        )

    def _run_in_budget(self, worker: Worker, mutant: Mutant) -> _MutantRun:
        budget = self._options.budget_seconds
        max_cost_seconds = _get_cost_limit(self._spent_seconds, budget, len(self._mutants))
        run = self._run_mutant(worker, self._solution.baseline, mutant, max_cost_seconds)
        with self._lock:
            self._spent_seconds += run.cost_seconds
        return run

    def _run_on_personal_variants(self, own_runs: list[_MutantRun]) -> list[list[_MutantRun]]:
        """Run the mutants of `own_runs`, each under the same cost limit on every variant."""
        variants = self._keys.variants[1:]
        if not variants or not own_runs:
            return [[] for _ in variants]
        fraction = max(_MIN_VARIANT_BUDGET_FRACTION, _POOL_BUDGET_FACTOR / len(variants))
        budget = min(fraction, 1) * self._options.budget_seconds
        spent = accumulate((run.cost_seconds for run in own_runs[:-1]), initial=0.0)
        jobs = [
            (run.mutant, min(run.max_cost_seconds, _get_cost_limit(cost, budget, len(own_runs))))
            for run, cost in zip(own_runs, spent, strict=True)
        ]

        def run_chunk(worker: Worker, task: tuple[VariantKeys, int]) -> list[_MutantRun]:
            variant, start = task
            is_incremental = self._solution.baseline.is_incremental
            baseline = Baseline(worker, self._script, variant.seeds, is_incremental)
            return [self._run_mutant(worker, baseline, *job) for job in jobs[start::chunk_count]]

        # Each task traces its variant, so a variant is split only if workers would otherwise idle.
        chunk_count = math.ceil(2 * self._options.job_count / len(variants))
        description = f"Mutating {self._script.document.path.name} on personal seeds"
        self._progress.start_stage(description, len(variants) * len(jobs))
        chunks = self._solution.pool.map_tasks(run_chunk, product(variants, range(chunk_count)))
        order = {run.mutant: index for index, run in enumerate(own_runs)}
        return [
            sorted(chain.from_iterable(batch), key=lambda run: order[run.mutant])
            for batch in batched(chunks, chunk_count, strict=True)
        ]

    def _run_mutant(
        self, worker: Worker, baseline: Baseline, mutant: Mutant, max_cost_seconds: float
    ) -> _MutantRun:
        codes = self._script.render_statements(baseline.seeds, mutant.edits)
        run = baseline.run_changed(worker, codes, max_cost_seconds=max_cost_seconds)
        self._progress.advance_stage()
        values = encode_usable_answers(self._script, self._keys.specs, run.answers)
        return _MutantRun(mutant, max_cost_seconds, run.cost_seconds, values, run.is_truncated)

    def _create_results(
        self, runs: list[_MutantRun], variant: VariantKeys
    ) -> tuple[SlipResult, ...]:
        return tuple(filter(None, (self._create_result(run, variant) for run in runs)))

    def _create_result(self, run: _MutantRun, variant: VariantKeys) -> SlipResult | None:
        answer_key = variant.answer_keys[self._script.name]
        specs = self._keys.specs
        changed = {
            part_id: values
            for part_id, values in run.values.items()
            if not isinstance(specs[part_id], RangeSpec)
            and not are_values_close(values, answer_key[part_id])
        }
        summary = run.mutant.summary
        if not changed or any(_states_key(summary, specs[id_], answer_key[id_]) for id_ in changed):
            return None
        return SlipResult(slip=run.mutant.slip_id, values=changed)

    def _find_uncaught(self, runs: list[_MutantRun]) -> dict[str, list[Mutant]]:
        uncaught = defaultdict[str, list[Mutant]](list)
        own_key = self._keys.variants[0].answer_keys[self._script.name]
        for index, part_id in self._script.computed_parts.items():
            spec = self._keys.specs[part_id]
            if not isinstance(spec, RangeSpec):
                continue
            indexes = self._solution.baseline.find_dependencies([index], with_random=False)
            statements = [self._script.statements[i] for i in indexes]
            for run in runs:
                values = run.values.get(part_id, own_key[part_id])
                is_upstream = all(
                    any(s.start <= edit.start <= s.end for s in statements)
                    for edit in run.mutant.edits
                )
                is_changed = not are_values_close(values, own_key[part_id])
                is_slip = run.mutant.changes_method and is_upstream and is_changed
                if is_slip and is_within_range(spec, values):
                    uncaught[part_id].append(run.mutant)
        return dict(uncaught)


def _get_cost_limit(spent_seconds: float, budget_seconds: float, mutant_count: int) -> float:
    """Return no limit while most of the budget lasts, and then an equal part of its reserve."""
    if spent_seconds < _UNLIMITED_BUDGET_FRACTION * budget_seconds:
        return math.inf
    return (1 - _UNLIMITED_BUDGET_FRACTION) * budget_seconds / mutant_count


def _merge_mutants(mutants: list[Mutant]) -> Mutant:
    """Return the likeliest of equivalent `mutants`, with advice that names its likely rivals.

    A student who made one of those would not recognize the first description.
    """
    first = mutants[0]
    summaries = {
        m.summary.rstrip(","): None for m in mutants if m.prior >= first.prior * _RIVAL_PRIOR_RATIO
    }
    first_summary, *others = summaries
    rivals = [
        other for other in others if other not in first_summary and first_summary not in other
    ]
    if not rivals:
        return first
    alternatives = format_list(rivals[:_MAX_RIVALS], "or")
    return replace(first, advice=f"The same result comes from {alternatives}. {first.advice}")


def _states_key(summary: str, spec: ComputedSpec, key_values: tuple[float, ...]) -> bool:
    """Return whether `summary` quotes the answer, as it can where the solution hard-codes one."""
    if isinstance(spec, ChoiceSpec):
        option = re.escape(spec.options[int(key_values[0])])
        return bool(re.search(rf"(?<![\w.]){option}(?![\w.])", summary.partition("`")[2]))
    numbers = {float(text) for text in re.findall(r"(?<![\w.])\d+(?:\.\d+)?", summary)}
    is_numeric = isinstance(spec, NumberSpec | NumbersSpec)
    return is_numeric and any(abs(value) in numbers for value in key_values)


def _get_equivalence_key(result: SlipResult) -> object:
    """Return a key that two results share if their mutants are the same mistake.

    Equal counts or rates can be a coincidence, so they are equivalent only within one slip.
    """
    rounded = tuple(
        (part_id, *(f"{value:.9g}" for value in values))
        for part_id, values in result.values.items()
    )
    is_discrete = all(
        math.isclose(
            Fraction(value).limit_denominator(_MAX_DISCRETE_DENOMINATOR), value, rel_tol=1e-13
        )
        for values in result.values.values()
        for value in values
    )
    return (result.slip, rounded) if is_discrete else rounded
