"""The effect of one submission on a student's grade state, in a course or on Gradescope."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.answer_admission import (
    Admission,
    AdmittedAnswer,
    AttemptDecision,
    GradingRules,
    admit_answers,
    parse_stored_answers,
)
from seedgrade.courses.domain.grade_state import GradeState, PartState, ProseVersion
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.formatting import format_part_list
from seedgrade.grading.evidence import EvidenceRule
from seedgrade.grading.grader import Grader, ScoringOptions
from seedgrade.grading.key_secrets import KeySecrets
from seedgrade.grading.parsing.parsed_submission import ParsedSubmission
from seedgrade.grading.report import PartReport, Report
from seedgrade.grading.slip_guard import has_skipped_slips

# Stricter than for one-shot grading, because a student has a new chance with each submission.
_MAX_COURSE_CHANCE = 0.002
_MAX_SUGGESTED_PARTS = 3
_NEW_SUBMISSION = AttemptDecision()
_VERDICTS = {"correct": "correct", "partial": "partly correct", "incorrect": "incorrect"}


@dataclass
class AttemptResult:
    """How each part of one submission was treated.

    Attributes:
        route: The route that the answers were graded on. Empty if `all_locked`.
        counted: The parts that used an attempt.
        locked: The parts that were rejected because no attempts were left.
        invalid: The error message for each part that is unreadable or has too few digits.
        notes: Messages about the submission as a whole.
        all_locked: Whether every submitted part was locked, so that nothing was graded.
        attempts_left: The remaining attempts by part, afterwards. None means unlimited.
        rules: The rules that were applied.
    """

    route: str
    counted: list[str]
    locked: list[str]
    invalid: dict[str, str]
    notes: list[str]
    all_locked: bool
    attempts_left: dict[str, int | None]
    rules: GradingRules


def apply_submission(
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    state: GradeState,
    answers: Mapping[str, Any],
    sent_at: float | None,
    decision: AttemptDecision = _NEW_SUBMISSION,
) -> AttemptResult:
    """Grade new answers together with the student's current answers, and update `state`.

    A response depends only on answers that have used an attempt, so one that costs no attempt
    reveals nothing about the answer key.

    Args:
        loaded_assignment: The assignment whose grader is used.
        config: The offering's points, attempt limits and deadlines.
        state: The student's grade state, modified in place. Discard it after an exception.
        answers: The raw answers, by part name.
        sent_at: The submission's POSIX timestamp, or None to treat it as on time.
        decision: The rules to apply. When replaying a stored submission, the original decision,
            which is preserved. The current limits apply to parts that it omits, such as a part
            that was not graded at the time.
    """
    grader = loaded_assignment.grader
    config = config.ensure_guessability(loaded_assignment)
    submission = grader.parse_answers(answers)
    admission = admit_answers(grader, config, state, submission, decision)
    notes = submission.notes + [
        f"Part {part} isn't graded in this course."
        for part in (*submission.answers, *submission.invalid)
        if part not in config.points
    ]
    route = ""
    all_locked = bool(admission.locked) and not (admission.answers or admission.invalid)
    if not all_locked:
        attempt = _Attempt(grader, config, state, admission, decision.rules)
        current_answers = attempt.collect_current_answers()
        attempt.record_answers(sent_at)
        report, withheld_parts = attempt.grade_answers(current_answers)
        # After the assignment is edited, stored answers keep their reports until a regrade.
        if config.version != loaded_assignment.version:
            current_answers = admission.answers
        notes += attempt.record_reports(current_answers, report, withheld_parts, sent_at)
        route = report.route
    return AttemptResult(
        route=route,
        counted=admission.counted,
        locked=admission.locked,
        invalid=admission.invalid,
        notes=notes,
        all_locked=all_locked,
        attempts_left=config.get_attempts_left(state),
        rules=decision.rules,
    )


def switch_seeds(grader: Grader, state: GradeState, seeds: dict[str, int] | None) -> None:
    """Make `seeds` the student's reported seeds, unless it is None or they already are.

    Answers on the old seeds keep their credit, reports and used attempts, and are not graded
    again. Sending one again uses an attempt: otherwise, trying seeds would be free guessing.
    """
    old_seeds = state.reported_seeds[-1] if state.reported_seeds else None
    if seeds is None or seeds == old_seeds:
        return
    for part in grader.assignment.computed_parts:
        if part.step.seeded and (part_state := state.parts.get(part.id)):
            _credit_all_routes(grader, old_seeds, part.id, part_state, part_state.unrouted)
            part_state.unrouted, part_state.has_old_seeds = [], True
            part_state.tried = {
                f"old {index}": receipt for index, receipt in enumerate(part_state.tried.values())
            }
    state.reported_seeds.append(seeds)


@dataclass
class _Attempt:
    """Records and grades the admitted answers of one submission."""

    grader: Grader
    config: OfferingConfig
    state: GradeState
    admission: Admission
    rules: GradingRules

    def collect_current_answers(self) -> dict[str, AdmittedAnswer]:
        """Return the admitted answers, and the stored answers to the other graded parts."""
        part_states = {
            part: self.state.parts[part]
            for part in self.config.points
            if part in self.state.parts
            and part not in self.admission.answers
            and not self.state.parts[part].has_old_seeds
        }
        answers = parse_stored_answers(self.grader, part_states) | self.admission.answers
        return {part: answers[part] for part in self.config.points if part in answers}

    def record_answers(self, sent_at: float | None) -> None:
        """Make the admitted answers current. A repeat keeps its first number and timestamp."""
        state, window = self.state, self.config.get_window(self.state)
        state.submissions += 1
        for part, answer in self.admission.answers.items():
            no_report = PartReport("missing", 0.0, 1.0, "")
            part_state = state.parts.setdefault(
                part, PartState(answer.raw, state.submissions, sent_at, no_report)
            )
            fingerprint, receipt = answer.fingerprint, (state.submissions, sent_at)
            if answer.completes and answer.completes != fingerprint:
                part_state.tried = dict(
                    (fingerprint, receipt) if entry[0] == answer.completes else entry
                    for entry in part_state.tried.items()
                )
            previous = part_state.current_version
            first_receipt = part_state.tried.setdefault(fingerprint, receipt)
            part_state.set_answer(ProseVersion(answer.raw, *first_receipt), window)
            part_state.digits, part_state.has_old_seeds = answer.digits, False
            # A class file row with an old timestamp must not hide newer prose from the marker.
            is_older = sent_at and sent_at < (previous.sent_at or 0)
            if part_state.report.status == "pending" and is_older:
                part_state.set_answer(previous, window)

    def grade_answers(self, answers: Mapping[str, AdmittedAnswer]) -> tuple[Report, list[str]]:
        """Return the report, scored out of 1 a part, and the parts whose verdict is withheld."""
        seeds, options = self.config.get_seeds(self.state), self._build_scoring_options()
        submission = ParsedSubmission({part: answer.parsed for part, answer in answers.items()})
        report = self.grader.grade(submission, seeds, options)
        if self.grader.list_diagnosis_notes(report):
            self.state.lacks_diagnosis = True
        elif has_skipped_slips() and self._has_unexplained_loss(report):
            self.state.lacks_slips = True
        if self.rules != "course":
            return report, []
        withheld_parts = [part for part in answers if self._needs_evidence(part, answers[part])]
        has_causes = any(part_report.causes for part_report in report.parts.values())
        if not (withheld_parts or has_causes):
            return report, []
        if self.grader.has_computed_answers(submission, seeds, options):
            return report, []
        # Otherwise a guess at one part would also test the keys of the parts that resemble it.
        secrets = KeySecrets(frozenset(part for part, n in self.config.points.items() if n))
        for part in withheld_parts:
            del submission.answers[part]
        options = replace(options, secrets=secrets)
        return self.grader.grade(submission, seeds, options), withheld_parts

    def record_reports(
        self,
        answers: Mapping[str, AdmittedAnswer],
        report: Report,
        withheld_parts: list[str],
        sent_at: float | None,
    ) -> list[str]:
        """Store each part's report and credit. Return notices of other parts' changed verdicts."""
        state, notices = self.state, []
        state.routes = [report.route, *(route for route in state.routes if route != report.route)]
        is_default_route_only = state.routes == [self.grader.source.default_route.name]
        for part, answer in answers.items():
            part_state, part_report = state.parts[part], report.parts[part]
            if part in withheld_parts:
                self._withhold_answer(part, answer)
                continue
            was_withheld, part_state.is_withheld = part_state.is_withheld, False
            is_submitted = part in self.admission.answers and not was_withheld
            if not is_submitted and (notice := _describe_change(part, part_state, part_report)):
                notices.append(notice)
            if was_withheld:
                part_state.tried.setdefault(answer.fingerprint, (part_state.number, sent_at))
            part_state.set_report(part_report)
            # A withheld answer is as late as its own submission, not the one that releases it.
            earned_at = part_state.sent_at if was_withheld else sent_at
            has_new_credit = part_state.add_credit(report.route, part_report.score, earned_at)
            is_new = was_withheld or answer.completes or part in self.admission.counted
            if is_new and part_report.status != "pending":
                if part_report.status != "correct" or not is_default_route_only:
                    self._credit_all_routes(part, [(answer.parsed, earned_at)])
                elif has_new_credit:
                    # Deferred: most students stay on the default route, and the other routes'
                    # answer keys take ten times as long to compute.
                    part_state.unrouted.append((answer.raw, earned_at))
            is_explained = any(cause.certainty == "confirmed" for cause in part_report.causes)
            if is_explained and self.config.limits[part].has_few_values:
                self._refund_attempt(part, answer)
        if not is_default_route_only:
            for part, part_state in state.parts.items():
                self._credit_all_routes(part, part_state.unrouted)
                part_state.unrouted = []
        return notices

    def _has_unexplained_loss(self, report: Report) -> bool:
        """Return whether a part that is worth points is wrong, and has no confirmed cause."""
        return any(
            part_report.status in ("incorrect", "partial") and not part_report.has_confirmed_cause
            for part, part_report in report.parts.items()
            if self.config.points[part]
        )

    def _build_scoring_options(self) -> ScoringOptions:
        if self.rules == "course":
            attempt_counts = tuple(
                (part, len(part_state.tried))
                for part, part_state in self.state.parts.items()
                if len(part_state.tried) > 1
            )
            evidence = EvidenceRule(_MAX_COURSE_CHANCE, attempt_counts)
        else:
            evidence = EvidenceRule(math.inf) if self.rules == "0.1" else EvidenceRule()
        # With one point per part, each score is a fraction, even for a part that is worth 0 points.
        points = dict.fromkeys(self.config.points, 1.0)
        return ScoringOptions(
            points, self.config.policy.follow_through, frozenset(points), evidence
        )

    def _needs_evidence(self, part: str, answer: AdmittedAnswer) -> bool:
        """Return whether `answer` is graded only along with evidence of computation."""
        part_state, limit = self.state.parts[part], self.config.limits[part].unverified_attempts
        if limit is None or not (part in self.admission.answers or part_state.is_withheld):
            return False
        if self.state.extension and limit:
            limit += self.state.extension.attempts
        fingerprint = answer.fingerprint
        is_repeat = part not in self.admission.counted and fingerprint in part_state.tried
        if limit == 0 and is_repeat:
            return False  # A choice is in `tried` only once it has been graded.
        return fingerprint not in list(part_state.tried)[:limit]

    def _withhold_answer(self, part: str, answer: AdmittedAnswer) -> None:
        guessability = self.config.snapshot.guessability or {}
        precise_parts = [
            other
            for other in self.config.points
            if other in guessability and any(guessability[other].continuous)
        ]
        feedback = (
            "Saved, but not checked yet. This part has few possible answers, so it is checked "
            "once your other answers show that you ran the code"
        )
        if precise_parts:
            part_list = format_part_list(precise_parts[:_MAX_SUGGESTED_PARTS], "or")
            feedback += f": get {part_list} right"
        part_state = self.state.parts[part]
        part_state.is_withheld = True
        part_state.set_report(PartReport("missing", 0.0, 1.0, f"{feedback}."))
        # A choice is no evidence, so withholding it reveals nothing, and costs no attempt.
        if self.config.limits[part].unverified_attempts == 0:
            self._refund_attempt(part, answer)

    def _refund_attempt(self, part: str, answer: AdmittedAnswer) -> None:
        self.state.parts[part].tried.pop(answer.fingerprint, None)
        if part in self.admission.counted:
            self.admission.counted.remove(part)

    def _credit_all_routes(
        self, part: str, timed_answers: Iterable[tuple[Any, float | None]]
    ) -> None:
        seeds = self.config.get_seeds(self.state)
        _credit_all_routes(self.grader, seeds, part, self.state.parts[part], timed_answers)


def _credit_all_routes(
    grader: Grader,
    seeds: dict[str, int] | None,
    part: str,
    part_state: PartState,
    timed_answers: Iterable[tuple[Any, float | None]],
) -> None:
    """Record credit on every route, since later answers can change the student's best route."""
    for answer, sent_at in timed_answers:
        for route, fraction in grader.compute_credit_by_route(part, answer, seeds).items():
            part_state.add_credit(route, fraction, sent_at)


def _describe_change(part: str, part_state: PartState, report: PartReport) -> str:
    """Return a notice if the verdict on an earlier answer to `part` differs in `report`."""
    previous = part_state.report
    if report.status not in _VERDICTS or previous.status == report.status != "partial":
        return ""
    verdict = _VERDICTS[report.status]
    if previous.status not in _VERDICTS:
        return f"Part {part} has now been checked: it is {verdict}."
    if math.isclose(previous.score, report.score, abs_tol=1e-3):
        return ""
    if previous.status == report.status:
        change = f"now earns {report.score:.0%} of its points instead of {previous.score:.0%}"
    else:
        change = f"was {_VERDICTS[previous.status]}, and is now {verdict}"
    return (
        f"Part {part} {change}. All of your current answers are graded together, on one way of "
        "drawing the data."
    )
