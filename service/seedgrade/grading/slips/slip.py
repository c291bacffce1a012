"""The model of a slip: a mistake that a student might have made."""

from collections.abc import Callable
from dataclasses import dataclass, field

from reference.answer_types import AnswerValues
from reference.execution.routes import Route
from reference.execution.runner import Mutation
from reference.steps import Part

_PAIR_PRIOR_FACTOR = 0.02


@dataclass(frozen=True, eq=False)
class Slip:
    """A mistake, expressed as mutations of the solution or a transform of its result.

    Attributes:
        id: The cause id. Variants of one mistake share it, and their evidence is pooled.
        summary: The subject of the sentence "... gives exactly these values".
        advice: How to fix the mistake, or a function that returns this for a part.
        prior: The relative frequency, where 1 is an ordinary slip.
        mutations: The changes to the solution.
        transform: A function of a part's values, which returns `None` where it doesn't apply.
        rare: Whether the slip is tried only after the common ones have failed.
        systematic: Whether it is a misunderstanding, expected in every part that it can affect.
        reruns_step: Whether it is a second run of a step, whose first run other parts may use.
        fixes_seeds: Whether it seeds its mutated steps with the same constants for every student.
        authored: Whether the assignment's author wrote it.
        credit: The fraction of a part's points that the slip's result earns.
        follows_through: Whether later parts that it explains earn follow-through credit.
        route: For an answer that is correct on another route than the other parts', that route.
        components: For a combined slip, the two slips that it consists of.
    """

    id: str
    summary: str
    advice: str | Callable[[Part], str]
    prior: float
    mutations: tuple[Mutation, ...] = ()
    transform: Callable[[Part, AnswerValues], AnswerValues | None] | None = None
    rare: bool = False
    systematic: bool = False
    reruns_step: bool = False
    fixes_seeds: bool = False
    authored: bool = False
    credit: float = 0
    follows_through: bool = True
    route: Route | None = None
    components: tuple[Slip, ...] = ()
    _mutations_by_part: dict[Part, tuple[Mutation, ...]] = field(default_factory=dict, init=False)
    _co_affected_parts: dict[Part, list[Part]] = field(default_factory=dict, init=False)
    _refuting_parts: dict[Part, list[Part]] = field(default_factory=dict, init=False)

    @property
    def subject(self) -> str:
        """The start of the id: a setting, a variable, or a family such as `seed`."""
        return self.id.partition("=")[0].partition("@")[0]

    def get_advice(self, part: Part) -> str:
        """Return the advice for a student who made this slip in `part`."""
        return self.advice if isinstance(self.advice, str) else self.advice(part)

    def get_mutations(self, part: Part) -> tuple[Mutation, ...]:
        """Return the mutations that affect `part`."""
        mutations = self._mutations_by_part.get(part)
        if mutations is None:
            mutations = tuple([mutation for mutation in self.mutations if mutation.affects(part)])
            self._mutations_by_part[part] = mutations
        return mutations

    def affects(self, part: Part) -> bool:
        """Return whether the slip can change `part`. For a combined slip, both components must."""
        if self.components:
            first, second = self.components
            return first.affects(part) and second.affects(part)
        return bool(self.get_mutations(part)) if self.mutations else self.transform is not None

    def ignores_seeds(self, part: Part) -> bool:
        """Return whether the slip replaces every seed that `part` depends on with a constant."""
        return self.fixes_seeds and all(
            any(step in mutation.steps for mutation in self.mutations)
            for step in part.step.lineage
            if step.seed
        )

    def get_co_affected_parts(self, part: Part, parts: tuple[Part, ...]) -> list[Part]:
        """Return those of `parts` that should also be wrong if the slip was made in `part`."""
        if part not in self._co_affected_parts:
            self._co_affected_parts[part] = [
                other for other in parts if self._propagates_to(part, other)
            ]
        return self._co_affected_parts[part]

    def get_refuting_parts(self, part: Part, parts: tuple[Part, ...]) -> list[Part]:
        """Return those of `parts` that can't be correct if the slip was made in `part`.

        They use the same mutated result or, for a misunderstanding, come earlier.
        """
        if self.reruns_step:
            return []
        if part not in self._refuting_parts:
            earlier_parts = parts[: parts.index(part)]
            self._refuting_parts[part] = [
                other
                for other in self.get_co_affected_parts(part, parts)
                if other in earlier_parts or self._shares_mutated_step(part, other)
            ]
        return self._refuting_parts[part]

    def _propagates_to(self, part: Part, other: Part) -> bool:
        if self.systematic:
            return bool(self.get_mutations(other))
        return self._shares_mutated_step(part, other)

    def _shares_mutated_step(self, part: Part, other: Part) -> bool:
        shared_steps = {step for step, _ in part.instances & other.instances}
        return any(mutation.steps & shared_steps for mutation in self.get_mutations(other))

    def combine_with(self, second: Slip) -> Slip:
        """Return the slip of making both this mistake and `second`."""
        return Slip(
            f"{self.id}+{second.id}",
            f"{self.summary}, together with {second.summary},",
            lambda part: f"{self.get_advice(part)} {second.get_advice(part)}".strip(),
            self.prior * second.prior * _PAIR_PRIOR_FACTOR,
            self.mutations + second.mutations,
            self.transform or second.transform,
            components=(self, second),
        )

    def can_combine_with(self, other: Slip) -> bool:
        """Return whether the slips have different subjects and at most one transform.

        Two slips of one subject, such as a setting, are equivalent to a single slip of it.
        """
        return self.subject != other.subject and not (self.transform and other.transform)
