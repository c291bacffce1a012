"""Grading of one pending submission: a plain function, which a worker process runs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.answer_admission import AttemptDecision, GradingRules, admit_answers
from seedgrade.courses.domain.attempts import apply_submission, switch_seeds
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.reported_seeds import validate_reported_seeds
from seedgrade.courses.domain.scoring import ScoreSummary, compute_score
from seedgrade.courses.domain.stored_formats import SUBMISSION_RESULT_FORMAT
from seedgrade.courses.domain.submission_result import SubmissionResult
from seedgrade.courses.errors import ConflictError
from seedgrade.courses.grades.grade_records import GradeRecord
from seedgrade.courses.offerings.seeds import derive_personal_seeds, lacks_seeds
from seedgrade.courses.preparation.student_keys import StudentKeys
from seedgrade.courses.submissions.submission_job import SUBMISSION_OPTIONS_ADAPTER
from seedgrade.errors import UserError
from seedgrade.grading.sources.protocol import UnknownSeedsError
from seedgrade.store.grade_records import GradeRecordRow
from seedgrade.store.pending_submissions import PendingRow

_NEW_SUBMISSION = AttemptDecision()


@dataclass(eq=False)
class GradingTask:
    """A pending submission, and the stored data that its result depends on.

    Attributes:
        grade_row: The student's grade record, or None if they have none.
        seed_secret: The secret from which personal seeds are derived.
        public_seeds: The seed values that the student may not choose.
        prepared_keys: The student's serialized `StudentKeys`, if they are prepared.
        arrival_config: The offering as it was when the submission arrived, if it has changed.
    """

    config: OfferingConfig
    pending_row: PendingRow
    grade_row: GradeRecordRow | None
    seed_secret: str
    public_seeds: frozenset[int]
    prepared_keys: str | None = None
    arrival_config: OfferingConfig | None = None


@dataclass
class GradedSubmission:
    """The result of a `GradingTask`.

    Attributes:
        number: The submission's position among the student's, from 1.
        version: The assignment version that graded it.
        result_json: `result` in its stored format.
        grade_row: The student's new grade record.
    """

    number: int
    version: str
    result: SubmissionResult
    result_json: str
    grade_row: GradeRecordRow


def grade_submission(loaded_assignment: LoadedAssignment, task: GradingTask) -> GradedSubmission:
    """Apply the pending submission to the student's grade record, and store nothing.

    Raises:
        UnknownSeedsError: The assignment has no seeds for the student. Staff can correct that, so
            the submission stays pending.
        UserError: As `grade_answers` does.
    """
    config, row = task.config, task.pending_row
    record = GradeRecord.from_row(row.student, task.grade_row)
    state = record.state
    if task.prepared_keys:
        student_keys = StudentKeys.parse(task.prepared_keys)
        student_keys.fill_cache(loaded_assignment)
        state.seeds = state.seeds or student_keys.seeds
    if config.has_personal_seeds and lacks_seeds(loaded_assignment, state.seeds):
        try:
            state.seeds = derive_personal_seeds(
                task.seed_secret, loaded_assignment, config.course, row.student, state.seeds
            )
        except UserError as error:
            raise UnknownSeedsError(str(error)) from error
    sent_at = row.sent_at.timestamp() if row.sent_at else None
    rules: GradingRules = "one-shot" if row.recorded_by else "course"
    seeds = SUBMISSION_OPTIONS_ADAPTER.validate_json(row.options).seeds
    past_state = state.with_past_policy(row.received_at.timestamp())
    answers, decision = from_json(row.answers), AttemptDecision(rules)
    if task.arrival_config or past_state is not state:
        arrival_config = task.arrival_config or config
        decision = _decide_at_arrival(loaded_assignment, arrival_config, past_state, answers, rules)
    result, summary = grade_answers(
        loaded_assignment, config, state, answers, seeds, task.public_seeds, sent_at, decision
    )
    state.last_at = max(state.last_at or 0, sent_at or row.received_at.timestamp())
    return GradedSubmission(
        number=state.submissions,
        version=loaded_assignment.version,
        result=result,
        result_json=SUBMISSION_RESULT_FORMAT.dump(result),
        grade_row=record.build_row(config, summary),
    )


def grade_answers(
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    state: GradeState,
    answers: Mapping[str, Any],
    reported_seeds: dict[str, int] | None,
    public_seeds: Collection[int],
    sent_at: float | None,
    decision: AttemptDecision = _NEW_SUBMISSION,
) -> tuple[SubmissionResult, ScoreSummary]:
    """Apply new answers to `state`, in place. Discard `state` after an exception.

    Raises:
        ConflictError: Every submitted part is locked.
        InvalidValueError: `reported_seeds` is missing or not allowed.
    """
    seeds = validate_reported_seeds(loaded_assignment, config, state, reported_seeds, public_seeds)
    switch_seeds(loaded_assignment.grader, state, seeds)
    attempt = apply_submission(loaded_assignment, config, state, answers, sent_at, decision)
    if attempt.all_locked:
        noun = "part" if len(attempt.locked) == 1 else "parts"
        raise ConflictError(f"No attempts are left for {noun} {', '.join(attempt.locked)}.")
    summary = compute_score(config, state)
    result = SubmissionResult.from_attempt(config, state, attempt, summary, sent_at)
    result.notes += loaded_assignment.grader.list_diagnosis_notes(result)
    return result, summary


def _decide_at_arrival(
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    state: GradeState,
    answers: Mapping[str, Any],
    rules: GradingRules,
) -> AttemptDecision:
    """Return a decision that grades every answer that the limits of `config` and `state` admit."""
    grader, config = loaded_assignment.grader, config.ensure_guessability(loaded_assignment)
    submission = grader.parse_answers(answers)
    admission = admit_answers(grader, config, state, submission, AttemptDecision(rules))
    return AttemptDecision(rules, counted=admission.counted, accepted=list(admission.answers))
