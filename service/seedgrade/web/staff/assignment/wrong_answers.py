"""Pages that list the students behind a cause or a shared wrong answer, and review the latter."""

from fastapi import APIRouter, Response

from seedgrade.courses import InvalidValueError
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)

router = APIRouter(prefix=ASSIGNMENT_PATH)


@router.get("/causes")
def show_causes(context: AssignmentContextDep, cause: str = "") -> Response:
    """Show the students of the cause whose id is `cause`, or else every cause."""
    if not cause:
        return context.render_page("assignment/causes.html", dashboard=context.get_dashboard())
    records = context.services.wrong_answers.list_causes(
        context.principal, context.course_id, context.assignment_id, context.section
    )
    record = next((record for record in records if record.id == cause), None)
    return context.render_page("assignment/cause.html", cause=record)


@router.get("/unexplained")
def show_answer_groups(
    context: AssignmentContextDep, part: str = "", student: str = ""
) -> Response:
    """Show the group that has the answer of `student` to `part`, or else every group."""
    if not part:
        return _render_all_groups(context)
    groups = context.services.wrong_answers.list_answer_groups(
        context.principal, context.course_id, context.assignment_id
    )
    loaded_assignment = context.get_loaded_assignment()
    for group in groups:
        if group.part == part and any(answer.student == student for answer in group.answers):
            has_shared_key = context.offering.policy.seeds == "shared"
            answer_key = loaded_assignment.grader.compute_answer_key() if has_shared_key else {}
            return context.render_page(
                "assignment/answer_group.html",
                group=group,
                answers=context.filter_by_section(group.answers, lambda answer: answer.student),
                part=loaded_assignment.assignment.parts[part],
                expected=answer_key.get(part),
                page_url=context.build_url("unexplained", part=part, student=student),
            )
    return _render_all_groups(context)


@router.post("/unexplained")
def review_answers(
    context: AssignmentContextDep, form_data: FormDep, part: str = "", student: str = ""
) -> Response:
    """Give the selected answers the form's credit and comment."""
    with context.bind_form("review", form_data) as form:
        context.services.wrong_answers.review_answers(
            context.principal,
            context.course_id,
            context.assignment_id,
            part,
            dict(map(_parse_selection, form.get_texts("answer"))),
            points=form.parse_number("points", "Credit"),
            comment=form.get_text("comment"),
            expected_version=form.parse_version(),
        )
        return context.redirect_to("unexplained", flash_key="saved", part=part, student=student)
    return show_answer_groups(context, part, student)


def _render_all_groups(context: AssignmentPageContext) -> Response:
    return context.render_page("assignment/answer_groups.html", dashboard=context.get_dashboard())


def _parse_selection(value: str) -> tuple[str, int]:
    """Parse a checkbox's value, `NUMBER:STUDENT`, as a student id and a submission number."""
    number, _, student_id = value.partition(":")
    if not (number.isdecimal() and len(number) < 10):
        raise InvalidValueError("The selection is malformed. Reload the page.")
    return student_id, int(number)
