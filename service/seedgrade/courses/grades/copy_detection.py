"""Detection of answers that come from a classmate's personal seeds."""

import math
from collections import defaultdict
from contextlib import closing
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from reference.execution.runner import AnswerKey
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.copy_flag import CopyFlag
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.stored_formats import SUBMISSION_RESULT_FORMAT
from seedgrade.courses.grades.copied_slips import (
    WrongAnswer,
    diagnose_on_other_seeds,
    iter_slip_candidates,
)
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.queries import get_all_grade_records, save_grade_records
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.offerings.seeds import lacks_seeds
from seedgrade.courses.progress import ProgressHandler, iter_results
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.parsing.parsed_submission import ParsedSubmission
from seedgrade.store import submissions

# The family-wise error rate: the probability of any flag in a class where nobody copied.
FALSE_POSITIVE_RATE = 0.001
# The number of parts with credit on a route that confirms that a student used that route.
_MIN_PARTS_TO_CONFIRM_ROUTE = 3


def find_copy_flags(
    context: ServiceContext, records: CourseGradeRecords, on_progress: ProgressHandler
) -> list[CopyFlag]:
    """Return at most one flag for each student and classmate, the most significant first.

    Every wrong answer is examined, including those that a correct answer later replaced. It is
    compared with each classmate's answer key, and with the wrong answers that a slip explains on
    a classmate's seeds.
    """
    loaded_assignment = context.assignments.get_offered(records.config)
    names = {student.id: student.name for student in records.members.values()}
    states = {
        student.id: state
        for student, state in records.iter_states()
        if state.seeds and not lacks_seeds(loaded_assignment, state.seeds)
    }
    answer_sets, wrong_answers = _read_wrong_answers(context, loaded_assignment, records)
    if not answer_sets or not states:
        return []
    keys_by_student = {}
    futures = context.workers.submit_all(
        loaded_assignment, _compute_candidate_keys, states.values()
    )
    with closing(iter_results(futures)) as results:
        for student_id, answer_keys in zip(states, results, strict=True):
            keys_by_student[student_id] = answer_keys
            on_progress(len(keys_by_student), len(states))
    index = _AnswerKeyIndex(states, keys_by_student)
    comparison_count = len(answer_sets) * len(states)
    flags: dict[tuple[str, str], CopyFlag] = {}

    def add_match(
        student_id: str, classmate_id: str, parts: list[str], probability: float, slip: str = ""
    ) -> None:
        # The Bonferroni correction covers both comparisons of every pair.
        corrected_probability = 2 * comparison_count * probability
        existing_flag = flags.get((student_id, classmate_id))
        threshold = existing_flag.chance if existing_flag else FALSE_POSITIVE_RATE
        if corrected_probability <= threshold:
            flags[student_id, classmate_id] = CopyFlag(
                student=student_id,
                name=names[student_id],
                classmate=classmate_id,
                classmate_name=names[classmate_id],
                parts=parts,
                chance=corrected_probability,
                others_with_seeds=[
                    other for other in index.list_sharers(classmate_id) if other != classmate_id
                ],
                slip=slip,
            )

    # Grouped by classmate, so that the grader's cache entry for each set of seeds is reused.
    matches_by_classmate = defaultdict(list)
    for student_id, answers in answer_sets:
        if match := index.find_best_match(answers, student_id):
            classmate_id, parts = match
            matches_by_classmate[classmate_id].append((student_id, answers, parts))
    for classmate_id, matches in matches_by_classmate.items():
        for student_id, answers, parts in matches:
            probability = context.workers.submit(
                loaded_assignment, _compute_chance, answers, states[classmate_id].seeds
            ).result()
            on_progress(len(states), len(states))
            add_match(student_id, classmate_id, parts, probability)

    candidates = list(
        iter_slip_candidates(each for each in wrong_answers if each.student in states)
    )
    tasks = [
        (each.answers, states[each.student].seeds, states[each.classmate].seeds)
        for each in candidates
    ]
    slip_futures = context.workers.submit_all(loaded_assignment, diagnose_on_other_seeds, tasks)
    with closing(iter_results(slip_futures)) as slips:
        for candidate, slip in zip(candidates, slips, strict=True):
            on_progress(len(states), len(states))
            if slip:
                pair = candidate.student, candidate.classmate
                add_match(*pair, slip.parts, slip.chance, slip.summary)
    return sorted(flags.values(), key=lambda flag: (flag.chance, flag.student))


def store_copy_flags(
    context: ServiceContext, course_id: str, assignment_id: str, flags: list[CopyFlag]
) -> None:
    """Replace the offering's stored flags. Each is stored with both of its students."""
    flags_by_student = defaultdict(list)
    for flag in flags:
        flags_by_student[flag.student].append(flag)
        flags_by_student[flag.classmate].append(flag)
    with context.write_transaction(course_id) as connection:
        config = get_offering_config(connection, course_id, assignment_id)
        changed_records = []
        for student_id, record in get_all_grade_records(connection, config).items():
            if record.state.copy_flags != flags_by_student[student_id]:
                record.state.copy_flags = flags_by_student[student_id]
                changed_records.append(record)
        save_grade_records(connection, config, changed_records, context.now())


def _compute_chance(
    loaded_assignment: LoadedAssignment,
    answers: dict[str, ParsedAnswer],
    seeds: dict[str, int] | None,
) -> float:
    grader = loaded_assignment.grader
    return grader.compute_chance_match_probability(ParsedSubmission(answers), seeds)


def _read_wrong_answers(
    context: ServiceContext, loaded_assignment: LoadedAssignment, records: CourseGradeRecords
) -> tuple[list[tuple[str, dict[str, ParsedAnswer]]], list[WrongAnswer]]:
    """Return the enrolled students' wrong answers, as sets and singly.

    A set is a student's id and latest wrong answer to each part, whenever those answers change.
    """
    # A part that no seed changes has the same key for everybody, so it shows no copying.
    parts = loaded_assignment.assignment.computed_parts
    seeded_ids = {part.id for part in parts if part.step.seeded}
    config, answer_sets, wrong_answers = records.config, [], []
    latest_by_student: dict[str, dict[str, ParsedAnswer]] = defaultdict(dict)
    with context.database.read() as connection:
        for row in submissions.iter_submissions(connection, config.course, config.assignment):
            if row.student not in records.members:
                continue
            reports = SUBMISSION_RESULT_FORMAT.load(row.outcome).parts
            submission = loaded_assignment.grader.parse_answers(from_json(row.answers))
            merged_answers = latest_by_student[row.student].copy()
            for part, answer in submission.answers.items():
                if part in seeded_ids and part in reports and reports[part].status != "correct":
                    merged_answers[part] = answer
                    is_explained = reports[part].has_confirmed_cause
                    wrong_answers.append(WrongAnswer(row.student, part, answer, is_explained))
            if merged_answers != latest_by_student[row.student]:
                latest_by_student[row.student] = merged_answers
                answer_sets.append((row.student, merged_answers))
    return answer_sets, wrong_answers


def _compute_candidate_keys(
    loaded_assignment: LoadedAssignment, state: GradeState
) -> list[AnswerKey]:
    """Return a student's answer keys on their confirmed routes or, more slowly, on all routes."""
    if loaded_assignment.grader.source.seed_pool is not None:
        return loaded_assignment.grader.compute_route_keys(state.seeds)  # They are only looked up.
    confirmed_routes = []
    for route in state.routes:
        credited_parts = [part for part in state.parts.values() if route in part.credits]
        if len(credited_parts) >= _MIN_PARTS_TO_CONFIRM_ROUTE:
            confirmed_routes.append(route)
    seed_items = tuple((state.seeds or {}).items())
    return _compute_answer_keys(loaded_assignment, seed_items, tuple(confirmed_routes))


@lru_cache(maxsize=2000)
def _compute_answer_keys(
    loaded_assignment: LoadedAssignment,
    seed_items: tuple[tuple[str, int], ...],
    routes: tuple[str, ...],
) -> list[AnswerKey]:
    try:
        return loaded_assignment.grader.compute_route_keys(dict(seed_items), routes)
    except Exception:
        # The author's code fails on these seeds. The search of all routes skips those that fail.
        return _compute_answer_keys(loaded_assignment, seed_items, ()) if routes else []


class _AnswerKeyIndex:
    """The class's answer keys, one per row, indexed to avoid comparing every pair of students.

    Students who share their seeds share their rows, which are attributed to the first of them.
    For each part, the rows are sorted by their first value, for binary search.
    """

    def __init__(
        self, states: dict[str, GradeState], keys_by_student: dict[str, list[AnswerKey]]
    ) -> None:
        self._student_ids: list[str] = []
        self._rows_by_student: dict[str, list[int]] = defaultdict(list)
        self._sharers: dict[str, list[str]] = {}
        sharers_by_seeds: dict[frozenset[tuple[str, int]], list[str]] = defaultdict(list)
        answer_keys: list[AnswerKey] = []
        for student_id, state in states.items():
            sharers = sharers_by_seeds[frozenset((state.seeds or {}).items())]
            sharers.append(student_id)
            self._sharers[student_id] = sharers
            if len(sharers) > 1:
                self._rows_by_student[student_id] = self._rows_by_student[sharers[0]]
                continue
            for answer_key in keys_by_student[student_id]:
                self._rows_by_student[student_id].append(len(answer_keys))
                self._student_ids.append(student_id)
                answer_keys.append(answer_key)
        self._sorted_parts = {}
        for part in answer_keys[0] if answer_keys else ():
            values = np.array([answer_key[part] for answer_key in answer_keys], dtype=float)
            row_order = np.argsort(values[:, 0])
            self._sorted_parts[part] = row_order, np.asfortranarray(values[row_order])

    def list_sharers(self, student_id: str) -> list[str]:
        """Return the students who have the same seeds as `student_id`, including that student."""
        return self._sharers[student_id]

    def find_best_match(
        self, answers: dict[str, ParsedAnswer], student_id: str
    ) -> tuple[str, list[str]] | None:
        """Return the classmate whose key matches with the highest surprisal, and those parts."""
        if not self._student_ids:
            return None
        rows_by_part = {
            part: self._find_matching_rows(part, answer) for part, answer in answers.items()
        }
        surprisal = np.zeros(len(self._student_ids))
        for rows in rows_by_part.values():
            if len(rows):
                surprisal[rows] += math.log(len(surprisal) / len(rows))
        surprisal[self._rows_by_student[student_id]] = 0
        best_row = int(surprisal.argmax())
        if surprisal[best_row] <= 0:
            return None
        parts = [part for part in self._sorted_parts if best_row in rows_by_part.get(part, ())]
        return self._student_ids[best_row], parts

    def _find_matching_rows(self, part: str, answer: ParsedAnswer) -> NDArray[np.intp]:
        row_order, values = self._sorted_parts[part]
        lower, upper = np.array(answer.ranges).T
        first_values = values[:, 0]
        candidates = slice(
            first_values.searchsorted(lower[0]), first_values.searchsorted(upper[0], "right")
        )
        is_match = ((lower <= values[candidates]) & (values[candidates] <= upper)).all(axis=1)
        rows: NDArray[np.intp] = row_order[candidates][is_match]
        return rows
