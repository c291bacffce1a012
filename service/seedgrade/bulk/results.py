"""Grading of an imported class file."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from seedgrade.bulk.documents import PartContent
from seedgrade.bulk.import_errors import ImportIssue
from seedgrade.bulk.importers.class_file import ClassFile
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.submissions import ImportedSubmission
from seedgrade.catalog import LoadedAssignment
from seedgrade.formatting import format_list
from seedgrade.grading.grader import ScoringOptions
from seedgrade.grading.parsing.numbers import is_number
from seedgrade.grading.parsing.uploads import is_unused_upload
from seedgrade.grading.report import PartReport, Report


@dataclass(slots=True)
class GradedRow:
    """One student's submission and report.

    Equal `PartReport` objects are shared between rows, so they must not be mutated.

    Attributes:
        course_score: For a row recorded in a course, the score that counts there.
    """

    submission: ImportedSubmission
    report: Report
    course_score: float | None = None

    @property
    def score(self) -> float:
        """The score that counts, which in a course includes late penalties and best attempts."""
        return self.report.score if self.course_score is None else self.course_score

    @property
    def student(self) -> StudentIdentity:
        """The student who made the submission."""
        return self.submission.student

    @property
    def is_blank(self) -> bool:
        """Whether every part is missing, as in an unfilled row of a class list."""
        return all(part_report.status == "missing" for part_report in self.report.parts.values())


@dataclass
class ClassResults:
    """The graded rows of a class file, and the issues found in importing and grading it.

    `parts` are the graded part ids. `omitted_parts` are absent from the files, and are excluded
    from every total.
    """

    loaded_assignment: LoadedAssignment
    rows: list[GradedRow]
    issues: list[ImportIssue]
    parts: list[str]
    omitted_parts: list[str]


def grade_class(
    loaded_assignment: LoadedAssignment,
    class_file: ClassFile,
    *,
    get_seeds: Callable[[str], Mapping[str, int] | None] | None = None,
    scoring: ScoringOptions | None = None,
    on_progress: Callable[[], None] | None = None,
) -> ClassResults:
    """Grade every submission in `class_file` on the parts that the file contains.

    Args:
        loaded_assignment: The assignment to grade against.
        class_file: The imported submissions.
        get_seeds: Maps a student id to personal seeds. By default the handout's seeds are used.
        scoring: An offering's points and graded parts. By default the assignment's are used.
        on_progress: Called after each student is graded.
    """
    scoring = scoring or ScoringOptions()
    scored_parts = [
        part_id
        for part_id in loaded_assignment.assignment.parts
        if scoring.parts is None or part_id in scoring.parts
    ]
    parts = [part for part in scored_parts if part in class_file.parts]
    scoring = replace(scoring, parts=frozenset(parts))
    rows, issues = [], list(class_file.issues)
    # Equal part reports are interned, to limit the memory of a large class.
    interned_reports: dict[tuple[object, ...], PartReport] = {}
    for submission in class_file.submissions:
        seeds = get_seeds(submission.student.id) if get_seeds else None
        report = loaded_assignment.grader.grade(submission.answers, seeds, scoring)
        mark_ambiguous_parts(submission, report)
        for part, part_report in report.parts.items():
            causes = [(cause.id, cause.certainty, cause.message) for cause in part_report.causes]
            key = (part, part_report.status, part_report.score, part_report.feedback, *causes)
            report.parts[part] = interned_reports.setdefault(key, part_report)
        rows.append(GradedRow(submission, report))
        issues += find_answer_issues(rows[-1])
        if on_progress:
            on_progress()
    all_parts = loaded_assignment.assignment.parts
    omitted_parts = [
        part_id
        for part_id in scored_parts
        if part_id not in parts and not is_unused_upload(all_parts[part_id])
    ]
    return ClassResults(loaded_assignment, rows, issues, parts, omitted_parts)


def find_answer_issues(row: GradedRow) -> Iterator[ImportIssue]:
    """Yield an issue for each invalid or ambiguous answer, and for each note on the row."""
    document = row.submission.document
    for part, part_report in row.report.parts.items():
        if part_report.status == "invalid":
            message = f"{row.student}, part {part}: {part_report.feedback}"
            yield ImportIssue(_locate_answer(row.submission, part), message)
        elif document and part in document.ambiguous and part_report.status == "pending":
            message = f"{row.student}, part {part}: {_describe_ambiguity(document.ambiguous[part])}"
            yield ImportIssue(row.submission.location, message)
    for note in [*row.report.notes, *(document.notes if document else ())]:
        yield ImportIssue(row.submission.location, f"{row.student}: {note}")


def mark_ambiguous_parts(submission: ImportedSubmission, report: Report) -> None:
    """Make each part `pending` whose answer a person must choose, if it is worth any points."""
    for part in submission.document.ambiguous if submission.document else ():
        if part in report.parts and (max_score := report.parts[part].max_score):
            feedback = "It isn't clear which output is the answer, so a person will decide."
            report.parts[part] = PartReport("pending", 0.0, max_score, feedback)


def _describe_ambiguity(content: PartContent) -> str:
    candidates = [f"[{candidate.describe_values()}]" for candidate in content.candidates]
    if not candidates:
        return content.ambiguity
    return f"{content.ambiguity} It could be {format_list(candidates, 'or')}."


def _locate_answer(submission: ImportedSubmission, part: str) -> str:
    """Describe the part's non-numeric cells, or all of its cells if there are none."""
    locations = submission.answer_locations.get(part)
    if not locations:
        return submission.location
    values = submission.answers.get(part)
    invalid_locations = [
        location
        for label, location in locations.items()
        if label and isinstance(values, dict) and not is_number(values.get(label))
    ]
    cells = format_list(invalid_locations or locations.values())
    return f"{submission.file if cells.startswith('row') else submission.location}, {cells}"
