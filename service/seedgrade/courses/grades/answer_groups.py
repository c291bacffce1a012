"""Wrong answers that several students share and that no confirmed cause explains."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from seedgrade.courses.domain.answer_admission import parse_stored_answers
from seedgrade.courses.domain.grade_state import GradeState, PartState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import Grade
from seedgrade.grading.equal_answers import group_equal_answers
from seedgrade.grading.grader import Grader
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.scores import scale_points

MIN_GROUP_SIZE = 2


@dataclass
class UnexplainedAnswer:
    """A student's current answer, first sent in their submission `number`.

    `score` is what the part counts towards their grade. `points` and `comment` are what staff
    have given this answer, if anything.
    """

    student: str
    name: str
    number: int
    answer: Any
    score: float
    points: float | None
    comment: str


@dataclass
class AnswerGroup:
    """The `answers` to `part` that are equal up to rounding. `answer` is the most precise."""

    part: str
    answer: Any
    answers: list[UnexplainedAnswer]

    def count_reviewed_answers(self) -> int:
        """Return the number of answers that staff have given credit or a comment."""
        return sum(1 for answer in self.answers if answer.points is not None or answer.comment)


class UngroupedAnswer(NamedTuple):
    """An unexplained answer to `part`, with its `parsed` values."""

    part: str
    entry: UnexplainedAnswer
    parsed: ParsedAnswer


def list_unexplained_answers(
    config: OfferingConfig, grader: Grader, grade: Grade, state: GradeState
) -> list[UngroupedAnswer]:
    """Return each of a student's current answers that is wrong and has no confirmed cause."""
    answers = []
    for part, part_state in state.parts.items():
        report = part_state.report
        if report.status not in ("incorrect", "partial") or report.has_confirmed_cause:
            continue
        if part not in config.points or part not in grader.assignment.parts:
            continue
        stored = parse_stored_answers(grader, {part: part_state}).get(part)
        if stored is None or not _has_wrong_value(stored.parsed, part_state):
            continue
        entry = UnexplainedAnswer(
            student=grade.student,
            name=grade.name,
            number=part_state.number,
            answer=part_state.answer,
            score=grade.parts[part],
            points=None,
            comment="",
        )
        if review := state.get_review(part, part_state.number):
            entry.comment = review.comment
            if review.fraction is not None:
                entry.points = scale_points(config.points[part], review.fraction)
        answers.append(UngroupedAnswer(part, entry, stored.parsed))
    return answers


def group_answers(grader: Grader, answers: Iterable[UngroupedAnswer]) -> list[AnswerGroup]:
    """Return the groups of at least `MIN_GROUP_SIZE` students, the largest first."""
    answers_by_part = defaultdict(list)
    for answer in answers:
        answers_by_part[answer.part].append(answer)
    groups = []
    for part in grader.assignment.computed_parts:
        for members in group_equal_answers(answers_by_part[part.id], attrgetter("parsed")):
            if len(members) >= MIN_GROUP_SIZE:
                entries = sorted((member.entry for member in members), key=_get_sort_key)
                groups.append(AnswerGroup(part.id, members[0].entry.answer, entries))
    return sorted(groups, key=lambda group: -len(group.answers))


def _get_sort_key(entry: UnexplainedAnswer) -> str:
    return (entry.name or entry.student).casefold()


def _has_wrong_value(answer: ParsedAnswer, part_state: PartState) -> bool:
    """Return False if omitted labels are the only reason that the answer lacks full credit."""
    label_count = len(answer.values)
    if None not in answer.values:
        return True
    return round(part_state.report.score * label_count) < label_count - answer.values.count(None)
