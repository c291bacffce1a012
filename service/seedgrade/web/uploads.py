"""The student's upload of a document, a plot or a file, with a preview before its submission."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from reference.steps import Part
from seedgrade.courses import ForbiddenError, InvalidValueError, Principal, UnauthenticatedError
from seedgrade.courses.access import require_member
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.membership.accounts import hash_token
from seedgrade.courses.submissions.results import Submission
from seedgrade.errors import UserError
from seedgrade.grading.parsing.submission_json import decode_json
from seedgrade.grading.parsing.uploads import compute_file_id
from seedgrade.http.app_state import get_app_state
from seedgrade.http.problems import ProblemError, convert_to_problem
from seedgrade.http.request_body import allow_uploads, get_body_size
from seedgrade.http.session_dependencies import FormDep, SessionDep
from seedgrade.http.sessions import STALE_FORM_MESSAGE, find_browser_session, find_form_token
from seedgrade.http.student_files import (
    begin_spooled_upload,
    consume_upload_tokens,
    get_graded_part,
)
from seedgrade.rate_limit import compute_request_weight
from seedgrade.store.database import UnavailableError
from seedgrade.web.fields import read_seeds
from seedgrade.web.rendering import renderer
from seedgrade.web.upload_previews import read_upload


async def _require_student(course: str, session: SessionDep) -> None:
    _check_student(session.principal, course)


def _check_student(principal: Principal, course_id: str) -> None:
    require_member(principal, course_id)
    if principal.role != "student":
        raise ForbiddenError("This browser is signed in as staff, and only students submit.")


def _authorize_unless_outage(request: Request, course: str) -> Principal | None:
    """Return the signed-in student, or None if the database is unavailable."""
    try:
        session = find_browser_session(request)
    except UnavailableError:
        return None
    if session is None:
        raise UnauthenticatedError("Sign in to see this page.")
    _check_student(session.principal, course)
    return session.principal


async def _read_upload_form(request: Request) -> AsyncIterator[FormData]:
    async with request.form() as form_data:
        yield form_data


async def _submit_during_outage(
    request: Request, course: str, assignment: str
) -> AsyncIterator[None]:
    """Record the form's arrival time, and queue its answers if the database is unavailable."""
    fields = _select_text_fields(await request.form())
    request.state.received_at = datetime.now(UTC)
    try:
        yield
    except UnavailableError:
        token = find_form_token(request, fields.get("csrf", ""))
        if token is None:
            raise
        await _enqueue_answers(request, token, course, assignment, fields)
        raise UnavailableError("Your answers are stored. Reload for their feedback.") from None


router = APIRouter(prefix="/courses/{course}/assignments/{assignment}/upload")


@dataclass(frozen=True)
class _UploadPage:
    """The upload page of one student and offering. `part_name` is empty for a whole document."""

    request: Request
    principal: Principal
    course_id: str
    assignment_id: str
    part_name: str

    @property
    def offering_key(self) -> tuple[Principal, str, str]:
        return self.principal, self.course_id, self.assignment_id

    def get_part(self) -> Part | None:
        services = get_app_state(self.request).services
        return (
            get_graded_part(services, *self.offering_key, self.part_name)
            if self.part_name
            else None
        )

    def render_page(self, error: UserError | None = None, **variables: Any) -> Response:
        services = get_app_state(self.request).services
        student_assignment = services.student_assignments.get_assignment(*self.offering_key)
        problem = convert_to_problem(error) if error else None
        context = {
            "course": services.courses.get_course(self.principal, self.course_id),
            "student_assignment": student_assignment,
            "offering": student_assignment.offering,
            "part": self.get_part(),
            "error_message": problem.detail if problem else "",
            "form_nonce": secrets.token_hex(16),
            "readings": [],
            "notes": [],
            "document_id": "",
            "submission": None,
            **variables,
        }
        status = problem.status_code if problem else 200
        return renderer.render_page(self.request, "upload.html", context, status=status)

    def render_preview(self, uploads: list[tuple[str, bytes]]) -> Response:
        services = get_app_state(self.request).services
        offering = services.offerings.get_offering(*self.offering_key)
        loaded_assignment = services.assignments.get_assignment(self.course_id, self.assignment_id)
        preview = read_upload(loaded_assignment, offering.points, self.part_name, uploads)
        services.student_files.store_files(*self.offering_key, None, preview.files)
        return self.render_page(
            readings=preview.readings, notes=preview.notes, document_id=preview.document_id
        )


@router.get("", dependencies=[Depends(_require_student)])
def show_upload_form(
    request: Request, course: str, assignment: str, session: SessionDep, part: str = ""
) -> Response:
    """Show the form for uploading a document, or the plot or file of `part`."""
    return _UploadPage(request, session.principal, course, assignment, part).render_page()


@router.post("")
@allow_uploads
def preview_upload(
    request: Request,
    course: str,
    assignment: str,
    principal: Annotated[Principal | None, Depends(_authorize_unless_outage)],
    form_data: Annotated[FormData, Depends(_read_upload_form)],
    part: str = "",
) -> Response:
    """Show what the uploaded files hold. Nothing is graded, and no attempt is used."""
    csrf = str(form_data.get("csrf"))
    token = find_form_token(request, csrf)
    if token is None or (principal and principal.token_digest != hash_token(token)):
        raise ProblemError(403, STALE_FORM_MESSAGE)
    if principal:
        page = _UploadPage(request, principal, course, assignment, part)
        try:
            consume_upload_tokens(get_app_state(request), principal, get_body_size(request))
            with suppress(UnavailableError):
                return page.render_preview(_read_uploads(form_data))
        except UserError as error:
            return page.render_page(error)
    context = _spool_upload(request, token, course, assignment, part, _read_uploads(form_data))
    return renderer.render_page(request, "upload_outage.html", {**context, "csrf": csrf})


def _spool_upload(
    request: Request,
    token: str,
    course_id: str,
    assignment_id: str,
    part_name: str,
    uploads: list[tuple[str, bytes]],
) -> dict[str, Any]:
    """Read and keep an upload without the database, and return the variables of its preview."""
    app_state = get_app_state(request)
    config = app_state.services.assignments.find_recent_config(course_id, assignment_id)
    if config is None:
        raise UnavailableError("The database is unavailable. Try again shortly.")
    begin_spooled_upload(app_state, token, get_body_size(request))
    loaded_assignment = app_state.services.assignments.get_offered(config)
    preview = read_upload(loaded_assignment, config.points, part_name, uploads)
    app_state.services.file_spool.save_files(token, course_id, assignment_id, preview.files)
    return {
        "seed_fields": {
            "offering": config.build_offering(GradeState(), datetime.now(UTC)),
            "seed_names": list(loaded_assignment.assignment.seeds),
            "seeds": {},
        },
        "form_nonce": secrets.token_hex(16),
        "readings": preview.readings,
        "notes": preview.notes,
        "document_id": preview.document_id,
    }


@router.post("/submit", dependencies=[Depends(_submit_during_outage), Depends(_require_student)])
async def submit_upload(
    request: Request,
    course: str,
    assignment: str,
    session: SessionDep,
    form_data: FormDep,
    part: str = "",
) -> Response:
    """Submit the answers that the student confirmed, and show their feedback."""
    page = _UploadPage(request, session.principal, course, assignment, part)
    fields = _select_text_fields(form_data)
    try:
        submission = await _enqueue_answers(request, session.principal, course, assignment, fields)
    except UserError as error:
        return await run_in_threadpool(page.render_page, error)
    return await run_in_threadpool(page.render_page, submission=submission)


def _enqueue_answers(
    request: Request,
    sender: Principal | str,
    course_id: str,
    assignment_id: str,
    fields: dict[str, str],
) -> asyncio.Future[Submission]:
    app_state = get_app_state(request)
    app_state.submission_rate_limiter.consume_tokens(
        hash(sender) if isinstance(sender, str) else sender.token_digest,
        compute_request_weight(get_body_size(request)),
    )
    answers, seeds = _read_confirmed_answers(fields), read_seeds(fields)
    future = app_state.services.submissions.submit_answers(
        sender,
        course_id,
        assignment_id,
        answers,
        idempotency_key=compute_file_id(fields.get("nonce", ""), json.dumps([answers, seeds])),
        received_at=request.state.received_at,
        seeds=seeds,
        document_id=fields.get("document") or None,
    )
    return asyncio.wrap_future(future)


def _select_text_fields(form_data: FormData) -> dict[str, str]:
    return {name: value for name, value in form_data.items() if isinstance(value, str)}


def _read_uploads(form_data: FormData) -> list[tuple[str, bytes]]:
    uploads = []
    for upload in form_data.getlist("file"):
        if isinstance(upload, UploadFile) and upload.filename:
            upload.file.seek(0)
            uploads.append((upload.filename, upload.file.read()))
    if not uploads:
        raise InvalidValueError("Choose a file.")
    return uploads


def _read_confirmed_answers(fields: dict[str, str]) -> dict[str, Any]:
    """Return the answers of the checked parts. Each field holds a raw answer as JSON."""
    answers = {
        name.removeprefix("answer."): decode_json(value)
        for name, value in fields.items()
        if name.startswith("answer.") and value
    }
    if not answers:
        raise InvalidValueError("No part was selected, so nothing was submitted.")
    return answers
