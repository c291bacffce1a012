"""Each student's report in the points that count, for returning outside the service."""

from dataclasses import dataclass, replace

from seedgrade.courses.access import Principal
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import build_part_report, compute_score
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.manual_answers import list_version_marks
from seedgrade.formatting import format_count, format_points
from seedgrade.grading.report import PartReport, Report


@dataclass
class FinalReport:
    """A report whose total is the student's grade, with the markers' comments by part id."""

    student: str
    name: str
    report: Report
    comments: dict[str, str]


class FinalReportService:
    """Builds reports that hold only what each student can already see. Staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def list_reports(
        self, principal: Principal, course_id: str, assignment_id: str
    ) -> list[FinalReport]:
        """Return the report of each enrolled student who has a score."""
        records = CourseGradeRecords.load(self._context, principal, course_id, assignment_id)
        config = records.config
        reports = []
        for student, state in records.iter_states():
            summary = compute_score(config, state)
            if summary.score is None:
                continue
            parts = {
                part_id: part_report
                for part_id, score in summary.parts.items()
                if (part_report := _build_counted_report(config, state, part_id, score))
            }
            notes = []
            if override := state.total_override:
                points = format_count(override.points, "point")
                notes.append(f"Staff set your grade to {points}. {override.reason}".strip())
            report = Report(
                assignment_id, summary.route or "", summary.score, config.max_score, parts, notes
            )
            comments = {part_id: _join_comments(config, state, part_id) for part_id in parts}
            reports.append(FinalReport(student.id, student.name, report, comments))
        return reports


def _build_counted_report(
    config: OfferingConfig, state: GradeState, part_id: str, score: float
) -> PartReport | None:
    """Return the part's report with `score`, or None if it is worth nothing and has no result."""
    report = build_part_report(config, state, part_id, can_resubmit=False)
    if not report.max_score and report.status in ("missing", "pending"):
        return None
    feedback = report.feedback
    if part_id in state.marks and report.status != "pending":
        feedback = "Marked by the course's staff."
    if override := state.overrides.get(part_id):
        feedback += f" Staff set this part's score. {override.reason}".rstrip()
    elif score > report.score:
        feedback += " The score is from your best attempt."
    elif score < report.score:
        is_late = config.get_window(state).compute_penalty(state.parts[part_id].sent_at) > 0
        cause = "the late penalty" if is_late else "your other answers' generator or draw order"
        feedback += f" It would earn {format_points(report.score)} but for {cause}."
    return replace(report, score=score, feedback=feedback)


def _join_comments(config: OfferingConfig, state: GradeState, part_id: str) -> str:
    marks = list_version_marks(config, state, part_id)
    return "\n\n".join(mark.comment for mark in marks if mark.comment)
