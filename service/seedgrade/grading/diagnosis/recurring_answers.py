"""Answers that recur exactly across seeds, although they lie on no grid.

The local optima of k-means and the median of a bootstrap sample are examples. Matching such an
answer to many digits is little evidence, since unrelated work often gives the same value.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from reference.answer_types import AnswerValues
from reference.execution.runner import AnswerKey

_RANGE_MARGIN = 0.5  # Relative to the samples' range, beyond which an answer can still recur.


@dataclass(frozen=True)
class RecurringAnswer:
    """The distribution of a part whose answer recurs.

    Attributes:
        group: An index shared by the parts that recur together, whose matches are one event.
        collision_probability: The probability that two unrelated runs give the same answer.
        samples: The answers on unrelated seeds, rounded by `_round_values`.
    """

    group: int
    collision_probability: float
    samples: Sequence[AnswerValues]

    def estimate_probability(self, values: AnswerValues) -> float | None:
        """Return the probability of `values` by chance, or None if they are out of range."""
        for value, column in zip(values, zip(*self.samples, strict=True), strict=True):
            margin = _RANGE_MARGIN * (max(column) - min(column)) + 1e-9 * abs(value)
            if not min(column) - margin <= value <= max(column) + margin:
                return None
        frequency = self.samples.count(_round_values(values)) / len(self.samples)
        return max(frequency, self.collision_probability)


def find_recurring_answers(
    sampled_keys: Sequence[AnswerKey], continuous_ids: Collection[str]
) -> Mapping[str, RecurringAnswer]:
    """Find those of `continuous_ids` that recur, and any part that recurs whenever one does."""
    samples = {
        part_id: [_round_values(answer_key[part_id]) for answer_key in sampled_keys]
        for part_id in sampled_keys[0]
    }
    pairs = list(combinations(range(len(sampled_keys)), 2))
    collisions = {
        part_id: {(left, right) for left, right in pairs if rows[left] == rows[right]}
        for part_id, rows in samples.items()
        if len(set(rows)) > 1
    }
    recurring: dict[str, RecurringAnswer] = {}
    for group, leader_id in enumerate(continuous_ids):
        if not (leader_collisions := collisions.get(leader_id)):
            continue
        probability = len(leader_collisions) / len(pairs)
        for part_id, part_collisions in collisions.items():
            if part_id not in recurring and part_collisions >= leader_collisions:
                recurring[part_id] = RecurringAnswer(group, probability, samples[part_id])
    return recurring


def _round_values(values: AnswerValues) -> AnswerValues:
    """Remove the rounding error that a different order of summation leaves."""
    return tuple(float(f"{value:.10g}") for value in values)
