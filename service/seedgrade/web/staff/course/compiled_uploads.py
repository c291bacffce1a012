"""The staff pages on which compiled assignments are uploaded and inspected."""

from urllib.parse import quote

from fastapi import APIRouter, Response

from seedgrade.http.request_body import allow_uploads
from seedgrade.http.responses import create_download_response
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.markup import render_markdown
from seedgrade.web.staff.page_context import COURSE_PATH, CourseContextDep

router = APIRouter(prefix=f"{COURSE_PATH}/compiled")


@router.get("")
def show_upload_form(context: CourseContextDep) -> Response:
    """Show the form that uploads an assignment."""
    return context.render_page("course/compiled_upload.html")


@router.post("")
@allow_uploads
def upload_assignment(context: CourseContextDep, form_data: FormDep) -> Response:
    """Store the zip, and show the assignment or, if grades predate it, the regrade preview."""
    with context.bind_form("upload", form_data) as form:
        (_, content), *_ = form.read_required_files("file")
        result = context.services.compiled_uploads.upload_assignment(
            context.principal,
            context.course_id,
            form.get_text("id").strip() or None,
            content,
            form.parse_version(),
        )
        segment = quote(result.upload.assignment)
        path = f"assignments/{segment}/regrade" if result.needs_regrade else f"compiled/{segment}"
        return context.redirect_to(path, flash_key="uploaded")
    return show_upload_form(context)


@router.get("/{assignment}")
def show_upload(context: CourseContextDep, assignment: str) -> Response:
    """Show an uploaded assignment's handout and versions."""
    services, course_id = context.services, context.course_id
    versions = services.compiled_uploads.list_versions(context.principal, course_id, assignment)
    loaded_assignment = services.assignments.get_assignment(course_id, assignment)
    return context.render_page(
        "course/compiled_assignment.html",
        loaded_assignment=loaded_assignment,
        versions=versions,
        handout_html=render_markdown(loaded_assignment.render_handout().markdown),
        is_published=any(offering.id == assignment for offering in context.list_offerings()),
    )


@router.get("/{assignment}/zip")
def download_upload(
    context: CourseContextDep, assignment: str, number: int | None = None
) -> Response:
    """Return the zip of the current version, or of version `number`."""
    content = context.services.compiled_uploads.read_zip(
        context.principal, context.course_id, assignment, number
    )
    return create_download_response(f"{assignment}.zip", content)


@router.post("/{assignment}/delete")
def delete_upload(context: CourseContextDep, assignment: str, form_data: FormDep) -> Response:
    """Delete an assignment that has never been published."""
    with context.bind_form("delete", form_data) as form:
        context.services.compiled_uploads.delete_assignment(
            context.principal, context.course_id, assignment, form.parse_version()
        )
        return context.redirect_to("", flash_key="deleted")
    return show_upload(context, assignment)
