"""Fingerprints of an assignment's answer key, which identify its copies under other ids."""

from collections.abc import Collection
from dataclasses import dataclass

from reference.answer_types import AnswerValues, Choice
from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.grader import Grader
from seedgrade.grading.guessing import is_constant, is_short
from seedgrade.grading.range_types import RangeType

_MIN_DISTINCTIVE_VALUES = 3


@dataclass(frozen=True)
class PartProfile:
    """Fingerprints of one part's answer key. Equal fingerprints indicate equal answers.

    Attributes:
        seeded: Those of the precise values that depend on the seeds, for the default seeds on any
            route.
        seeded_rows: For each route, the default first, one of all values that depend on the seeds.
        common: Those of the answers that personal seeds don't protect: values that are the same
            on any seeds, and choices, where the default seeds' option is the best guess.
        weak: Further fingerprints of such answers, which an unrelated assignment may share.
        common_values: The nonzero numbers among such answers.
    """

    seeded: frozenset[str] = frozenset()
    seeded_rows: tuple[str, ...] = ()
    common: frozenset[str] = frozenset()
    weak: frozenset[str] = frozenset()
    common_values: frozenset[float] = frozenset()

    def has_same_rows(self, other: PartProfile) -> bool:
        """Return whether the two parts agree on the default route, or on all routes of one.

        Short values, such as counts, are often equal on some pair of routes by coincidence.
        """
        if not (self.seeded_rows and other.seeded_rows):
            return False
        rows, other_rows = set(self.seeded_rows), set(other.seeded_rows)
        is_nested = rows <= other_rows or other_rows <= rows
        return is_nested or self.seeded_rows[0] == other.seeded_rows[0]


@dataclass(frozen=True, eq=False)
class KeyProfile:
    """The fingerprints of an assignment's computed parts, by part id, and its default seeds."""

    parts: dict[str, PartProfile]
    seeds: frozenset[int]

    @classmethod
    def from_grader(cls, grader: Grader) -> KeyProfile:
        """Build the profile from the default seeds' answer keys and the sampled ones."""
        route_keys = grader.cache.create_context(None).get_route_keys().answer_keys
        sampled_keys = grader.source.sampled_keys
        return cls(
            {
                part.id: _build_part_profile(part, route_keys, sampled_keys)
                for part in grader.assignment.computed_parts
            },
            frozenset(grader.assignment.seeds.values()),
        )

    def find_seeded_matches(self, other: KeyProfile) -> frozenset[str]:
        """Return the ids of the parts with a seed-dependent answer that `other` also has."""
        precise_values = other.merge_parts().seeded
        part_ids = {part for part, own in self.parts.items() if own.seeded & precise_values}
        if self.seeds & other.seeds:
            for part, own in self.parts.items():
                if any(map(own.has_same_rows, other.parts.values())):
                    part_ids.add(part)
        return frozenset(part_ids)

    def merge_parts(self, part_ids: Collection[str] | None = None) -> PartProfile:
        """Return the union of the profiles of `part_ids`, or of all parts."""
        profiles = [
            profile for part, profile in self.parts.items() if part_ids is None or part in part_ids
        ]
        return PartProfile(
            seeded=frozenset().union(*(profile.seeded for profile in profiles)),
            common=frozenset().union(*(profile.common for profile in profiles)),
            weak=frozenset().union(*(profile.weak for profile in profiles)),
            common_values=frozenset().union(*(profile.common_values for profile in profiles)),
        )


def _build_part_profile(
    part: Part, route_keys: list[AnswerKey], sampled_keys: list[AnswerKey]
) -> PartProfile:
    if isinstance(part.kind, Choice):
        options = repr(sorted(option.casefold() for option in part.kind.options))
        return PartProfile(
            common=frozenset([part.prompt + options]), weak=frozenset([part.prompt, options])
        )
    if isinstance(part.kind, RangeType):
        bounds = repr(part.kind.bounds)
        return PartProfile(common=frozenset([bounds]), weak=frozenset([part.prompt]))
    rows = dict.fromkeys(answer_key[part.id] for answer_key in route_keys)
    columns = zip(*(key[part.id] for key in (route_keys[0], *sampled_keys)), strict=True)
    constant_indexes = {index for index, column in enumerate(columns) if is_constant(column)}
    seeded: set[str] = set()
    seeded_rows = []
    common: set[str] = set()
    common_values: set[float] = set()
    for row in rows:
        constant = tuple(row[index] for index in sorted(constant_indexes))
        varying = tuple(value for index, value in enumerate(row) if index not in constant_indexes)
        if varying:
            seeded.update(_format_precise_values(varying))
            seeded_rows.append(_format_row(part, varying))
        if constant:
            common.update(_format_precise_values(constant), [_format_row(part, constant)])
        common_values.update(filter(None, constant))
    labels = part.kind.labels
    weak = {
        f"{labels[index]}={route_keys[0][part.id][index]}" for index in constant_indexes if labels
    }
    weak.update(map(_format_value, common_values))
    return PartProfile(
        frozenset(seeded),
        tuple(seeded_rows),
        frozenset(common),
        frozenset(weak),
        frozenset(common_values),
    )


def _format_row(part: Part, values: AnswerValues) -> str:
    """Return one fingerprint of `values`, which includes the prompt if they are few."""
    context = "" if len(values) >= _MIN_DISTINCTIVE_VALUES else part.prompt
    return context + repr(sorted(map(_format_value, values)))


def _format_precise_values(values: AnswerValues) -> list[str]:
    return [_format_value(value) for value in values if not is_short(value)]


def _format_value(value: float) -> str:
    return f"{value:.8g}"  # R and Python agree to more digits than this.
