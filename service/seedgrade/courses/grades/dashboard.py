"""The staff dashboard of an offering: progress, score statistics and copy flags."""

from collections import Counter
from dataclasses import dataclass

from seedgrade.catalog import BrokenAssignmentError
from seedgrade.class_statistics import HistogramBin, compute_pass_rate, compute_score_statistics
from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.copy_flag import CopyFlag
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import Offering
from seedgrade.courses.domain.scoring import Grade
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.grades.answer_groups import AnswerGroup, group_answers
from seedgrade.courses.grades.cause_records import (
    CauseSummary,
    group_student_causes,
    summarize_causes,
)
from seedgrade.courses.grades.copy_detection import find_copy_flags, store_copy_flags
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.grading_status import get_grading_status
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.courses.grades.student_summaries import PartOutcome, list_student_summaries
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.progress import ProgressHandler, ignore_progress
from seedgrade.courses.queries import get_member


@dataclass
class PartStatistics:
    """The results of one part. `pass_rate` is the fraction of graded answers with full credit."""

    part: str
    points: float
    attempted: int
    passed: int
    pending: int
    pass_rate: float | None
    mean_attempts: float | None


@dataclass
class Dashboard:
    """A class's progress, score statistics and grades on one assignment.

    `causes` counts confirmed diagnoses, and `possible_causes` those that could be chance.
    `unexplained` has the shared wrong answers with no confirmed cause. `flagged` lists the
    students whom the latest copy detection flagged.
    `ungraded` counts the submissions that are stored but not graded yet.
    """

    offering: Offering
    enrolled: int
    started: int
    submissions: int
    to_mark: int
    needs_regrade: bool
    ungraded: int
    grading_problems: list[str]
    mean: float | None
    median: float | None
    distribution: list[HistogramBin]
    parts: list[PartStatistics]
    causes: list[CauseSummary]
    possible_causes: list[CauseSummary]
    unexplained: list[AnswerGroup]
    flagged: list[str]
    grades: list[Grade]


class DashboardService:
    """Class-wide reports on an offering. Every method requires staff access."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def get_dashboard(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> Dashboard:
        """Return the statistics of the class or of one section, in a constant number of queries."""
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        config = records.config
        try:
            grader = self._context.assignments.get_offered(config).grader
        except NotFoundError, BrokenAssignmentError:
            grader = None  # `grading_problems` gives the reason.
        summaries = list_student_summaries(records, grader)
        grades = [summary.grade for summary in summaries]
        causes = group_student_causes(cause for summary in summaries for cause in summary.causes)
        answers = (answer for summary in summaries for answer in summary.unexplained)
        outcome_counts = Counter(outcome for summary in summaries for outcome in summary.outcomes)
        undiagnosed_count = sum(1 for summary in summaries if summary.lacks_diagnosis)
        scores = [grade.score for grade in grades if grade.score is not None]
        statistics = compute_score_statistics(scores, config.max_score)
        status = get_grading_status(self._context, config, undiagnosed_count)
        return Dashboard(
            offering=config.build_offering(GradeState(), self._context.now()),
            enrolled=len(grades),
            started=sum(1 for grade in grades if grade.submissions),
            submissions=sum(grade.submissions for grade in grades),
            to_mark=sum(len(grade.pending) for grade in grades),
            needs_regrade=status.needs_regrade,
            ungraded=status.ungraded_count,
            grading_problems=status.problems,
            mean=statistics.mean,
            median=statistics.median,
            distribution=statistics.histogram,
            parts=[
                _build_part_statistics(part_id, points, outcome_counts)
                for part_id, points in config.points.items()
            ],
            causes=summarize_causes(config, causes, "confirmed"),
            possible_causes=summarize_causes(config, causes, "possible"),
            unexplained=group_answers(grader, answers) if grader else [],
            flagged=[summary.grade.student for summary in summaries if summary.is_flagged],
            grades=grades,
        )

    def list_copy_flags(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        on_progress: ProgressHandler = ignore_progress,
        section: str | None = None,
    ) -> list[CopyFlag]:
        """List the students whose answers come from a classmate's seeds, and store the flags.

        This can be slow, because it may compute every student's answer key. The whole class is
        searched, and `section` restricts only the flagged students that are returned.
        """
        records = CourseGradeRecords.load(self._context, principal, course_id, assignment_id)
        if not records.config.has_personal_seeds:
            return []
        flags = find_copy_flags(self._context, records, on_progress)
        store_copy_flags(self._context, course_id, assignment_id, flags)
        return [flag for flag in flags if section in (None, records.members[flag.student].section)]

    def list_stored_flags(
        self, principal: Principal, course_id: str, assignment_id: str
    ) -> list[CopyFlag]:
        """Return the flags of the latest `list_copy_flags`, the most significant first."""
        records = CourseGradeRecords.load(self._context, principal, course_id, assignment_id)
        flags = [
            flag
            for student, state in records.iter_states()
            for flag in state.copy_flags
            if flag.student == student.id
        ]
        return sorted(flags, key=lambda flag: (flag.chance, flag.student))

    def list_student_flags(
        self, principal: Principal, course_id: str, assignment_id: str, student_id: str
    ) -> list[CopyFlag]:
        """Return the stored flags that name `student_id`, as the student or as the classmate."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(connection, course_id, assignment_id)
            get_member(connection, course_id, student_id, include_removed=True)
            return get_grade_record(connection, config, student_id).state.copy_flags


def _build_part_statistics(
    part_id: str, points: float, outcome_counts: Counter[PartOutcome]
) -> PartStatistics:
    status_counts: Counter[str] = Counter()
    attempt_count = 0
    for outcome, count in outcome_counts.items():
        if outcome.part == part_id:
            status_counts[outcome.status] += count
            attempt_count += count * outcome.attempt_count
    student_count = status_counts.total()
    return PartStatistics(
        part=part_id,
        points=points,
        attempted=student_count,
        passed=status_counts["correct"],
        pending=status_counts["pending"],
        pass_rate=compute_pass_rate(status_counts),
        mean_attempts=attempt_count / student_count if student_count else None,
    )
