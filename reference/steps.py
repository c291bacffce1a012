"""The components of an assignment: solution steps, parts and authored slips."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reference.answer_types import AnswerType

StepFunction = Callable[..., Any]
SettingValues = Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    """A setting's value with its wording in feedback: `Setting(500, "a test set of {} rows")`."""

    value: Any
    phrase: str


@dataclass(frozen=True, eq=False)
class Step:
    """A node of the solution's dependency graph.

    Attributes:
        name: The function's name.
        function: Computes the step's result.
        arguments: The function's arguments: names of settings, earlier steps, or `stream`.
        inputs: The earlier steps among `arguments`, by name.
        seed: The name of the seed that starts a data step's stream.
        after: The data step whose stream this step continues.
        repeat: The name of the setting that holds the number of replications.
        python_seed: The name of the seed that replaces `seed` for NumPy's generators.
    """

    name: str
    function: StepFunction
    arguments: tuple[str, ...]
    inputs: Mapping[str, Step] = field(default_factory=dict)
    seed: str | None = None
    after: Step | None = None
    repeat: str | None = None
    python_seed: str | None = None

    def get_seed_name(self, generator: str) -> str:
        """Return the name of the seed that starts the step's stream under `generator`."""
        if self.python_seed and generator != "r":
            return self.python_seed
        return self.seed or ""

    @property
    def label(self) -> str:
        """The step's name in feedback, such as "the training set" for `training_set`."""
        return "the " + self.name.replace("_", " ")

    @cached_property
    def is_data_step(self) -> bool:
        """Whether the step itself draws from a stream."""
        return self.seed is not None or self.after is not None

    @cached_property
    def direct_settings(self) -> tuple[str, ...]:
        """The names of the settings that the step itself uses."""
        names = [name for name in self.arguments if name not in self.inputs and name != "stream"]
        if self.repeat:
            names.append(self.repeat)
        return tuple(dict.fromkeys(names))

    @cached_property
    def lineage(self) -> frozenset[Step]:
        """The step and its transitive dependencies."""
        parents = list(self.inputs.values())
        if self.after:
            parents.append(self.after)
        return frozenset([self]).union(*(parent.lineage for parent in parents))

    @cached_property
    def seeded(self) -> bool:
        """Whether the step is, or depends on, a data step."""
        return any(step.is_data_step for step in self.lineage)

    @cached_property
    def depends_on_replications(self) -> bool:
        """Whether the step is, or depends on, a repeated step."""
        return any(step.repeat for step in self.lineage)

    @cached_property
    def settings(self) -> tuple[str, ...]:
        """The sorted names of the settings that the step or its dependencies use."""
        return tuple(sorted({name for step in self.lineage for name in step.direct_settings}))

    def get_instance(self, settings: SettingValues) -> StepInstance:
        """Return the cache key of the step's result: the step and its values in `settings`."""
        return self, tuple([settings[name] for name in self.settings])


StepInstance = tuple[Step, tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Part:
    """A question of an assignment, whose answer is the result of `step` under `settings`."""

    id: str
    kind: AnswerType
    prompt: str
    points: float
    settings: SettingValues
    step: Step

    @cached_property
    def instances(self) -> frozenset[StepInstance]:
        """The step instances that the part's answer depends on."""
        return frozenset(step.get_instance(self.settings) for step in self.step.lineage)

    @cached_property
    def data_sets(self) -> frozenset[StepInstance]:
        """The instances of data steps that the part's answer depends on."""
        return frozenset(instance for instance in self.instances if instance[0].is_data_step)


@dataclass(frozen=True, eq=False)
class AuthoredSlip:
    """A topic-specific mistake, defined by the assignment's author.

    Attributes:
        name: The cause id.
        summary: The mistake, as feedback names it.
        advice: How to fix the mistake.
        credit: The fraction of the points that an answer with this slip earns.
        replacements: The incorrect step to run instead of each correct step.
    """

    name: str
    summary: str
    advice: str
    credit: float
    replacements: Mapping[Step, Step]
