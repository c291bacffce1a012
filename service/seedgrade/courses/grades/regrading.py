"""Regrading: replaying every stored submission against the assignment's current version."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import batched

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import compute_score
from seedgrade.courses.errors import ConflictError
from seedgrade.courses.grades.grade_records import GradeRecord, ScoreChange
from seedgrade.courses.grades.queries import (
    get_all_grade_records,
    log_score_changes,
    save_grade_records,
)
from seedgrade.courses.grades.replay_task import ReplayTask, replay_submissions
from seedgrade.courses.offerings.practice import wait_for_cache_expiry
from seedgrade.courses.offerings.queries import (
    get_offering_config,
    is_same_config,
    save_offering_config,
)
from seedgrade.courses.offerings.seeds import get_seed_secret
from seedgrade.courses.progress import ProgressHandler, ignore_progress, iter_results
from seedgrade.formatting import format_count, format_points
from seedgrade.store import offering_versions, submissions
from seedgrade.workers.pool import Priority

_CATCH_UP_PASS_COUNT = 3
_STUDENTS_PER_BATCH = 200  # Bounds the submissions that are in memory.


@dataclass
class PartScoreChange:
    """A student's points for one part, before and after a regrade."""

    part: str
    before: float
    after: float

    def __str__(self) -> str:
        return f"{self.part}: {format_points(self.before)} -> {format_points(self.after)}"


@dataclass
class RegradeResult:
    """The effect of a regrade.

    `changes` lists only the students whose scores change, and `part_changes` has the parts that
    change for each of them.
    """

    old_version: str
    version: str
    old_max_score: float
    max_score: float
    students: int
    changes: list[ScoreChange]
    part_changes: dict[str, list[PartScoreChange]]
    applied: bool


class RegradeService:
    """Previews and applies regrades. Staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def preview_regrade(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        on_progress: ProgressHandler = ignore_progress,
    ) -> RegradeResult:
        """Compute the score changes that a regrade would make, and store nothing."""
        return self._regrade(principal, course_id, assignment_id, None, on_progress, dry_run=True)

    def apply_regrade(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        version: str | None = None,
        on_progress: ProgressHandler = ignore_progress,
    ) -> RegradeResult:
        """Regrade every student, and store the new grades in one transaction.

        Raises:
            ConflictError: `version`, taken from a preview, is no longer the assignment's version,
                the offering's settings changed during the regrade, or a score would fall for want
                of a diagnosis.
        """
        return self._regrade(
            principal, course_id, assignment_id, version, on_progress, dry_run=False
        )

    def _regrade(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        version: str | None,
        on_progress: ProgressHandler,
        dry_run: bool,
    ) -> RegradeResult:
        loaded_assignment, old_config, records = self._load_offering(
            principal, course_id, assignment_id
        )
        if version not in (None, loaded_assignment.version):
            raise ConflictError(f"{assignment_id} has changed since the preview. Preview it again.")
        config = old_config.update_to_version(loaded_assignment)
        replay = _ClassReplay(self._context, loaded_assignment, config)
        # Replay without the course's lock, so that students can submit. Each further pass replays
        # the submissions that arrived during the previous one, leaving few for the locked pass.
        replay.catch_up(records, on_progress)
        for _ in range(_CATCH_UP_PASS_COUNT):
            with self._context.database.read() as connection:
                records = get_all_grade_records(connection, config)
            replay.catch_up(records, on_progress)
        now = self._context.now()
        with self._context.write_transaction(course_id, dry_run) as connection:
            stored_config = get_offering_config(connection, course_id, assignment_id)
            if not is_same_config(stored_config, old_config):
                raise ConflictError(
                    f"The settings of {assignment_id} changed meanwhile. Regrade again."
                )
            records = get_all_grade_records(connection, config)
            replay.catch_up(records, on_progress, Priority.VERDICT)
            part_changes = {}
            for record in records.values():
                old_scores = compute_score(old_config, record.state).parts
                record.state = replay.build_final_state(record)
                part_changes[record.student] = _diff_part_scores(
                    old_scores, compute_score(config, record.state).parts
                )
            offering_versions.supersede_versions(
                connection, course_id, assignment_id, old_config.version, config.version
            )
            changes = save_grade_records(connection, config, records.values(), now)
            log_score_changes(connection, config, changes, now, principal, "regrade")
            if changes or not is_same_config(config, old_config):
                save_offering_config(connection, config)
                detail = f"{format_count(len(changes), 'score')} changed"
                self._context.add_audit_entry(
                    connection, principal, course_id, "regrade", detail, assignment_id
                )
        if not dry_run:
            wait_for_cache_expiry(old_config, config)
        return RegradeResult(
            old_version=old_config.version,
            version=config.version,
            old_max_score=old_config.max_score,
            max_score=config.max_score,
            students=sum(1 for record in records.values() if record.state.submissions),
            changes=sorted(changes, key=lambda change: change.student),
            part_changes={change.student: part_changes[change.student] for change in changes},
            applied=not dry_run,
        )

    def _load_offering(
        self, principal: Principal, course_id: str, assignment_id: str
    ) -> tuple[LoadedAssignment, OfferingConfig, dict[str, GradeRecord]]:
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(connection, course_id, assignment_id)
            records = get_all_grade_records(connection, config)
        return self._context.assignments.get_offered(config), config, records


class _ClassReplay:
    """Rebuilds each student's credit from their stored submissions, in worker processes."""

    def __init__(
        self, context: ServiceContext, loaded_assignment: LoadedAssignment, config: OfferingConfig
    ) -> None:
        self._context = context
        self._loaded_assignment = loaded_assignment
        self._config = config
        self._states: dict[str, GradeState] = {}

    def build_state(self, record: GradeRecord) -> GradeState:
        """Combine the replayed credit with the student's marks, overrides and extension."""
        replayed = self._states.get(record.student) or GradeState(seeds=record.state.seeds)
        return replace(
            record.state,
            submissions=replayed.submissions,
            routes=replayed.routes,
            parts=replayed.parts,
            seeds=replayed.seeds,
            reported_seeds=replayed.reported_seeds,
            lacks_diagnosis=replayed.lacks_diagnosis,
            lacks_slips=replayed.lacks_slips,
        )

    def build_final_state(self, record: GradeRecord) -> GradeState:
        """Return `build_state(record)`, once all of the student's submissions are replayed.

        Raises:
            ConflictError: A limit stopped a diagnosis, and the student's score would fall.
        """
        state = self.build_state(record)
        if state.lacks_diagnosis or state.lacks_slips:
            score = compute_score(self._config, state).score
            if ScoreChange(record.student, record.stored_score, score).is_decrease:
                raise ConflictError(
                    f"The diagnosis of {record.student}'s answers exceeded a limit, so a regrade "
                    "could take away credit that they earned. Nothing was changed. Try again in a "
                    "minute, or ask the admin to raise SEEDGRADE_GRADING_SECONDS."
                )
        # A slip that exceeds even a regrade's limit may never end, so no further regrade is due.
        return replace(state, lacks_slips=False)

    def catch_up(
        self,
        records: dict[str, GradeRecord],
        on_progress: ProgressHandler,
        priority: Priority = Priority.BACKGROUND,
    ) -> None:
        """Replay the submissions that `records` include and earlier calls did not."""
        total_count = sum(record.state.submissions for record in records.values())
        done_count = sum(state.submissions for state in self._states.values())
        while lagging_records := [record for record in records.values() if self._lags(record)]:
            for batch in batched(lagging_records, _STUDENTS_PER_BATCH, strict=False):
                tasks = self._load_tasks(batch)
                futures = self._context.workers.submit_all(
                    self._loaded_assignment, replay_submissions, tasks, priority
                )
                on_progress(done_count, total_count)
                with closing(iter_results(futures)) as states:
                    for record, task, state in zip(batch, tasks, states, strict=True):
                        self._states[record.student] = state
                        done_count += state.submissions - task.state.submissions
                        on_progress(done_count, total_count)

    def _lags(self, record: GradeRecord) -> bool:
        replayed = self._states.get(record.student)
        return record.state.submissions > (replayed.submissions if replayed else 0)

    def _load_tasks(self, records: Iterable[GradeRecord]) -> list[ReplayTask]:
        config, tasks = self._config, []
        with self._context.database.read() as connection:
            secret = get_seed_secret(connection)
            for record in records:
                state = self.build_state(record)
                rows = submissions.iter_submissions(
                    connection, config.course, config.assignment, record.student
                )
                new_rows = list(rows)[state.submissions : record.state.submissions]
                assert new_rows, "a grade record counts more submissions than are stored"
                tasks.append(ReplayTask(config, state, new_rows, secret))
        return tasks


def _diff_part_scores(before: dict[str, float], after: dict[str, float]) -> list[PartScoreChange]:
    changes = (
        PartScoreChange(part, before.get(part, 0), after.get(part, 0)) for part in before | after
    )
    return [change for change in changes if change.before != change.after]
