"""The dashboard page: class statistics and every student's score on one assignment."""

from collections.abc import Callable
from typing import Any, Literal

from fastapi import APIRouter, Response

from seedgrade.courses import Grade
from seedgrade.web.staff.charts import ClassCharts
from seedgrade.web.staff.page_context import ASSIGNMENT_PATH, AssignmentContextDep
from seedgrade.web.staff.pagination import paginate_rows, search_rows

router = APIRouter(prefix=ASSIGNMENT_PATH)

SortOrder = Literal["name", "lowest", "highest", "latest"]
StudentFilter = Literal["all", "started", "absent", "unmarked", "late", "overridden"]

_SORT_KEYS: dict[SortOrder, Callable[[Grade], Any]] = {
    "name": lambda grade: (grade.name or grade.student).casefold(),
    "lowest": lambda grade: (grade.score is None, grade.score or 0),
    "highest": lambda grade: (grade.score is None, -(grade.score or 0)),
    "latest": lambda grade: -grade.last_submitted_at.timestamp() if grade.last_submitted_at else 0,
}
_FILTER_PREDICATES: dict[StudentFilter, Callable[[Grade], object]] = {
    "all": lambda grade: True,
    "started": lambda grade: grade.submissions,
    "absent": lambda grade: not grade.submissions,
    "unmarked": lambda grade: grade.pending,
    "late": lambda grade: grade.days_late,
    "overridden": lambda grade: grade.overridden,
}


@router.get("")
def show_dashboard(
    context: AssignmentContextDep,
    q: str = "",
    show: StudentFilter = "all",
    sort: SortOrder = "name",
    page: int = 1,
) -> Response:
    """Show the charts, and one page of the grades that match the query `q` and filter `show`."""
    dashboard = context.get_dashboard()
    context.offering = dashboard.offering  # Fills the cached property, which saves a query.
    grades = sorted(filter(_FILTER_PREDICATES[show], dashboard.grades), key=_SORT_KEYS[sort])
    matches = search_rows(grades, lambda grade: f"{grade.student} {grade.name} {grade.email}", q)
    return context.render_page(
        "assignment/dashboard.html",
        dashboard=dashboard,
        charts=ClassCharts.from_dashboard(dashboard, context.get_loaded_assignment()),
        table_page=paginate_rows(matches, page),
        query=q,
        student_filter=show,
        sort_order=sort,
    )
