"""Endpoints that check and record a class's answers from uploaded files."""

from fastapi import APIRouter, Response
from starlette.datastructures import FormData

from seedgrade.bulk.course_recording import RecordingOptions
from seedgrade.bulk.exporters.reports import render_results
from seedgrade.bulk.importers.answers.column_matching import ColumnMatcher
from seedgrade.bulk.importers.timestamps import DateOrder
from seedgrade.errors import UserError
from seedgrade.http.request_body import allow_uploads
from seedgrade.http.responses import create_download_response
from seedgrade.http.session_dependencies import FormDep
from seedgrade.store.audit import AuditScope
from seedgrade.web.staff.assignment.upload_job import (
    ClassUploadRequest,
    ClassUploadResult,
    class_upload_job,
)
from seedgrade.web.staff.charts import ClassCharts
from seedgrade.web.staff.forms import FormState
from seedgrade.web.staff.job_progress import get_job_result, render_job_progress
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)

router = APIRouter(prefix=ASSIGNMENT_PATH + "/upload")

_DATE_ORDERS: dict[str, DateOrder] = {"day-first": "day-first", "month-first": "month-first"}


@router.get("")
def show_upload_form(context: AssignmentContextDep, job: str = "") -> Response:
    """Show the form for uploading class files, or follow the check or recording `job`."""
    if job:
        with context.bind_form("upload", FormData()):
            return _show_job(context, job)
    return _render_upload_page(context, ClassUploadResult(RecordingOptions(), context.version, {}))


@router.post("")
@allow_uploads
def upload_class_files(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Grade the uploaded files.

    The form's `do` field selects the action: "record" stores the submissions, "xlsx" downloads
    the results of a dry run, and any other value shows them.
    """
    form = context.bind_form("upload", form_data)
    options, headings = _read_options(form)
    with form:
        files = form.read_required_files("file")
        services, assignment_id = context.services, context.assignment_id
        if form.get_text("do") == "xlsx":
            results = context.course_files.record_submissions(assignment_id, files, options)
            filename = f"{assignment_id}-results.xlsx"
            return create_download_response(filename, render_results(results, "xlsx"))
        if not options.dry_run:
            scope = AuditScope.for_grading(context.course_id, assignment_id)
            services.courses.check_version(
                context.principal, context.course_id, scope, form.parse_version()
            )
        request = ClassUploadRequest(files, options, headings)
        job = services.jobs.start_job(
            context.principal, context.course_id, assignment_id, class_upload_job, request
        )
        return _show_job(context, job.id)
    return _render_upload_page(context, ClassUploadResult(options, context.version, headings))


def _read_options(form: FormState) -> tuple[RecordingOptions, dict[str, str]]:
    """Return the form's options, and the heading of each mapped column by its mapping key."""
    columns = zip(*map(form.get_texts, ("column", "heading", "target")), strict=False)
    mapped_columns = [(key, heading, target) for key, heading, target in columns if target]
    options = RecordingOptions(
        mapping={key: target for key, _, target in mapped_columns},
        date_order=_DATE_ORDERS.get(form.get_text("date_order")),
        dry_run=form.get_text("do") != "record",
    )
    return options, {key: heading for key, heading, _ in mapped_columns}


def _show_job(context: AssignmentPageContext, job_id: str) -> Response:
    if progress_page := render_job_progress(context, job_id, "upload"):
        return progress_page
    result = get_job_result(context, job_id, class_upload_job)
    if result.error:
        context.forms["upload"].record_error(UserError(result.error))
    return _render_upload_page(context, result)


def _render_upload_page(context: AssignmentPageContext, result: ClassUploadResult) -> Response:
    context.version = result.version  # Recording is then refused if the check is outdated.
    return context.render_page(
        "assignment/upload.html",
        result=result,
        targets=ColumnMatcher(context.get_loaded_assignment(), {}).list_targets(),
        charts=ClassCharts.from_summary(result.summary) if result.summary else None,
    )
