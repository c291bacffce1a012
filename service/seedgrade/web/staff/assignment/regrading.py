"""Endpoints that preview and apply a regrade of all submissions."""

from fastapi import APIRouter, Response
from starlette.datastructures import FormData

from seedgrade.courses.grades.regrading import RegradeResult
from seedgrade.courses.jobs.grade_jobs import RegradeRequest, regrade_job
from seedgrade.http.session_dependencies import FormDep
from seedgrade.store.audit import AuditScope
from seedgrade.web.staff.job_progress import get_job_result, render_job_progress
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)

router = APIRouter(prefix=ASSIGNMENT_PATH + "/regrade")


@router.get("")
def show_regrade(context: AssignmentContextDep, preview: bool = False, job: str = "") -> Response:
    """Show the regrade page, start a preview if `preview`, or follow the regrade `job`."""
    if preview or job:
        with context.bind_form("regrade", FormData()):
            return _show_job(context, job or _start_job(context, RegradeRequest(apply=False)))
    return _render_regrade_page(context, None)


@router.post("")
def apply_regrade(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Apply the regrade, unless the assignment has changed since the preview."""
    with context.bind_form("regrade", form_data) as form:
        scope = AuditScope.for_grading(context.course_id, context.assignment_id)
        context.services.courses.check_version(
            context.principal, context.course_id, scope, form.parse_version()
        )
        request = RegradeRequest(apply=True, version=form.get_text("version"))
        return _show_job(context, _start_job(context, request))
    return _render_regrade_page(context, None)


def _start_job(context: AssignmentPageContext, request: RegradeRequest) -> str:
    return context.services.jobs.start_job(
        context.principal, context.course_id, context.assignment_id, regrade_job, request
    ).id


def _show_job(context: AssignmentPageContext, job_id: str) -> Response:
    if progress_page := render_job_progress(context, job_id, "regrade"):
        return progress_page
    return _render_regrade_page(context, get_job_result(context, job_id, regrade_job), job_id)


def _render_regrade_page(
    context: AssignmentPageContext, result: RegradeResult | None, job_id: str = ""
) -> Response:
    changes = context.filter_by_section(
        result.changes if result else [], lambda change: change.student
    )
    return context.render_page(
        "assignment/regrading.html",
        regrade=result,
        job_id=job_id,
        increases=[change for change in changes if not change.is_decrease],
        decreases=[change for change in changes if change.is_decrease],
        needs_regrade=context.get_dashboard().needs_regrade,
    )
