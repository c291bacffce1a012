"""The staff home page of a course."""

import math

from fastapi import APIRouter, Response

from seedgrade.web.staff.page_context import COURSE_PATH, CourseContextDep

router = APIRouter()


@router.get(COURSE_PATH)
def show_staff_home(context: CourseContextDep) -> Response:
    """Show the course's offerings by due time, and the assignments that can be published."""
    offerings = context.list_offerings()
    offerings.sort(key=lambda offering: offering.due.timestamp() if offering.due else math.inf)
    published_ids = {offering.id for offering in offerings}
    get_dashboard = context.services.dashboards.get_dashboard
    catalog = context.services.catalog
    return context.render_page(
        "course/home.html",
        offerings=[
            (offering, get_dashboard(context.principal, context.course_id, offering.id))
            for offering in offerings
        ],
        unpublished=[
            loaded
            for loaded in context.services.assignments.list_publishable(context.course_id)
            if loaded.id not in published_ids
        ],
        broken_ids=[error.id for error in catalog.list_load_errors()],
        student_count=len(context.list_students()),
    )
