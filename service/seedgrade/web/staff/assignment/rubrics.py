"""Endpoints for editing a part's rubric."""

from fastapi import APIRouter, Response

from seedgrade.courses.domain.rubric import RubricLineInput
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.forms import FormState
from seedgrade.web.staff.page_context import ASSIGNMENT_PATH, AssignmentContextDep

router = APIRouter(prefix=ASSIGNMENT_PATH + "/marking/rubric")


@router.get("")
def show_rubric_form(context: AssignmentContextDep, part: str, student: str = "") -> Response:
    """Show the rubric of `part`. `student` names the answer to return to."""
    rubric = context.services.rubrics.get_rubric(
        context.principal, context.course_id, context.assignment_id, part
    )
    return context.render_page(
        "assignment/rubric.html",
        rubric=rubric,
        lines={str(line.id): line for line in rubric.lines},
        student=student,
        prompt=context.get_loaded_assignment().assignment.parts[part].prompt,
    )


@router.post("")
def save_rubric(
    context: AssignmentContextDep, form_data: FormDep, part: str, student: str = ""
) -> Response:
    """Save the rubric, update the marks made with it, and return to marking."""
    with context.bind_form("rubric", form_data) as form:
        context.services.rubrics.save_rubric(
            context.principal,
            context.course_id,
            context.assignment_id,
            part,
            _parse_lines(form),
            expected_version=form.parse_version(),
        )
        return context.redirect_to(
            "marking", flash_key="rubric", student=student, part=student and part
        )
    return show_rubric_form(context, part, student)


def _parse_lines(form: FormState) -> list[RubricLineInput]:
    """Return the rows that have a text or points. Clearing a row deletes its line."""
    lines = []
    for number, row_id in enumerate(form.get_texts("line"), start=1):
        text = form.get_text(f"text-{row_id}").strip()
        points = form.parse_number(f"points-{row_id}", f"The points for line {number}")
        line_id = int(row_id[:9]) if row_id.isdecimal() else None
        if text or (points is not None and line_id is None):
            lines.append(RubricLineInput(text, points, line_id))
    return lines
