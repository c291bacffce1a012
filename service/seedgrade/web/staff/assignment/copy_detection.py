"""The copy detection page: answers that match a classmate's personal seeds."""

from fastapi import APIRouter, Response

from seedgrade.courses.jobs.grade_jobs import copy_detection_job
from seedgrade.web.staff.job_progress import get_job_result, render_job_progress
from seedgrade.web.staff.page_context import ASSIGNMENT_PATH, AssignmentContextDep

router = APIRouter(prefix=ASSIGNMENT_PATH)


@router.get("/sharing")
def show_copy_flags(context: AssignmentContextDep, search: bool = False, job: str = "") -> Response:
    """Show the latest flags. Start the search if `search`, or follow its `job`."""
    if search:
        job = context.services.jobs.start_job(
            context.principal, context.course_id, context.assignment_id, copy_detection_job, None
        ).id
    if job:
        if progress_page := render_job_progress(context, job, "sharing"):
            return progress_page
        get_job_result(context, job, copy_detection_job)  # Raises the job's error, if any.
    flags = context.services.dashboards.list_stored_flags(
        context.principal, context.course_id, context.assignment_id
    )
    return context.render_page(
        "assignment/copy_detection.html",
        flags=context.filter_by_section(flags, lambda flag: flag.student),
        has_searched=bool(job),
    )
