"""Grading of trial answers, which are never stored: a plain function that a worker process runs."""

import copy
from dataclasses import dataclass
from typing import Any

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.submission_result import SubmissionResult
from seedgrade.courses.submissions.grading_task import grade_answers


@dataclass
class TrialSubmission:
    """The raw answers and reported seeds that staff try as a student."""

    answers: dict[str, Any]
    seeds: dict[str, int] | None = None


def grade_trial(
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    state: GradeState,
    trial: TrialSubmission,
    public_seeds: frozenset[int],
    sent_at: float,
) -> tuple[GradeState, SubmissionResult]:
    """Return the state and result that the student would get by submitting `trial`."""
    state = copy.deepcopy(state)  # A task that exceeds its limit runs again.
    result, _ = grade_answers(
        loaded_assignment, config, state, trial.answers, trial.seeds, public_seeds, sent_at
    )
    return state, result
