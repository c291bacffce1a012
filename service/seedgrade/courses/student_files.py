"""Storage of the documents, plots and other files that students hand in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from seedgrade.courses.access import Principal, resolve_student_id
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.courses.offerings.config_history import find_past_configs
from seedgrade.courses.offerings.offering_access import get_readable_config
from seedgrade.courses.queries import get_member
from seedgrade.grading.parsing.uploads import FILE_ID_PATTERN
from seedgrade.store import student_files
from seedgrade.store.database import Connection
from seedgrade.store.student_files import FileContent, FileRole, StudentFile

MAX_STUDENT_FILES = 500
MAX_STUDENT_MEGABYTES = 200

_TEMPORARY_ROLES = ("preview", "placeholder")
_MAX_TEMPORARY_FILES = 3  # Of each role. A student can confirm a preview in an older browser tab.


@dataclass(frozen=True)
class NewFile:
    """A file to store.

    Attributes:
        id: A digest of the content.
        original: The bytes as uploaded, or None for a figure from a document.
        image: A re-encoded PNG, which is the only form in which a file is displayed.
    """

    id: str
    role: FileRole
    name: str
    original: bytes | None = None
    image: bytes | None = None
    upload_path: str = ""

    @property
    def size(self) -> int:
        """The number of bytes that it takes to store."""
        return len(self.original or b"") + len(self.image or b"")


class StudentFileService:
    """Stores and reads files. Students reach only their own, and staff those of `student_id`."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def store_files(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None,
        files: Sequence[NewFile],
    ) -> None:
        """Store `files` in one transaction. Only a student's latest few previews are kept.

        Raises:
            ConflictError: A student uploads to an offering that takes no answers from them now.
            InvalidValueError: A student's upload exceeds their quota for the offering.
        """
        student_id = _require_student_id(principal, course_id, student_id)
        now = self._context.now()
        with self._context.write_transaction(course_id) as connection:
            config = self._get_config(connection, principal, course_id, assignment_id, student_id)
            if principal.role == "student":
                store_student_upload(connection, config, student_id, files, now)
            else:
                for file in files:
                    _store_file(connection, config, student_id, file, now)

    def list_files(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None = None,
    ) -> list[StudentFile]:
        """Return the files, oldest first. Staff get everybody's if `student_id` is None."""
        student_id = resolve_student_id(principal, course_id, student_id)
        with self._context.database.read() as connection:
            self._get_config(connection, principal, course_id, assignment_id, student_id)
            files = student_files.select_files(connection, course_id, assignment_id, student_id)
        return [file for file in files if file.role not in _TEMPORARY_ROLES]

    def get_file_content(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None,
        file_id: str,
        as_image: bool = False,
    ) -> FileContent:
        """Return the original bytes, or the re-encoded PNG if `as_image` or there is no original.

        Raises:
            NotFoundError: The student has no such file, or it is not an image.
        """
        student_id = _require_student_id(principal, course_id, student_id)
        with self._context.database.read() as connection:
            self._get_config(connection, principal, course_id, assignment_id, student_id)
            key = (course_id, assignment_id, student_id, file_id)
            content = None
            if FILE_ID_PATTERN.fullmatch(file_id):
                if not as_image:
                    content = student_files.select_content(connection, *key, "original")
                content = content or student_files.select_content(connection, *key, "image")
        if content is None:
            raise NotFoundError("There is no such file.")
        return content

    def _get_config(
        self,
        connection: Connection,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None,
    ) -> OfferingConfig:
        """Return the offering, after checking that it and the student exist for `principal`."""
        config = get_readable_config(
            connection, principal, course_id, assignment_id, self._context.now()
        )
        if student_id is not None:
            is_staff = principal.is_staff_of(course_id)
            get_member(connection, course_id, student_id, "student", include_removed=is_staff)
        return config


def store_student_upload(
    connection: Connection,
    config: OfferingConfig,
    student_id: str,
    files: Sequence[NewFile],
    received_at: datetime,
) -> None:
    """Store a student's own `files`. The caller holds the course's lock, and rolls back on error.

    Raises:
        ConflictError: The offering took no answers from the student at `received_at`.
        InvalidValueError: The files exceed the student's quota for the offering.
    """
    state, timestamp = (
        get_grade_record(connection, config, student_id).state,
        received_at.timestamp(),
    )
    past_config = find_past_configs(connection, config, [received_at]).get(received_at, config)
    if not (
        _accepts_uploads(config, state, timestamp)
        or _accepts_uploads(past_config, state.with_past_policy(timestamp), timestamp)
    ):
        raise ConflictError(f"{config.assignment} is not taking answers now.")
    for file in files:
        _store_file(connection, config, student_id, file, received_at)
    _check_quota(
        student_files.select_files(connection, config.course, config.assignment, student_id)
    )


def confirm_document(
    connection: Connection,
    config: OfferingConfig,
    student_id: str,
    document_id: str,
    received_at: datetime,
) -> None:
    """Turn a preview into a document that was submitted at `received_at`, which staff can read.

    If the preview is still in some replica's spool, a placeholder awaits it.
    """
    if not FILE_ID_PATTERN.fullmatch(document_id):
        return
    offering_key = (config.course, config.assignment)
    stored_files = student_files.select_files(connection, *offering_key, student_id)
    stored_file = next((file for file in stored_files if file.id == document_id), None)
    if stored_file is None:
        placeholder = NewFile(document_id, "placeholder", name="")
        _store_file(connection, config, student_id, placeholder, received_at)
    elif stored_file.role in ("preview", "document"):
        document = replace(stored_file, role="document", uploaded_at=received_at)
        student_files.update_file(connection, *offering_key, document)


def _accepts_uploads(config: OfferingConfig, state: GradeState, timestamp: float) -> bool:
    return config.is_visible(state) and config.get_state(state, timestamp) in ("open", "late")


def _store_file(
    connection: Connection,
    config: OfferingConfig,
    student_id: str,
    file: NewFile,
    uploaded_at: datetime,
) -> None:
    """Insert or replace `file`, and delete the oldest temporary file of its role over the limit."""
    offering_key = (config.course, config.assignment)
    stored_files = {
        stored_file.id: stored_file
        for stored_file in student_files.select_files(connection, *offering_key, student_id)
    }
    role, upload_path = file.role, file.upload_path
    if same_file := stored_files.pop(file.id, None):
        if role == "preview" and same_file.role == "document":
            return
        if role == "preview" and same_file.role == "placeholder":
            role, uploaded_at = "document", same_file.uploaded_at
        upload_path = upload_path or same_file.upload_path
        student_files.delete_file(connection, *offering_key, same_file)
    if role in _TEMPORARY_ROLES:
        older_files = [other for other in reversed(stored_files.values()) if other.role == role]
        for older_file in older_files[_MAX_TEMPORARY_FILES - 1 :]:
            student_files.delete_file(connection, *offering_key, older_file)
    row = StudentFile(
        student=student_id,
        id=file.id,
        role=role,
        name=file.name,
        upload_path=upload_path,
        size=file.size,
        has_image=file.image is not None,
        uploaded_at=uploaded_at,
    )
    student_files.insert_file(connection, *offering_key, row, file.original, file.image)


def _require_student_id(principal: Principal, course_id: str, student_id: str | None) -> str:
    student_id = resolve_student_id(principal, course_id, student_id)
    if student_id is None:
        raise InvalidValueError("Name a student.")
    return student_id


def _check_quota(files: Sequence[StudentFile]) -> None:
    byte_count = sum(file.size for file in files)
    if len(files) > MAX_STUDENT_FILES or byte_count > MAX_STUDENT_MEGABYTES * 2**20:
        raise InvalidValueError(
            f"Your uploads to one assignment are limited to {MAX_STUDENT_FILES} files and "
            f"{MAX_STUDENT_MEGABYTES} MB in all. Your course's staff can record further work."
        )
