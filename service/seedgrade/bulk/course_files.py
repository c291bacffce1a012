"""Import and export of a course's rosters, class files, tokens and grades."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from seedgrade.bulk.course_recording import RecordedClass, RecordingOptions, record_class
from seedgrade.bulk.exporters.gradebooks import (
    GradebookEntry,
    GradebookFile,
    describe_unmarked_parts,
    fill_gradebook,
)
from seedgrade.bulk.exporters.spreadsheets import CellValue, render_table
from seedgrade.bulk.import_errors import ImportIssue
from seedgrade.bulk.importers.rosters import read_roster
from seedgrade.bulk.importers.sources import FileInput
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.courses import Grade, Principal
from seedgrade.courses.access import require_staff
from seedgrade.courses.membership.roster import EnrolledMember, RosterUpdate
from seedgrade.courses.membership.roster_plan import MemberDetails, RosterOptions
from seedgrade.courses.services import CourseServices
from seedgrade.settings import LOCAL_URL

TableFormat = Literal["csv", "xlsx"]


@dataclass(frozen=True)
class CourseFileService:
    """File operations on one course for one principal. The course services check authorization."""

    services: CourseServices
    principal: Principal
    course_id: str

    def read_people(self, roster: FileInput) -> tuple[list[MemberDetails], list[ImportIssue]]:
        """Return the students in the file `roster`, and the issues found in it."""
        require_staff(self.principal, self.course_id)
        roster_file = read_roster(roster)
        sections = roster_file.sections
        people = [
            MemberDetails(student.id, student.name, student.email, sections.get(student.id))
            for student in roster_file.students
        ]
        return people, roster_file.issues

    def import_roster(
        self,
        roster: FileInput,
        options: RosterOptions | None = None,
        expected_version: int | None = None,
        dry_run: bool = False,
    ) -> tuple[RosterUpdate, list[ImportIssue]]:
        """Apply the file `roster`; see `RosterService.update_roster`.

        The issues include each row that was left out as a duplicate, a conflict or staff.
        """
        people, issues = self.read_people(roster)
        update = self.services.roster.update_roster(
            self.principal, self.course_id, people, options, expected_version, dry_run
        )
        issues += [
            ImportIssue(row.id, f"Left out. {row.reason}")
            for row in update.rows
            if row.reason and not row.applied
        ]
        return update, issues

    def export_tokens(
        self, enrolled: Iterable[EnrolledMember], format: TableFormat, base_url: str = LOCAL_URL
    ) -> bytes:
        """Return a table of tokens and sign-in links, for a mail merge.

        Both cells are empty for a member who already had a token.
        """
        build_link = self.services.accounts.build_sign_in_link
        rows = (
            [
                member.id,
                member.name,
                member.email,
                member.token,
                member.token and build_link(member.token, base_url),
            ]
            for member in enrolled
        )
        return render_table(["id", "name", "email", "token", "sign_in_link"], rows, format)

    def record_submissions(
        self,
        assignment_id: str,
        inputs: Iterable[FileInput],
        options: RecordingOptions | None = None,
    ) -> RecordedClass:
        """Store each student's row as a submission, or preview that; see `record_class`."""
        return record_class(
            self.services,
            self.principal,
            self.course_id,
            assignment_id,
            inputs,
            options or RecordingOptions(),
        )

    def export_grades(
        self, assignment_id: str, format: TableFormat, section: str | None = None
    ) -> bytes:
        """Return a table of current grades. The score is empty for a student with no submission."""
        gradebook = self.services.grades.get_gradebook(
            self.principal, self.course_id, assignment_id, section
        )
        parts = list(gradebook.offering.points)
        header = ["student", "name", "email", "score", "max_score"]
        header += [f"{part}_score" for part in parts]
        header += ["unmarked", "submissions", "last_submitted_at", "days_late", "overridden"]
        return render_table(
            header, (_build_grade_row(grade, parts) for grade in gradebook.grades), format
        )

    def export_gradebook(
        self,
        assignment_id: str,
        export: FileInput,
        column: str | None = None,
        out_of: float | None = None,
        section: str | None = None,
        include_pending: bool = False,
    ) -> GradebookFile:
        """Fill the LMS gradebook `export` with the current grades; see `fill_gradebook`."""
        gradebook, pending_parts = self.services.grades.get_gradebook_for_export(
            self.principal, self.course_id, assignment_id, section
        )
        entries = [
            GradebookEntry(
                StudentIdentity(grade.student, grade.name, grade.email),
                grade.score or 0,
                grade.max_score,
                pending_parts[grade.student],
            )
            for grade in gradebook.grades
            if grade.score is not None or pending_parts[grade.student]
        ]
        names = (assignment_id, gradebook.offering.title)
        gradebook_file = fill_gradebook(
            export,
            entries,
            assignment_names=names,
            column=column,
            out_of=out_of,
            include_pending=include_pending,
        )
        gradebook_file.notes += describe_unmarked_parts(
            part
            for grade in gradebook.grades
            for part in grade.pending
            if part not in pending_parts[grade.student]
        )
        return gradebook_file


def _build_grade_row(grade: Grade, parts: Sequence[str]) -> list[CellValue]:
    last_submitted_at = grade.last_submitted_at
    return [
        grade.student,
        grade.name,
        grade.email,
        grade.score,
        grade.max_score,
        *(None if grade.score is None else grade.parts.get(part) for part in parts),
        " ".join(grade.pending),
        grade.submissions,
        last_submitted_at.isoformat(timespec="seconds") if last_submitted_at else None,
        grade.days_late,
        "yes" if grade.overridden else "",
    ]
