"""Builds a compiled assignment from its sources."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.answer_specs import AnswerSpec, ManualSpec
from seedgrade.catalog.compiled.archive import CompiledArchive, write_archive
from seedgrade.catalog.compiled.models import (
    ASSIGNMENT_ID_PATTERN,
    CompiledPart,
    CompiledSlip,
    CompiledSource,
    CompiledVariant,
    Manifest,
)
from seedgrade.compiler.answer_keys import AnswerKeys, compute_answer_keys
from seedgrade.compiler.answers.encoding import are_values_close
from seedgrade.compiler.data_files import read_data_files
from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.environment import create_worker_config, find_referenced_files
from seedgrade.compiler.execution.pool import InterpreterPool
from seedgrade.compiler.handout.disclosures import DisclosureDetector
from seedgrade.compiler.handout.sections import DerivedHandout, derive_handout
from seedgrade.compiler.options import BuildOptions, BuildProgress, SilentProgress
from seedgrade.compiler.slip_results import SourceSlips, compute_slip_results
from seedgrade.compiler.solution import Solution, load_solution
from seedgrade.compiler.sources.documents import Document, read_document
from seedgrade.errors import UserError
from seedgrade.formatting import format_count, format_part_list


@dataclass(frozen=True)
class BuildResult:
    """A compiled assignment, with what its author should know.

    `uncaught_slips` has, for each range part, the summaries of the slips that it accepts.
    """

    archive: CompiledArchive
    mutant_count: int
    uncaught_slips: dict[str, list[str]]
    notes: list[str]


def build_assignment(options: BuildOptions, progress: BuildProgress | None = None) -> BuildResult:
    """Run the sources and their mutants, and return the compiled assignment.

    Raises:
        UserError: An option, a source or a data file is unusable.
    """
    progress = progress or SilentProgress()
    _validate_options(options)
    documents = [read_document(path) for path in options.sources]
    data_files = read_data_files(options)
    with contextlib.ExitStack() as pools:
        solutions: list[Solution] = []
        progress.start_stage("Running the solution", len(documents))
        for name, document in zip(_choose_names(documents), documents, strict=True):
            config = create_worker_config(document, options.data_files, options.python)
            pool = pools.enter_context(InterpreterPool(config, options.job_count))
            seeds = {n: v for solution in solutions for n, v in solution.script.seeds.items()}
            solutions.append(load_solution(name, document, pool, seeds))
            _require_same_parts(solutions[0], solutions[-1])
            progress.advance_stage()
        keys = compute_answer_keys(solutions, options, progress)
        detector = _create_detector(solutions, keys)
        slips = [
            compute_slip_results(solution, keys, detector, options, progress)
            for solution in solutions
        ]

    handout = derive_handout([solution.script for solution in solutions], detector)
    manifest = _create_manifest(options, solutions, keys, slips, handout)
    variants = [
        CompiledVariant(
            answer_keys=variant.answer_keys,
            slip_results={
                solution.script.name: source_slips.results[index]
                for solution, source_slips in zip(solutions, slips, strict=True)
            },
        )
        for index, variant in enumerate(keys.variants)
    ]
    figures = {
        (index, part_id): content
        for index, variant in enumerate(keys.variants)
        for part_id, content in variant.figures.items()
    }
    return BuildResult(
        archive=write_archive(manifest, variants, data_files, figures),
        mutant_count=sum(source_slips.run_count for source_slips in slips),
        uncaught_slips={
            part_id: list(dict.fromkeys(mutant.summary for mutant in mutants))
            for part_id, mutants in slips[0].uncaught.items()
        },
        notes=[*handout.notes, *_collect_notes(options, solutions, keys, slips)],
    )


def _validate_options(options: BuildOptions) -> None:
    if not re.fullmatch(ASSIGNMENT_ID_PATTERN, options.assignment_id):
        raise UserError(
            "The output's name is the assignment's id, so it must be up to 64 letters, digits, "
            f"hyphens and underscores, got {options.assignment_id!r}."
        )
    if not 1 <= len(options.sources) <= limits.MAX_SOURCES:
        raise UserError(f"Give 1 to {limits.MAX_SOURCES} sources, got {len(options.sources)}.")
    if options.max_mutant_count > limits.MAX_SLIPS:
        raise UserError(
            f"--max-mutants must be at most {limits.MAX_SLIPS:,}, got {options.max_mutant_count:,}."
        )
    if not 1 <= options.variant_count <= limits.MAX_PERSONAL_VARIANTS:
        raise UserError(
            f"--variants must be from 1 to {limits.MAX_PERSONAL_VARIANTS}, "
            f"got {options.variant_count}."
        )


def _choose_names(documents: Sequence[Document]) -> list[str]:
    """Name each source after its language: `r`, `python`, and then `r2` for a second in R."""
    names = []
    for index, document in enumerate(documents):
        ordinal = [other.language for other in documents[: index + 1]].count(document.language)
        names.append(document.language if ordinal == 1 else f"{document.language}{ordinal}")
    return names


def _require_same_parts(primary: Solution, other: Solution) -> None:
    primary_name = primary.script.document.path.name
    if missing := [part_id for part_id in primary.answers if part_id not in other.answers]:
        cause = f"it does not compute {format_part_list(missing)}, which {primary_name} does"
        raise BuildError(str(other.script.document.path), cause)
    if extra := [part_id for part_id in other.answers if part_id not in primary.answers]:
        raise other.script.create_part_error(extra[0], f"is not computed by {primary_name}")


def _create_detector(solutions: list[Solution], keys: AnswerKeys) -> DisclosureDetector:
    required_statements = {
        solution.script.statements[index]
        for solution in solutions
        for index in solution.baseline.find_dependencies(solution.script.computed_parts)
    }
    scripts = [solution.script for solution in solutions]
    own_keys = keys.variants[0].answer_keys.values()
    return DisclosureDetector(scripts, keys.specs, own_keys, required_statements)


def _create_manifest(
    options: BuildOptions,
    solutions: list[Solution],
    keys: AnswerKeys,
    slips: list[SourceSlips],
    handout: DerivedHandout,
) -> Manifest:
    mutants = sorted((m for source in slips for m in source.mutants), key=lambda m: m.prior)
    slips_by_id = {
        m.slip_id: CompiledSlip(id=m.slip_id, summary=m.summary, advice=m.advice, prior=m.prior)
        for m in mutants
    }
    try:
        return Manifest(
            id=options.assignment_id,
            title=handout.title or options.assignment_id,
            introduction=handout.introduction,
            parts=_create_parts(solutions[0], keys, handout),
            sources=tuple(
                CompiledSource(
                    name=script.name,
                    file_name=script.document.path.name,
                    language=script.document.language,
                    seed_names=tuple(script.seeds),
                    code=handout.codes[script.name],
                )
                for script in (solution.script for solution in solutions)
            ),
            routes=tuple(keys.routes),
            seed_sets=tuple(variant.seeds for variant in keys.variants),
            slips=tuple(reversed(slips_by_id.values())),
            samples=tuple(keys.samples),
            data_files=tuple(path.name for path in options.data_files),
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))} exceeds the format's limits: {first['msg']}"
        raise BuildError(str(options.sources[0]), cause) from error


def _create_parts(
    solution: Solution, keys: AnswerKeys, handout: DerivedHandout
) -> tuple[CompiledPart, ...]:
    script = solution.script
    own_key = keys.variants[0].answer_keys[script.name]
    other_keys = [*keys.samples, *(variant.answer_keys[script.name] for variant in keys.variants)]
    parts = []
    for comment in script.comments:
        part_id, manual_kind = comment.part_id, comment.options.manual_kind
        answer: AnswerSpec
        depends_on: list[str] = []
        reuses_draws = False
        if manual_kind:
            answer, is_seeded = ManualSpec(kind=manual_kind, rubric=comment.options.rubric), False
        else:
            answer = keys.specs[part_id]
            is_seeded = not all(are_values_close(own_key[part_id], k[part_id]) for k in other_keys)
            depends_on, reuses_draws = _find_upstream_parts(solution, part_id)
        parts.append(
            CompiledPart(
                id=part_id,
                prompt=handout.prompts[part_id],
                points=comment.options.points,
                answer=answer,
                handout=handout.sections[part_id],
                seeded=is_seeded,
                depends_on=tuple(depends_on),
                reuses_draws=reuses_draws,
            )
        )
    return tuple(parts)


def _find_upstream_parts(solution: Solution, part_id: str) -> tuple[list[str], bool]:
    """Return the earlier parts that `part_id` builds on, and whether they make all its draws."""
    baseline = solution.baseline
    index = solution.script.get_comment(part_id).statement_index or 0
    own_slice = baseline.find_dependencies([index], with_random=False)
    own_draws = set(filter(baseline.is_random, own_slice))
    upstream_ids, shared_draws = [], set()
    for other_index, other_id in solution.script.computed_parts.items():
        other_slice = baseline.find_dependencies([other_index], with_random=False)
        draws, inputs = set(filter(baseline.is_random, other_slice)), other_slice - {other_index}
        has_shared_inputs = (inputs and inputs <= own_slice) or (draws and draws <= own_draws)
        if other_index < index and (other_index in own_slice or has_shared_inputs):
            upstream_ids.append(other_id)
            shared_draws |= draws
    return upstream_ids, own_draws <= shared_draws


def _collect_notes(
    options: BuildOptions, solutions: list[Solution], keys: AnswerKeys, slips: list[SourceSlips]
) -> list[str]:
    notes = []
    served = {path.resolve() for path in options.data_files}
    for solution, source_slips in zip(solutions, slips, strict=True):
        document = solution.script.document
        for relative_path, path in find_referenced_files(document).items():
            if path.is_file() and path.resolve() not in served:
                notes.append(
                    f"{document.path} uses {relative_path}, which students can't download unless "
                    "you pass it with --data."
                )
        if source_slips.truncated_count:
            notes.append(
                f"{format_count(source_slips.truncated_count, 'less likely mutant')} of "
                f"{document.path} skipped slow statements; raise --budget to run them."
            )
    if keys.rejected_count:
        notes.append(
            f"{format_count(keys.rejected_count, 'set')} of personal seeds gave no usable key, "
            "and others were drawn instead."
        )
    return notes
