"""Which students have each diagnosed cause now, and which had it and no longer do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import GradedStudent
from seedgrade.grading.report import Certainty


@dataclass
class CauseStudent:
    """A student for whom a cause was the likeliest one in `parts`.

    `certainty` is "confirmed" if it was confirmed in any of them. `wrong_parts` are those of
    `parts` whose current answer is not correct, for this or any other reason.
    """

    student: str
    name: str
    certainty: Certainty
    parts: list[str]
    wrong_parts: list[str]


@dataclass
class CauseRecord:
    """A cause, the `students` whose current answers have it, and those who have `fixed` it."""

    id: str
    summary: str
    students: list[CauseStudent]
    fixed: list[CauseStudent]


@dataclass
class CauseSummary:
    """The numbers of `students` who still have a cause and who have `fixed` it, in `parts`."""

    id: str
    summary: str
    parts: list[str]
    students: int
    fixed: int


class StudentCause(NamedTuple):
    """A cause that was ever ranked first for a student. `is_current` is whether it still is."""

    id: str
    summary: str
    is_current: bool
    student: CauseStudent


def list_student_causes(
    config: OfferingConfig, student: GradedStudent, state: GradeState
) -> list[StudentCause]:
    """Return each cause that was ever ranked first for one of the student's answers."""
    past_parts, current_parts = defaultdict(list), defaultdict(list)
    summaries: dict[str, str] = {}
    confirmed_ids = set()
    for part in config.points:
        part_state = state.parts.get(part)
        if part_state is None or not part_state.causes:
            continue
        for cause_id, summary in part_state.causes.items():
            summaries.setdefault(cause_id, summary)
            past_parts[cause_id].append(part)
        confirmed_ids.update(part_state.confirmed_causes)
        for cause in part_state.report.causes[:1]:
            current_parts[cause.id].append(part)
            if cause.certainty == "confirmed":
                confirmed_ids.add(cause.id)
    causes = []
    for cause_id, summary in summaries.items():
        parts = current_parts.get(cause_id) or past_parts[cause_id]
        entry = CauseStudent(
            student=student.id,
            name=student.name,
            certainty="confirmed" if cause_id in confirmed_ids else "possible",
            parts=parts,
            wrong_parts=[part for part in parts if state.parts[part].report.status != "correct"],
        )
        causes.append(StudentCause(cause_id, summary, cause_id in current_parts, entry))
    return causes


def group_student_causes(causes: Iterable[StudentCause]) -> list[CauseRecord]:
    """Return one record for each cause, starting with the one that most students still have."""
    records: dict[str, CauseRecord] = {}
    for cause in causes:
        if cause.id not in records:
            records[cause.id] = CauseRecord(cause.id, cause.summary, [], [])
        record = records[cause.id]
        entries = record.students if cause.is_current else record.fixed
        entries.append(cause.student)
    return sorted(
        records.values(), key=lambda record: (-len(record.students), -len(record.fixed), record.id)
    )


def summarize_causes(
    config: OfferingConfig, records: Iterable[CauseRecord], certainty: Certainty
) -> list[CauseSummary]:
    """Count only the students with `certainty`, and order the causes by those counts."""
    summaries = []
    for record in records:
        current = [entry for entry in record.students if entry.certainty == certainty]
        fixed = [entry for entry in record.fixed if entry.certainty == certainty]
        if affected_parts := {part for entry in current + fixed for part in entry.parts}:
            parts = [part for part in config.points if part in affected_parts]
            summaries.append(
                CauseSummary(record.id, record.summary, parts, len(current), len(fixed))
            )
    return sorted(summaries, key=lambda cause: (-cause.students, -cause.fixed, cause.id))
