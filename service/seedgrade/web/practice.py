"""The front page and the practice pages, which need no account."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.concurrency import run_in_threadpool

from reference.steps import Part
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses import NotFoundError, PracticeDisabledError, Principal
from seedgrade.courses.services import CourseServices
from seedgrade.errors import UserError
from seedgrade.grading.parsing.numbers import is_number
from seedgrade.grading.report import Report
from seedgrade.http.app_state import AppStateDep, get_app_state
from seedgrade.http.problems import ProblemError, convert_to_problem
from seedgrade.http.request_body import get_body_size
from seedgrade.http.responses import create_json_response
from seedgrade.http.sessions import find_browser_session, list_browser_sessions
from seedgrade.http.urls import get_public_url
from seedgrade.rate_limit import compute_request_weight
from seedgrade.web.fields import FieldValues, build_answers, read_field_values, to_field_values
from seedgrade.web.part_forms import FormNotice, PartForm
from seedgrade.web.rendering import renderer
from seedgrade.web.snippets import build_client_snippets

router = APIRouter()


@router.get("/")
def show_front_page(request: Request, app_state: AppStateDep) -> Response:
    """Show the assignments for practice, and a link to each course that has a session."""
    find_browser_session(request)  # Makes the session available to the page header.
    titles_by_home_path = {
        session.home_path: _get_home_title(app_state.services, session.principal)
        for session in list_browser_sessions(request)
    }
    loaded_assignments = app_state.catalog.list_assignments()
    context = {
        "loaded_assignments": loaded_assignments,
        "titles_by_home_path": titles_by_home_path,
        "snippets": _build_check_snippets(request, loaded_assignments[0]),
    }
    return renderer.render_page(request, "front.html", context)


@router.get("/assignments/{assignment}")
def show_practice(request: Request, assignment: str, app_state: AppStateDep) -> Response:
    """Show the handout with an empty answer form."""
    loaded_assignment = app_state.catalog.get(assignment)
    values_by_part = _read_values_by_part(loaded_assignment, form={})
    return _render_practice_page(request, loaded_assignment, values_by_part)


@router.post("/assignments/{assignment}")
async def check_practice(request: Request, assignment: str, app_state: AppStateDep) -> Response:
    """Grade the form's answers without storing them.

    Every button checks all parts, because the parts together identify a route and confirm a cause.
    """
    loaded_assignment = app_state.catalog.get(assignment)
    async with request.form() as form:
        values_by_part = _read_values_by_part(loaded_assignment, form)
        clicked_part_id = str(form.get("part", ""))
    report, notice, status_code = None, None, 200
    try:
        answers = build_answers(values_by_part)
        report = await app_state.check_practice_answers(request, assignment, answers)
    except PracticeDisabledError:
        notice = FormNotice(clicked_part_id, "A course is grading this now, so practice is off.")
        status_code = 403
    except (UserError, ProblemError) as error:
        problem = convert_to_problem(error)
        notice, status_code = FormNotice(clicked_part_id, problem.detail), problem.status_code
    else:
        has_answer = clicked_part_id in answers if clicked_part_id else bool(answers)
        if not has_answer:
            notice = FormNotice(clicked_part_id, "Enter an answer first.", "warning")
        elif report.notes:
            notice = FormNotice(clicked_part_id, " ".join(report.notes), "neutral")
    return await run_in_threadpool(
        _render_practice_page,
        request,
        loaded_assignment,
        values_by_part,
        report=report,
        notice=notice,
        status_code=status_code,
    )


@router.post("/assignments/{assignment}/paste")
def parse_pasted_output(
    request: Request,
    assignment: str,
    app_state: AppStateDep,
    part: Annotated[str, Form()],
    text: Annotated[str, Form()],
) -> Response:
    """Split pasted `text` into field values, for the student to review before using an attempt.

    The JSON response has `typed`, the field values (null for a single number in a labelled part),
    and `problem`, the parse error or null.
    """
    client_host = request.client.host if request.client else None
    app_state.check_rate_limiter.consume_tokens(
        client_host, compute_request_weight(get_body_size(request))
    )
    loaded_assignment = app_state.catalog.get(assignment)
    target_part = loaded_assignment.assignment.parts.get(part)
    if target_part is None:
        raise NotFoundError(f"{assignment} has no such part.")
    if target_part.kind.labels and is_number(text):
        return create_json_response({"typed": None, "problem": None})
    grader = loaded_assignment.grader
    parse_error = grader.parse_answers({part: text}).invalid.get(part)
    values = to_field_values(grader, target_part, text)
    return create_json_response({"typed": values, "problem": parse_error})


def _get_home_title(services: CourseServices, principal: Principal) -> str:
    if principal.course is None:
        return "All courses"
    return services.courses.get_course(principal, principal.course).title


def _read_values_by_part(
    loaded_assignment: LoadedAssignment, form: Mapping[str, object]
) -> dict[Part, FieldValues]:
    parts = loaded_assignment.assignment.parts.values()
    return {part: read_field_values(form, part) for part in parts}


def _build_check_snippets(request: Request, loaded_assignment: LoadedAssignment) -> dict[str, str]:
    points = {part.id: part.points for part in loaded_assignment.assignment.parts.values()}
    return build_client_snippets(get_public_url(request), "check", loaded_assignment.id, points)


def _render_practice_page(
    request: Request,
    loaded_assignment: LoadedAssignment,
    values_by_part: dict[Part, FieldValues],
    *,
    report: Report | None = None,
    notice: FormNotice | None = None,
    status_code: int = 200,
) -> Response:
    find_browser_session(request)  # Makes the session available to the page header.
    practice = get_app_state(request).services.practice
    try:
        is_offered = practice.require_practice_enabled(loaded_assignment.id).is_offered
        blocking_offerings = []
    except PracticeDisabledError as error:
        is_offered = False
        blocking_offerings = error.offerings
    handout = loaded_assignment.render_handout()
    part_forms = [
        PartForm(
            part=part,
            handout=handout,
            points=part.points,
            values=values,
            submitted_values=values if report else [""] * len(values),
            report=report.parts.get(part.id) if report and any(values) else None,
            is_editable=not blocking_offerings,
        )
        for part, values in values_by_part.items()
    ]
    context = {
        "loaded_assignment": loaded_assignment,
        "handout": handout,
        "part_forms": part_forms,
        "report": report,
        "notice": notice,
        "blocking_offerings": blocking_offerings,
        "is_offered": is_offered,
        "snippets": _build_check_snippets(request, loaded_assignment),
    }
    return renderer.render_page(request, "practice.html", context, status=status_code)
