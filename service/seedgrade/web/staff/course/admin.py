"""Admin-only endpoints that list, create and edit courses."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from seedgrade.courses import ConflictError
from seedgrade.courses.domain.datetimes import list_time_zones
from seedgrade.http.session_dependencies import AdminSessionDep, FormDep
from seedgrade.web.staff.forms import InvalidFieldError
from seedgrade.web.staff.page_context import COURSE_PATH, AdminContextDep, CourseContextDep

router = APIRouter()


@router.get("/admin")
def show_courses(context: AdminContextDep) -> Response:
    """Show all courses and the form that creates one."""
    courses = context.services.courses.list_visible_courses(context.principal)
    return context.render_page("course/admin.html", courses=courses, timezones=list_time_zones())


@router.post("/admin")
def create_course(context: AdminContextDep, form_data: FormDep) -> Response:
    """Create a course, unless its id is in use, ignoring case."""
    with context.bind_form("course", form_data) as form:
        course_id = form.get_text("id").strip()
        try:
            context.services.courses.create_course(
                context.principal,
                course_id,
                title=form.get_text("title"),
                timezone=form.get_text("timezone"),
            )
        except ConflictError as error:
            raise InvalidFieldError("id", str(error)) from None
        return RedirectResponse(f"{COURSE_PATH.format(course=course_id)}?done=created", 303)
    return show_courses(context)


@router.get(COURSE_PATH + "/details")
def show_course_details(_: AdminSessionDep, context: CourseContextDep) -> Response:
    """Show the form for a course's title and time zone."""
    return context.render_page("course/details.html", timezones=list_time_zones())


@router.post(COURSE_PATH + "/details")
def update_course(
    admin: AdminSessionDep, context: CourseContextDep, form_data: FormDep
) -> Response:
    """Save a course's title and time zone."""
    with context.bind_form("course", form_data) as form:
        context.services.courses.save_course(
            context.principal,
            context.course_id,
            title=form.get_text("title"),
            timezone=form.get_text("timezone"),
            expected_version=form.parse_version(),
        )
        return context.redirect_to("details", flash_key="saved")
    return show_course_details(admin, context)
