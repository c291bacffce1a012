"""Replay of one student's stored submissions: a plain function, which a worker process runs."""

import copy
import time
from dataclasses import dataclass

from pydantic_core import from_json

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.attempts import apply_submission, switch_seeds
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.stored_formats import SUBMISSION_RESULT_FORMAT
from seedgrade.courses.offerings.seeds import derive_personal_seeds, lacks_seeds
from seedgrade.grading.slip_guard import retry_skipped_slips
from seedgrade.store.submissions import SubmissionRow

# A task ends early after this long, so that many submissions together don't reach a worker's limit.
_MAX_CPU_SECONDS = 0.5


@dataclass
class ReplayTask:
    """A student's `state`, and the submissions that follow it, oldest first."""

    config: OfferingConfig
    state: GradeState
    rows: list[SubmissionRow]
    seed_secret: str


def replay_submissions(loaded_assignment: LoadedAssignment, task: ReplayTask) -> GradeState:
    """Return the state after one or more of the task's first submissions."""
    config, state = task.config, copy.deepcopy(task.state)
    if retry_skipped_slips():
        loaded_assignment.grader.cache.clear_slip_results()
    deadline = time.process_time() + _MAX_CPU_SECONDS
    if config.has_personal_seeds and lacks_seeds(loaded_assignment, state.seeds):
        state.seeds = derive_personal_seeds(
            task.seed_secret, loaded_assignment, config.course, task.rows[0].student, state.seeds
        )
    for row in task.rows:
        result = SUBMISSION_RESULT_FORMAT.load(row.outcome)
        switch_seeds(loaded_assignment.grader, state, result.seeds)
        apply_submission(
            loaded_assignment,
            config,
            state,
            answers=from_json(row.answers),
            sent_at=row.sent_at.timestamp() if row.sent_at else None,
            decision=result.get_decision(),
        )
        state.submissions = row.number
        if time.process_time() > deadline:
            break
    return state
