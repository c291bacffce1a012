"""Endpoints for settling the answers that documents leave ambiguous, one at a time."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from seedgrade.courses import NotFoundError
from seedgrade.courses.grades.marking_queue import AmbiguousAnswerView
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)

router = APIRouter(prefix=ASSIGNMENT_PATH + "/marking/ambiguous")


@router.get("")
def show_ambiguous_answer(
    context: AssignmentContextDep, student: str = "", part: str = "", document: str = ""
) -> Response:
    """Show one ambiguous answer beside the student's output, by default the first unsettled one.

    The page has nothing that depends on the answer key.
    """
    answers = _list_answers(context)
    unsettled = [answer for answer in answers if answer.waiting]
    if not (student or unsettled):
        return RedirectResponse(context.build_url("marking"), 303)
    index = (
        _find_index(answers, student, part, document) if student else answers.index(unsettled[0])
    )
    unmarked = context.services.manual_grading.list_manual_answers(
        context.principal, context.course_id, context.assignment_id, section=context.section
    )
    return context.render_page(
        "assignment/ambiguous_answer.html",
        answer=answers[index],
        previous_answer=answers[index - 1] if index > 0 else None,
        next_answer=answers[index + 1] if index + 1 < len(answers) else None,
        position=index + 1,
        total_count=len(answers),
        unsettled_count=len(unsettled),
        unmarked_count=len(unmarked),
        parts=context.get_loaded_assignment().assignment.parts,
    )


@router.post("")
def settle_ambiguous_answer(
    context: AssignmentContextDep, form_data: FormDep, student: str, part: str, document: str
) -> Response:
    """Record the chosen or typed answer, and redirect to the next unsettled one."""
    with context.bind_form("settle", form_data) as form:
        choice = form.parse_integer("choice", "The choice")
        context.services.ambiguous_answers.settle_answer(
            context.principal,
            context.course_id,
            context.assignment_id,
            student_id=student,
            part=part,
            choice=choice,
            answer=form.get_text("answer") if choice is None else None,
            document=document,
            seen=form.get_text("seen"),
        )
        answers = _list_answers(context)
        index = _find_index(answers, student, part, document)
        for answer in answers[index:] + answers[:index]:
            if answer.waiting:
                return context.redirect_to(
                    "marking/ambiguous",
                    flash_key="settled",
                    student=answer.student,
                    part=answer.part,
                    document=answer.document,
                )
        return context.redirect_to("marking", flash_key="settled")
    return show_ambiguous_answer(context, student, part, document)


def _list_answers(context: AssignmentPageContext) -> list[AmbiguousAnswerView]:
    """Return the answers that are settled or waiting, which omits those that affect no grade."""
    answers = context.services.ambiguous_answers.list_answers(
        context.principal,
        context.course_id,
        context.assignment_id,
        include_settled=True,
        section=context.section,
    )
    return [answer for answer in answers if answer.waiting or answer.decision]


def _find_index(
    answers: list[AmbiguousAnswerView], student_id: str, part_id: str, document_id: str
) -> int:
    for index, answer in enumerate(answers):
        if (answer.student, answer.part, answer.document) == (student_id, part_id, document_id):
            return index
    raise NotFoundError("There is no such ambiguous answer.")
