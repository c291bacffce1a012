"""Computation of a student's grade from their grade state."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Protocol

from seedgrade.courses.domain.deadlines import SubmissionWindow
from seedgrade.courses.domain.grade_state import AnswerReview, GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.grading.report import PartReport, Status
from seedgrade.grading.resubmission_advice import remove_resubmission_advice
from seedgrade.scores import scale_points, sum_points


class GradedStudent(Protocol):
    """The attributes that identify a student in a `Grade`."""

    @property
    def id(self) -> str:
        """The student's id in the course."""

    @property
    def name(self) -> str:
        """The student's name, or an empty string."""

    @property
    def email(self) -> str:
        """The student's email address, or an empty string."""


@dataclass
class ScoreSummary:
    """A student's total and per-part scores, after late penalties.

    Attributes:
        score: The total, or None if there is nothing to grade, which differs from 0.
        route: The route that gives the highest total, or None before the first submission.
        pending: The parts that await a manual mark.
    """

    score: float | None
    parts: dict[str, float]
    route: str | None
    pending: list[str]


@dataclass
class Grade:
    """A student's current grade. `pending` lists the parts that score 0 until they are marked."""

    student: str
    name: str
    email: str
    score: float | None
    max_score: float
    parts: dict[str, float]
    pending: list[str]
    submissions: int
    last_submitted_at: datetime | None
    days_late: int
    overridden: bool


def compute_score(config: OfferingConfig, state: GradeState) -> ScoreSummary:
    """Total the best attempt at each part, on the single route that gives the highest total.

    Manual scores and overrides replace the automatic scores of their parts.
    """
    window = config.get_window(state)
    manual_scores = _compute_manual_scores(config, state, window)
    routes: list[str | None] = [*state.routes] or [None]
    scores_by_route = {
        route: _compute_route_scores(config, state, window, route) | manual_scores
        for route in routes
    }
    # `max` returns the first maximum, so the most recent route wins a tie.
    best_route = max(routes, key=lambda route: sum_points(scores_by_route[route].values()))
    part_scores = scores_by_route[best_route]
    if state.total_override:
        return ScoreSummary(state.total_override.points, part_scores, best_route, pending=[])
    total = sum_points(part_scores.values()) if state.parts or manual_scores else None
    pending_parts = state.list_pending_parts(config.points, window)
    return ScoreSummary(total, part_scores, best_route, pending_parts)


def compute_late_deductions(config: OfferingConfig, state: GradeState) -> dict[str, float]:
    """Return the points that each part would gain if there were no late penalty."""
    summary = compute_score(config, state)
    window = replace(config.get_window(state), late_penalty=0.0)
    scores = _compute_route_scores(config, state, window, summary.route)
    scores |= _compute_manual_scores(config, state, window)
    return {part: sum_points([score, -summary.parts[part]]) for part, score in scores.items()}


def build_grade(config: OfferingConfig, student: GradedStudent, state: GradeState) -> Grade:
    """Compute a student's score, and combine it with their identity and submission history."""
    summary = compute_score(config, state)
    window = config.get_window(state)
    days_late = (window.count_days_late(part_state.sent_at) for part_state in state.parts.values())
    return Grade(
        student=student.id,
        name=student.name,
        email=student.email,
        score=summary.score,
        max_score=config.max_score,
        parts=summary.parts,
        pending=summary.pending,
        submissions=state.submissions,
        last_submitted_at=datetime.fromtimestamp(state.last_at, UTC) if state.last_at else None,
        days_late=max(days_late, default=0),
        overridden=bool(state.overrides or state.total_override),
    )


def build_part_report(
    config: OfferingConfig, state: GradeState, part: str, can_resubmit: bool = True
) -> PartReport:
    """Report on the current answer to `part`, in the offering's points, before any late penalty.

    Unless `can_resubmit`, the feedback omits the advice to send the part again.
    """
    points = config.points[part]
    part_state = state.parts.get(part)
    if part_state is None and points and state.has_unsettled_answer(part):
        return PartReport("pending", 0.0, points, "A person will read this from your document.")
    if part_state is None:
        return PartReport("missing", 0.0, points, "No answer yet.")
    if manual_score := state.get_manual_score(part, part_state.number):
        fraction = manual_score.share
        feedback = manual_score.comment or "Marked by the course's staff."
        return PartReport(_get_status(fraction), scale_points(points, fraction), points, feedback)
    report = part_state.report
    if part_state.is_withheld:
        return PartReport("pending", 0.0, points, report.feedback)
    score = scale_points(points, report.score)
    report = PartReport(report.status, score, points, report.feedback, report.causes)
    if not can_resubmit:
        report = remove_resubmission_advice(report)
    review = state.get_review(part, part_state.number)
    return _apply_review(report, review) if review else report


def _apply_review(report: PartReport, review: AnswerReview) -> PartReport:
    """Add the review's comment to `report`, and its credit if that is higher."""
    fraction, points = review.fraction or 0.0, report.max_score
    comment = f"\nComment from staff: {review.comment}" if review.comment else ""
    score = scale_points(points, fraction)
    if score <= report.score:
        return replace(report, feedback=report.feedback + comment)
    if fraction >= 1:
        return PartReport("correct", score, points, f"Staff accepted this answer.{comment}")
    feedback = f"{report.feedback} Staff gave this answer {fraction:.0%}.{comment}"
    return PartReport("partial", score, points, feedback, report.causes)


def _get_status(fraction: float) -> Status:
    if fraction >= 1:
        return "correct"
    return "partial" if fraction else "incorrect"


def _compute_manual_scores(
    config: OfferingConfig, state: GradeState, window: SubmissionWindow
) -> dict[str, float]:
    """Return the points of each graded part that has an override or a manual score."""
    scores = {}
    for part, marks in state.marks.items():
        if part in config.points:
            scores[part] = max(
                scale_points(config.points[part], mark.share, window.compute_penalty(mark.sent_at))
                for mark in marks
            )
    for part, override in state.overrides.items():
        if part in config.points:
            scores[part] = override.points
    return scores


def _compute_route_scores(
    config: OfferingConfig, state: GradeState, window: SubmissionWindow, route: str | None
) -> dict[str, float]:
    """Return each graded part's best score on `route` or from a review, after late penalties."""
    scores = dict.fromkeys(config.points, 0.0)
    for part, part_state in state.parts.items():
        if route in part_state.credits and (points := config.points.get(part)):
            scores[part] = max(
                scale_points(points, fraction, window.compute_penalty(timestamp))
                for fraction, timestamp in part_state.credits[route]
            )
    for part, reviews in state.reviews.items():
        for review in reviews:
            if review.fraction and part in scores:
                penalty = window.compute_penalty(review.sent_at)
                score = scale_points(config.points[part], review.fraction, penalty)
                scores[part] = max(scores[part], score)
    return scores
