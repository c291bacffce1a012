"""HTML pages for course staff and the admin."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from seedgrade.web.staff.assignment import (
    ambiguous_answers,
    copy_detection,
    dashboard,
    extensions,
    gradebook,
    marking,
    policy,
    regrading,
    rubrics,
    seed_groups,
    student,
    uploads,
    wrong_answers,
)
from seedgrade.web.staff.course import admin, audit, compiled_uploads, home, members, roster


def install_staff_pages(app: FastAPI) -> None:
    """Register the staff endpoints and their static files on `app`."""
    for module in (
        admin,
        home,
        compiled_uploads,
        members,
        roster,
        audit,
        dashboard,
        wrong_answers,
        policy,
        student,
        extensions,
        marking,
        ambiguous_answers,
        rubrics,
        seed_groups,
        copy_detection,
        regrading,
        uploads,
        gradebook,
    ):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/staff/static", StaticFiles(packages=[(__name__, "static")]))
