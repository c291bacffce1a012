"""Server-rendered HTML pages: public, student and staff."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from seedgrade.web import (
    assignment,
    courses,
    data_files,
    errors,
    history,
    practice,
    signin,
    solution,
    staff,
    student_files,
    student_preview,
    uploads,
)


def install_pages(app: FastAPI) -> None:
    """Register all page endpoints, their static files and the HTML error page on `app`."""
    for module in (
        practice,
        signin,
        courses,
        assignment,
        history,
        data_files,
        solution,
        student_files,
        student_preview,
        uploads,
    ):
        app.include_router(module.router, include_in_schema=False)
    staff.install_staff_pages(app)
    # One URL prefix serves both the student pages' files and the base layout's.
    app.mount("/static", StaticFiles(packages=[(__name__, "static"), ("seedgrade.http", "static")]))
    app.state.render_error_page = errors.render_error_page
