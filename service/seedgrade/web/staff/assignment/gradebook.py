"""Endpoints that export grades, as a plain table or as a filled-in LMS gradebook."""

from fastapi import APIRouter, Response

from seedgrade.bulk.course_files import TableFormat
from seedgrade.bulk.exporters.gradebook_columns import GradeColumnError
from seedgrade.courses.domain.policy import MAX_POINTS, check_range
from seedgrade.http.request_body import allow_uploads
from seedgrade.http.responses import create_download_response
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.page_context import ASSIGNMENT_PATH, AssignmentContextDep

router = APIRouter(prefix=ASSIGNMENT_PATH)


@router.get("/grades")
def download_grades(context: AssignmentContextDep, format: TableFormat = "csv") -> Response:
    """Return every student's scores as a CSV or XLSX file."""
    content = context.course_files.export_grades(context.assignment_id, format, context.section)
    filename = f"{context.course_id}-{context.assignment_id}.{format}"
    return create_download_response(filename, content)


@router.get("/gradebook")
def show_gradebook(context: AssignmentContextDep) -> Response:
    """Show the download links and the form for uploading an LMS gradebook export."""
    return context.render_page(
        "assignment/gradebook.html",
        dashboard=context.get_dashboard(),
        gradebook_file=None,
        column_choices=[],
    )


@router.post("/gradebook")
@allow_uploads
def fill_gradebook(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Write the grades into an uploaded LMS export, and offer the result as a download."""
    gradebook_file = None
    with context.bind_form("export", form_data) as form:
        out_of = form.parse_number("out_of", "The column's maximum")
        if out_of is not None:
            check_range("The column's maximum", out_of, 0.01, MAX_POINTS)
        export = form.read_required_files("file")[0]
        gradebook_file = context.course_files.export_gradebook(
            context.assignment_id,
            export,
            column=form.get_text("column"),
            out_of=out_of,
            section=context.section,
            include_pending=bool(form.get_text("include_pending")),
        )
    return context.render_page(
        "assignment/gradebook.html",
        dashboard=context.get_dashboard(),
        gradebook_file=gradebook_file,
        column_choices=form.error.choices if isinstance(form.error, GradeColumnError) else [],
    )
