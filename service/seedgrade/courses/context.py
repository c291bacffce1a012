"""The dependencies that all course services share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from seedgrade.catalog import Catalog
from seedgrade.courses.access import Principal
from seedgrade.courses.audit_entries import build_audit_entry
from seedgrade.courses.offerings.course_catalog import CourseCatalog
from seedgrade.courses.worker_client import WorkerClient
from seedgrade.store import audit
from seedgrade.store.database import Connection, Database


@dataclass(frozen=True)
class ServiceContext:
    """The database, the public catalog, each course's assignments, the workers and the clock."""

    database: Database
    catalog: Catalog
    assignments: CourseCatalog
    workers: WorkerClient
    now: Callable[[], datetime]

    @contextmanager
    def write_transaction(
        self, course_id: str | None, dry_run: bool = False
    ) -> Iterator[Connection]:
        """Begin a transaction that holds the course's lock, or the admin's lock for None.

        All writes to one course are serialized, which makes its attempt limits exact. With
        `dry_run`, the transaction is rolled back, so a preview runs the same code as the write.
        """
        with self.database.write(f"course {course_id or ''}") as connection:
            yield connection
            if dry_run:
                connection.rollback()

    def add_audit_entry(
        self,
        connection: Connection,
        principal: Principal,
        course_id: str,
        action: str,
        detail: str = "",
        assignment_id: str | None = None,
        student_id: str | None = None,
        changes: Sequence[audit.FieldChange] = (),
    ) -> None:
        """Record in the course's audit trail that `principal` performed `action` now."""
        entry = build_audit_entry(
            principal, course_id, self.now(), action, detail, assignment_id, student_id, changes
        )
        audit.insert_entries(connection, [entry])
