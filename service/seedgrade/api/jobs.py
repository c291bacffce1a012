"""Endpoints that report the progress of background jobs."""

from seedgrade.api.dependencies import OFFERING_PATH, StaffDep
from seedgrade.courses.jobs.job_service import Job
from seedgrade.http.api_dependencies import CourseId, create_api_router
from seedgrade.http.app_state import ServicesDep

router = create_api_router("Grades", OFFERING_PATH)


@router.get("/jobs")
def list_jobs(
    principal: StaffDep, course: CourseId, assignment: str, services: ServicesDep
) -> list[Job]:
    """List the regrades, uploads and searches for copies that are in progress. Staff only."""
    return services.jobs.list_unfinished_jobs(principal, course, assignment)
