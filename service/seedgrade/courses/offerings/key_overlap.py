"""What an assignment's answer key discloses about an offering, whatever their ids."""

import threading
from dataclasses import dataclass, replace
from functools import lru_cache

from cachetools import LRUCache, cached

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.offerings.course_catalog import CourseCatalog
from seedgrade.errors import UserError
from seedgrade.grading.guessing import is_short
from seedgrade.grading.key_profile import KeyProfile

_MAX_CACHED_PROFILES = 2_000
_MAX_CACHED_OVERLAPS = 20_000


@dataclass(frozen=True)
class KeyOverlap:
    """The answers that an assignment has in common with an offering.

    Attributes:
        has_seeded_values: Whether they are the same assignment, have a seed-dependent value in
            common on their default seeds, or are variants that draw from a common seed.
        parts: The assignment's parts with an answer that earns points in the offering on any seeds.
        possible_parts: `parts`, and those whose answer may be such a one only by coincidence.
        common_values: All numbers that earn points in the offering on any seeds and, between
            variants, those that do on its shared seeds.
    """

    has_seeded_values: bool = False
    parts: frozenset[str] = frozenset()
    possible_parts: frozenset[str] = frozenset()
    common_values: frozenset[float] = frozenset()


def find_key_overlap(
    assignments: CourseCatalog, loaded_assignment: LoadedAssignment, config: OfferingConfig
) -> KeyOverlap:
    """Compare the answer key of `loaded_assignment` with that of the offering `config`."""
    try:
        offered = assignments.get_offered(config)
    except UserError:
        return _estimate_overlap(loaded_assignment, assignments.get_offered_or_outline(config))
    overlap = _compare_profiles(
        _get_profile(loaded_assignment), _get_profile(offered), list_parts_with_points(config)
    )
    if not _are_variants(loaded_assignment, offered):
        return overlap
    # A setting in a choice's prompt changes its wording, but not its answer.
    overlap = replace(overlap, parts=overlap.possible_parts)
    # Between variants, a diagnosis such as "you used sigma = 2" or "you used the seed 123"
    # computes the other's answer key.
    seeds = loaded_assignment.assignment.seeds.values()
    if not set(seeds).isdisjoint(offered.assignment.seeds.values()):
        return replace(overlap, has_seeded_values=True)
    secret_values = _list_precise_values(offered) if config.has_shared_seeds else frozenset()
    return replace(overlap, common_values=overlap.common_values | secret_values)


def find_disclosed_parts(
    loaded_assignment: LoadedAssignment, released: LoadedAssignment, has_default_seeds: bool
) -> frozenset[str]:
    """Return the parts of `loaded_assignment` whose answer the solution of `released` shows.

    `has_default_seeds` is whether they are graded on the default seeds.
    """
    profile, released_profile = _get_profile(loaded_assignment), _get_profile(released)
    overlap = _compare_profiles(profile, released_profile, tuple(released_profile.parts))
    parts = overlap.possible_parts if _are_variants(loaded_assignment, released) else overlap.parts
    return parts | profile.find_seeded_matches(released_profile) if has_default_seeds else parts


def has_common_prompt(first: LoadedAssignment, second: LoadedAssignment) -> bool:
    """Return whether any part of `first` has the same prompt as a part of `second`."""
    prompts = {part.prompt for part in first.assignment.parts.values() if part.prompt}
    return any(part.prompt in prompts for part in second.assignment.parts.values())


def _are_variants(first: LoadedAssignment, second: LoadedAssignment) -> bool:
    """Return whether the two have one source, and differ in their seeds or settings."""
    return first.path is not None and first.path == second.path and first.version != second.version


def _estimate_overlap(loaded_assignment: LoadedAssignment, outline: LoadedAssignment) -> KeyOverlap:
    """Compare with an offering whose assignment is missing or broken, and so has no answer key.

    An assignment that has one of its default seeds or prompts counts as a copy in every part.
    """
    own, offered = loaded_assignment.assignment, outline.assignment
    has_common_seed = not set(own.seeds.values()).isdisjoint(offered.seeds.values())
    if not has_common_seed and not has_common_prompt(loaded_assignment, outline):
        return KeyOverlap()
    part_ids = frozenset(part.id for part in own.computed_parts)
    return KeyOverlap(has_seeded_values=has_common_seed, parts=part_ids, possible_parts=part_ids)


def list_parts_with_points(config: OfferingConfig) -> tuple[str, ...]:
    """Return the ids of the offering's parts that earn points."""
    return tuple(part for part, points in config.points.items() if points)


@cached(
    LRUCache[tuple[str, str], KeyProfile](_MAX_CACHED_PROFILES),
    key=lambda loaded_assignment: (loaded_assignment.id, loaded_assignment.version),
    condition=threading.Condition(),
)
def _get_profile(loaded_assignment: LoadedAssignment) -> KeyProfile:
    return KeyProfile.from_grader(loaded_assignment.grader)


@lru_cache(maxsize=256)
def _list_precise_values(loaded_assignment: LoadedAssignment) -> frozenset[float]:
    """Return the distinctive values in the answer keys of the default seeds, on all routes."""
    answer_keys = loaded_assignment.grader.cache.create_context(None).get_route_keys().answer_keys
    values = {value for key in answer_keys for row in key.values() for value in row}
    return frozenset(value for value in values if not is_short(value))


@lru_cache(maxsize=_MAX_CACHED_OVERLAPS)
def _compare_profiles(
    profile: KeyProfile, offered: KeyProfile, graded_parts: tuple[str, ...]
) -> KeyOverlap:
    graded = offered.merge_parts(graded_parts)
    parts = {part for part, own in profile.parts.items() if own.common & graded.common}
    weak_parts = {part for part, own in profile.parts.items() if own.weak & graded.weak}
    return KeyOverlap(
        has_seeded_values=profile is offered or bool(profile.find_seeded_matches(offered)),
        parts=frozenset(parts),
        possible_parts=frozenset(parts | weak_parts),
        common_values=graded.common_values,
    )
