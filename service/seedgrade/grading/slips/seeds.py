"""Slips in which a seed is wrong, omitted or set too often, or extra draws shift the stream."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, pairwise, product
from operator import itemgetter

from reference.execution.runner import Mutation
from reference.steps import Part, Step, StepInstance
from seedgrade.grading.slips.slip import Slip
from seedgrade.grading.slips.solution_structure import SolutionStructure
from seedgrade.grading.slips.streams import (
    DuplicateDraw,
    OmitSeed,
    PrependDraws,
    ReplaceSeed,
    SeedEachDraw,
    SeedEachReplication,
    Seeds,
    SelectReplications,
)

_COMMON_SEEDS = (1, 123, 42)
_SEED_OFFSETS = (1, -1)
_SEED_ADVICE = "Set each data set's own seed, as the handout gives it, just before drawing it."
_LOOP_ADVICE = "Set the seed once, before the loop."
_EXTRA_DRAW_ADVICE = "Draw nothing between setting the seed and the draws that you keep."

# Maps a data set to the step and part of the data set that is drawn just before it.
_Predecessors = dict[StepInstance, tuple[Step, Part]]


def generate_seed_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield slips that change where in the random stream a data set is drawn."""
    if structure.drawing_steps:
        yield from _generate_wrong_seed_slips(structure)
        yield from _generate_omitted_seed_slips(structure)
        yield from _generate_loop_seed_slips(structure)
        yield from _generate_repeated_seed_slips(structure)
        yield from _generate_extra_data_set_slips(structure)
        yield from _generate_extra_variable_slips(structure)


def list_nearby_seeds(seeds: Iterable[int]) -> list[int]:
    """Return `seeds`, and the mistyped values that a slip substitutes for them."""
    return [seed + offset for seed in seeds for offset in (0, *_SEED_OFFSETS)]


def _use_named_seed(steps: Iterable[Step], seed_name: str) -> ReplaceSeed:
    return ReplaceSeed(frozenset(steps), itemgetter(seed_name))


def _build_offset_rule(seed_name: str, offset: int) -> Callable[[Seeds], int]:
    return lambda seeds: seeds[seed_name] + offset


def _build_constant_rule(seed: int) -> Callable[[Seeds], int]:
    return lambda _: seed


def _generate_wrong_seed_slips(structure: SolutionStructure) -> Iterator[Slip]:
    seeded_steps = [step for step in structure.drawing_steps if step.seed]
    for step in seeded_steps:
        yield from _generate_step_seed_slips(step, structure.assignment.seeds)
    if len(seeded_steps) < 2:
        return
    for name in structure.assignment.seeds:
        mutation = _use_named_seed([step for step in seeded_steps if step.seed != name], name)
        summary = f"using the {name} seed for every data set"
        yield Slip(f"seed={name}", summary, _SEED_ADVICE, 0.8, (mutation,), systematic=True)
    for seed in _COMMON_SEEDS:
        mutation = ReplaceSeed(frozenset(seeded_steps), _build_constant_rule(seed))
        summary = f"using the seed {seed} for every data set"
        slip = Slip(f"seed={seed}", summary, _SEED_ADVICE, 0.15, (mutation,), rare=True)
        yield replace(slip, systematic=True, fixes_seeds=True)
    for left, right in combinations(seeded_steps, 2):
        if left.seed and right.seed and left.seed != right.seed:
            mutations = (_use_named_seed([left], right.seed), _use_named_seed([right], left.seed))
            summary = f"exchanging the {left.seed} and {right.seed} seeds"
            yield Slip(f"seed={left.seed}<>{right.seed}", summary, _SEED_ADVICE, 0.6, mutations)


def _generate_step_seed_slips(step: Step, seed_names: Iterable[str]) -> Iterator[Slip]:
    """Yield slips that give `step` another step's seed, a mistyped seed or a common one."""
    for name in seed_names:
        if name != step.seed or step.python_seed:
            summary = f"drawing {step.label} with the {name} seed"
            mutation = _use_named_seed([step], name)
            yield Slip(f"seed@{step.name}={name}", summary, _SEED_ADVICE, 1.5, (mutation,))
    steps, id_prefix = frozenset([step]), f"seed@{step.name}="
    for offset in _SEED_OFFSETS:
        summary = f"drawing {step.label} with a seed that is off by {offset:+}"
        mutations = (ReplaceSeed(steps, _build_offset_rule(step.seed or "", offset)),)
        yield Slip(f"{id_prefix}{offset:+}", summary, _SEED_ADVICE, 0.2, mutations, rare=True)
    for seed in _COMMON_SEEDS:
        slip_id, summary = f"{id_prefix}{seed}", f"drawing {step.label} with the seed {seed}"
        mutations = (ReplaceSeed(steps, _build_constant_rule(seed)),)
        yield Slip(slip_id, summary, _SEED_ADVICE, 0.2, mutations, rare=True, fixes_seeds=True)


def _find_predecessors(draw_order: Iterable[tuple[StepInstance, Part]]) -> _Predecessors:
    """Return the predecessor in `draw_order` of each data set that has its own seed."""
    return {
        instance: (earlier[0], earlier_part)
        for (earlier, earlier_part), (instance, _) in pairwise(draw_order)
        if instance[0].seed
    }


def _generate_omitted_seed_slips(structure: SolutionStructure) -> Iterator[Slip]:
    """Yield slips for scripts with and without the checkpoints, whose stream positions differ."""
    with_checkpoints = _find_predecessors(structure.get_draw_order(True).items())
    for include_checkpoints in (True, False):
        draw_order = structure.get_draw_order(include_checkpoints)
        predecessors = _find_predecessors(draw_order.items())
        steps = dict.fromkeys(step for step, _ in predecessors)
        for step in steps:
            of_step = {key: value for key, value in predecessors.items() if key[0] is step}
            if not include_checkpoints and of_step.items() <= with_checkpoints.items():
                continue
            omission = OmitSeed(frozenset([step]), predecessors)
            summary = f"drawing {step.label} without setting the {step.seed} seed"
            yield Slip(f"seed@{step.name}=none", summary, _SEED_ADVICE, 2, (omission,))
            earlier, _ = next(iter(of_step.values()))
            if include_checkpoints and earlier is not step and earlier.seed:
                summary = f"drawing {earlier.label} and then {step.label} from the {step.seed} seed"
                mutations = (_use_named_seed([earlier], step.seed or ""), omission)
                yield Slip(f"seed@{step.name}=early", summary, _SEED_ADVICE, 0.7, mutations)
        # The script may instead draw all of one step's data sets together, after one seed.
        for step in steps:
            step_order = [(key, part) for key, part in draw_order.items() if key[0] is step]
            if of_step := _find_predecessors(step_order):
                summary = f"setting the {step.seed} seed only the first time"
                omission = OmitSeed(frozenset([step]), of_step)
                yield Slip(f"seed@{step.name}=once", summary, _SEED_ADVICE, 1, (omission,))
        if len(steps) > 1 and (include_checkpoints or predecessors != with_checkpoints):
            summary = "setting only the first seed, at the top of the script,"
            omission = OmitSeed(frozenset(steps), predecessors)
            yield Slip("seed=first-only", summary, _SEED_ADVICE, 0.8, (omission,), systematic=True)


def _generate_loop_seed_slips(structure: SolutionStructure) -> Iterator[Slip]:
    # Each rule has two variants, because R's loops count from 1 and Python's from 0.
    rules: list[tuple[str, str, Callable[[int, int], int]]] = [
        ("seed+i", "the seed plus its number", lambda seed, i: seed + i),
        ("seed+i", "the seed plus its number", lambda seed, i: seed + i - 1),
        ("i", "its own number", lambda seed, i: i),
        ("i", "its own number", lambda seed, i: i - 1),
    ]
    for step in structure.repeated_steps:
        steps, id_prefix = frozenset([step]), f"loop@{step.name}"
        summary = "setting the seed inside the loop, so that every replication is the same,"
        mutation = SeedEachReplication(steps)
        yield Slip(f"{id_prefix}=same-seed", summary, _LOOP_ADVICE, 3, (mutation,))
        for tag, description, rule in rules:
            summary = f"seeding each replication with {description}"
            mutation = SeedEachReplication(steps, rule)
            slip = Slip(f"{id_prefix}={tag}", summary, _LOOP_ADVICE, 1, (mutation,), rare=True)
            yield replace(slip, fixes_seeds=tag == "i")


def _generate_repeated_seed_slips(structure: SolutionStructure) -> Iterator[Slip]:
    drawing_steps, seed_names = structure.drawing_steps, structure.assignment.seeds
    advice = "Set each seed once, outside the function that generates the data."
    mutations: tuple[Mutation, ...]
    if structure.repeated_steps and len(drawing_steps) > 1:
        reseed_loops = SeedEachReplication(frozenset(structure.repeated_steps))
        for name in seed_names:
            summary = f"setting the {name} seed inside the function that generates the data"
            other_steps = [step for step in drawing_steps if step.seed != name]
            mutations = (_use_named_seed(other_steps, name), reseed_loops)
            yield Slip(f"seed=generator-{name}", summary, advice, 1.2, mutations, systematic=True)
        yield from _generate_seed_in_loop_function_slips(structure, advice)
    multivariate = frozenset(s for s in drawing_steps if len(structure.distributions[s]) > 1)
    summary = "setting the seed again before each draw"
    for steps in dict.fromkeys([multivariate, multivariate.difference(structure.repeated_steps)]):
        yield Slip("seed=each-draw", summary, advice, 0.7, (SeedEachDraw(steps),))
    for step in drawing_steps:
        if step.after:
            for name in seed_names:
                summary = f"setting the {name} seed again before drawing {step.label}"
                advice = f"Let the stream go on from {step.after.label}."
                mutations = (_use_named_seed([step], name),)
                yield Slip(f"seed@{step.name}={name}", summary, advice, 1.5, mutations)


def _generate_seed_in_loop_function_slips(
    structure: SolutionStructure, advice: str
) -> Iterator[Slip]:
    """Yield slips in which a loop calls a function that sets another data set's seed."""
    for step, name in product(structure.repeated_steps, structure.assignment.seeds):
        if name != step.seed:
            summary = f"setting the {name} seed inside the function that generates {step.label}"
            mutations = (_use_named_seed([step], name), SeedEachReplication(frozenset([step])))
            yield Slip(f"loop@{step.name}=seed-{name}", summary, advice, 0.7, mutations, rare=True)


def _generate_extra_data_set_slips(structure: SolutionStructure) -> Iterator[Slip]:
    mutation: Mutation
    for step in structure.drawing_steps:
        steps, id_prefix = frozenset([step]), f"extra@{step.name}"
        action = "running the loop" if step.repeat else f"drawing {step.label}"
        summary = f"{action} a second time without setting the seed again"
        advice = "Keep the first result, or set the seed before each run."
        mutation = PrependDraws(steps)
        yield Slip(f"{id_prefix}=twice", summary, advice, 2.5, (mutation,), reruns_step=True)
        for other in structure.drawing_steps:
            if other is not step and not other.repeat:
                summary = f"drawing {other.label} again after the seed for {step.label}"
                slip_id, mutation = f"{id_prefix}={other.name}", PrependDraws(steps, other)
                yield Slip(slip_id, summary, _EXTRA_DRAW_ADVICE, 0.6, (mutation,))
        if step.repeat:
            summary = "drawing one extra replication before the loop"
            mutation = PrependDraws(steps, single_replication=True)
            yield Slip(f"{id_prefix}=one-more", summary, _EXTRA_DRAW_ADVICE, 1, (mutation,))
            for kept_index, ordinal in enumerate(("first", "second")):
                summary = f"drawing twice in each replication, and using the {ordinal},"
                slip_id = f"{id_prefix}=each-{ordinal}"
                mutation = SelectReplications(steps, 2, kept_index)
                yield Slip(slip_id, summary, _EXTRA_DRAW_ADVICE, 0.6, (mutation,))


def _generate_extra_variable_slips(structure: SolutionStructure) -> Iterator[Slip]:
    distributions = structure.distributions
    for name in dict.fromkeys(name for names in distributions.values() for name in names):
        steps = [
            step
            for step in structure.drawing_steps
            if name in distributions[step] and len(distributions[step]) > 1
        ]
        summary = f"drawing {name} twice, and keeping the second,"
        mutation = DuplicateDraw(frozenset(steps), name)
        yield Slip(f"extra={name}", summary, _EXTRA_DRAW_ADVICE, 0.8, (mutation,))
        if len(steps) < 2:
            continue
        for step in steps:
            summary = f"drawing {name} twice for {step.label}, and keeping the second,"
            slip_id, mutation = f"extra@{step.name}={name}", DuplicateDraw(frozenset([step]), name)
            yield Slip(slip_id, summary, _EXTRA_DRAW_ADVICE, 0.3, (mutation,), rare=True)
