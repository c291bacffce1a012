"""Resolves assignment ids within a course, to its own uploads or to installed assignments."""

import threading
from contextlib import suppress

from cachetools import LRUCache, cached

from seedgrade.catalog import (
    BrokenAssignmentError,
    Catalog,
    LoadedAssignment,
    UnknownAssignmentError,
)
from seedgrade.catalog.variant import Variant
from seedgrade.catalog.variant_assignment import load_variant
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.offerings.outlines import OutlinedAssignment
from seedgrade.courses.offerings.queries import find_offering_config, list_offering_configs
from seedgrade.errors import UserError
from seedgrade.grading.bounded_cache import BoundedCache
from seedgrade.store import compiled_uploads
from seedgrade.store.database import Connection, Database
lazy from seedgrade.catalog.compiled.archive import CompiledArchive
lazy from seedgrade.catalog.compiled_assignment import CompiledAssignment

_MAX_RECENT_CONFIGS = 4096
_MAX_CACHED_BYTES = 512 * 1024 * 1024
_MAX_CACHED_VARIANTS = 256
_BYTES_PER_ASSIGNMENT = 2 * 1024 * 1024  # An allowance for its grader's caches.


class CourseCatalog:
    """The assignments of each course. Thread-safe. Callers check authorization.

    Within its course, an upload hides an installed assignment with the same id.
    """

    def __init__(self, database: Database, catalog: Catalog) -> None:
        self._database = database
        self._catalog = catalog
        self._recent_configs = BoundedCache[tuple[str, str], OfferingConfig](_MAX_RECENT_CONFIGS)
        uploads = LRUCache[object, CompiledAssignment](_MAX_CACHED_BYTES, _estimate_size)
        self._get_upload = cached(uploads, condition=threading.Condition())(self._load_upload)
        variants = LRUCache[object, LoadedAssignment](_MAX_CACHED_VARIANTS)
        self._get_variant = cached(variants, condition=threading.Condition())(load_variant)

    def get_offered(self, config: OfferingConfig) -> LoadedAssignment:
        """Return the assignment that an offering grades, or raise NotFoundError."""
        self._recent_configs.put((config.course, config.assignment), config)
        base = self.get_version(config.course, config.base_id, config.upload)
        return self.get_variant(base, config.assignment, config.variant)

    def get_variant(
        self, base: LoadedAssignment, assignment_id: str, variant: Variant | None
    ) -> LoadedAssignment:
        """Return `variant` of `base` under `assignment_id`, or for None `base` itself."""
        return self._get_variant(base, assignment_id, variant) if variant else base

    def find_recent_config(self, course_id: str, assignment_id: str) -> OfferingConfig | None:
        """Return an offering as this process last used it, without a query."""
        return self._recent_configs.get((course_id, assignment_id))

    def find_recent(self, course_id: str, assignment_id: str) -> LoadedAssignment | None:
        """Return an offering's assignment as this process last used it, without a query."""
        config = self.find_recent_config(course_id, assignment_id)
        return self.get_offered(config) if config else None

    def get_offered_or_outline(self, config: OfferingConfig) -> LoadedAssignment:
        """Return `get_offered(config)` or, if that is missing or broken, its stored outline.

        An outline describes the parts for staff, and must never grade anything.
        """
        try:
            return self.get_offered(config)
        except NotFoundError, BrokenAssignmentError:
            with self._database.read() as connection:
                return OutlinedAssignment(connection, config)

    def get_assignment_or_outline(self, course_id: str, assignment_id: str) -> LoadedAssignment:
        """Return `get_assignment`'s result, or the outline of an offering whose load fails."""
        with self._database.read() as connection:
            config = find_offering_config(connection, course_id, assignment_id)
        if config:
            return self.get_offered_or_outline(config)
        return self.get_assignment(course_id, assignment_id)

    def get_assignment(self, course_id: str, assignment_id: str) -> LoadedAssignment:
        """Return what a course offers under `assignment_id`, or else what it could publish.

        Raises:
            NotFoundError: The course has no such assignment.
        """
        with self._database.read() as connection:
            config = find_offering_config(connection, course_id, assignment_id)
            versions = (
                {} if config else compiled_uploads.get_current_versions(connection, course_id)
            )
        if config:
            return self.get_offered(config)
        return self.get_version(course_id, assignment_id, versions.get(assignment_id))

    def get_version(
        self, course_id: str, assignment_id: str, upload: str | None
    ) -> LoadedAssignment:
        """Return the course's upload with the digest `upload`, or for None the installed one."""
        if upload:
            return self._get_upload(course_id, assignment_id, upload)
        try:
            return self._catalog.get(assignment_id)
        except UnknownAssignmentError as error:
            raise NotFoundError(str(error)) from None

    def list_publishable(self, course_id: str) -> list[LoadedAssignment]:
        """Return the course's variants, its uploads, and then the installed assignments."""
        with self._database.read() as connection:
            versions = compiled_uploads.get_current_versions(connection, course_id)
            configs = list_offering_configs(connection, course_id)
        variants = {}
        for config in configs:
            if config.variant:
                with suppress(UserError):  # Its base is missing or broken.
                    variants[config.assignment] = self.get_offered(config)
        hidden_ids = {*variants, *versions}
        return [
            *variants.values(),
            *(self._get_upload(course_id, *id_and_version) for id_and_version in versions.items()),
            *(loaded for loaded in self._catalog.list_assignments() if loaded.id not in hidden_ids),
        ]

    def list_publishable_ids(self, connection: Connection, course_id: str) -> set[str]:
        """Return the ids of `list_publishable`, without loading any upload."""
        configs = list_offering_configs(connection, course_id)
        variant_ids = {config.assignment for config in configs if config.variant}
        return variant_ids | self.list_base_ids(connection, course_id)

    def list_base_ids(self, connection: Connection, course_id: str) -> set[str]:
        """Return the ids of the course's uploads and of the installed assignments."""
        installed_ids = {loaded.id for loaded in self._catalog.list_assignments()}
        return installed_ids.union(compiled_uploads.get_current_versions(connection, course_id))

    def _load_upload(self, course_id: str, assignment_id: str, version: str) -> CompiledAssignment:
        with self._database.read() as connection:
            content = compiled_uploads.find_content(connection, course_id, version)
        if content is None:
            raise NotFoundError(f"{course_id} has no version {version} of {assignment_id}.")
        return CompiledAssignment(assignment_id, CompiledArchive(content))


def _estimate_size(loaded_assignment: CompiledAssignment) -> int:
    return len(loaded_assignment.archive.content) + _BYTES_PER_ASSIGNMENT
