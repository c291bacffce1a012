"""JSON endpoints for a course's LMS status, grade resending and roster sync."""

from dataclasses import dataclass

from pydantic import StrictBool

from seedgrade.courses.lms.sync_status import LmsStatus
from seedgrade.courses.lms.users import RosterSyncResult
from seedgrade.http.api_dependencies import (
    COURSE_PATH,
    CourseId,
    PrincipalDep,
    RequestBody,
    create_api_router,
)
from seedgrade.lti.app_state import LtiStateDep
from seedgrade.lti.outbound.roster import sync_roster

router = create_api_router("LMS", COURSE_PATH + "/lms")


class ResendBody(RequestBody):
    """Which grades to resend. `link` and `student` restrict them."""

    link: str | None = None
    student: str | None = None
    everything: bool = False
    force: bool = False


class UncheckedScoresBody(RequestBody):
    """Whether to send the scores of `link` when the LMS's current grade cannot be read."""

    link: str
    allowed: StrictBool


@dataclass
class ResendResult:
    """The number of grades that were queued for resending."""

    grades: int


@router.get("", name="lms_status")
def get_lms_status(principal: PrincipalDep, course: CourseId, lti: LtiStateDep) -> LmsStatus:
    """Staff. List the course's LMS links, with their waiting and parked grades and the reasons."""
    return lti.lms.sync_status.get_status(principal, course)


@router.post("/resend")
def resend_grades(
    principal: PrincipalDep, course: CourseId, lti: LtiStateDep, body: ResendBody | None = None
) -> ResendResult:
    """Staff. Resend the waiting and parked grades now, or all grades with `everything`.

    `force` also overwrites a grade that was changed in the LMS, or clears one that no longer
    exists in this service.
    """
    body = body or ResendBody()
    grade_count = lti.lms.sync_status.resend_grades(
        principal,
        course,
        link_id=body.link,
        student_id=body.student,
        include_delivered=body.everything,
        force=body.force,
    )
    return ResendResult(grade_count)


@router.put("/unchecked", status_code=204)
def allow_unchecked_scores(
    principal: PrincipalDep, course: CourseId, lti: LtiStateDep, body: UncheckedScoresBody
) -> None:
    """Staff. Allow or forbid a link's scores that could overwrite a teacher's unreadable grade."""
    lti.lms.sync_status.allow_unchecked_scores(principal, course, body.link, body.allowed)


@router.post("/roster")
def sync_lms_roster(
    principal: PrincipalDep, course: CourseId, lti: LtiStateDep
) -> RosterSyncResult:
    """Staff. Enrol the LMS's students, and remove those who have left. Their work is kept."""
    return sync_roster(lti.lms, lti.service_client, principal, course)
