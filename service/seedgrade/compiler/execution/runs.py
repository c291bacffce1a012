"""Runs a whole script on a worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.protocol import RawValue, ScriptResponse, StatementResult
from seedgrade.compiler.execution.worker import Worker, WorkerExitError
from seedgrade.compiler.script import Script
from seedgrade.compiler.syntax.tree import Edit

SCRIPT_TIMEOUT_SECONDS = 1800

type RawAnswers = dict[str, RawValue]


@dataclass(frozen=True)
class ScriptRun:
    """The answers and the PNG figures of one run, by part id."""

    answers: RawAnswers
    figures: dict[str, bytes]


def run_script(
    worker: Worker,
    script: Script,
    seeds: Mapping[str, int],
    *,
    random_seed: int = 0,
    edits: tuple[Edit, ...] = (),
    with_figures: bool = False,
) -> ScriptRun:
    """Run every statement from a clean state. Answer keys come only from this function.

    Raises:
        BuildError: A statement fails, or a marked statement gives no value.
    """
    figure_parts = script.figure_parts if with_figures else {}
    results = request_script(
        worker,
        "run",
        script,
        statements=script.render_statements(seeds, edits),
        random_seed=random_seed,
        figure_indexes=list(figure_parts),
    )
    answers = {
        part_id: results[index].value or RawValue(unsupported="no value")
        for index, part_id in script.computed_parts.items()
    }
    figures = {
        part_id: Path(path).read_bytes()
        for index, part_id in figure_parts.items()
        if (path := results[index].figure_path)
    }
    return ScriptRun(answers, figures)


def request_script(
    worker: Worker, operation: str, script: Script, **arguments: object
) -> list[StatementResult]:
    """Send a `run` or `trace` request, and raise `BuildError` if a statement fails."""
    try:
        response = worker.send_request(operation, SCRIPT_TIMEOUT_SECONDS, **arguments)
    except WorkerExitError as error:
        raise BuildError(str(script.document.path), str(error)) from error
    results = ScriptResponse.model_validate_json(response).results
    last = results[-1]
    if last.error is not None:
        line = script.statements[len(results) - 1].line + last.error_line - 1
        raise BuildError(script.document.format_location(line), last.error)
    return results
