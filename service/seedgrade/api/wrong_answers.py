"""Endpoints that list wrong answers by cause or by value, and review them."""

from fastapi import Response
from pydantic import Field, StrictFloat, StrictInt

from seedgrade.api.dependencies import OFFERING_PATH, StaffDep
from seedgrade.api.versions import IfMatchDep, set_etag
from seedgrade.courses import Grade
from seedgrade.courses.grades.answer_groups import AnswerGroup
from seedgrade.courses.grades.cause_records import CauseRecord
from seedgrade.courses.grades.wrong_answers import REVIEW_ACTION
from seedgrade.http.api_dependencies import CourseId, RequestBody, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.store.audit import AuditScope

router = create_api_router("Grades", OFFERING_PATH)


class ReviewedAnswerBody(RequestBody):
    """One student's answer."""

    student: str = Field(examples=["00429"])
    number: StrictInt | None = Field(
        None, description="From the group. null is the current answer.", examples=[None]
    )


class ReviewBody(RequestBody):
    """Credit or a comment for answers to `part`. Giving neither removes an earlier review."""

    part: str = Field(examples=["e"])
    answers: list[ReviewedAnswerBody]
    points: StrictFloat | None = Field(
        None, description="The minimum score, before any late penalty.", examples=[0.5]
    )
    comment: str = ""


@router.get("/causes")
def list_causes(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    section: str | None = None,
) -> list[CauseRecord]:
    """List each cause's students: those who still have it, and those who fixed it. Staff only."""
    return services.wrong_answers.list_causes(principal, course, assignment, section)


@router.get("/unexplained")
def list_answer_groups(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    response: Response,
    section: str | None = None,
) -> list[AnswerGroup]:
    """List the wrong answers that several students share and no cause explains. Staff only."""
    set_etag(response, services, principal, AuditScope(course, (REVIEW_ACTION,), assignment))
    return services.wrong_answers.list_answer_groups(principal, course, assignment, section)


@router.put("/unexplained")
def review_answers(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    body: ReviewBody,
    services: ServicesDep,
    response: Response,
    if_match: IfMatchDep,
) -> list[Grade]:
    """Give answers credit or a comment. A better attempt still counts. Staff only."""
    grades = services.wrong_answers.review_answers(
        principal,
        course,
        assignment,
        body.part,
        {answer.student: answer.number for answer in body.answers},
        points=body.points,
        comment=body.comment,
        expected_version=if_match,
    )
    set_etag(response, services, principal, AuditScope(course, (REVIEW_ACTION,), assignment))
    return grades
