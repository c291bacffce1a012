"""Read access to current grades."""

from collections.abc import Iterator
from dataclasses import dataclass

from seedgrade.courses.access import Principal, require_staff, resolve_student_id
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import Offering, OfferingConfig
from seedgrade.courses.domain.scoring import Grade, build_grade
from seedgrade.courses.errors import InvalidValueError
from seedgrade.courses.grades.grade_records import GradeRecord
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.courses.offerings.offering_access import get_readable_config
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.queries import get_active_students, get_member
from seedgrade.store import grade_records
from seedgrade.store.grade_records import GradeRecordRow
from seedgrade.store.members import Member


@dataclass
class Gradebook:
    """Every enrolled student's grade, sorted by id. A student with nothing graded has no score."""

    offering: Offering
    grades: list[Grade]


@dataclass
class CourseGradeRecords:
    """A consistent snapshot of an offering, its enrolled students and their unparsed grade rows."""

    config: OfferingConfig
    members: dict[str, Member]
    rows: dict[str, GradeRecordRow]

    @classmethod
    def load(
        cls,
        context: ServiceContext,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        section: str | None = None,
    ) -> CourseGradeRecords:
        """Read the snapshot in three queries, regardless of class size. Staff only.

        `section` restricts the students to one section.
        """
        require_staff(principal, course_id)
        with context.database.snapshot() as connection:
            config = get_offering_config(connection, course_id, assignment_id)
            students = get_active_students(connection, course_id, section)
            rows = grade_records.select_records(connection, course_id, assignment_id)
        return cls(config, students, rows)

    def iter_states(self) -> Iterator[tuple[Member, GradeState]]:
        """Yield each enrolled student with their grade state.

        States are parsed lazily: with a whole class's states in memory, garbage collection
        dominates the running time.
        """
        for student_id, student in self.members.items():
            yield student, GradeRecord.from_row(student_id, self.rows.get(student_id)).state


class GradeService:
    """Reads the grades of a class or of one student."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def get_gradebook(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> Gradebook:
        """Return every enrolled student's grade, or those of one section. Staff only."""
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        config = records.config
        grades = [build_grade(config, student, state) for student, state in records.iter_states()]
        return Gradebook(config.build_offering(GradeState(), self._context.now()), grades)

    def get_gradebook_for_export(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> tuple[Gradebook, dict[str, list[str]]]:
        """Return the gradebook, and by student id the parts that make an exported score wrong.

        Those are the ambiguous answers, and the unmarked answers to a part whose marking has
        begun. A part with no marks is missing from every score alike, and is marked in the LMS.
        """
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        grades = []
        marked_parts: set[str] = set()
        ambiguous_answers: set[tuple[str, str]] = set()
        for student, state in records.iter_states():
            grades.append(build_grade(records.config, student, state))
            marked_parts.update(part for part, marks in state.marks.items() if marks)
            ambiguous_answers.update(
                (student.id, part)
                for part in grades[-1].pending
                if state.has_unsettled_answer(part)
            )
        pending_parts = {
            grade.student: [
                part
                for part in grade.pending
                if part in marked_parts or (grade.student, part) in ambiguous_answers
            ]
            for grade in grades
        }
        offering = records.config.build_offering(GradeState(), self._context.now())
        return Gradebook(offering, grades), pending_parts

    def get_grade(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None = None,
    ) -> Grade:
        """Return a student's own grade or, for staff, the grade of `student_id`."""
        student_id = resolve_student_id(principal, course_id, student_id)
        if student_id is None:
            raise InvalidValueError("Name a student.")
        with self._context.database.read() as connection:
            config = get_readable_config(
                connection, principal, course_id, assignment_id, self._context.now()
            )
            student = get_member(connection, course_id, student_id, "student")
            state = get_grade_record(connection, config, student_id).state
        return build_grade(config, student, state)
