"""Uploading compiled assignments to a course, and managing their versions."""

from dataclasses import dataclass, replace

from seedgrade.catalog import LoadedAssignment
from seedgrade.catalog.loading import is_valid_assignment_id
from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.grades.queries import get_all_grade_records
from seedgrade.courses.offerings.practice import wait_for_cache_expiry
from seedgrade.courses.offerings.queries import (
    find_offering_config,
    list_offering_configs,
    save_offering_config,
)
from seedgrade.courses.offerings.seeds import list_consistent_seeds, require_personal_seeds
from seedgrade.courses.queries import get_course
from seedgrade.courses.versions import require_unchanged
from seedgrade.formatting import format_count, quote_value
from seedgrade.store import compiled_uploads, submissions
from seedgrade.store.audit import AuditScope
from seedgrade.store.compiled_uploads import CompiledUpload
from seedgrade.store.database import Connection
lazy from seedgrade.catalog.compiled.archive import CompiledArchive, InvalidArchiveError
lazy from seedgrade.catalog.compiled_assignment import CompiledAssignment

MAX_KEPT_VERSIONS = 10
MAX_ASSIGNMENTS_PER_COURSE = 200
MAX_BYTES_PER_COURSE = 1024**3


@dataclass
class UploadResult:
    """The version that is now current. `needs_regrade` is whether stored grades predate it."""

    upload: CompiledUpload
    needs_regrade: bool


class CompiledUploadService:
    """Stores a course's compiled assignments. Every method is for that course's staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def upload_assignment(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str | None,
        content: bytes,
        expected_version: int | None = None,
    ) -> UploadResult:
        """Validate the zip `content`, and store it as the assignment's current version.

        A published assignment grades new submissions with it at once. Stored grades stay until a
        regrade. Uploading the current version again changes nothing.

        Args:
            principal: A staff member of the course.
            course_id: The course.
            assignment_id: The id in the course, or None for the id with which it was built.
            content: The output of `seedgrade build`.
            expected_version: The course version that the upload is based on.

        Raises:
            InvalidValueError: `assignment_id` or `content` is invalid.
            ConflictError: The version lacks seeds that the offering needs, the id is published
                from an installed assignment, or the course's storage is full.
        """
        require_staff(principal, course_id)
        loaded = _validate_upload(assignment_id, content)
        with self._context.write_transaction(course_id) as connection:
            get_course(connection, course_id)
            require_unchanged(
                connection, AuditScope.for_upload(course_id, loaded.id), expected_version
            )
            config = find_offering_config(connection, course_id, loaded.id)
            if config and config.variant:
                raise ConflictError(f"{loaded.id} is a variant. Upload this one under another id.")
            config_changes = []
            if old_config := config:
                config = _update_offering(connection, old_config, loaded)
                config_changes.append((old_config, config))
            for other in _list_variant_configs(connection, course_id, loaded.id):
                variant = self._context.assignments.get_variant(
                    loaded, other.assignment, other.variant
                )
                config_changes.append((other, _update_offering(connection, other, variant)))
            upload = self._store_version(connection, principal, course_id, loaded)
        for config_change in config_changes:
            wait_for_cache_expiry(*config_change)
        return UploadResult(upload, needs_regrade=bool(config and config.is_outdated(loaded)))

    def list_uploads(self, principal: Principal, course_id: str) -> list[CompiledUpload]:
        """Return every stored version, sorted by assignment id and then oldest first."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            get_course(connection, course_id)
            return compiled_uploads.list_uploads(connection, course_id)

    def list_versions(
        self, principal: Principal, course_id: str, assignment_id: str
    ) -> list[CompiledUpload]:
        """Return one assignment's versions, oldest first, or raise NotFoundError."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            return _get_versions(connection, course_id, assignment_id)

    def read_zip(
        self, principal: Principal, course_id: str, assignment_id: str, number: int | None = None
    ) -> bytes:
        """Return the zip of version `number`, or of the current version, or raise NotFoundError."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            for upload in reversed(_get_versions(connection, course_id, assignment_id)):
                if number in (None, upload.number) and (
                    content := compiled_uploads.find_content(connection, course_id, upload.version)
                ):
                    return content
        raise NotFoundError(f"{assignment_id} has no version {number}.")

    def delete_assignment(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        expected_version: int | None = None,
    ) -> None:
        """Delete all versions of an assignment.

        Raises:
            ConflictError: It has been published, so grades may depend on it.
        """
        require_staff(principal, course_id)
        with self._context.write_transaction(course_id) as connection:
            current = _get_versions(connection, course_id, assignment_id)[-1]
            require_unchanged(
                connection, AuditScope.for_upload(course_id, assignment_id), expected_version
            )
            if find_offering_config(connection, course_id, assignment_id):
                raise ConflictError(f"{assignment_id} has been published. Withdraw it instead.")
            if _list_variant_configs(connection, course_id, assignment_id):
                raise ConflictError(f"A variant of {assignment_id} has been published.")
            compiled_uploads.delete_uploads(connection, course_id, assignment_id, current.number)
            self._context.add_audit_entry(
                connection, principal, course_id, "delete upload", "", assignment_id
            )

    def _store_version(
        self,
        connection: Connection,
        principal: Principal,
        course_id: str,
        loaded: CompiledAssignment,
    ) -> CompiledUpload:
        uploads = compiled_uploads.list_uploads(connection, course_id)
        previous = next((u for u in reversed(uploads) if u.assignment == loaded.id), None)
        if previous and previous.version == loaded.version:
            return previous
        upload = CompiledUpload(
            course=course_id,
            assignment=loaded.id,
            number=previous.number + 1 if previous else 1,
            version=loaded.version,
            title=loaded.assignment.title.replace("\0", ""),  # PostgreSQL can't store NUL.
            size=len(loaded.archive.content),
            uploaded_at=self._context.now(),
            uploaded_by=principal.id,
        )
        compiled_uploads.insert_upload(connection, upload, loaded.archive.content)
        max_expired_number = upload.number - MAX_KEPT_VERSIONS
        compiled_uploads.delete_uploads(connection, course_id, loaded.id, max_expired_number)
        _require_within_quota(compiled_uploads.list_uploads(connection, course_id))
        detail = f"Version {upload.number}"
        self._context.add_audit_entry(connection, principal, course_id, "upload", detail, loaded.id)
        return upload


def _validate_upload(assignment_id: str | None, content: bytes) -> CompiledAssignment:
    if assignment_id is not None and not is_valid_assignment_id(assignment_id):
        raise InvalidValueError(
            "An assignment id has up to 64 letters, digits, - and _, "
            f"got {quote_value(assignment_id)}."
        )
    try:
        archive = CompiledArchive(content)
        archive.validate_members()
        return CompiledAssignment(assignment_id or archive.manifest.id, archive)
    except InvalidArchiveError as error:
        raise InvalidValueError(str(error)) from None


def _get_versions(
    connection: Connection, course_id: str, assignment_id: str
) -> list[CompiledUpload]:
    uploads = compiled_uploads.list_uploads(connection, course_id)
    if versions := [upload for upload in uploads if upload.assignment == assignment_id]:
        return versions
    raise NotFoundError(f"{course_id} has no uploaded assignment {quote_value(assignment_id)}.")


def _list_variant_configs(
    connection: Connection, course_id: str, base_id: str
) -> list[OfferingConfig]:
    configs = list_offering_configs(connection, course_id)
    return [config for config in configs if config.variant and config.base_id == base_id]


def _update_offering(
    connection: Connection, config: OfferingConfig, loaded: LoadedAssignment
) -> OfferingConfig:
    """Make the offering grade with `loaded`, and return its new configuration."""
    if config.upload is None:
        raise ConflictError(
            f"{config.course} has published the server's own {config.base_id}. Upload this one "
            "under another id."
        )
    has_submissions = submissions.has_submissions(connection, config.course, config.assignment)
    if config.has_personal_seeds:
        require_personal_seeds(loaded)
        _require_assigned_seeds(connection, config, loaded, has_submissions)
    config = replace(config, upload=loaded.version)
    if not has_submissions:
        config = config.update_to_version(loaded)
    save_offering_config(connection, config)
    return config


def _require_assigned_seeds(
    connection: Connection,
    config: OfferingConfig,
    loaded: LoadedAssignment,
    has_submissions: bool,
) -> None:
    """Raise ConflictError if `loaded` has no key for seeds with which a student may be working."""
    stranded_count = 0
    for record in get_all_grade_records(connection, config).values():
        if not (seeds := record.state.seeds):
            continue
        are_renamed = seeds.keys().isdisjoint(loaded.assignment.seeds)
        if (are_renamed and has_submissions) or not list_consistent_seeds(loaded, seeds):
            stranded_count += 1
    if stranded_count:
        raise ConflictError(
            f"This build has no key for the seeds of {format_count(stranded_count, 'student')}. "
            "Build it with the same output name and seed names as before, and at least as many "
            "--variants, or upload it under another id."
        )


def _require_within_quota(uploads: list[CompiledUpload]) -> None:
    assignment_count = len({upload.assignment for upload in uploads})
    byte_count = sum(upload.size for upload in uploads)
    if assignment_count > MAX_ASSIGNMENTS_PER_COURSE or byte_count > MAX_BYTES_PER_COURSE:
        raise ConflictError(
            f"A course can hold {MAX_ASSIGNMENTS_PER_COURSE} uploaded assignments, and "
            f"{MAX_BYTES_PER_COURSE // 1024**3} GB of their versions. Delete an unpublished one."
        )
