"""Staff's preview of a student's assignment page, with trial answers that store nothing."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Response
from pydantic import TypeAdapter, ValidationError

from seedgrade.courses import InvalidValueError
from seedgrade.courses.domain.submission_result import SubmissionResult
from seedgrade.courses.offerings.student_views import StudentAssignment
from seedgrade.courses.offerings.trial_task import TrialSubmission
from seedgrade.errors import UserError
from seedgrade.formatting import format_points
from seedgrade.grading.parsing.submission_json import decode_json
from seedgrade.http.problems import ProblemError, convert_to_problem
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.answer_selection import TextFields, select_answers
from seedgrade.web.assignment_page import render_student_assignment
from seedgrade.web.fields import read_seeds
from seedgrade.web.part_forms import FormNotice
from seedgrade.web.staff.page_context import (
    ASSIGNMENT_PATH,
    AssignmentContextDep,
    AssignmentPageContext,
)

router = APIRouter(prefix=ASSIGNMENT_PATH)

_TRIALS_ADAPTER = TypeAdapter(list[TrialSubmission])


@dataclass
class _PreviewState:
    """The page after `trials`, which its form carries because the server stores none."""

    trials: list[TrialSubmission]
    view: StudentAssignment
    result: SubmissionResult | None


@router.get("/preview")
def show_preview(context: AssignmentContextDep, student: str = "") -> Response:
    """Show the page of `student`, or of a student who has not started."""
    return _render_preview(context, _run_trials(context, student, []), form={})


@router.post("/preview")
def try_answers(context: AssignmentContextDep, form_data: FormDep) -> Response:
    """Show the page as it would be after the earlier trials and the form's answers."""
    form = {name: value for name, value in form_data.items() if isinstance(value, str)}
    student_id, clicked_part_id = form.get("student", ""), form.get("part", "")
    try:
        trials = _TRIALS_ADAPTER.validate_python(decode_json(form.get("trials", "[]")))
    except ValidationError:
        raise InvalidValueError("The earlier trials are invalid. Reload the preview.") from None
    try:
        answers = select_answers(form, context.get_loaded_assignment().assignment.parts)
        state = _run_trials(
            context, student_id, [*trials, TrialSubmission(answers, read_seeds(form))]
        )
    except (UserError, ProblemError) as error:
        problem = convert_to_problem(error)
        notice = FormNotice(clicked_part_id, problem.detail)
        state = _run_trials(context, student_id, trials)
        return _render_preview(context, state, form, notice=notice, status_code=problem.status_code)
    assert state.result is not None
    text = f"A trial: nothing was stored. The grade would be {format_points(state.result.grade)}."
    notice = FormNotice(clicked_part_id, " ".join([text, *state.result.notes]), "neutral")
    reports = {part: report for part, report in state.result.parts.items() if part in answers}
    return _render_preview(context, state, form, notice=notice, new_reports=reports)


def _run_trials(
    context: AssignmentPageContext, student_id: str, trials: list[TrialSubmission]
) -> _PreviewState:
    view, result = context.services.student_assignments.preview_assignment(
        context.principal, context.course_id, context.assignment_id, student_id or None, trials
    )
    return _PreviewState(trials, view, result)


def _render_preview(
    context: AssignmentPageContext, state: _PreviewState, form: TextFields, **options: Any
) -> Response:
    preview = {
        "url": context.build_url("preview"),
        "staff_url": context.base_url,
        "students": context.list_students(),
        "trials": _TRIALS_ADAPTER.dump_json(state.trials).decode(),
    }
    return render_student_assignment(
        context.request, context.principal, state.view, form=form, preview=preview, **options
    )
