"""Endpoints for an assignment in a course: its policy, handout and solution."""

from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from seedgrade.api.dependencies import StaffDep
from seedgrade.api.openapi import SUBMISSION_REQUEST
from seedgrade.api.versions import IfMatchDep, set_etag
from seedgrade.catalog.variant import Variant
from seedgrade.courses import Offering, PolicyInput
from seedgrade.courses.domain.reported_seeds import decode_seeded_submission
from seedgrade.courses.domain.submission_result import SubmissionResult
from seedgrade.courses.grades.seed_groups import SeedGroup
from seedgrade.courses.offerings.policy_changes import PolicyChange
from seedgrade.courses.offerings.student_views import StudentAssignment
from seedgrade.courses.offerings.trial_task import TrialSubmission
from seedgrade.http.api_dependencies import (
    COURSE_PATH,
    CourseId,
    PrincipalDep,
    create_api_router,
)
from seedgrade.http.app_state import ServicesDep
from seedgrade.store.audit import AuditScope

router = create_api_router("Assignments in a course", f"{COURSE_PATH}/assignments")


@dataclass
class WorkedSolution:
    """`key` is a valid set of answers, and `code` is the solution in `language`."""

    seeds: dict[str, int]
    route: str | None
    key: dict[str, Any]
    code: str
    language: str


@router.get("")
def list_offerings(
    principal: PrincipalDep, course: CourseId, services: ServicesDep
) -> list[Offering]:
    """List the course's assignments, with the caller's deadlines."""
    return services.offerings.list_offerings(principal, course)


@router.put("/{assignment}", name="publish")
def publish_offering(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    body: PolicyInput,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> Offering:
    """Publish the assignment or a variant of `base`, or replace its whole policy. Staff only."""
    offering, _ = services.offerings.publish_offering(
        principal,
        course,
        assignment,
        body.to_policy(),
        if_match,
        body.to_variant(),
        keep_launch_requirement=body.requires_launch is None,
    )
    return offering


@router.post("/{assignment}/policy-preview")
def preview_policy(
    principal: StaffDep, course: CourseId, assignment: str, body: PolicyInput, services: ServicesDep
) -> PolicyChange:
    """Report the settings and scores that a PUT of this body would change. Staff only."""
    return services.offerings.change_policy(
        principal,
        course,
        assignment,
        body.to_policy(),
        dry_run=True,
        variant=body.to_variant(),
        keep_launch_requirement=body.requires_launch is None,
    )


@router.get("/{assignment}", name="get_desk")
def get_student_assignment(
    principal: PrincipalDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    response: Response,
    student: str | None = None,
) -> StudentAssignment:
    """Return your handout, seeds, deadline, attempts and grade. Staff may pass `student`."""
    set_etag(response, services, principal, AuditScope.for_offering(course, assignment))
    return services.student_assignments.get_assignment(principal, course, assignment, student)


@router.delete("/{assignment}", status_code=204, name="withdraw")
def withdraw_offering(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> None:
    """Hide the assignment from students, and keep their submissions. Staff only."""
    services.offerings.withdraw_offering(principal, course, assignment, if_match)


@router.post("/{assignment}/trial", openapi_extra=SUBMISSION_REQUEST)
async def try_answers(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    request: Request,
    services: ServicesDep,
    student: str | None = None,
) -> SubmissionResult:
    """Return what `student` would get for these answers, and store nothing. Staff only."""
    trial = TrialSubmission(*decode_seeded_submission(await request.body()))
    preview_assignment = services.student_assignments.preview_assignment
    _, result = await run_in_threadpool(
        preview_assignment, principal, course, assignment, student, [trial]
    )
    assert result is not None
    return result


@router.get("/{assignment}/seed-groups")
def list_seed_groups(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    section: str | None = None,
) -> list[SeedGroup]:
    """List the students who chose the same seeds. Staff only."""
    return services.student_assignments.list_seed_groups(principal, course, assignment, section)


@router.get("/{assignment}/variant")
def get_variant(
    principal: StaffDep, course: CourseId, assignment: str, services: ServicesDep
) -> Variant | None:
    """Return a variant's own values, or null if the assignment is not a variant. Staff only."""
    services.offerings.get_offering(principal, course, assignment)  # Reports an unknown id.
    return services.offerings.find_variant(principal, course, assignment)


@router.put("/{assignment}/release", name="release")
def release_solution(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    if_match: IfMatchDep,
    force: bool = False,
) -> Offering:
    """Show students the answer key and solution, and close the assignment. Staff only.

    With `force`, the admin releases it even while another offering accepts the same answers.
    """
    return services.offerings.release_solution(
        principal, course, assignment, expected_version=if_match, force=force
    )


@router.delete("/{assignment}/release")
def hide_solution(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> Offering:
    """Undo the release of the solution. Staff only."""
    return services.offerings.release_solution(
        principal, course, assignment, released=False, expected_version=if_match
    )


@router.get("/{assignment}/solution")
def get_solution(
    principal: PrincipalDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    student: str | None = None,
) -> WorkedSolution:
    """Return the solution on the student's seeds and route. Students get it after release."""
    solution = services.student_assignments.get_solution(principal, course, assignment, student)
    return WorkedSolution(
        solution.seeds, solution.route, solution.key, solution.code, solution.language
    )
