"""The student's submission history for one assignment."""

from fastapi import APIRouter, Request, Response

from reference.steps import Part
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.submissions.results import Submission
from seedgrade.grading.resubmission_advice import remove_resubmission_advice
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.session_dependencies import SessionDep
from seedgrade.web.assignment import redirect_to_dashboard
from seedgrade.web.fields import FieldValues, to_field_values
from seedgrade.web.rendering import renderer

router = APIRouter()


@router.get("/courses/{course}/assignments/{assignment}/history")
def show_history(
    request: Request,
    course: str,
    assignment: str,
    session: SessionDep,
    services: ServicesDep,
    cursor: str | None = None,
) -> Response:
    """Show one page of the student's submissions, oldest first. Redirect staff to the dashboard."""
    principal = session.principal
    if principal.is_staff_of(course):
        return redirect_to_dashboard(course, assignment)
    offering = services.offerings.get_offering(principal, course, assignment)
    page = services.submissions.list_submissions(principal, course, assignment, cursor=cursor)
    loaded_assignment = services.assignments.get_assignment(course, assignment)
    part_views = {}
    if offering.state != "upcoming":
        part_views = services.student_assignments.get_assignment(
            principal, course, assignment
        ).parts
    for submission in page.items:
        for part_id, report in submission.parts.items():
            if part_id not in part_views or not part_views[part_id].can_resubmit:
                submission.parts[part_id] = remove_resubmission_advice(report)
    context = {
        "part_views": part_views,
        "course": services.courses.get_course(principal, course),
        "offering": offering,
        "submissions": [
            (submission, _list_answered_parts(loaded_assignment, submission))
            for submission in page.items
        ],
        "next_cursor": page.next,
    }
    return renderer.render_page(request, "history.html", context)


def _list_answered_parts(
    loaded_assignment: LoadedAssignment, submission: Submission
) -> list[tuple[Part, FieldValues]]:
    grader = loaded_assignment.grader
    raw_answers = grader.parse_answers(submission.answers).raw
    return [
        (part, to_field_values(grader, part, raw_answers[part_id]))
        for part_id, part in loaded_assignment.assignment.parts.items()
        if part_id in raw_answers and part_id in submission.parts
    ]
