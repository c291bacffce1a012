"""The worked solution page, computed on one student's seeds."""

import threading
from collections.abc import Hashable, Iterable

from cachetools import LRUCache, cached
from fastapi import APIRouter, Request, Response

from reference import Figure
from seedgrade.courses import Principal
from seedgrade.http.app_state import AppStateDep, get_app_state
from seedgrade.http.session_dependencies import SessionDep
from seedgrade.web.fields import to_field_values
from seedgrade.web.figures import RenderedFigure, render_figure
from seedgrade.web.part_forms import PartForm
from seedgrade.web.rendering import renderer

router = APIRouter()

_FIGURE_CACHE_SIZE = 300  # One entry of about 150 KB for each student in a large class.


@router.get("/courses/{course}/assignments/{assignment}/solution")
async def show_solution(
    request: Request,
    course: str,
    assignment: str,
    session: SessionDep,
    app_state: AppStateDep,
    student: str | None = None,
) -> Response:
    """Show the worked solution. Staff may view it before the release, and for any `student`."""
    return await app_state.render_solution(
        lambda: _render_solution_page(request, session.principal, course, assignment, student)
    )


def _render_solution_page(
    request: Request,
    principal: Principal,
    course_id: str,
    assignment_id: str,
    student_id: str | None,
) -> Response:
    services = get_app_state(request).services
    solution = services.student_assignments.get_solution(
        principal, course_id, assignment_id, student_id
    )
    student_assignment = services.student_assignments.get_assignment(
        principal, course_id, assignment_id, student_id
    )
    loaded_assignment = services.assignments.get_assignment(course_id, assignment_id)
    route = loaded_assignment.grader.get_route(solution.route, solution.seeds)
    part_forms = []
    for part_id, view in student_assignment.parts.items():
        part = loaded_assignment.assignment.parts[part_id]
        values = to_field_values(loaded_assignment.grader, part, view.answer)
        part_forms.append(
            PartForm(
                part=part,
                handout=student_assignment.handout,
                points=view.points,
                values=values,
                submitted_values=values,
                report=view.report,
                is_editable=False,
                view=view,
            )
        )
    figure_cache_key = (loaded_assignment, route, tuple(solution.seeds.items()))
    context = {
        "course": services.courses.get_course(principal, course_id),
        "student_assignment": student_assignment,
        "offering": student_assignment.offering,
        "solution": solution,
        "part_forms": part_forms,
        "figures": render_figures(figure_cache_key, solution.figures),
        "route": route,
        "code_follows_route": loaded_assignment.render_solution(None, route.name).follows_route,
    }
    return renderer.render_page(request, "solution.html", context)


@cached(
    LRUCache(_FIGURE_CACHE_SIZE),
    key=lambda cache_key, figures: cache_key,
    condition=threading.Condition(),
)
def render_figures(cache_key: Hashable, figures: Iterable[Figure]) -> list[RenderedFigure]:
    """Render `figures` once per `cache_key`, even under concurrent requests."""
    return [render_figure(figure) for figure in figures]
