"""Mutations of a step's starting position in the random stream, and of its draws."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from reference.data import Array
from reference.execution.runner import Mutation, StepCall
from reference.rng.distributions import Distribution
from reference.rng.draw_cache import StreamPosition
from reference.rng.draws import DrawHandler, DrawRequest, Draws
from reference.steps import Part, Step, StepInstance

Seeds = Mapping[str, int]


def get_draw_requests(step: Step, call: StepCall) -> list[DrawRequest]:
    """Return the draw requests of the unmutated `step`, with the settings of `call`."""
    return call.runner.baseline.get_draws(step, call.settings).requests


def repeat_columns(columns: list[Array], replications: int | None) -> list[Array]:
    """Broadcast each column along a new first axis of length `replications`, if given."""
    return (
        [np.broadcast_to(column, (replications, *column.shape)) for column in columns]
        if replications
        else columns
    )


@dataclass(frozen=True, eq=False)
class ReplaceSeed(Mutation):
    """Seeds `steps` with `seed(seeds)` instead of their own seed."""

    steps: frozenset[Step]
    seed: Callable[[Seeds], int]

    def get_effect(self, seeds: Seeds) -> Hashable:
        """Return the replacement seed, which many slips have in common."""
        return ReplaceSeed, self.seed(seeds)

    def transform_position(self, call: StepCall, position: StreamPosition) -> StreamPosition:
        """Return the start of the replacement seed's stream."""
        return StreamPosition(position.generator, self.seed(call.runner.seeds))


@dataclass(frozen=True, eq=False)
class OmitSeed(Mutation):
    """Omits the seed, so that the stream continues from the data set given in `previous`."""

    steps: frozenset[Step]
    previous: Mapping[StepInstance, tuple[Step, Part]]

    def transform_position(self, call: StepCall, position: StreamPosition) -> StreamPosition:
        """Return the position after the previous data set, if there is one."""
        earlier = self.previous.get(call.step.get_instance(call.settings))
        if earlier is None:
            return position
        step, part = earlier
        return call.runner.get_draws(step, part.settings).position


@dataclass(frozen=True, eq=False)
class SeedEachReplication(Mutation):
    """Seeds replication i, from 1, with `rule(seed, i)`; with no `rule`, all are identical."""

    steps: frozenset[Step]
    rule: Callable[[int, int], int] | None = None

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Draw each replication from the start of its own seed's stream."""
        single_request, seed = request._replace(replications=None), draws.position.seed
        if self.rule is None:
            return repeat_columns(proceed(draws, single_request), request.replications)
        seeds = [self.rule(seed, number + 1) for number in range(request.replications or 0)]
        # Charge all reseeds to the draw budget first, so that a loop over budget never starts.
        for replication_seed in seeds:
            draws.reseed(replication_seed)
        results = []
        for replication_seed in seeds:
            draws.position = StreamPosition(draws.generator, replication_seed)
            results.append(proceed(draws, single_request))
        return [np.array(column) for column in zip(*results, strict=True)]


@dataclass(frozen=True, eq=False)
class SeedEachDraw(Mutation):
    """Sets the step's seed again before each variable is drawn."""

    steps: frozenset[Step]

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Draw each variable from the start of the stream."""
        columns = []
        for name, distribution in request.distributions.items():
            draws.reseed(draws.position.seed)
            columns += proceed(draws, DrawRequest({name: distribution}, None, False))
        return repeat_columns(columns, request.replications)


@dataclass(frozen=True, eq=False)
class PrependDraws(Mutation):
    """Discards the draws of `other`, by default the step itself, after the seed is set.

    With `single_replication`, only one replication's draws are discarded.
    """

    steps: frozenset[Step]
    other: Step | None = None
    single_replication: bool = False

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Make the extra draws before the step's first request."""
        if len(draws.requests) == 1:
            extra_requests = get_draw_requests(self.other or call.step, call)
            if not self.other and len(extra_requests) == 1:
                extra_requests = [request]
            for extra in extra_requests:
                draws.handle_request(
                    extra._replace(replications=None) if self.single_replication else extra
                )
        return proceed(draws, request)


@dataclass(frozen=True, eq=False)
class SelectReplications(Mutation):
    """Draws `factor` times as many replications, and keeps the share at `kept_index`, from 0.

    The shares are interleaved, or with `consecutive` follow one another.
    """

    steps: frozenset[Step]
    factor: int
    kept_index: int
    consecutive: bool = False

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Draw all of the replications, and return the kept ones."""
        count = request.replications or 1
        kept = slice(self.kept_index, None, self.factor)
        if self.consecutive:
            kept = slice(self.kept_index * count, (self.kept_index + 1) * count)
        columns = proceed(draws, request._replace(replications=self.factor * count))
        return [column[kept] for column in columns]


@dataclass(frozen=True, eq=False)
class DuplicateDraw(Mutation):
    """Draws the variable `name` twice, and keeps the second draw."""

    steps: frozenset[Step]
    name: str

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Insert a discarded draw before that of `name`."""
        distributions: dict[str, Distribution] = {}
        for name, distribution in request.distributions.items():
            if name == self.name:
                distributions[""] = distribution  # The discarded draw.
            distributions[name] = distribution
        columns = proceed(draws, request._replace(distributions=distributions))
        return [column for name, column in zip(distributions, columns, strict=True) if name]


@dataclass(frozen=True, eq=False)
class ReuseDraw(Mutation):
    """Draws the variable `name` once, here or in `source`, and reuses it in every replication."""

    steps: frozenset[Step]
    name: str
    source: Step | None

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Draw `name` once, and the other variables for each replication."""
        other_distributions = dict(request.distributions)
        single_request = DrawRequest({self.name: other_distributions.pop(self.name)}, None, False)
        start = draws.position
        if self.source:
            draws.reseed(call.runner.seeds[self.source.get_seed_name(call.runner.route.generator)])
            single_request = get_draw_requests(self.source, call)[0]
        single_columns = repeat_columns(draws.handle_request(single_request), request.replications)
        reused_column = single_columns[list(single_request.distributions).index(self.name)]
        if self.source:
            draws.position = start
        columns = proceed(draws, DrawRequest(other_distributions, request.replications, False))
        columns.insert(list(request.distributions).index(self.name), reused_column)
        return columns


@dataclass(frozen=True, eq=False)
class RedrawInLoop(Mutation):
    """Redraws the data set `fixed` in each replication of `loop`, first if `fixed_first`."""

    fixed: Step
    loop: Step
    fixed_first: bool

    @property
    def steps(self) -> frozenset[Step]:  # type: ignore[override]
        """The two steps whose draws are interleaved."""
        return frozenset([self.fixed, self.loop])

    def affects(self, part: Part) -> bool:
        """Return whether `part` depends on both steps."""
        return self.steps <= part.step.lineage

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Draw both steps' variables from the loop's stream, and return the calling step's."""
        if "row-by-row" in call.runner.route.options:
            raise ValueError("RedrawInLoop does not support the route option 'row-by-row'")
        distributions, replications = {}, None
        for step in (self.fixed, self.loop) if self.fixed_first else (self.loop, self.fixed):
            (step_request,) = [request] if step is call.step else get_draw_requests(step, call)
            is_reversed = (
                f"{next(reversed(step_request.distributions))}-first" in call.runner.route.options
            )
            items = step_request.distributions.items()
            for name, distribution in reversed(items) if is_reversed else items:
                distributions[step, name] = distribution.to_standard()
            replications = step_request.replications or replications
        draws.reseed(call.runner.seeds[self.loop.get_seed_name(call.runner.route.generator)])
        columns = dict(
            zip(
                distributions,
                draws.read_standard(list(distributions.values()), replications or 1),
                strict=True,
            )
        )
        return [
            distribution.scale_values(columns[call.step, name])
            for name, distribution in request.distributions.items()
        ]


@dataclass(frozen=True, eq=False)
class ReseedInLoop(Mutation):
    """Seeds and redraws `fixed` in each replication, which also restarts the loop's stream."""

    steps: frozenset[Step]
    fixed: Step
    fixed_first: bool

    def affects(self, part: Part) -> bool:
        """Return whether `part` depends on both the loop and `fixed`."""
        return self.steps | {self.fixed} <= part.step.lineage

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Draw every replication that follows a draw of `fixed` from the position after it."""
        single_request = request._replace(replications=None)
        first_replication = proceed(draws, single_request)
        draws.position = call.runner.get_draws(self.fixed, call.settings).position
        columns = [
            column.copy()
            for column in repeat_columns(proceed(draws, single_request), request.replications)
        ]
        if not self.fixed_first:
            for column, row in zip(columns, first_replication, strict=True):
                column[0] = row
        return columns


@dataclass(frozen=True, eq=False)
class DeferSeeding(Mutation):
    """Models R's lazy evaluation: `fixed` is seeded and drawn during the first replication."""

    steps: frozenset[Step]
    fixed: Step

    def affects(self, part: Part) -> bool:
        """Return whether `part` depends on both the loop and `fixed`."""
        return self.steps | {self.fixed} <= part.step.lineage

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Draw one replication normally, and the others from the position after `fixed`."""
        if draws.generator != "r":
            raise ValueError(f"DeferSeeding requires generator 'r', got {draws.generator!r}")
        first_replication = proceed(draws, request._replace(replications=1))
        draws.position = call.runner.get_draws(self.fixed, call.settings).position
        later_replications = proceed(
            draws, request._replace(replications=(request.replications or 1) - 1)
        )
        return [
            np.concatenate(pair) for pair in zip(first_replication, later_replications, strict=True)
        ]
