"""Endpoints for marking prose, plots and files, one answer at a time."""

import io
from base64 import b64encode
from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from reference.answer_types import Plot
from seedgrade.bulk.course_documents import CourseDocuments
from seedgrade.courses import ConflictError, NotFoundError
from seedgrade.courses.grades.manual_answers import ManualAnswer
from seedgrade.courses.offerings.outlines import OutlinedAssignment
from seedgrade.http.responses import create_download_response
from seedgrade.http.session_dependencies import FormDep
from seedgrade.store.student_files import StudentFile
from seedgrade.web.figures import RenderedFigure
from seedgrade.web.solution import render_figures
from seedgrade.web.staff.forms import FormState, InvalidFieldError
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)
from seedgrade.web.staff.pagination import paginate_rows

router = APIRouter(prefix=ASSIGNMENT_PATH + "/marking")

_MAX_DISPLAYED_FILE_BYTES = 50_000


@router.get("")
def show_marking_form(
    context: AssignmentContextDep, student: str = "", part: str = "", number: int | None = None
) -> Response:
    """Show the answer of `student` to `part`, or its version from submission `number`.

    By default, show the first ambiguous answer, else the first unmarked one, else the list of all.
    """
    answers = _list_answers(context)
    unmarked = [answer for answer in answers if answer.waiting]
    unsettled_count = _count_ambiguous_answers(context)
    if not student and unsettled_count:
        return RedirectResponse(context.build_url("marking/ambiguous"), 303)
    if not (student or unmarked):
        return show_answer_list(context)
    index = _find_answer_index(answers, student, part) if student else answers.index(unmarked[0])
    answer = answers[index]
    if number not in (None, answer.number):
        assert number is not None
        # If that version was rewritten before it had a mark, the rewrite is shown.
        with suppress(ConflictError):
            answer = context.services.manual_grading.get_answer_version(
                context.principal, context.course_id, context.assignment_id, student, part, number
            )
    files = context.services.student_files.list_files(
        context.principal, context.course_id, context.assignment_id, answer.student
    )
    return context.render_page(
        "assignment/marking.html",
        answer=answer,
        files={file.id: file for file in files},
        file_texts=_read_text_files(context, answer, files),
        reference_figure=_render_reference_figure(context, answer),
        previous_answer=answers[index - 1] if index > 0 else None,
        next_answer=answers[index + 1] if index + 1 < len(answers) else None,
        position=index + 1,
        total_count=max(index + 1, sum(1 for each in answers if each.max_points)),
        unmarked_count=len(unmarked),
        unsettled_count=unsettled_count,
        student_assignment=context.services.student_assignments.get_assignment(
            context.principal, context.course_id, context.assignment_id, student_id=answer.student
        ),
    )


@router.get("/all")
def show_answer_list(context: AssignmentContextDep, page: int = 1) -> Response:
    """Show one page of all answers that staff mark, with their marks."""
    answers = _list_answers(context)
    ambiguous_answers = context.services.ambiguous_answers.list_answers(
        context.principal,
        context.course_id,
        context.assignment_id,
        include_settled=True,
        section=context.section,
    )
    return context.render_page(
        "assignment/manual_answers.html",
        table_page=paginate_rows(answers, page),
        unmarked_count=sum(1 for answer in answers if answer.waiting),
        ambiguous_answers=ambiguous_answers,
        parts_without_points=list(
            dict.fromkeys(answer.part for answer in answers if not answer.max_points)
        ),
    )


@router.get("/feedback")
def download_feedback(context: AssignmentContextDep) -> Response:
    """Download a zip with each student's feedback page."""
    stream = io.BytesIO()
    CourseDocuments(
        context.services, context.principal, context.course_id, context.assignment_id
    ).write_feedback(stream)
    return create_download_response(f"{context.assignment_id}-feedback.zip", stream.getvalue())


@router.post("")
def save_mark(
    context: AssignmentContextDep, form_data: FormDep, student: str, part: str
) -> Response:
    """Save a mark, and redirect to the next unmarked answer."""
    number = None
    with context.bind_form("mark", form_data) as form:
        number = form.parse_integer("number", "The answer's number")
        answers = _list_answers(context)
        index = _find_answer_index(answers, student, part)
        ticks = _parse_ticks(form)
        parse_points = form.parse_number if ticks else form.parse_required_number
        context.services.manual_grading.mark_answer(
            context.principal,
            context.course_id,
            context.assignment_id,
            student_id=student,
            part=part,
            points=parse_points("points", "Points"),
            comment=form.get_text("comment"),
            number=number,
            seen=form.get_text("seen"),
            ticks=ticks,
            rubric_version=form.get_text("rubric_version") or None,
            earlier=bool(form.get_text("earlier")),
        )
        for answer in answers[index + 1 :]:
            if answer.waiting:
                return context.redirect_to(
                    "marking", flash_key="marked", student=answer.student, part=answer.part
                )
        return context.redirect_to("marking", flash_key="marked")
    return show_marking_form(context, student, part, number if form.get_text("earlier") else None)


def _parse_ticks(form: FormState) -> list[int]:
    try:
        return [int(value) for value in form.get_texts("met")]
    except ValueError:
        raise InvalidFieldError("met", "A ticked rubric line has an invalid id.") from None


def _list_answers(context: AssignmentPageContext) -> list[ManualAnswer]:
    return context.services.manual_grading.list_manual_answers(
        context.principal,
        context.course_id,
        context.assignment_id,
        include_marked=True,
        section=context.section,
    )


def _count_ambiguous_answers(context: AssignmentPageContext) -> int:
    service = context.services.ambiguous_answers
    return len(
        service.list_answers(
            context.principal, context.course_id, context.assignment_id, section=context.section
        )
    )


def _find_answer_index(answers: list[ManualAnswer], student_id: str, part_id: str) -> int:
    for index, answer in enumerate(answers):
        if (answer.student, answer.part) == (student_id, part_id):
            return index
    raise NotFoundError("There is no such answer to mark.")


def _read_text_files(
    context: AssignmentPageContext, answer: ManualAnswer, files: list[StudentFile]
) -> dict[str, str]:
    """Return the text of the answer's small UTF-8 files, by file id."""
    answer_file_ids = {file.id for file in answer.files}
    texts = {}
    for file in files:
        if file.id in answer_file_ids and file.size <= _MAX_DISPLAYED_FILE_BYTES:
            content = context.services.student_files.get_file_content(
                context.principal, context.course_id, context.assignment_id, file.student, file.id
            )
            with suppress(UnicodeDecodeError):
                texts[file.id] = content.data.decode("utf-8-sig")
    return texts


def _render_reference_figure(
    context: AssignmentPageContext, answer: ManualAnswer
) -> RenderedFigure | None:
    """Render the solution's figure for the answer's part, on the student's seeds and route."""
    loaded_assignment = context.get_loaded_assignment()
    answer_type = loaded_assignment.assignment.parts[answer.part].kind
    if not isinstance(answer_type, Plot) or isinstance(loaded_assignment, OutlinedAssignment):
        return None
    solution = context.services.student_assignments.get_solution(
        context.principal, context.course_id, context.assignment_id, answer.student
    )
    if answer_type.figure_index is not None:
        cache_key = (loaded_assignment, solution.route, tuple(solution.seeds.items()), answer.part)
        return render_figures(cache_key, [solution.figures[answer_type.figure_index]])[0]
    if png := loaded_assignment.read_reference_png(answer.part, solution.seeds):
        data_url = f"data:image/png;base64,{b64encode(png).decode()}"
        return RenderedFigure("", "The solution's plot.", data_url)
    return None
