"""Registration of the API's endpoints, other than checking, submitting and health."""

from fastapi import FastAPI

from seedgrade.api import (
    accounts,
    bulk,
    clients,
    compiled_uploads,
    courses,
    data_files,
    extensions,
    grades,
    jobs,
    marking,
    offerings,
    roster,
    student_files,
    wrong_answers,
)


def install_course_api(app: FastAPI) -> None:
    """Add the endpoints for running a course to `app`."""
    for module in (
        accounts,
        courses,
        roster,
        offerings,
        marking,
        grades,
        bulk,
        clients,
        extensions,
        student_files,
        jobs,
        compiled_uploads,
        data_files,
        wrong_answers,
    ):
        app.include_router(module.router)
