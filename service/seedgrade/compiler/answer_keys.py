"""Computes the answer types, the samples, and the answer keys of every route and variant."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.answer_specs import ComputedSpec, RangeSpec
from seedgrade.catalog.compiled.fields import ValuesByPart
from seedgrade.catalog.compiled.models import CompiledRoute
from seedgrade.compiler.answers.encoding import (
    are_values_close,
    encode_answer_key,
    encode_usable_answers,
    infer_specs,
)
from seedgrade.compiler.answers.inference import create_range_spec
from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.runs import RawAnswers, ScriptRun, run_script
from seedgrade.compiler.execution.worker import Worker
from seedgrade.compiler.options import BuildOptions, BuildProgress
from seedgrade.compiler.solution import Solution
from seedgrade.compiler.syntax.tree import Edit

type Seeds = dict[str, int]

# Six digits are easy to copy, and leave room for a solution that adds to a seed.
_SEED_RANGE = range(100_000, 1_000_000)
_MIN_SAMPLE_COUNT, _MAX_SAMPLE_COUNT = 8, 24
_MIN_RANGE_SAMPLE_COUNT, _MAX_RANGE_SAMPLE_COUNT = 50, 200
_SAMPLE_BUDGET_FRACTION = 0.2
_OTHER_SOURCE_PRIOR = 0.4
_SPARE_VARIANT_COUNT = 10


@dataclass
class VariantKeys:
    """The answer keys by route name, and the PNG figures by part id, on one set of seeds."""

    seeds: Seeds
    answer_keys: dict[str, ValuesByPart] = field(default_factory=dict)
    figures: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class AnswerKeys:
    """The correct answers of an assignment. `rejected_count` sets of seeds gave no key."""

    specs: dict[str, ComputedSpec]
    routes: list[CompiledRoute]
    variants: list[VariantKeys]
    samples: list[ValuesByPart]
    rejected_count: int


def generate_seed_sets(purpose: str, own_seeds: Mapping[str, int]) -> Iterator[Seeds]:
    """Yield seed sets with the names of `own_seeds`, the same ones for the same `purpose`."""
    for index in itertools.count():
        seeds = {}
        for name in own_seeds:
            digest = hashlib.sha256(f"{purpose}\0{index}\0{name}".encode()).digest()
            seeds[name] = _SEED_RANGE[int.from_bytes(digest) % len(_SEED_RANGE)]
        yield seeds


def compute_answer_keys(
    solutions: Sequence[Solution], options: BuildOptions, progress: BuildProgress
) -> AnswerKeys:
    """Run the correct solutions on their own seeds, on unrelated ones and on personal ones.

    Raises:
        BuildError: A value is no usable answer, or too many personal seeds give no key.
    """
    return _KeyBuilder(solutions, options, progress).build_keys()


class _KeyBuilder:
    def __init__(
        self, solutions: Sequence[Solution], options: BuildOptions, progress: BuildProgress
    ) -> None:
        self._solutions = solutions
        self._primary = solutions[0]
        self._options = options
        self._progress = progress
        self._own_seeds = {n: v for s in solutions for n, v in s.script.seeds.items()}
        self._specs: dict[str, ComputedSpec] = {}

    def build_keys(self) -> AnswerKeys:
        script = self._primary.script
        pool_size = self._options.variant_count if self._options.variant_count > 1 else 0
        if pool_size and not self._own_seeds:
            cause = (
                "--variants needs a literal seed to replace, as in set.seed(1) or random_state=1"
            )
            raise BuildError(str(script.document.path), cause)
        infer_specs(script, self._primary.answers, [])  # An unusable answer fails before any wait.
        # These start now, since they are too few to occupy every worker in a stage of their own.
        reordered_runs = [self._start_reordered_runs(solution) for solution in self._solutions]
        raw_samples = self._run_samples(
            self._primary, list(self._primary.answers), _MIN_SAMPLE_COUNT, _MAX_SAMPLE_COUNT
        )
        self._specs = infer_specs(script, self._primary.answers, raw_samples)
        self._convert_range_specs()
        own_variant = VariantKeys(self._own_seeds)
        for solution in self._solutions:
            answer_key = encode_answer_key(solution.script, self._specs, solution.answers)
            own_variant.answer_keys[solution.script.name] = answer_key
        default_key = own_variant.answer_keys[script.name]
        samples = [
            default_key | encode_usable_answers(script, self._specs, run) for run in raw_samples
        ]
        personal_variants, rejected_count = self._compute_personal_variants(pool_size)
        variants = [own_variant, *personal_variants]
        routes = []
        for solution, own_runs in zip(self._solutions, reordered_runs, strict=True):
            routes += self._add_routes(solution, variants, own_runs)
        if script.figure_parts:
            runs = self._run_scripts(self._primary, variants, "Drawing figures", with_figures=True)
            for variant, run in zip(variants, runs, strict=True):
                variant.figures = run.figures if isinstance(run, ScriptRun) else {}
        return AnswerKeys(self._specs, routes, variants, samples, rejected_count)

    def _run_samples(
        self, solution: Solution, part_ids: list[str], min_count: int, max_count: int
    ) -> list[RawAnswers]:
        """Run on unrelated seeds, as often as the budget allows between the two counts."""
        budget = _SAMPLE_BUDGET_FRACTION * self._options.budget_seconds
        count = max(min_count, min(max_count, int(budget / max(solution.cost_seconds, 1e-6))))
        self._progress.start_stage(f"Sampling {solution.script.document.path.name}", count)

        def run_sample(worker: Worker, item: tuple[int, Seeds]) -> RawAnswers:
            random_seed, seeds = item
            run = solution.baseline.run_slice(worker, seeds, part_ids, random_seed)
            self._progress.advance_stage()
            return run.answers

        seed_sets = itertools.islice(generate_seed_sets("samples", self._own_seeds), count)
        return list(solution.pool.map_tasks(run_sample, enumerate(seed_sets, 100)))

    def _convert_range_specs(self) -> None:
        script = self._primary.script
        part_ids = [id_ for id_ in self._specs if script.get_comment(id_).options.kind == "range"]
        if not part_ids:
            return
        samples = [
            encode_usable_answers(solution.script, self._specs, run)
            for solution in self._solutions
            for run in self._run_samples(
                solution, part_ids, _MIN_RANGE_SAMPLE_COUNT, _MAX_RANGE_SAMPLE_COUNT
            )
        ]
        for part_id in part_ids:
            values = [sample[part_id] for sample in samples if part_id in sample]
            if 2 * len(values) < len(samples):
                raise script.create_part_error(part_id, "fails on most seeds, so it has no range")
            if all(are_values_close(values[0], other) for other in values):
                raise script.create_part_error(part_id, "is the same on every run; remove its kind")
            self._specs[part_id] = create_range_spec(self._specs[part_id], values)

    def _compute_personal_variants(self, pool_size: int) -> tuple[list[VariantKeys], int]:
        """Return `pool_size` variants on which every source has a key, and how many had none."""
        candidates = generate_seed_sets(self._options.assignment_id, self._own_seeds)
        seen = [self._own_seeds]
        variants: list[VariantKeys] = []
        errors: list[BuildError] = []
        while len(variants) < pool_size:
            if len(errors) > pool_size + _SPARE_VARIANT_COUNT:
                cause = f"on most other seeds, which --variants needs: {errors[-1].cause}"
                raise BuildError(errors[-1].location, cause)
            batch = []
            for seeds in itertools.islice(candidates, pool_size - len(variants)):
                if seeds not in seen:
                    seen.append(seeds)
                    batch.append(VariantKeys(seeds))
            for solution in self._solutions:
                errors += self._add_answer_keys(solution, solution.script.name, batch, ())
                batch = [v for v in batch if solution.script.name in v.answer_keys]
            variants += batch
        return variants, len(errors)

    def _start_reordered_runs(self, solution: Solution) -> Iterator[ScriptRun | BuildError]:
        return solution.pool.map_tasks(
            lambda worker, item: self._try_run(
                worker, solution, self._own_seeds, item.edits, False
            ),
            solution.reorderings,
        )

    def _add_routes(
        self,
        solution: Solution,
        variants: list[VariantKeys],
        runs: Iterator[ScriptRun | BuildError],
    ) -> list[CompiledRoute]:
        """Return the routes of `solution`, and add the keys of its reorderings to `variants`."""
        script = solution.script
        prior = 1 if solution is self._primary else _OTHER_SOURCE_PRIOR
        description = script.dialect.display_name
        if script.name != script.document.language:
            description += f", as in {script.document.path.name}"
        routes = [
            CompiledRoute(
                name=script.name, source=script.name, description=description, prior=prior
            )
        ]
        own_keys = variants[0].answer_keys
        for reordering, run in zip(solution.reorderings, runs, strict=True):
            answer_key = self._try_encode(solution, run)
            if isinstance(answer_key, BuildError) or self._is_known(answer_key, own_keys):
                continue
            if len(routes) == limits.MAX_ROUTES // len(self._solutions):
                break
            name = f"{script.name}/swap-{len(routes)}"
            own_keys[name] = answer_key
            self._add_answer_keys(solution, name, variants[1:], reordering.edits)
            routes.append(
                CompiledRoute(
                    name=name,
                    source=script.name,
                    description=f"{description}, with {reordering.description}",
                    prior=prior * reordering.prior,
                )
            )
        return routes

    def _is_known(self, answer_key: ValuesByPart, known: Mapping[str, ValuesByPart]) -> bool:
        part_ids = [id_ for id_, spec in self._specs.items() if not isinstance(spec, RangeSpec)]
        return any(
            all(are_values_close(answer_key[id_], other[id_]) for id_ in part_ids)
            for other in known.values()
        )

    def _add_answer_keys(
        self, solution: Solution, route: str, variants: list[VariantKeys], edits: tuple[Edit, ...]
    ) -> list[BuildError]:
        """Add the key of `route` to each of `variants`, and return the errors of the rest."""
        errors = []
        runs = self._run_scripts(solution, variants, f"Computing the keys of {route}", edits)
        for variant, run in zip(variants, runs, strict=True):
            answer_key = self._try_encode(solution, run)
            if isinstance(answer_key, BuildError):
                errors.append(answer_key)
            else:
                variant.answer_keys[route] = answer_key
        return errors

    def _run_scripts(
        self,
        solution: Solution,
        variants: list[VariantKeys],
        description: str,
        edits: tuple[Edit, ...] = (),
        with_figures: bool = False,
    ) -> list[ScriptRun | BuildError]:
        self._progress.start_stage(description, len(variants))

        def run_variant(worker: Worker, variant: VariantKeys) -> ScriptRun | BuildError:
            run = self._try_run(worker, solution, variant.seeds, edits, with_figures)
            self._progress.advance_stage()
            return run

        return list(solution.pool.map_tasks(run_variant, variants))

    def _try_run(
        self,
        worker: Worker,
        solution: Solution,
        seeds: Seeds,
        edits: tuple[Edit, ...],
        with_figures: bool,
    ) -> ScriptRun | BuildError:
        try:
            return run_script(
                worker, solution.script, seeds, edits=edits, with_figures=with_figures
            )
        except BuildError as error:
            return error

    def _try_encode(
        self, solution: Solution, run: ScriptRun | BuildError
    ) -> ValuesByPart | BuildError:
        if isinstance(run, BuildError):
            return run
        try:
            return encode_answer_key(solution.script, self._specs, run.answers)
        except BuildError as error:
            return error
