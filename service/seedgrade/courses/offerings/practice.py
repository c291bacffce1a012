"""Restrictions that stop unauthenticated practice checks from bypassing attempt limits."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.access import Principal
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import ForbiddenError, PracticeDisabledError
from seedgrade.courses.offerings.key_overlap import (
    find_key_overlap,
    has_common_prompt,
    list_parts_with_points,
)
from seedgrade.courses.offerings.queries import find_offering_config, list_active_offering_configs
from seedgrade.grading.grader import ScoringOptions
from seedgrade.grading.key_secrets import KeySecrets
from seedgrade.grading.parsing.parsed_submission import ParsedSubmission
from seedgrade.grading.report import PartReport, Report

CACHE_TTL_SECONDS = 0.1
_LOCKED_FEEDBACK = "A course is grading this part, so practice doesn't check it. Submit it there."
_DEFAULT_SEEDS_NOTE = (
    "Practice uses the general handout's seeds. If your course gave you seeds of your own, "
    "submit your answers there instead."
)


@dataclass(frozen=True)
class PracticeRestrictions:
    """The restrictions that active offerings place on practice checks of one assignment.

    Attributes:
        shared_seed_offerings: The course id and assignment id of each offering that grades this
            assignment, or one with an overlapping answer key, on shared seeds.
        is_offered: Whether any course is grading this assignment, or a copy of it.
        secrets: The parts, which are locked, and the values that earn points in some course and
            that personal seeds don't protect.
    """

    shared_seed_offerings: list[tuple[str, str]]
    is_offered: bool
    secrets: KeySecrets

    def needs_diagnosis(
        self, loaded_assignment: LoadedAssignment, submission: ParsedSubmission
    ) -> bool:
        """Return whether grading `submission` can run the author's code.

        Locked parts are ignored, because the response time would reveal whether they are right.
        """
        return not loaded_assignment.grader.matches_default_key(submission, self.secrets.parts)

    def grade_answers(
        self, loaded_assignment: LoadedAssignment, answers: Mapping[str, Any] | ParsedSubmission
    ) -> Report:
        """Grade `answers` on the default seeds, and report each locked part as `locked`.

        Locked answers are removed before grading, and no cause is derived from a secret, so
        the report does not depend on whether any answer equals one.
        """
        grader = loaded_assignment.grader
        submission = grader.ensure_parsed(answers)
        removed_parts = [part for part in self.secrets.parts if submission.answers.pop(part, None)]
        report = grader.grade(submission, scoring=ScoringOptions(secrets=self.secrets))
        for part in removed_parts:
            max_score = report.parts[part].max_score
            report.parts[part] = PartReport("locked", 0.0, max_score, _LOCKED_FEEDBACK)
        statuses = (part.status for part in report.parts.values())
        if self.is_offered and any(status in ("incorrect", "partial") for status in statuses):
            report.notes.append(_DEFAULT_SEEDS_NOTE)
        return report


@dataclass
class _CacheEntry:
    restrictions: PracticeRestrictions
    loaded_at: float
    is_refreshing: bool = False


class PracticeService:
    """Authorizes practice checks.

    Restrictions are held in a refresh-ahead cache, because querying the database for every check
    costs more CPU time than the check itself. Writers call `wait_for_cache_expiry`.
    """

    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._cache: dict[str, _CacheEntry] = {}

    def get_cached_restrictions(self, assignment_id: str) -> PracticeRestrictions | None:
        """Return what `require_practice_enabled` would, or None if the caller must call that."""
        entry = self._cache.get(assignment_id)
        if entry is None or (age := time.monotonic() - entry.loaded_at) >= CACHE_TTL_SECONDS:
            return None
        if age >= CACHE_TTL_SECONDS / 2 and not entry.is_refreshing:
            # One caller refreshes the entry early, while the others continue to use it.
            entry.is_refreshing = True
            return None
        return _require_enabled(assignment_id, entry.restrictions)

    def require_practice_enabled(self, assignment_id: str) -> PracticeRestrictions:
        """Return the restrictions on an assignment, at most CACHE_TTL_SECONDS old.

        Raises:
            PracticeDisabledError: A course is grading the assignment on shared seeds.
        """
        now = time.monotonic()
        entry = self._cache.get(assignment_id)
        if entry is None or now - entry.loaded_at >= CACHE_TTL_SECONDS / 2:
            entry = _CacheEntry(self._load_restrictions(assignment_id), loaded_at=now)
            self._cache[assignment_id] = entry
        return _require_enabled(assignment_id, entry.restrictions)

    def require_bulk_access(self, principal: Principal, assignment_id: str) -> None:
        """Check that `principal` may grade a class file without restrictions or storage.

        Raises:
            ForbiddenError: The principal is a student, or practice is restricted and their course
                has not published the assignment. Publishing gives staff the answer key anyway.
        """
        if principal.role == "student":
            raise ForbiddenError("Only staff can check a class file.")
        restrictions = self._load_restrictions(assignment_id)
        is_restricted = restrictions.shared_seed_offerings or restrictions.secrets.parts
        if principal.course is None or not is_restricted:
            return
        with self._context.database.read() as connection:
            config = find_offering_config(connection, principal.course, assignment_id)
        if config is None:
            raise ForbiddenError(
                f"Another course is grading {assignment_id}. Set it in your own course first."
            )

    def _load_restrictions(self, assignment_id: str) -> PracticeRestrictions:
        loaded_assignment = self._context.catalog.get(assignment_id)
        with self._context.database.read() as connection:
            configs = list_active_offering_configs(connection)
        shared_seed_offerings = []
        locked_parts: set[str] = set()
        secret_values: set[float] = set()
        is_offered = has_chosen_seeds = False
        for config in configs:
            overlap = find_key_overlap(self._context.assignments, loaded_assignment, config)
            if overlap.has_seeded_values and config.has_shared_seeds:
                shared_seed_offerings.append((config.course, config.assignment))
            is_offered |= overlap.has_seeded_values
            locked_parts |= overlap.possible_parts
            secret_values |= overlap.common_values
            if config.has_student_seeds:
                offered = self._context.assignments.get_offered_or_outline(config)
                is_base = config.base_id == assignment_id
                has_chosen_seeds |= is_base or has_common_prompt(loaded_assignment, offered)
        secrets = KeySecrets(frozenset(locked_parts), frozenset(secret_values), has_chosen_seeds)
        return PracticeRestrictions(shared_seed_offerings, is_offered, secrets)


def wait_for_cache_expiry(old_config: OfferingConfig | None, new_config: OfferingConfig) -> None:
    """Block until no process or replica can hold restrictions derived from `old_config`.

    Call it after committing `new_config`. It returns at once if the restrictions are unaffected.
    """
    if _summarize_restrictions(old_config) != _summarize_restrictions(new_config):
        time.sleep(CACHE_TTL_SECONDS)


def _require_enabled(
    assignment_id: str, restrictions: PracticeRestrictions
) -> PracticeRestrictions:
    if restrictions.shared_seed_offerings:
        raise PracticeDisabledError(assignment_id, restrictions.shared_seed_offerings)
    return restrictions


def _summarize_restrictions(config: OfferingConfig | None) -> object:
    """Return a value that changes whenever the offering's effect on practice can change."""
    if config is None or config.released or config.withdrawn:
        return None
    source = config.version, config.upload, config.variant
    return source, config.policy.seeds, list_parts_with_points(config)
