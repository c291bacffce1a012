"""Recording of class files as submissions in a course. A preview is a dry run of the same code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from seedgrade.bulk.course_documents import CourseDocuments, DocumentSpool
from seedgrade.bulk.import_errors import ImportIssue
from seedgrade.bulk.importers.class_file import ClassFile, read_class
from seedgrade.bulk.importers.sources import FileInput
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.importers.timestamps import DateOrder
from seedgrade.bulk.results import ClassResults, GradedRow, find_answer_issues, mark_ambiguous_parts
from seedgrade.courses import Principal
from seedgrade.courses.domain.submission_result import format_late_note
from seedgrade.courses.progress import ProgressHandler, ignore_progress
from seedgrade.courses.services import CourseServices
from seedgrade.courses.submissions.submission_service import ClassFileRow, RecordingResult
from seedgrade.formatting import format_count, quote_value


@dataclass(frozen=True)
class RecordingOptions:
    """How to read and record class files.

    Attributes:
        mapping: Explicit column targets, as returned by `parse_mapping`.
        date_order: How to read a date such as 01/02/2027, if its file does not establish that.
        expected_version: The course version that a preview was based on.
        dry_run: Whether to store nothing.
    """

    mapping: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    expected_version: int | None = None
    dry_run: bool = False


@dataclass
class RecordedClass(ClassResults):
    """The rows that a recording accepts. Each report covers all the student's current answers."""

    recording: RecordingResult

    def describe_counts(self, dry_run: bool) -> str:
        """Summarize the numbers of new and repeated rows, as one or two sentences."""
        verb = "Would record" if dry_run else "Recorded"
        text = f"{verb} {format_count(self.recording.new_count, 'student')}."
        if repeated_count := len(self.recording.repeated_ids):
            text += f" {format_count(repeated_count, 'row was', 'rows were')} already recorded."
        return text


def record_class(
    services: CourseServices,
    principal: Principal,
    course_id: str,
    assignment_id: str,
    inputs: Iterable[FileInput],
    options: RecordingOptions,
    on_progress: ProgressHandler = ignore_progress,
) -> RecordedClass:
    """Store each student's row in `inputs` as their submission. Staff only."""
    # Both calls check authorization and existence before any file is parsed.
    students = services.roster.list_members(principal, course_id, "student")
    services.offerings.get_offering(principal, course_id, assignment_id)
    loaded_assignment = services.assignments.get_assignment(course_id, assignment_id)
    with DocumentSpool() as spool:
        class_file = read_class(
            loaded_assignment,
            inputs,
            mapping=options.mapping,
            roster=[
                StudentIdentity(student.id, student.name, student.email) for student in students
            ],
            on_document=spool.add_document,
            date_order=options.date_order,
        )
        recording = services.submissions.record_class_file(
            principal,
            course_id,
            assignment_id,
            _build_class_rows(class_file),
            expected_version=options.expected_version,
            dry_run=options.dry_run,
            on_progress=on_progress,
        )
        rows = [
            GradedRow(submission, recording.reports[student_id], change.after)
            for submission in class_file.submissions
            if (change := recording.score_changes.get(student_id := submission.student.id))
        ]
        if not options.dry_run:
            documents = CourseDocuments(services, principal, course_id, assignment_id)
            documents.store_documents(spool, [row.submission for row in rows], on_progress)
    issues = class_file.issues
    issues += [ImportIssue(rejected.location, rejected.message) for rejected in recording.problems]
    late_count = 0
    for row in rows:
        mark_ambiguous_parts(row.submission, row.report)
        penalty = recording.reports[row.student.id].late_penalty
        if penalty:
            late_count += 1
        # An issue for each late row would hide the issues that need action.
        notes = [note for note in row.report.notes if note != format_late_note(penalty)]
        issues += find_answer_issues(replace(row, report=replace(row.report, notes=notes)))
    if late_count:
        late_rows = format_count(late_count, "row is", "rows are")
        issues.append(ImportIssue("Deadline", f"{late_rows} late. The scores include the penalty."))
    parts = list(rows[0].report.parts) if rows else []
    return RecordedClass(loaded_assignment, rows, issues, parts, [], recording)


def _build_class_rows(class_file: ClassFile) -> list[ClassFileRow]:
    """Convert submissions to rows to record, and add an issue for each unusable timestamp.

    A row without a timestamp counts as on time. A row with an unusable one might be late, so it
    is skipped.
    """
    rows = []
    for submission in class_file.submissions:
        timestamp = submission.timestamp
        time = timestamp.time if timestamp else None
        if timestamp and time is None:
            if timestamp.detector.parse_candidates(timestamp.text):
                cause = "is ambiguous. Set the date order: day first or month first"
            else:
                cause = "is unreadable. Write it as 2027-01-31 14:05"
            text = quote_value(timestamp.text)
            message = f"Not recorded for {submission.student}: the time {text} {cause}."
            class_file.issues.append(ImportIssue(submission.location, message))
        else:
            rows.append(
                ClassFileRow(submission.student.id, submission.answers, time, submission.location)
            )
    return rows
