"""The result of grading one submission in a course."""

from dataclasses import dataclass

from seedgrade.courses.domain.answer_admission import AttemptDecision, GradingRules
from seedgrade.courses.domain.attempts import AttemptResult
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import ScoreSummary, build_part_report
from seedgrade.grading.report import PartReport, Report
from seedgrade.scores import sum_points

_LOCKED_FEEDBACK = "No attempts are left, so this answer wasn't checked. Your best one counts."


@dataclass(kw_only=True)
class SubmissionResult(Report):
    """The report on a student's current answers, with their grade and remaining attempts.

    The field names are stored JSON: see `stored_formats`.

    Attributes:
        grade: The score that counts, from best attempts, marks and penalties. The inherited
            `score` is for the current answers only.
        counted: The parts that used an attempt.
        attempts_left: The remaining attempts by part. None means unlimited.
        late_penalty: The fraction of this submission's new credit that is lost.
        rules: The rules on digits and guessing that applied, which a regrade applies again.
        seeds: The seeds that the student reported, or null unless students choose their own.
    """

    grade: float | None
    counted: list[str]
    attempts_left: dict[str, int | None]
    late_penalty: float
    rules: GradingRules = "0.1"
    seeds: dict[str, int] | None = None

    def get_decision(self) -> AttemptDecision:
        """Return how the submission was treated, so that a regrade can treat it likewise."""
        statuses = {part: report.status for part, report in self.parts.items()}
        return AttemptDecision(
            rules=self.rules,
            counted=self.counted,
            locked=[part for part, status in statuses.items() if status == "locked"],
            accepted=[
                part for part, status in statuses.items() if status not in ("invalid", "missing")
            ],
        )

    @staticmethod
    def from_attempt(
        config: OfferingConfig,
        state: GradeState,
        attempt: AttemptResult,
        summary: ScoreSummary,
        sent_at: float | None,
    ) -> SubmissionResult:
        """Build the result from `state` and `summary` as they are after `attempt`."""
        parts = {
            part: build_part_report(config, state, part, attempt.attempts_left[part] != 0)
            for part in config.points
        }
        for part, message in attempt.invalid.items():
            parts[part] = PartReport("invalid", 0.0, config.points[part], message)
        for part in attempt.locked:
            score = parts[part].score
            parts[part] = PartReport("locked", score, config.points[part], _LOCKED_FEEDBACK)
        penalty = config.get_window(state).compute_penalty(sent_at)
        late_notes = [format_late_note(penalty)] if penalty else []
        return SubmissionResult(
            assignment=config.assignment,
            route=attempt.route,
            score=sum_points([report.score for report in parts.values()]),
            max_score=config.max_score,
            parts=parts,
            notes=attempt.notes + late_notes,
            grade=summary.score,
            counted=attempt.counted,
            attempts_left=attempt.attempts_left,
            late_penalty=penalty,
            rules=attempt.rules,
            seeds=config.get_seeds(state) if config.has_student_seeds else None,
        )


def format_late_note(penalty: float) -> str:
    """Return the note that tells a student of the late `penalty`, a fraction."""
    return f"This is late: new credit loses {penalty:.0%}."
