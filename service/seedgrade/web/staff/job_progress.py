"""The page that shows a background job's progress until its result is ready."""

from fastapi import Response

from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.jobs.job_types import JobType
from seedgrade.web.staff.page_context import AssignmentPageContext

# A job that finishes this quickly shows its result without a progress page.
WAIT_SECONDS = 3.0


def render_job_progress(
    context: AssignmentPageContext, job_id: str, subpath: str
) -> Response | None:
    """Return the progress page of a job, or None if it has finished.

    The page reloads as `subpath?job=ID`, whose endpoint must call this function again.
    """
    job = context.services.jobs.wait_for_job(
        context.principal, context.course_id, job_id, WAIT_SECONDS
    )
    if job.assignment != context.assignment_id:
        raise NotFoundError(f"Job {job_id} is for {job.assignment}.")
    if job.is_finished:
        return None
    url = context.build_url(subpath, job=job_id)
    response = context.render_page("assignment/job_progress.html", job=job, reload_url=url)
    response.headers["Refresh"] = f"0; url={url}"
    return response


def get_job_result[Arguments, Result](
    context: AssignmentPageContext, job_id: str, job_type: JobType[Arguments, Result]
) -> Result:
    """Return a finished job's result, or raise its `UserError`."""
    return context.services.jobs.wait_for_result(
        context.principal, context.course_id, job_id, job_type
    )
