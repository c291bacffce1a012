"""The student's course page, and the page that issues a token for the R and Python clients."""

import math
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from seedgrade.courses import ForbiddenError, Principal
from seedgrade.courses.services import CourseServices
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.session_dependencies import FormDep, SessionDep
from seedgrade.http.urls import get_public_url
from seedgrade.store.courses import Course
from seedgrade.web.rendering import renderer

router = APIRouter(prefix="/courses/{course}")


@router.get("")
def show_student_home(
    request: Request, course: str, session: SessionDep, services: ServicesDep
) -> Response:
    """Show the offerings by due time with the student's grades. Redirect staff to their home."""
    principal = session.principal
    course_record = services.courses.get_course(principal, course)
    if principal.is_staff_of(course):
        return RedirectResponse(f"/courses/{course}/staff", 303)
    offerings = sorted(
        services.offerings.list_offerings(principal, course),
        key=lambda offering: offering.due.timestamp() if offering.due else math.inf,
    )
    grades = {}
    for offering in offerings:
        with suppress(ForbiddenError):  # It has not opened.
            grades[offering.id] = services.grades.get_grade(principal, course, offering.id)
    context = {"course": course_record, "offerings": offerings, "grades": grades}
    return renderer.render_page(request, "course.html", context)


@router.get("/token")
def show_token_form(
    request: Request, course: str, session: SessionDep, services: ServicesDep
) -> Response:
    """Show the client setup instructions and the button that reissues the token."""
    course_record = _get_member_course(services, session.principal, course)
    return renderer.render_page(request, "token.html", {"course": course_record, "token": None})


@router.post("/token")
def reissue_token(
    request: Request, course: str, session: SessionDep, _: FormDep, services: ServicesDep
) -> Response:
    """Replace the member's token, and show the new one once."""
    principal = session.principal
    course_record = _get_member_course(services, principal, course)
    public_url = get_public_url(request)
    token = services.accounts.reissue_member_token(principal, course, principal.id)
    context = {
        "course": course_record,
        "token": token,
        "link": services.accounts.build_sign_in_link(token, public_url),
    }
    return renderer.render_page(request, "token.html", context)


def _get_member_course(services: CourseServices, principal: Principal, course_id: str) -> Course:
    if principal.course is None:
        raise ForbiddenError(
            "This page is for a course's members. The admin's token works everywhere."
        )
    return services.courses.get_course(principal, course_id)
