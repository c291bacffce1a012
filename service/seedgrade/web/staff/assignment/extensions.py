"""Endpoints that grant and revoke extensions: extra time or attempts for one student."""

from fastapi import APIRouter, Response

from seedgrade.bulk.importers.students.student_matching import StudentIdentity, StudentMatcher
from seedgrade.courses import ConflictError, Extension, ExtensionInput
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.versions import StaleVersionError
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.forms import InvalidFieldError
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)

router = APIRouter(prefix=ASSIGNMENT_PATH + "/extensions")


@router.get("")
def show_extensions(context: AssignmentContextDep, student: str = "", revoke: str = "") -> Response:
    """Show all extensions, and a form that is prefilled with that of `student`, if any.

    `revoke` is the id of a student, and asks for confirmation to revoke their extension.
    """
    services = context.services
    offering_key = (context.principal, context.course_id, context.assignment_id)
    statuses = services.extensions.list_extension_statuses(*offering_key)
    revocation = None
    if revoke in statuses:
        revocation = ScoreChange(
            revoke,
            before=services.grades.get_grade(*offering_key, student_id=revoke).score,
            after=services.extensions.revoke_extension(*offering_key, revoke, dry_run=True).score,
        )
    return context.render_page(
        "assignment/extensions.html",
        statuses=dict(context.filter_by_section(statuses.items(), lambda item: item[0])),
        names=context.get_student_names(),
        student_id=student,
        current=statuses[student].extension if student in statuses else Extension(),
        is_editing=student in statuses,
        revocation=revocation,
    )


@router.post("")
def grant_extension(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Grant an extension. An existing one is replaced only if the form was opened to edit it."""
    form = context.bind_form("extension", form_data)
    student_id = ""
    with form:
        student_id = _resolve_student_id(context, form.get_text("student").strip())
        extension = ExtensionInput.from_fields(
            days=form.parse_integer("days", "Extra days") or 0,
            due=form.parse_datetime("due", "New due time"),
            attempts=form.parse_integer("attempts", "Extra attempts") or 0,
            reason=form.get_text("reason"),
        ).to_extension()
        try:
            context.services.extensions.grant_extension(
                context.principal,
                context.course_id,
                context.assignment_id,
                student_id,
                extension,
                replace_existing=form.get_text("changing") == student_id,
                expected_version=form.parse_version(),
            )
        except StaleVersionError:
            raise
        except ConflictError as error:
            message = f"{error} Choose Change beside it to edit it."
            raise InvalidFieldError("student", message) from None
        return context.redirect_to("extensions", flash_key="extended")
    return show_extensions(
        context, student=student_id if form.is_stale else form.get_text("changing")
    )


@router.post("/end")
def revoke_extension(context: AssignmentContextDep, form_data: FormDep, student: str) -> Response:
    """Revoke the extension of `student`."""
    with context.bind_form("revoke", form_data) as form:
        context.services.extensions.revoke_extension(
            context.principal,
            context.course_id,
            context.assignment_id,
            student,
            expected_version=form.parse_version(),
        )
        return context.redirect_to("extensions", flash_key="unextended")
    return show_extensions(context, revoke=student)


def _resolve_student_id(context: AssignmentPageContext, identifier: str) -> str:
    """Match an id, an email address or a name to the roster, by the rules for class files."""
    students = context.list_students()
    if any(student.id == identifier for student in students):
        return identifier
    matcher = StudentMatcher(
        StudentIdentity(student.id, student.name, student.email) for student in students
    )
    match = matcher.match_student(StudentIdentity(id=identifier, name=identifier))
    if match.student is None:
        raise InvalidFieldError("student", match.reason)
    return match.student.id
