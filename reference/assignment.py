"""The decorator API that assignments are written with."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reference.answer_types import AnswerType, Choice, Criterion, File, ManualType, Plot, Prose
from reference.rng.streams.r import MAX_SEED
from reference.steps import AuthoredSlip, Part, Setting, Step, StepFunction

_DATA_FILE_NAME = re.compile(r'[^./\\:"\x00-\x1f][^/\\:"\x00-\x1f]*')


class Assignment:
    """A reference solution, split into named steps so that it can be rerun with a mutation.

    Each function's arguments are injected by name: a setting, an earlier step, or `stream`. The
    constructor and every method raise ValueError for an invalid definition.

    Args:
        title: The title that students see.
        seeds: The default value of each named seed.
        settings: Named constants: numbers, strings, tuples of these, or `Setting` objects.
        follow_through: The fraction of a part's points awarded when its answer is wrong only
            because of a slip in an earlier part.
        data_files: The names of the files beside `assignment.py` that students can download.
    """

    def __init__(
        self,
        title: str,
        *,
        seeds: Mapping[str, int],
        settings: Mapping[str, Any] | None = None,
        follow_through: float = 0.5,
        data_files: Sequence[str] = (),
    ) -> None:
        for name, seed in seeds.items():
            if not isinstance(seed, int) or not 0 <= seed <= MAX_SEED:
                raise ValueError(
                    f"seed {name!r} must be an integer from 0 to {MAX_SEED}, got {seed!r}"
                )
        if not 0 <= follow_through <= 1:
            raise ValueError(f"follow_through must be between 0 and 1, got {follow_through}")
        if isinstance(data_files, str) or not all(map(_DATA_FILE_NAME.fullmatch, data_files)):
            raise ValueError(
                f"data_files must be a list of file names with no directory, got {data_files!r}"
            )
        self.data_files = tuple(data_files)
        self.title, self.seeds, self.follow_through = title, dict(seeds), follow_through
        settings = settings or {}
        self.settings = {name: _freeze_setting(name, value) for name, value in settings.items()}
        self.phrases = {
            name: value.phrase for name, value in settings.items() if isinstance(value, Setting)
        }
        self.steps: dict[str, Step] = {}
        self.parts: dict[str, Part] = {}
        self.slips: list[AuthoredSlip] = []
        self.figures: list[Step] = []
        self.setting_dependent_choices: set[str] = set()
        self._steps_by_function: dict[StepFunction, Step] = {}
        self._prompt_templates: dict[str, str] = {}
        self._part_overrides: dict[str, dict[str, Any]] = {}

    def data[F: StepFunction](
        self,
        *,
        seed: str | None = None,
        after: StepFunction | None = None,
        repeat: str | None = None,
        python_seed: str | None = None,
    ) -> Callable[[F], F]:
        """Return a decorator that registers a data step, which draws from `stream`.

        Args:
            seed: The name of the seed that starts the stream. Pass either this or `after`.
            after: The data step whose stream this step continues.
            repeat: The name of the setting that holds the number of replications.
            python_seed: The name of the seed that students use instead of `seed` in Python.
        """
        if (seed is None) == (after is None):
            raise ValueError(f"a data step needs either seed= or after=, got {seed=}, {after=}")
        if seed is not None and seed not in self.seeds:
            raise ValueError(f"seed must be one of {list(self.seeds)}, got {seed!r}")
        if python_seed is not None and (seed is None or python_seed not in self.seeds):
            raise ValueError(
                f"python_seed needs seed=, and must be one of {list(self.seeds)}, "
                f"got {python_seed!r}"
            )
        if repeat is not None and repeat not in self.settings:
            raise ValueError(f"repeat must name a setting, got {repeat!r}")
        previous_step = self._get_step(after) if after else None
        if previous_step and not previous_step.is_data_step:
            raise ValueError(f"after must be a data step, got {previous_step.name!r}")

        def register(function: F) -> F:
            step = self._build_step(function, is_data_step=True)
            self._add_step(
                replace(
                    step, seed=seed, python_seed=python_seed, after=previous_step, repeat=repeat
                )
            )
            return function

        return register

    def step[F: StepFunction](self, function: F) -> F:
        """Register `function` as an intermediate result that parts and slips can share."""
        self._add_step(self._build_step(function))
        return function

    def part[F: StepFunction](
        self, id: str, kind: AnswerType, *, points: float = 1, **settings: Any
    ) -> Callable[[F], F]:
        """Return a decorator that registers a part, with the function's docstring as its prompt.

        Args:
            id: A unique id of lowercase letters, digits and underscores.
            kind: The answer type, such as `Number()`.
            points: The maximum score. A part with 0 points is an optional checkpoint.
            settings: Setting overrides for this part and the steps that it depends on.
        """

        def register(function: F) -> F:
            if function not in self._steps_by_function:
                self._steps_by_function[function] = self._build_step(function)
            prompt = inspect.getdoc(function) or ""
            self._add_part(id, kind, prompt, points, settings, self._steps_by_function[function])
            return function

        return register

    def choice(
        self,
        id: str,
        prompt: str,
        options: Sequence[str],
        *,
        answer: str,
        points: float = 1,
        any_settings: bool = False,
    ) -> None:
        """Add a multiple-choice part whose correct option is `answer` for all seeds.

        A variant with other settings can grade it only if `any_settings` is true, which states
        that `answer` is correct for all settings too.
        """
        kind = Choice(*options)
        kind.extract_values(answer)
        self._add_part(id, kind, prompt, points, {}, Step(id, lambda: answer, ()))
        if not any_settings:
            self.setting_dependent_choices.add(id)

    def prose(
        self, id: str, prompt: str, *, rubric: Sequence[Criterion], points: float = 1
    ) -> None:
        """Add a free-text part that staff grade manually against `rubric`."""
        self._add_part(id, Prose(*rubric), prompt, points, {}, Step(id, str, ()))

    def plot(
        self,
        id: str,
        prompt: str,
        *,
        rubric: Sequence[Criterion],
        points: float = 1,
        figure: StepFunction | None = None,
    ) -> None:
        """Add a part that staff mark from the student's plot.

        The marker sees it beside `figure`, a function registered with `@figure`, which is drawn
        on that student's seeds.
        """
        functions = [step.function for step in self.figures]
        if figure is not None and figure not in functions:
            raise ValueError(f"figure must be registered with @figure, got {figure!r}")
        kind = Plot(*rubric, figure_index=functions.index(figure) if figure else None)
        self._add_part(id, kind, prompt, points, {}, Step(id, str, ()))

    def file(self, id: str, prompt: str, *, rubric: Sequence[Criterion], points: float = 1) -> None:
        """Add a part that staff mark from a file, or from the code in the student's document."""
        self._add_part(id, File(*rubric), prompt, points, {}, Step(id, str, ()))

    def slip[F: StepFunction](self, *replaces: StepFunction, credit: float = 0) -> Callable[[F], F]:
        """Return a decorator that registers an incorrect version of some steps or parts.

        The function's docstring is shown to students: its first line names the mistake, and the
        rest says how to fix it. A parameter that names no setting or step receives the replaced
        function's argument at the same position.

        Args:
            replaces: The step or part functions that the slip replaces.
            credit: The fraction of the points that an answer with this slip earns.
        """
        original_steps = [self._get_step(function) for function in replaces]
        if not original_steps:
            raise ValueError("slip() needs at least one step or part to replace, got none")
        if not 0 <= credit <= 1:
            raise ValueError(f"credit must be between 0 and 1, got {credit}")

        def register(function: F) -> F:
            summary, _, advice = (inspect.getdoc(function) or "").partition("\n")
            if not summary:
                raise ValueError(
                    f"slip {function.__name__!r} needs a docstring, which students read"
                )
            replacements = {
                step: self._build_replacement(function, step) for step in original_steps
            }
            name, advice = function.__name__.replace("_", "-"), " ".join(advice.split())
            self.slips.append(AuthoredSlip(name, summary.rstrip("."), advice, credit, replacements))
            return function

        return register

    def figure[F: StepFunction](self, function: F) -> F:
        """Register `function`, which returns a `Figure` for the worked solution."""
        self.figures.append(self._build_step(function))
        return function

    @property
    def computed_parts(self) -> list[Part]:
        """The parts that have an answer key: all but those that staff mark."""
        return [part for part in self.parts.values() if not isinstance(part.kind, ManualType)]

    def get_part_overrides(self, part_id: str) -> Mapping[str, Any]:
        """Return the settings that a part has of its own."""
        return self._part_overrides[part_id]

    def replace_values(
        self,
        title: str | None = None,
        seeds: Mapping[str, int] | None = None,
        settings: Mapping[str, Any] | None = None,
        part_settings: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Assignment:
        """Return a copy with other values, which shares the steps and slips.

        A part keeps its own settings unless `part_settings` replaces them. Names that the
        assignment lacks are ignored, so that stored values survive an edit of its source.
        """
        result = copy.copy(self)
        result.title = title or self.title
        result.seeds = {name: (seeds or {}).get(name, seed) for name, seed in self.seeds.items()}
        result.settings = {
            name: _freeze_setting(name, (settings or {}).get(name, value))
            for name, value in self.settings.items()
        }
        result.parts, result._prompt_templates, result._part_overrides = {}, {}, {}
        for part in self.parts.values():
            values = {**self._part_overrides[part.id], **(part_settings or {}).get(part.id, {})}
            overrides = {name: values[name] for name in values if name in part.step.settings}
            prompt = self._prompt_templates[part.id]
            result._add_part(part.id, part.kind, prompt, part.points, overrides, part.step)
        return result

    def _build_step(
        self,
        function: StepFunction,
        arguments: Sequence[str] | None = None,
        is_data_step: bool = False,
    ) -> Step:
        """Resolve `arguments`, by default the function's parameters, to settings and steps."""
        names = tuple(arguments or inspect.signature(function).parameters)
        # A part's function becomes a named step once a later function depends on it.
        for step in list(self._steps_by_function.values()):
            if step.name in names and step.name not in {*self.settings, *self.steps}:
                self._add_step(step)
        available_names = [*self.settings, *self.steps]
        if is_data_step:
            available_names.append("stream")
        for name in names:
            if name not in available_names:
                raise ValueError(
                    f"{function.__name__} takes {name!r}, which is not a setting or an earlier "
                    f"step; it can take {', '.join(available_names) or 'nothing'}"
                )
        inputs = {name: self.steps[name] for name in names if name in self.steps}
        return Step(function.__name__, function, names, inputs)

    def _build_replacement(self, function: StepFunction, original: Step) -> Step:
        """Build the step that runs the slip `function` instead of `original`."""
        names_by_index = dict(enumerate(original.arguments))
        names = []
        for index, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
            if name in self.settings or name in self.steps:
                names.append(name)
            elif index in names_by_index or parameter.default is parameter.empty:
                names.append(names_by_index.get(index, name))
        step = self._build_step(function, names, original.is_data_step)
        return replace(
            step,
            seed=original.seed,
            python_seed=original.python_seed,
            after=original.after,
            repeat=original.repeat,
        )

    def _add_step(self, step: Step) -> None:
        if step.name in self.steps or step.name in self.settings:
            raise ValueError(f"the name {step.name!r} is already used by a step or a setting")
        self.steps[step.name] = self._steps_by_function[step.function] = step

    def _get_step(self, function: StepFunction) -> Step:
        if function not in self._steps_by_function:
            raise ValueError(f"{function!r} is not a step or a part of this assignment")
        return self._steps_by_function[function]

    def _add_part(
        self,
        part_id: str,
        kind: AnswerType,
        prompt: str,
        points: float,
        overrides: dict[str, Any],
        step: Step,
    ) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_]*", part_id):
            raise ValueError(f"part id must be lowercase letters, digits and _, got {part_id!r}")
        if part_id in self.parts:
            raise ValueError(f"part id must be unique, got {part_id!r} twice")
        if not isinstance(kind, AnswerType):
            raise ValueError(
                f"kind must be an answer type such as Number() for part {part_id!r}, got {kind!r}"
            )
        if not prompt:
            raise ValueError(f"part {part_id!r} needs a docstring, which students read")
        if points < 0:
            raise ValueError(f"points must be >= 0 for part {part_id!r}, got {points}")
        if unused := overrides.keys() - step.settings:
            raise ValueError(
                f"part {part_id!r} overrides {', '.join(sorted(unused))}, which it never uses"
            )
        overrides = {name: _freeze_setting(name, value) for name, value in overrides.items()}
        self._prompt_templates[part_id], self._part_overrides[part_id] = prompt, overrides
        settings = self.settings | overrides
        prompt = re.sub(r"\{(\w+)\}", lambda match: str(settings.get(match[1], match[0])), prompt)
        prompt = " ".join(prompt.split())
        self.parts[part_id] = Part(part_id, kind, prompt, float(points), settings, step)


def _freeze_setting(name: str, value: Any) -> Any:
    """Convert a setting's `value` to a hashable one, since settings are cache keys."""
    if isinstance(value, Setting):
        return _freeze_setting(name, value.value)
    if isinstance(value, list | tuple | range):
        return tuple(_freeze_setting(name, item) for item in value)
    if not isinstance(value, int | float | str):
        raise ValueError(
            f"setting {name!r} must be a number, a string or a tuple of them, got {value!r}"
        )
    return value
