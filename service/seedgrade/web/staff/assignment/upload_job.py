"""The background job behind the upload page, which checks or records class files."""

from dataclasses import dataclass, field

from seedgrade.bulk.course_recording import RecordingOptions, record_class
from seedgrade.bulk.import_errors import ColumnMappingIssue, ImportIssue, InvalidFileError
from seedgrade.bulk.results import GradedRow, find_answer_issues
from seedgrade.bulk.summary import ClassSummary, summarize_class
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.jobs.job_types import JobRun, define_job
from seedgrade.courses.submissions.submission_service import RecordingResult


@dataclass(frozen=True)
class ClassUploadRequest:
    """The uploaded files, each a name and its content, and how to record them.

    Attributes:
        headings: The heading of each column in `options.mapping`, by mapping key.
    """

    files: list[tuple[str, bytes]]
    options: RecordingOptions
    headings: dict[str, str]


@dataclass(frozen=True)
class ClassUploadRow:
    """One accepted row, as the page lists it.

    Attributes:
        pending_parts: The parts that score 0 until staff mark or settle them.
        notes: What could not be read from the row's document.
    """

    name: str
    location: str
    change: ScoreChange
    late_penalty: float
    is_repeated: bool
    pending_parts: list[str]
    notes: list[str]


@dataclass
class ClassUploadResult:
    """What the page shows after a check or a recording.

    Attributes:
        version: The course's version before the files were graded.
        headings: The heading of each column that is mapped or needs to be, by mapping key.
        error: Why the files can't be used at all. `summary` is then None.
    """

    options: RecordingOptions
    version: int
    headings: dict[str, str]
    error: str = ""
    issues: list[ImportIssue] = field(default_factory=list)
    rows: list[ClassUploadRow] = field(default_factory=list)
    summary: ClassSummary | None = None

    def add_issue(self, issue: ImportIssue) -> None:
        """Add `issue`. A mapping issue adds its columns, and loses its command-line advice."""
        if isinstance(issue, ColumnMappingIssue):
            self.headings = issue.columns | self.headings
            issue = ImportIssue(issue.where, issue.cause)
        self.issues.append(issue)


@define_job("class-upload", "Grading the files")
def class_upload_job(run: JobRun, arguments: ClassUploadRequest) -> ClassUploadResult:
    """Check or record the files. A rerun is harmless, because a repeated row is stored once."""
    version = run.services.courses.get_version(run.principal, run.course_id)
    result = ClassUploadResult(arguments.options, version, arguments.headings)
    try:
        recorded = record_class(
            run.services,
            run.principal,
            run.course_id,
            run.assignment_id,
            arguments.files,
            arguments.options,
            run.report_progress,
        )
    except InvalidFileError as error:
        result.add_issue(error.issue)
        issue = result.issues.pop()
        result.error = f"{issue.where}: {issue.message}"
        return result
    # A graded document's issues go in its own row, where they can't hide an ungraded file's.
    other_issues = {(issue.where, issue.message): issue for issue in recorded.issues}
    for row in recorded.rows:
        own_issues = find_answer_issues(row) if row.submission.document else ()
        row_issues = []
        for issue in own_issues:
            if other_issues.pop((issue.where, issue.message), None):
                row_issues.append(issue)
        result.rows.append(_build_row(row, recorded.recording, row_issues))
    for issue in other_issues.values():
        result.add_issue(issue)
    result.summary = summarize_class(recorded)
    return result


def _build_row(
    row: GradedRow, recording: RecordingResult, issues: list[ImportIssue]
) -> ClassUploadRow:
    student_id = row.student.id
    notes = [issue.message.removeprefix(str(row.student)).lstrip(",: ") for issue in issues]
    return ClassUploadRow(
        name=row.student.name,
        location=row.submission.location,
        change=recording.score_changes[student_id],
        late_penalty=recording.reports[student_id].late_penalty,
        is_repeated=student_id in recording.repeated_ids,
        pending_parts=[
            part_id
            for part_id, report in row.report.parts.items()
            if report.status == "pending" and report.max_score
        ],
        notes=[note[:1].upper() + note[1:] for note in notes],
    )
