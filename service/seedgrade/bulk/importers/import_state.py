"""The state that accumulates while a class's files are imported."""

from dataclasses import dataclass, field, replace
from typing import Any

from seedgrade.bulk.import_errors import ImportIssue, replace_control_characters
from seedgrade.bulk.importers.answers.column_matching import ColumnMatcher, ColumnTarget
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.submissions import ImportedSubmission
from seedgrade.errors import UserError

MAX_SUBMISSIONS = 150_000  # Grading this many stays within 500 MB.


@dataclass
class ImportState:
    """The submissions, issues and part ids found so far in one import."""

    column_matcher: ColumnMatcher
    submissions: list[ImportedSubmission] = field(default_factory=list)
    issues: list[ImportIssue] = field(default_factory=list)
    parts: set[str] = field(default_factory=set)

    def add_submission(self, submission: ImportedSubmission) -> None:
        """Append `submission`.

        Raises:
            UserError: If the import already has `MAX_SUBMISSIONS`.
        """
        if len(self.submissions) == MAX_SUBMISSIONS:
            limit = f"The limit for one run is {MAX_SUBMISSIONS:,} submissions."
            raise UserError(
                replace_control_characters(
                    f"{submission.location}: {limit} Grade the class in batches."
                )
            )
        self.submissions.append(submission)

    def report_issue(self, location: str, message: str) -> None:
        """Record a recoverable issue at `location`."""
        self.issues.append(ImportIssue(location, message))

    def register_parts(self, answers: dict[str, Any]) -> None:
        """Record the parts that the keys of `answers` refer to."""
        self.parts.update(filter(None, map(self.column_matcher.resolve_part_id, answers)))


@dataclass(frozen=True)
class FileOwner:
    """The student that a file's name identifies.

    A name assigned by an LMS is authoritative: it overrides any student declared inside the file.
    """

    student: StudentIdentity
    is_authoritative: bool = False


def resolve_student(
    declared: StudentIdentity | None, owner: FileOwner | None
) -> StudentIdentity | None:
    """Choose between the student `declared` in a row or record and the file's `owner`.

    An authoritative owner takes precedence. Otherwise a declared student id does. An owner
    identified only by an id gains the declared name and email.
    """
    if owner is None or (declared and declared.has_own_id and not owner.is_authoritative):
        return declared
    if (
        declared
        and not owner.student.lms_id
        and (owner.is_authoritative or owner.student.id.isdecimal())
    ):
        return replace(owner.student, name=declared.name, email=declared.email)
    return owner.student if owner.is_authoritative or not declared else declared


def set_answer(answers: dict[str, Any], target: ColumnTarget, value: object) -> None:
    """Store `value` in `answers` under the target's part and, if it has one, its label."""
    if target.label is None:
        answers[target.part] = value
    else:
        answers.setdefault(target.part, {})[target.label] = value
