"""Endpoints that show a student's assignment page, and submit its form."""

import asyncio
import hashlib
import json
from datetime import UTC, datetime
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses import ForbiddenError, Principal, UnauthenticatedError
from seedgrade.courses.submissions.results import Submission
from seedgrade.errors import UserError
from seedgrade.formatting import format_part_list
from seedgrade.http.app_state import get_app_state
from seedgrade.http.problems import ProblemError, convert_to_problem
from seedgrade.http.request_body import get_body_size
from seedgrade.http.session_dependencies import SessionDep
from seedgrade.http.sessions import (
    BrowserSession,
    find_browser_session,
    find_form_token,
    is_in_lms,
    require_same_origin,
)
from seedgrade.rate_limit import compute_request_weight
from seedgrade.store.database import UnavailableError
from seedgrade.web.answer_selection import TextFields, select_answers
from seedgrade.web.assignment_page import render_student_assignment
from seedgrade.web.fields import (
    read_seeds,
)
from seedgrade.web.part_forms import FormNotice
from seedgrade.web.rendering import renderer

router = APIRouter(prefix="/courses/{course}/assignments/{assignment}")


@router.get("")
def show_assignment(
    request: Request, course: str, assignment: str, session: SessionDep
) -> Response:
    """Show the handout and answer form to a student. Redirect staff to the dashboard."""
    if session.principal.is_staff_of(course):
        return redirect_to_dashboard(course, assignment)
    return _render_assignment_page(request, session.principal, course, assignment, form={})


@router.post("", dependencies=[Depends(require_same_origin)])
async def submit_answer_form(request: Request, course: str, assignment: str) -> Response:
    """Submit the form's answers. An error response also contains them, so that none is lost."""
    async with request.form() as form_data:
        form = {name: value for name, value in form_data.items() if isinstance(value, str)}
    # Checking the session can wait for a thread or for the database, and must not make it late.
    request.state.received_at = datetime.now(UTC)
    try:
        try:
            session = await run_in_threadpool(_require_student_session, request, course, form)
        except UnavailableError:
            await _submit_during_outage(request, course, assignment, form)
            session = await run_in_threadpool(_require_student_session, request, course, form)
        submission, status_code = None, 200
        clicked_part_id = form.get("part", "")
        try:
            submission = await _submit_answers(request, session, course, assignment, form)
            notice = FormNotice(clicked_part_id, _describe_submission(submission), "neutral")
        except (UserError, ProblemError) as error:
            problem = convert_to_problem(error)
            notice, status_code = FormNotice(clicked_part_id, problem.detail), problem.status_code
        return await run_in_threadpool(
            _render_assignment_page,
            request,
            session.principal,
            course_id=course,
            assignment_id=assignment,
            form=form,
            submission=submission,
            notice=notice,
            status_code=status_code,
        )
    except (UserError, ProblemError) as error:
        return _render_retry_page(request, form, convert_to_problem(error))


def redirect_to_dashboard(course_id: str, assignment_id: str) -> Response:
    """Return a redirect to the assignment's staff dashboard."""
    url = f"/courses/{quote(course_id)}/staff/assignments/{quote(assignment_id)}"
    return RedirectResponse(url, 303)


def _require_student_session(request: Request, course_id: str, form: TextFields) -> BrowserSession:
    """Return the session, which must belong to the student for whom the form was rendered.

    Otherwise a page left open could submit one student's answers as the next to sign in.
    """
    session = find_browser_session(request)
    if session is None or session.principal.course not in (course_id, None):
        raise UnauthenticatedError("Your session has ended.")
    if session.principal.role != "student":
        raise ForbiddenError("This browser is signed in as staff, and only students submit.")
    if form.get("student", session.principal.id) != session.principal.id:
        raise ForbiddenError("Somebody else has signed in since this page was opened.")
    return session


async def _submit_answers(
    request: Request, session: BrowserSession, course_id: str, assignment_id: str, form: TextFields
) -> Submission:
    if not session.matches_csrf_token(form.get("csrf")):
        message = "Nothing was submitted, because this page was from an earlier sign-in. Try again."
        raise ProblemError(403, message)
    app_state = get_app_state(request)
    app_state.submission_rate_limiter.consume_tokens(
        session.principal.token_digest, compute_request_weight(get_body_size(request))
    )
    loaded_assignment = await run_in_threadpool(
        app_state.services.assignments.get_assignment, course_id, assignment_id
    )
    return await _enqueue_form(
        request, session.principal, course_id, assignment_id, form, loaded_assignment
    )


async def _submit_during_outage(
    request: Request, course_id: str, assignment_id: str, form: TextFields
) -> None:
    """Queue the form's answers without the database, so that their arrival time is kept."""
    app_state = get_app_state(request)
    token = find_form_token(request, form.get("csrf", ""))
    loaded_assignment = app_state.services.assignments.find_recent(course_id, assignment_id)
    if token and loaded_assignment:
        weight = compute_request_weight(get_body_size(request))
        app_state.submission_rate_limiter.consume_tokens(hash(token), weight)
        await _enqueue_form(request, token, course_id, assignment_id, form, loaded_assignment)


async def _enqueue_form(
    request: Request,
    sender: Principal | str,
    course_id: str,
    assignment_id: str,
    form: TextFields,
    loaded_assignment: LoadedAssignment,
) -> Submission:
    answers, seeds = select_answers(form, loaded_assignment.assignment.parts), read_seeds(form)
    # A double click, a retry and a reload all repeat one page's nonce with the same answers.
    content = json.dumps([form.get("nonce"), answers, seeds])
    idempotency_key = hashlib.sha256(content.encode()).hexdigest()
    future = get_app_state(request).services.submissions.submit_answers(
        sender,
        course_id,
        assignment_id,
        answers,
        idempotency_key=idempotency_key,
        received_at=request.state.received_at,
        seeds=seeds,
    )
    return await asyncio.wrap_future(future)


def _describe_submission(submission: Submission) -> str:
    statuses = {part: report.status for part, report in submission.parts.items()}
    rejected_ids = [part for part, status in statuses.items() if status == "invalid"]
    if rejected_ids and len(rejected_ids) == len(submission.answers):
        return f"Not accepted: {format_part_list(rejected_ids)}. It used no attempt."
    if submission.counted:
        attempts_text = f"It used an attempt at {format_part_list(submission.counted)}."
    else:
        attempts_text = "It used no attempt."
    if rejected_ids:
        attempts_text += f" Not accepted: {format_part_list(rejected_ids)}."
    return " ".join([f"Saved as submission {submission.number}.", attempts_text, *submission.notes])


def _render_assignment_page(
    request: Request,
    principal: Principal,
    course_id: str,
    assignment_id: str,
    *,
    form: TextFields,
    submission: Submission | None = None,
    notice: FormNotice | None = None,
    status_code: int = 200,
) -> Response:
    student_assignment = get_app_state(request).services.student_assignments.get_assignment(
        principal, course_id, assignment_id
    )
    new_reports = {}
    if submission:
        new_reports = {
            id: report for id, report in submission.parts.items() if id in submission.answers
        }
    return render_student_assignment(
        request,
        principal,
        student_assignment,
        form=form,
        new_reports=new_reports,
        notice=notice,
        status_code=status_code,
    )


def _render_retry_page(request: Request, form: TextFields, problem: ProblemError) -> Response:
    """Render a page that can resubmit `form`, for when the assignment cannot be loaded."""
    context = {
        "form": form,
        "detail": problem.detail,
        "is_signed_out": problem.status_code in (401, 403),
        "is_in_lms": is_in_lms(request),
    }
    return renderer.render_page(request, "retry.html", context, status=problem.status_code)
