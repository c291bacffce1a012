"""Endpoints for marks, rubrics, ambiguous answers, overrides and extensions."""

from typing import Any

from fastapi import Response
from pydantic import Field, StrictFloat, StrictInt

from seedgrade.api.dependencies import OFFERING_PATH, StaffDep
from seedgrade.api.versions import IfMatchDep, set_etag
from seedgrade.courses import Grade
from seedgrade.courses.domain.rubric import RubricLineInput
from seedgrade.courses.grades.manual_answers import ManualAnswer
from seedgrade.courses.grades.marking_queue import AmbiguousAnswerView
from seedgrade.courses.grades.rubrics import RubricView, build_rubric_scope
from seedgrade.http.api_dependencies import CourseId, RequestBody, create_api_router
from seedgrade.http.app_state import ServicesDep

router = create_api_router("Marking", OFFERING_PATH)


class MarkBody(RequestBody):
    """A mark for prose, a plot or a file. Give `points`, `ticks` or both."""

    part: str = Field(examples=["k"])
    points: StrictFloat | None = Field(None, examples=[1.5])
    ticks: list[StrictInt] | None = Field(
        None, description="The ids of the rubric lines that apply.", examples=[None]
    )
    earlier: bool = Field(False, description="`number` is a marked version, since rewritten.")
    rubric_version: str | None = Field(
        None, description="From the queue. 409 if the rubric was edited since.", examples=[None]
    )
    comment: str = ""
    number: StrictInt | None = Field(
        None, description="From the queue. 409 if the answer was rewritten since.", examples=[None]
    )
    seen: str | None = Field(
        None, description="The queue's `mark`. 409 if it was marked since.", examples=[None]
    )


class RubricLineBody(RequestBody):
    """One line of a rubric."""

    id: StrictInt | None = Field(None, description="null adds a line. Marks refer to lines by id.")
    text: str = Field(examples=["Gives a reason."])
    points: StrictFloat | None = Field(
        None, description="Negative deducts. null takes an equal share of the remaining points."
    )


class RubricBody(RequestBody):
    """All the lines of a rubric. A line that is left out is deleted, with its ticks."""

    lines: list[RubricLineBody]


class SettlementBody(RequestBody):
    """The choice of an ambiguous answer. Give either `choice` or `answer`."""

    part: str = Field(examples=["e"])
    choice: StrictInt | None = Field(
        None, description="The number of an option, from 1. 0 means no answer.", examples=[1]
    )
    answer: Any = Field(None, description="The answer, if no option has it.", examples=[None])
    document: str | None = Field(None, examples=[None])
    seen: str = Field("", description="The `decision` to replace. 409 if there is another.")


class OverrideBody(RequestBody):
    """A score that replaces the computed one."""

    points: StrictFloat = Field(examples=[2])
    part: str | None = Field(None, description="null overrides the total.", examples=["d"])
    reason: str = Field("", description="The student sees it.")


@router.get("/marks", name="marking_queue")
def list_manual_answers(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    marked_too: bool = False,
    section: str | None = None,
) -> list[ManualAnswer]:
    """List the prose, plots and files that await a mark, with their rubrics. Staff only."""
    return services.manual_grading.list_manual_answers(
        principal, course, assignment, marked_too, section
    )


@router.put("/marks/{student:path}", name="mark")
def mark_answer(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    student: str,
    body: MarkBody,
    services: ServicesDep,
) -> Grade:
    """Mark a student's prose, plot or file. Staff only."""
    return services.manual_grading.mark_answer(
        principal, course, assignment, student, **body.model_dump()
    )


@router.get("/rubrics/{part}")
def get_rubric(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    part: str,
    services: ServicesDep,
    response: Response,
) -> RubricView:
    """Return a part's rubric. Staff only."""
    set_etag(response, services, principal, build_rubric_scope(course, assignment))
    return services.rubrics.get_rubric(principal, course, assignment, part)


@router.put("/rubrics/{part}")
def save_rubric(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    part: str,
    body: RubricBody,
    services: ServicesDep,
    if_match: IfMatchDep,
    response: Response,
) -> RubricView:
    """Replace a part's rubric, and update the marks made with it. Staff only."""
    lines = [RubricLineInput(**line.model_dump()) for line in body.lines]
    rubric = services.rubrics.save_rubric(principal, course, assignment, part, lines, if_match)
    set_etag(response, services, principal, build_rubric_scope(course, assignment))
    return rubric


@router.get("/ambiguous")
def list_ambiguous_answers(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    settled_too: bool = False,
    section: str | None = None,
) -> list[AmbiguousAnswerView]:
    """List the parts of recorded documents whose answer staff must choose. Staff only."""
    return services.ambiguous_answers.list_answers(
        principal, course, assignment, settled_too, section
    )


@router.put("/ambiguous/{student:path}")
def settle_ambiguous_answer(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    student: str,
    body: SettlementBody,
    services: ServicesDep,
) -> Grade:
    """Choose what a student's document means as its answer to a part, and grade it. Staff only."""
    return services.ambiguous_answers.settle_answer(
        principal, course, assignment, student, **body.model_dump()
    )


@router.put("/overrides/{student:path}", name="override")
def set_override(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    student: str,
    body: OverrideBody,
    if_match: IfMatchDep,
    services: ServicesDep,
) -> Grade:
    """Override a part's score, or the total. A regrade keeps it. Staff only."""
    return services.manual_grading.set_override(
        principal, course, assignment, student, **body.model_dump(), expected_version=if_match
    )


@router.delete("/overrides/{student:path}", name="lift_override")
def remove_override(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    student: str,
    services: ServicesDep,
    if_match: IfMatchDep,
    part: str | None = None,
) -> Grade:
    """Remove the override of `part`, or of the total if it is omitted. Staff only."""
    return services.manual_grading.set_override(
        principal, course, assignment, student, None, part, expected_version=if_match
    )
