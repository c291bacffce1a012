"""Endpoints that show one student's work on an assignment and override its scores."""

from contextlib import suppress

from fastapi import APIRouter, Response

from seedgrade.courses.offerings.student_views import PartView
from seedgrade.courses.pagination import MAX_PAGE_SIZE, fetch_all_items
from seedgrade.errors import UserError
from seedgrade.grading.report import Cause
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.page_context import ASSIGNMENT_PATH, AssignmentContextDep
from seedgrade.web.staff.pagination import paginate_rows

router = APIRouter(prefix=ASSIGNMENT_PATH + "/student")


@router.get("")
def show_student(context: AssignmentContextDep, id: str, page: int = 1) -> Response:
    """Show a student's current answers, audit entries and submissions, newest first."""
    services, principal = context.services, context.principal
    course_id, assignment_id = context.course_id, context.assignment_id
    student_assignment = services.student_assignments.get_assignment(
        principal, course_id, assignment_id, student_id=id
    )
    submissions = fetch_all_items(
        lambda cursor: services.submissions.list_submissions(
            principal, course_id, assignment_id, student_id=id, cursor=cursor, limit=MAX_PAGE_SIZE
        )
    )
    loaded_assignment = context.get_loaded_assignment()
    grader, seeds = loaded_assignment.grader, student_assignment.seeds or None
    route = grader.source.default_route
    # The route of a submission to an earlier version of the assignment may no longer exist.
    with suppress(UserError):
        route = grader.get_route(submissions[-1].route if submissions else None, seeds)
    return context.render_page(
        "assignment/student.html",
        student_assignment=student_assignment,
        loaded_assignment=loaded_assignment,
        route=route,
        answer_key=grader.compute_answer_key(seeds, route.name),
        causes=_group_causes(student_assignment.parts),
        copy_flags=services.dashboards.list_student_flags(principal, course_id, assignment_id, id),
        history=paginate_rows(submissions[::-1], page),
        audit_page=services.courses.list_audit_entries(
            principal, course_id, assignment_id, student_id=id
        ),
    )


def _group_causes(parts: dict[str, PartView]) -> list[tuple[Cause, list[str]]]:
    """Return each likeliest cause once for each certainty, with the ids of its parts."""
    groups: dict[tuple[str, str], tuple[Cause, list[str]]] = {}
    for part_id, view in parts.items():
        for cause in view.report.causes[:1]:
            groups.setdefault((cause.id, cause.certainty), (cause, []))[1].append(part_id)
    return list(groups.values())


@router.post("/override")
def set_override(context: AssignmentContextDep, form_data: FormDep, id: str) -> Response:
    """Override the score of one part, or the total if the form names no part."""
    with context.bind_form("override", form_data) as form:
        context.services.manual_grading.set_override(
            context.principal,
            context.course_id,
            context.assignment_id,
            student_id=id,
            points=form.parse_required_number("points", "Score"),
            part=form.get_text("part") or None,
            reason=form.get_text("reason"),
            expected_version=form.parse_version(),
        )
        return context.redirect_to("student", flash_key="overridden", id=id)
    return show_student(context, id)


@router.post("/override/remove")
def remove_override(
    context: AssignmentContextDep, form_data: FormDep, id: str, part: str = ""
) -> Response:
    """Remove the override of `part`, or of the total if `part` is empty."""
    with context.bind_form("remove_override", form_data) as form:
        context.services.manual_grading.set_override(
            context.principal,
            context.course_id,
            context.assignment_id,
            student_id=id,
            points=None,
            part=part or None,
            expected_version=form.parse_version(),
        )
        return context.redirect_to("student", flash_key="override-removed", id=id)
    return show_student(context, id)
