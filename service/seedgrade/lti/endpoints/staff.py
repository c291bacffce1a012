"""The staff page that shows grade delivery status and offers resending and roster sync."""

from fastapi import APIRouter, Request, Response

from seedgrade.courses import ConflictError, InvalidValueError, NotFoundError, Principal
from seedgrade.courses.domain.datetimes import list_time_zones
from seedgrade.formatting import format_count
from seedgrade.http.problems import convert_to_problem
from seedgrade.http.session_dependencies import FormDep, StaffSessionDep
from seedgrade.lti.app_state import LtiState, LtiStateDep
from seedgrade.lti.endpoints.rendering import templates
from seedgrade.lti.outbound.http_client import TransientLmsError
from seedgrade.lti.outbound.roster import sync_roster

router = APIRouter()

MAX_DISPLAYED_ROWS = 200


@router.get("/courses/{course}/lms")
def show_lms_page(
    request: Request, principal: StaffSessionDep, course: str, lti: LtiStateDep
) -> Response:
    """Render the course's LMS page."""
    return _render_page(request, lti, principal, course)


@router.post("/courses/{course}/lms")
def submit_lms_action(
    request: Request, principal: StaffSessionDep, course: str, form: FormDep, lti: LtiStateDep
) -> Response:
    """Apply the form's `action`, and render the LMS page with the result or the error."""
    fields = {name: str(value) for name, value in form.items()}
    try:
        message = _apply_action(lti, principal, course, fields)
    except (InvalidValueError, ConflictError, NotFoundError, TransientLmsError) as error:
        return _render_page(
            request, lti, principal, course, str(error), convert_to_problem(error).status_code
        )
    return _render_page(request, lti, principal, course, message)


def _apply_action(
    lti: LtiState, principal: Principal, course_id: str, fields: dict[str, str]
) -> str:
    """Apply the action in `fields`, and return a confirmation message."""
    link_id, student_id = fields.get("link"), fields.get("student")
    match fields.get("action"):
        case "resend" | "everything" | "force" as action:
            grade_count = lti.lms.sync_status.resend_grades(
                principal,
                course_id,
                link_id=link_id,
                student_id=student_id,
                include_delivered=action == "everything",
                force=action == "force",
            )
            return f"{format_count(grade_count, 'grade')} will be sent again."
        case "allow_unchecked":
            lti.lms.sync_status.allow_unchecked_scores(principal, course_id, link_id or "", True)
            return "This link's grades will be sent without checking."
        case "forbid_unchecked":
            lti.lms.sync_status.allow_unchecked_scores(principal, course_id, link_id or "", False)
            return "This link's grades will be sent only after a check."
        case "roster":
            return str(sync_roster(lti.lms, lti.service_client, principal, course_id))
        case "assign":
            lti.lms.launches.set_link_assignment(
                principal, course_id, link_id or "", fields.get("assignment", "")
            )
            return "The link is saved."
        case "timezone":
            lti.lms.launches.set_timezone(principal, course_id, fields.get("timezone", ""))
            return "The time zone is saved."
    raise InvalidValueError("This page does not support that action.")


def _render_page(
    request: Request,
    lti: LtiState,
    principal: Principal,
    course_id: str,
    message: str = "",
    status_code: int = 200,
) -> Response:
    context = {
        "course": lti.services.courses.get_course(principal, course_id),
        "status": lti.lms.sync_status.get_status(principal, course_id),
        "offerings": lti.services.offerings.list_offerings(principal, course_id),
        "time_zones": list_time_zones(),
        "max_rows": MAX_DISPLAYED_ROWS,
        "message": message,
        "is_error": status_code != 200,
    }
    return templates.render_page(request, "lms.html", context, status=status_code)
