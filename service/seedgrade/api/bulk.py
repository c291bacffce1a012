"""Endpoints that grade class files."""

from typing import Annotated

from fastapi import Depends, Query, Response

from seedgrade.api.dependencies import OFFERING_PATH, CourseFilesDep, UploadsDep
from seedgrade.api.openapi import CLASS_RESULT_RESPONSES, FILES_REQUEST
from seedgrade.api.versions import IfMatchDep, format_etag
from seedgrade.bulk.course_recording import RecordingOptions
from seedgrade.bulk.exporters.reports import ReportFormat, render_results
from seedgrade.bulk.importers.answers.column_matching import parse_mapping
from seedgrade.bulk.importers.class_file import read_class
from seedgrade.bulk.importers.timestamps import DateOrder
from seedgrade.bulk.results import ClassResults, grade_class
from seedgrade.http.api_dependencies import PrincipalDep, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.request_body import allow_uploads
from seedgrade.http.responses import create_download_response

router = create_api_router("Class files")


class _ResultOptions:
    def __init__(
        self,
        format: ReportFormat = "json",
        map: Annotated[
            list[str] | None, Query(description="COLUMN=TARGET, such as MSE=e or Who=student.")
        ] = None,
    ) -> None:
        self.format: ReportFormat = format
        self.mapping = parse_mapping(map or ())

    def create_response(self, results: ClassResults) -> Response:
        name = f"{results.loaded_assignment.id}-results.{self.format}"
        response = create_download_response(name, render_results(results, self.format))
        # A CSV file can't list import issues, so the header gives their count.
        response.headers["Seedgrade-Problems"] = str(len(results.issues))
        return response


ResultOptionsDep = Annotated[_ResultOptions, Depends()]


def _require_bulk_access(principal: PrincipalDep, assignment: str, services: ServicesDep) -> None:
    services.practice.require_bulk_access(principal, assignment)


@router.post(
    "/assignments/{assignment}/bulk",
    dependencies=[Depends(_require_bulk_access)],
    responses=CLASS_RESULT_RESPONSES,
    openapi_extra=FILES_REQUEST,
    name="check_any_class",
)
@allow_uploads
def check_class_without_course(
    assignment: str, options: ResultOptionsDep, files: UploadsDep, services: ServicesDep
) -> Response:
    """Grade class files on shared seeds, with no roster, and store nothing. Any course's staff."""
    loaded_assignment = services.catalog.get(assignment)
    return options.create_response(
        grade_class(
            loaded_assignment, read_class(loaded_assignment, files, mapping=options.mapping)
        )
    )


@router.post(
    f"{OFFERING_PATH}/bulk/check", responses=CLASS_RESULT_RESPONSES, openapi_extra=FILES_REQUEST
)
@allow_uploads
def check_class(
    course_files: CourseFilesDep,
    assignment: str,
    options: ResultOptionsDep,
    files: UploadsDep,
    date_order: DateOrder | None = None,
) -> Response:
    """Return what `bulk/record` would, and store nothing. Staff only."""
    version = course_files.services.courses.get_version(
        course_files.principal, course_files.course_id
    )
    recording_options = RecordingOptions(options.mapping, date_order, dry_run=True)
    response = options.create_response(
        course_files.record_submissions(assignment, files, recording_options)
    )
    response.headers["ETag"] = format_etag(version)
    return response


@router.post(
    f"{OFFERING_PATH}/bulk/record", responses=CLASS_RESULT_RESPONSES, openapi_extra=FILES_REQUEST
)
@allow_uploads
def record_class(
    course_files: CourseFilesDep,
    assignment: str,
    options: ResultOptionsDep,
    files: UploadsDep,
    if_match: IfMatchDep,
    date_order: DateOrder | None = None,
) -> Response:
    """Store each row as its student's submission; a repeated row is stored once. Staff only."""
    recording_options = RecordingOptions(options.mapping, date_order, expected_version=if_match)
    return options.create_response(
        course_files.record_submissions(assignment, files, recording_options)
    )
