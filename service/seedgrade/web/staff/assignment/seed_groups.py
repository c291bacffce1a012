"""The page that lists students who chose the same seeds."""

from fastapi import APIRouter, Response

from seedgrade.web.staff.page_context import ASSIGNMENT_PATH, AssignmentContextDep

router = APIRouter(prefix=ASSIGNMENT_PATH)


@router.get("/seeds")
def show_seed_groups(context: AssignmentContextDep) -> Response:
    """Show each set of seeds that several students have reported."""
    groups = context.services.student_assignments.list_seed_groups(
        context.principal, context.course_id, context.assignment_id, context.section
    )
    return context.render_page("assignment/seed_groups.html", groups=groups)
