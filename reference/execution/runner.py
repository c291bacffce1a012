"""Runs an assignment's solution on any seeds and route, with optional mutations."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from reference.answer_types import AnswerValues
from reference.assignment import Assignment
from reference.data import Array
from reference.execution.routes import ACTIVE_CHOOSER, DEFAULT_ROUTE, Fork, Route, RouteChooser
from reference.rng.draw_cache import DrawCache, StreamPosition
from reference.rng.draws import DrawHandler, DrawRequest, Draws
from reference.rng.streams import GENERATORS
from reference.steps import Part, SettingValues, Step, StepInstance

AnswerKey = dict[str, AnswerValues]


class StepResult(NamedTuple):
    """The result of running a step.

    Attributes:
        value: The function's return value.
        draws: For a data step, the stream handle that it drew from.
        forks: The forks that the step and its dependencies reached.
    """

    value: Any
    draws: Draws | None = None
    forks: frozenset[Fork] = frozenset()


class StepCall(NamedTuple):
    """A step that is about to run, with its runner and settings."""

    runner: SolutionRunner
    step: Step
    settings: SettingValues


class Mutation:
    """A modification of the solution, expressed as hooks that are called only for `steps`.

    Each hook defaults to the unmodified behaviour.
    """

    steps: frozenset[Step]

    def affects(self, part: Part) -> bool:
        """Return whether `part` depends on a mutated step."""
        return not self.steps.isdisjoint(part.step.lineage)

    def get_effect(self, seeds: Mapping[str, int]) -> Hashable:
        """Return a value that is equal for mutations that do the same to a step, on `seeds`."""
        return self

    def intercept_step(self, call: StepCall, proceed: Callable[[], StepResult]) -> StepResult:
        """Return the step's result. `proceed` computes it without this hook."""
        return proceed()

    def transform_setting(self, name: str, value: Any) -> Any:
        """Return the value that the step receives for the setting `name`."""
        return value

    def transform_position(self, call: StepCall, position: StreamPosition) -> StreamPosition:
        """Return the stream position at which a data step starts to draw."""
        return position

    def intercept_draw(
        self, call: StepCall, proceed: DrawHandler, draws: Draws, request: DrawRequest
    ) -> list[Array]:
        """Return the values for `request`. `proceed` draws them without this hook."""
        return proceed(draws, request)


class SolutionRunner:
    """Evaluates a solution's steps for one set of seeds and one route.

    Each step runs once for each combination of its settings. A mutated runner reuses the results
    of its `baseline` for every step that the mutations don't affect. Routes share a result if
    they take the same options at its forks.
    """

    def __init__(
        self,
        assignment: Assignment,
        seeds: Mapping[str, int] | None = None,
        route: Route = DEFAULT_ROUTE,
        draw_cache: DrawCache | None = None,
    ) -> None:
        self.assignment, self.route = assignment, route
        self.seeds = assignment.seeds if seeds is None else seeds
        self.draw_cache = draw_cache or DrawCache()
        self._baseline: SolutionRunner | None = None
        self._mutations: tuple[Mutation, ...] = ()
        self._mutated_steps: frozenset[Step] = frozenset()
        self._budget = math.inf
        self._results: dict[StepInstance, StepResult] = {}
        self._shared_results: dict[tuple[str, StepInstance], list[tuple[Route, StepResult]]] = {}

    @property
    def baseline(self) -> SolutionRunner:
        """The unmutated runner for the same seeds and route."""
        return self._baseline or self

    def with_route(self, route: Route) -> SolutionRunner:
        """Return an unmutated runner for `route` that shares the seeds and the caches."""
        runner = SolutionRunner(self.assignment, self.seeds, route, self.draw_cache)
        runner._shared_results = self._shared_results
        return runner

    def with_mutations(
        self, mutations: tuple[Mutation, ...], budget: float = math.inf
    ) -> SolutionRunner:
        """Return a runner that applies `mutations`.

        A step of that runner raises DrawBudgetExceededError if it needs more than `budget` draws.
        """
        runner = self.with_route(self.route)
        runner._baseline, runner._mutations, runner._budget = self.baseline, mutations, budget
        runner._mutated_steps = frozenset().union(*[mutation.steps for mutation in mutations])
        return runner

    def replace_mutation(self, old: Mutation, new: Mutation) -> SolutionRunner:
        """Return a runner with this one's budget and mutations, but with `new` instead of `old`."""
        mutations = tuple(new if mutation is old else mutation for mutation in self._mutations)
        return self.with_mutations(mutations, self._budget)

    def compute_answer_key(self) -> AnswerKey:
        """Compute the values of every part but the prose parts, by part id."""
        return {part.id: self.compute_answer(part) for part in self.assignment.computed_parts}

    def has_answer_key(self) -> bool:
        """Return whether the solution runs without an exception and gives only finite values."""
        return self.find_answer_key() is not None

    def find_answer_key(self) -> AnswerKey | None:
        """Return the answer key, or `None` if the solution fails or a value is not finite."""
        try:
            answer_key = self.compute_answer_key()
        except Exception:
            return None
        is_finite = all(map(math.isfinite, chain.from_iterable(answer_key.values())))
        return answer_key if is_finite else None

    def compute_answer(self, part: Part) -> AnswerValues:
        """Compute the values of one part."""
        return part.kind.extract_values(self.evaluate_step(part.step, part.settings).value)

    def evaluate_step(self, step: Step, settings: SettingValues) -> StepResult:
        """Return the cached result of `step` under `settings`, running the step if necessary."""
        if self._mutations and self._mutated_steps.isdisjoint(step.lineage):
            return self.baseline.evaluate_step(step, settings)
        instance = step.get_instance(settings)
        result = self._results.get(instance)
        if result is None:
            call = StepCall(self, step, settings)
            if step in self._mutated_steps:
                result = self._run_mutated(call)
            elif self._mutations:
                result = self.execute_step(call)
            else:
                result = self._run_shared(call, instance)
            self._results[instance] = result
        return result

    def get_draws(self, step: Step, settings: SettingValues) -> Draws:
        """Return the stream handle of the data step `step`, after the step has run."""
        draws = self.evaluate_step(step, settings).draws
        if draws is None:
            raise ValueError(f"step {step.name!r} made no draws")
        return draws

    def execute_step(
        self,
        call: StepCall,
        replacement: Step | None = None,
        draw_handler: DrawHandler | None = None,
    ) -> StepResult:
        """Run a step, bypassing the result cache and the `intercept_step` hooks.

        Args:
            call: The step and its settings.
            replacement: A step to run instead of `call.step`, on the same stream.
            draw_handler: Supplies the step's draws instead of the stream.
        """
        step, mutations = replacement or call.step, self._get_mutations(call.step)
        arguments = {}
        for name in step.direct_settings:
            value = call.settings[name]
            for mutation in mutations:
                value = mutation.transform_setting(name, value)
            arguments[name] = value
        forks: frozenset[Fork] = frozenset()
        for name, input_step in step.inputs.items():
            arguments[name], _, input_forks = self.evaluate_step(input_step, call.settings)
            forks |= input_forks
        if step.after:
            forks |= self.evaluate_step(step.after, call.settings).forks
        draws = None
        if step.is_data_step:
            replications = arguments[step.repeat] if step.repeat else None
            draws = self._open_stream(call, mutations, replications, draw_handler)
            arguments["stream"] = draws
        chooser = draws or RouteChooser(self.route)
        # Routes are discovered from unmutated runs only.
        chooser.needs_forks = not self._mutations or bool(self.route.options)
        with ACTIVE_CHOOSER.set(chooser):
            value = step.function(*[arguments[name] for name in step.arguments])
        if draws:
            # The handler refers to this runner. A cycle would keep its arrays until a collection.
            draws.handler = Draws.handle_request
        return StepResult(value, draws, forks | chooser.forks)

    def collect_forks(self) -> set[Fork]:
        """Return the forks that the evaluated steps reached."""
        return {fork for result in self._results.values() for fork in result.forks}

    def _run_mutated(self, call: StepCall) -> StepResult:
        run_step: Callable[[], StepResult] = partial(self.execute_step, call)
        for mutation in self._get_mutations(call.step):
            run_step = partial(mutation.intercept_step, call, run_step)
        return run_step()

    def _run_shared(self, call: StepCall, instance: StepInstance) -> StepResult:
        """Run an unmutated step, unless a route with the same options at its forks has done so."""
        results = self._shared_results.setdefault((self.route.generator, instance), [])
        for route, result in results:
            differing_options = route.options ^ self.route.options
            if all(map(differing_options.isdisjoint, result.forks)):
                return result
        result = self.execute_step(call)
        results.append((self.route, result))
        return result

    def _get_mutations(self, step: Step) -> list[Mutation]:
        return [mutation for mutation in self._mutations if step in mutation.steps]

    def _open_stream(
        self,
        call: StepCall,
        mutations: list[Mutation],
        replications: int | None,
        draw_handler: DrawHandler | None,
    ) -> Draws:
        if call.step.after:
            position = self.get_draws(call.step.after, call.settings).position
        else:
            generator = self.route.generator
            position = StreamPosition(generator, self.seeds[call.step.get_seed_name(generator)])
        stream_handler: DrawHandler = Draws.handle_request
        for mutation in mutations:
            position = mutation.transform_position(call, position)
            stream_handler = partial(mutation.intercept_draw, call, stream_handler)
        handler = draw_handler or stream_handler
        return Draws(self.draw_cache, self.route, position, replications, handler, self._budget)


def compute_route_answer_keys(
    runner: SolutionRunner, skip_failures: bool = False
) -> dict[Route, AnswerKey]:
    """Discover every route by a breadth-first search over forks, and compute its answer key.

    Args:
        runner: Supplies the assignment, the seeds and the draw cache.
        skip_failures: Whether to omit any route but the runner's own that has no answer key.

    Returns:
        The answer keys by route, with the routes that have the fewest options first.
    """
    answer_keys: dict[Route, AnswerKey] = {}
    queue = [Route(generator) for generator in GENERATORS]
    for route in queue:
        route_runner = runner if route == runner.route else runner.with_route(route)
        if skip_failures and route_runner is not runner:
            answer_key = route_runner.find_answer_key()
        else:
            answer_key = route_runner.compute_answer_key()
        if answer_key is None:
            continue
        forks = sorted(route_runner.collect_forks())
        if not route.options <= {option for fork in forks for option in fork}:
            continue  # One of the route's options makes another one's fork unreachable.
        answer_keys[route] = answer_key
        for fork in forks:
            if route.options.isdisjoint(fork):
                branches = [Route(route.generator, route.options | {option}) for option in fork]
                queue += [branch for branch in branches if branch not in queue]
    return answer_keys
