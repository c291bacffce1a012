"""Detection of wrong answers that a slip explains on a classmate's seeds, and not on one's own."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from seedgrade.catalog import LoadedAssignment
from seedgrade.formatting import capitalize_sentence
from seedgrade.grading.equal_answers import group_equal_answers
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.parsing.parsed_submission import ParsedSubmission

# Each candidate costs two diagnoses, and only the closest classmates can be the source.
_MAX_CANDIDATES_PER_STUDENT = 3


@dataclass
class WrongAnswer:
    """A wrong answer to a seeded part. `is_explained` if it had a confirmed cause."""

    student: str
    part: str
    answer: ParsedAnswer
    is_explained: bool


@dataclass
class SlipCandidate:
    """A student's unexplained `answers` that equal explained answers of `classmate`."""

    student: str
    classmate: str
    answers: dict[str, ParsedAnswer]


@dataclass
class CopiedSlip:
    """A slip that gives the answers to `parts`, and the probability that it does so by chance."""

    summary: str
    parts: list[str]
    chance: float


def iter_slip_candidates(wrong_answers: Iterable[WrongAnswer]) -> Iterator[SlipCandidate]:
    """Yield the pairs of students that `diagnose_on_other_seeds` should examine."""
    answers_by_part = defaultdict(list)
    for wrong_answer in wrong_answers:
        answers_by_part[wrong_answer.part].append(wrong_answer)
    shared: dict[str, dict[str, dict[str, ParsedAnswer]]] = defaultdict(lambda: defaultdict(dict))
    for part, part_answers in answers_by_part.items():
        for group in group_equal_answers(part_answers, attrgetter("answer")):
            owner_ids = sorted({entry.student for entry in group if entry.is_explained})
            for entry in group:
                if entry.student not in owner_ids:
                    for owner_id in owner_ids:
                        shared[entry.student][owner_id][part] = entry.answer
    for student_id, answers_by_owner in shared.items():
        candidates = [
            SlipCandidate(student_id, owner_id, answers)
            for owner_id, answers in answers_by_owner.items()
            # In a large class, one count table or choice often equals somebody else's by chance.
            if len(answers) > 1 or _count_digits(answers)
        ]
        candidates.sort(key=lambda each: (-_count_digits(each.answers), -len(each.answers)))
        yield from candidates[:_MAX_CANDIDATES_PER_STUDENT]


def diagnose_on_other_seeds(
    loaded_assignment: LoadedAssignment,
    task: tuple[dict[str, ParsedAnswer], dict[str, int] | None, dict[str, int] | None],
) -> CopiedSlip | None:
    """Return the most significant slip that explains the answers on the classmate's seeds only.

    Args:
        loaded_assignment: The offered assignment.
        task: The student's answers, the student's seeds and the classmate's seeds.
    """
    answers, own_seeds, classmate_seeds = task
    grader = loaded_assignment.grader
    # A slip such as using the handout's seeds gives everybody the same numbers.
    own_reports = grader.grade(ParsedSubmission(answers), own_seeds).parts
    own_slip_ids = {cause.id for report in own_reports.values() for cause in report.causes}
    unexplained = ParsedSubmission(
        {part: answers[part] for part in answers if not own_reports[part].has_confirmed_cause}
    )
    matches = [
        match
        for match in grader.list_confirmed_matches(unexplained, classmate_seeds)
        if match.slip.id not in own_slip_ids
    ]
    if not matches:
        return None
    best = max(matches, key=attrgetter("corrected_surprisal"))
    return CopiedSlip(
        summary=capitalize_sentence(best.slip.summary.rstrip(",")),
        parts=[part.id for part in grader.assignment.computed_parts if part in best.values],
        chance=math.exp(-best.corrected_surprisal),
    )


def _count_digits(answers: dict[str, ParsedAnswer]) -> int:
    """Return the total significant digits. Counts and choices have none."""
    return sum(sum(answer.digits) for answer in answers.values())
