"""One student's answers, attempts, credit and staff adjustments for one offering.

Credit is recorded as fractions with timestamps instead of points, so that changes to points,
deadlines and extensions apply without the answer key. Timestamps are POSIX seconds; None means
that staff recorded the submission as on time.

The field names are stored JSON: see `stored_formats`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from seedgrade.courses.domain.copy_flag import CopyFlag
from seedgrade.courses.domain.deadlines import Extension, SubmissionWindow
from seedgrade.grading.report import PartReport

# A fraction of a part's points, and the timestamp at which it was earned.
Credit = tuple[float, float | None]


@dataclass
class ProseVersion:
    """One version of an answer, first received in submission `number` at `sent_at`.

    Earlier versions are retained only for prose.
    """

    answer: Any
    number: int
    sent_at: float | None


@dataclass
class PartState:
    """One student's current answer to a part, and its attempt and credit history.

    Attributes:
        answer: The current raw answer.
        number: The number of the submission that first contained `answer`.
        sent_at: The timestamp of that submission.
        report: The report on `answer`, scored out of 1.
        tried: By fingerprint, the submission number and timestamp of each distinct answer.
            Its length is the number of attempts used.
        credits: The credit earned, by route.
        unrouted: Correct answers, with timestamps, that were graded on the default route only.
        causes: By cause id, the summary of every cause that was ever ranked first.
        confirmed_causes: The ids of those `causes` that were ever confirmed.
        drafts: Prose that was rewritten on a later day, and so can have a smaller late penalty.
        digits: For each value of `answer`, the minimum significant digits at which it is compared.
            Empty means three.
        is_withheld: Whether `answer` awaits evidence of computation before it is graded.
        has_old_seeds: Whether the student has reported other seeds since `answer`.
    """

    answer: Any
    number: int
    sent_at: float | None
    report: PartReport
    tried: dict[str, tuple[int, float | None]] = field(default_factory=dict)
    credits: dict[str, list[Credit]] = field(default_factory=dict)
    unrouted: list[tuple[Any, float | None]] = field(default_factory=list)
    causes: dict[str, str] = field(default_factory=dict)
    drafts: list[ProseVersion] = field(default_factory=list)
    digits: list[int] = field(default_factory=list)
    is_withheld: bool = False
    confirmed_causes: list[str] = field(default_factory=list)
    has_old_seeds: bool = False

    @property
    def current_version(self) -> ProseVersion:
        """The current answer, with its submission number and timestamp."""
        return ProseVersion(self.answer, self.number, self.sent_at)

    def set_answer(self, version: ProseVersion, window: SubmissionWindow) -> None:
        """Replace the current answer. Prose is retained as a draft if `version` is days later."""
        if self.report.status == "pending":
            days_late = window.count_days_late(self.sent_at)
            if window.count_days_late(version.sent_at) > days_late:
                self.drafts = [
                    draft
                    for draft in self.drafts
                    if window.count_days_late(draft.sent_at) != days_late
                ]
                self.drafts.append(self.current_version)
        self.answer, self.number, self.sent_at = version.answer, version.number, version.sent_at

    def set_report(self, report: PartReport) -> None:
        """Replace the current report, and add its most likely cause to `causes`."""
        self.report = report
        if report.causes:
            self.causes.setdefault(report.causes[0].id, report.causes[0].summary)
        if report.has_confirmed_cause and report.causes[0].id not in self.confirmed_causes:
            self.confirmed_causes.append(report.causes[0].id)

    def list_markable_versions(self, window: SubmissionWindow) -> list[ProseVersion]:
        """Return the drafts with a smaller penalty than the current version, then that version."""
        penalty = window.compute_penalty(self.sent_at)
        drafts = [draft for draft in self.drafts if window.compute_penalty(draft.sent_at) < penalty]
        return [*drafts, self.current_version]

    def add_credit(self, route: str, fraction: float, timestamp: float | None) -> bool:
        """Record credit on `route`, and return whether it was added.

        Credit is omitted if it is 0, or if at least as much was earned no later: no deadline
        could then make it the best.
        """
        if fraction <= 0:
            return False
        route_credits = self.credits.setdefault(route, [])
        if any(
            earned_fraction >= fraction and (earned_at or 0) <= (timestamp or 0)
            for earned_fraction, earned_at in route_credits
        ):
            return False
        route_credits.append((fraction, timestamp))
        return True


@dataclass
class ManualScore:
    """A staff member's mark for one version of a prose answer, plot or file.

    Attributes:
        number: The submission number of the marked version.
        share: The fraction of the part's points awarded, before any late penalty.
        sent_at: The timestamp of the marked version.
        by: The marker's id.
        ticks: The ids of the rubric lines that apply.
        adjustment: The fraction that the marker added to what `ticks` earn. It may be negative.
    """

    number: int
    share: float
    sent_at: float | None
    comment: str
    by: str
    ticks: list[int] = field(default_factory=list)
    adjustment: float = 0.0


@dataclass
class AnswerReview:
    """Credit or a comment that the staff member `by` gave an automatically graded answer.

    Attributes:
        number: The number of the submission that first contained the answer.
        fraction: The fraction of the part's points that the answer earns at least, or None.
        sent_at: The timestamp of that submission.
    """

    number: int
    fraction: float | None
    sent_at: float | None
    comment: str
    by: str


@dataclass
class AnswerOption:
    """Something that a document printed under a part, as one line of text and as a raw answer."""

    description: str
    answer: Any


@dataclass
class AmbiguousAnswer:
    """A part of a document whose answer staff must choose.

    Attributes:
        document: The id of the student's stored document.
        reason: Why the answer could not be read.
        output: What the document has under the part's heading.
        code: The code under that heading.
        sent_at: The document's timestamp.
        decision: Who chose what. It is empty until the answer is settled.
    """

    part: str
    document: str
    reason: str
    output: str
    options: list[AnswerOption]
    code: str = ""
    sent_at: float | None = None
    decision: str = ""


@dataclass
class Override:
    """A fixed score for a part or for the total, set by the staff member whose id is `by`."""

    points: float
    reason: str
    by: str


@dataclass(frozen=True)
class StudentPolicy:
    """The fields of `GradeState` that set one student's own deadline and attempts."""

    extension: Extension | None = None
    section: str = ""
    lms_due: datetime | None = None


@dataclass
class GradeState:
    """All the data from which one student's grade for one offering is computed.

    Attributes:
        seeds: The student's personal seeds, once derived.
        reported_seeds: The seeds that the student has chosen, oldest first.
        submissions: The number of stored submissions.
        lacks_diagnosis: Whether a limit stopped the diagnosis of a wrong answer, so that credit
            that depends on its cause may be missing until a regrade.
        lacks_slips: Whether an answer has no confirmed cause, and a limit excluded some slips from
            its diagnosis. A regrade gives them more time.
        last_at: The latest submission's timestamp.
        routes: Every route that a submission was graded on, most recent first.
        marks: The manual scores, by part.
        overrides: The score overrides, by part.
        reviews: Staff's credit and comments for automatically graded answers, by part.
        copy_flags: The flags of the latest copy detection that name this student. Staff only.
        section: The student's section if it has its own deadline, and otherwise empty.
        ambiguous: The ambiguous answers of recorded documents, including the settled ones.
        has_launched: Whether the student has opened the assignment from their LMS.
        lms_due: The student's due time in the LMS, as of their latest launch.
        policy_history: Each earlier `StudentPolicy`, oldest first, with the timestamp at which it
            was replaced.
    """

    seeds: dict[str, int] | None = None
    submissions: int = 0
    last_at: float | None = None
    routes: list[str] = field(default_factory=list)
    parts: dict[str, PartState] = field(default_factory=dict)
    marks: dict[str, list[ManualScore]] = field(default_factory=dict)
    overrides: dict[str, Override] = field(default_factory=dict)
    total_override: Override | None = None
    extension: Extension | None = None
    section: str = ""
    ambiguous: list[AmbiguousAnswer] = field(default_factory=list)
    has_launched: bool = False
    lms_due: datetime | None = None
    reviews: dict[str, list[AnswerReview]] = field(default_factory=dict)
    copy_flags: list[CopyFlag] = field(default_factory=list)
    reported_seeds: list[dict[str, int]] = field(default_factory=list)
    lacks_diagnosis: bool = False
    lacks_slips: bool = False
    policy_history: list[tuple[StudentPolicy, float]] = field(default_factory=list)

    @property
    def student_policy(self) -> StudentPolicy:
        """The student's current extension, section and LMS due time."""
        return StudentPolicy(self.extension, self.section, self.lms_due)

    def with_past_policy(self, timestamp: float) -> GradeState:
        """Return a shallow copy with the `StudentPolicy` at `timestamp`, or self if unchanged."""
        for policy, replaced_at in self.policy_history:
            if timestamp < replaced_at:
                return replace(self, **vars(policy))
        return self

    def has_unsettled_answer(self, part: str) -> bool:
        """Return whether staff must still choose an answer to `part`, unless it is overridden."""
        is_unsettled = any(answer.part == part and not answer.decision for answer in self.ambiguous)
        return is_unsettled and part not in self.overrides

    def list_pending_parts(
        self, points: Mapping[str, float], window: SubmissionWindow
    ) -> list[str]:
        """Return the parts that have `points`, and await a mark or the choice of an answer."""
        return [
            part
            for part, part_points in points.items()
            if part_points
            and (self.get_unmarked_version(part, window) or self.has_unsettled_answer(part))
        ]

    def get_manual_score(self, part: str, submission_number: int) -> ManualScore | None:
        """Return the manual score for the version of `part` in that submission, if any."""
        scores = self.marks.get(part, ())
        return next((score for score in scores if score.number == submission_number), None)

    def get_review(self, part: str, submission_number: int) -> AnswerReview | None:
        """Return the review of the answer to `part` that was first in that submission, if any."""
        reviews = self.reviews.get(part, ())
        return next((review for review in reviews if review.number == submission_number), None)

    def get_unmarked_version(self, part: str, window: SubmissionWindow) -> ProseVersion | None:
        """Return the first version of a prose part that awaits a mark, unless it is overridden."""
        part_state = self.parts.get(part)
        if part_state is None or part_state.report.status != "pending" or part in self.overrides:
            return None
        for version in part_state.list_markable_versions(window):
            if self.get_manual_score(part, version.number) is None:
                return version
        return None
