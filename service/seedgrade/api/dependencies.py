"""Dependencies for staff authorization, uploads and page size."""

from typing import Annotated

from fastapi import Depends, Query, Request
from starlette.datastructures import UploadFile

from seedgrade.bulk.course_files import CourseFileService
from seedgrade.courses import Principal
from seedgrade.courses.access import require_staff
from seedgrade.courses.pagination import MAX_PAGE_SIZE
from seedgrade.http.api_dependencies import COURSE_PATH, CourseId, PrincipalDep
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.problems import ProblemError
from seedgrade.http.urls import get_public_url

OFFERING_PATH = COURSE_PATH + "/assignments/{assignment}"
MAX_UPLOAD_COUNT = 1000


async def _require_staff(principal: PrincipalDep, course: CourseId) -> Principal:
    require_staff(principal, course)
    return principal


async def _read_uploads(request: Request) -> list[tuple[str, bytes]]:
    async with request.form(max_files=MAX_UPLOAD_COUNT) as form:
        uploads = [item for _, item in form.multi_items() if isinstance(item, UploadFile)]
        if not uploads:
            raise ProblemError(
                422, "Send a file as multipart/form-data, as curl -F file=@NAME does."
            )
        if len(uploads) < len(form.multi_items()):
            raise ProblemError(422, "The form takes only files. Put options in the query.")
        return [(upload.filename or "upload", await upload.read()) for upload in uploads]


# Declare StaffDep or CourseFilesDep before UploadsDep, so that authorization precedes reading.
StaffDep = Annotated[Principal, Depends(_require_staff)]
UploadsDep = Annotated[list[tuple[str, bytes]], Depends(_read_uploads)]


async def _provide_course_files(
    principal: StaffDep, course: CourseId, services: ServicesDep
) -> CourseFileService:
    return CourseFileService(services, principal, course)


async def _get_single_upload(uploads: UploadsDep) -> tuple[str, bytes]:
    if len(uploads) > 1:
        raise ProblemError(422, "Send one file.")
    return uploads[0]


CourseFilesDep = Annotated[CourseFileService, Depends(_provide_course_files)]
UploadDep = Annotated[tuple[str, bytes], Depends(_get_single_upload)]
PublicUrlDep = Annotated[str, Depends(get_public_url)]
PageLimit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]
