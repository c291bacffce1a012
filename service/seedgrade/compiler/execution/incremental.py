"""Reruns only the statements that a change to a script can affect."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from seedgrade.compiler.execution.protocol import (
    RANDOM_STATE,
    InspectResponse,
    StatementResult,
    ValueDescription,
)
from seedgrade.compiler.execution.runs import SCRIPT_TIMEOUT_SECONDS, RawAnswers, request_script
from seedgrade.compiler.execution.worker import Worker, WorkerExitError
from seedgrade.compiler.script import SEED_PREFIX, Script

# A changed statement gets this much CPU time, plus a multiple of what the original took. The
# multiple admits a tenfold size, except in slow statements.
_BASE_TIMEOUT_SECONDS = 0.3
_TIMEOUT_FACTOR = 12
_SLOW_TIMEOUT_FACTOR = 3
_SLOW_TIMEOUT_SECONDS = 10
# Compiled code can ignore the CPU limit, so the process is killed at this multiple in wall time.
_KILL_FACTOR = 50
# Must differ from the solution's seeds, or a draw after one of them would seem to ignore it.
_PROBE_SEED = 1_873_460_219
_IDENTIFIER = re.compile(r"[^\W\d]\w*|[\w.]+")


@dataclass
class IncrementalRun:
    """The answers of the statements that were rerun, by part id.

    `cost_seconds` is the CPU time used. `is_truncated` means that the run reached its cost limit.
    """

    answers: RawAnswers = field(default_factory=dict)
    cost_seconds: float = 0
    is_truncated: bool = False


class Baseline:
    """The unchanged script on one set of seeds: what each statement reads, writes and costs.

    Each worker traces the script once, and then holds a snapshot of the state before each
    statement. With `is_incremental` false, every statement is always rerun.
    """

    def __init__(
        self, worker: Worker, script: Script, seeds: Mapping[str, int], is_incremental: bool = True
    ) -> None:
        self.script = script
        self.seeds = seeds
        self.is_incremental = is_incremental
        self.codes = script.render_statements(seeds)
        self.statements = trace_script(worker, script, self.codes)
        for index, statement in enumerate(self.statements):
            if RANDOM_STATE in statement.reads and self._reseeds_first(worker, index):
                statement.reads.remove(RANDOM_STATE)

    def is_random(self, index: int) -> bool:
        """Return whether statement `index` has a seed, or changes the state of a generator."""
        statement = self.statements[index]
        return (
            SEED_PREFIX in self.script.statements[index].text
            or RANDOM_STATE in statement.writes
            or any(variable.type == "generator" for variable in statement.variables.values())
        )

    def find_dependencies(
        self, targets: Collection[int], extra_reads: Collection[str] = (), with_random: bool = True
    ) -> set[int]:
        """Return the backward slice of the statements `targets`, which includes them.

        Every statement is assumed to read `extra_reads`. Without `with_random`, the slice follows
        variables only, and not the state of a generator.
        """
        if not self.is_incremental:
            return set(range(max(targets, default=-1) + 1))
        generators = {RANDOM_STATE} | {
            name
            for statement in self.statements
            for name, description in statement.variables.items()
            if description.type == "generator"
        }
        ignored = set() if with_random else generators
        needed: set[str] = set()
        indexes = set()
        for index, statement in reversed(list(enumerate(self.statements))):
            if index in targets or statement.writes & needed:
                indexes.add(index)
                needed = (needed - statement.writes).union(statement.reads, extra_reads) - ignored
        return indexes

    def run_changed(
        self,
        worker: Worker,
        codes: list[str],
        *,
        max_cost_seconds: float = math.inf,
    ) -> IncrementalRun:
        """Run `codes` in place of the statements, skipping those whose inputs are unchanged.

        The run ends at the first statement that fails or would exceed `max_cost_seconds`.
        """
        edited = {index for index, code in enumerate(codes) if code != self.codes[index]}
        if not self.is_incremental:
            everything = set(range(len(codes)))
            return self._run(worker, codes, everything, everything, None, max_cost_seconds)
        new_names = {RANDOM_STATE}
        for index in edited:
            new_names.update(_IDENTIFIER.findall(codes[index]))
        candidates = self.find_dependencies(edited.union(self.script.computed_parts), new_names)
        return self._run(worker, codes, candidates, edited, None, max_cost_seconds)

    def run_reseeded(self, worker: Worker, random_seed: int) -> IncrementalRun:
        """Rerun the statements that depend on the generator's state before the first seed."""
        candidates = self.find_dependencies(self.script.computed_parts)
        first = next(
            (i for i, s in enumerate(self.statements) if RANDOM_STATE in s.reads | s.writes), None
        )
        if first is None or RANDOM_STATE not in self.statements[first].reads:
            return IncrementalRun()
        if not self.is_incremental:
            return self.run_slice(
                worker, self.seeds, self.script.computed_parts.values(), random_seed
            )
        return self._run(worker, self.codes, candidates, {first}, random_seed, math.inf)

    def run_slice(
        self, worker: Worker, seeds: Mapping[str, int], part_ids: Collection[str], random_seed: int
    ) -> IncrementalRun:
        """Rerun every statement on which `part_ids` depend, with other seeds."""
        targets = [index for index, id_ in self.script.computed_parts.items() if id_ in part_ids]
        indexes = self.find_dependencies(targets)
        codes = self.script.render_statements(seeds)
        return self._run(worker, codes, indexes, indexes, random_seed, math.inf)

    def inspect_expressions(
        self, worker: Worker, index: int, expressions: list[str]
    ) -> list[ValueDescription | None]:
        """Describe `expressions` as evaluated after statement `index`."""
        self._load_snapshots(worker)
        try:
            response = worker.send_request(
                "inspect", SCRIPT_TIMEOUT_SECONDS, index=index, expressions=expressions
            )
        except WorkerExitError:
            return [None] * len(expressions)
        return InspectResponse.model_validate_json(response).descriptions

    def _run(
        self,
        worker: Worker,
        codes: list[str],
        candidates: set[int],
        forced: set[int],
        random_seed: int | None,
        max_cost_seconds: float,
    ) -> IncrementalRun:
        self._load_snapshots(worker)
        run = IncrementalRun()
        dirty: set[str] = set()
        is_first = True
        for index, statement in enumerate(self.statements):
            if index not in forced and not (index in candidates and statement.reads & dirty):
                dirty -= statement.writes
                continue
            if run.cost_seconds + statement.cpu_seconds > max_cost_seconds:
                run.is_truncated = True
                break
            seed = random_seed if is_first else None
            result = self._execute(worker, index, codes[index], dirty, seed, is_first)
            run.cost_seconds += result.cpu_seconds
            if result.error is not None:
                break
            dirty, is_first = result.dirty, False
            if index in self.script.computed_parts and result.value is not None:
                run.answers[self.script.computed_parts[index]] = result.value
        return run

    def _execute(
        self,
        worker: Worker,
        index: int,
        code: str,
        dirty: set[str],
        random_seed: int | None,
        is_first: bool,
    ) -> StatementResult:
        cost = self.statements[index].cpu_seconds
        slow_timeout = _SLOW_TIMEOUT_SECONDS + _SLOW_TIMEOUT_FACTOR * cost
        timeout = min(_BASE_TIMEOUT_SECONDS + _TIMEOUT_FACTOR * cost, slow_timeout)
        try:
            response = worker.send_request(
                "execute",
                _KILL_FACTOR * timeout,
                index=index,
                code=code,
                dirty=sorted(dirty),
                timeout=timeout,
                random_seed=random_seed,
                is_first=is_first,
            )
        except WorkerExitError as error:
            return StatementResult(error=str(error), cpu_seconds=timeout)
        return StatementResult.model_validate_json(response)

    def _reseeds_first(self, worker: Worker, index: int) -> bool:
        """Return whether a statement's effects are independent of the generator's prior state."""
        self._load_snapshots(worker)
        result = self._execute(worker, index, self.codes[index], set(), _PROBE_SEED, is_first=True)
        return (
            not result.error and not result.dirty and result.value == self.statements[index].value
        )

    def _load_snapshots(self, worker: Worker) -> None:
        if worker.traced_codes != self.codes:
            trace_script(worker, self.script, self.codes)


def trace_script(worker: Worker, script: Script, codes: list[str]) -> list[StatementResult]:
    """Run `codes`, the statements of `script`, and leave their snapshots in `worker`."""
    worker.traced_codes = None
    results = request_script(worker, "trace", script, statements=codes, random_seed=0)
    worker.traced_codes = codes
    return results
