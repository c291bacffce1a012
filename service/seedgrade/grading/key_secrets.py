"""Keeping the causes of one part from disclosing another part's answer key."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.diagnosis.slip_tables import SlipRow, SlipTable
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.slips.slip import Slip


def get_copied_part_id(slip: Slip) -> str | None:
    """Return the id of the part whose answer `slip` sends for another part, if it does."""
    family, _, part_id = slip.id.partition("=")
    return part_id if family == "part" else None


@dataclass(frozen=True)
class KeySecrets:
    """Answer keys that no cause may depend on.

    Attributes:
        parts: The ids of parts whose answer is never recognized when it is sent for another part.
        values: Values that are never recognized as a slip's result.
        has_chosen_seeds: Whether students choose their seeds. A slip that sets constant seeds,
            such as 123, then computes the key of every student who chose them.
    """

    parts: frozenset[str] = frozenset()
    values: frozenset[float] = frozenset()
    has_chosen_seeds: bool = False

    def __bool__(self) -> bool:
        return bool(self.parts or self.values or self.has_chosen_seeds)

    def exclude_solved_parts(
        self, answers: Mapping[Part, ParsedAnswer], answer_key: AnswerKey
    ) -> KeySecrets:
        """Return a copy without the parts whose key is already among `answers`."""
        if not self.parts:
            return self
        solved_ids = {
            part.id for part, answer in answers.items() if answer.matches_key(answer_key[part.id])
        }
        return replace(self, parts=self.parts - solved_ids)

    def find_matches(self, table: SlipTable, answer: ParsedAnswer) -> list[SlipRow]:
        """Return the rows that `answer` matches, except those that would disclose a secret."""
        rows = table.find_matches(answer)
        if rows and self:
            return [row for row in rows if not self.is_disclosed_by(row)]
        return rows

    def is_disclosed_by(self, row: SlipRow) -> bool:
        """Return whether reporting a match with the slip result `row` would disclose a secret."""
        slip, values = row
        components = slip.components or [slip]
        if not self.parts.isdisjoint(map(get_copied_part_id, components)):
            return True
        if self.has_chosen_seeds and any(component.fixes_seeds for component in components):
            return True
        return any(math.isclose(value, secret) for value in values for secret in self.values)
