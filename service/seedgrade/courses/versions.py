"""Optimistic concurrency control for staff changes.

A version is the row id of an audit entry. A course's writes are serialized, so its ids increase in
commit order. A write is stale if the audit trail has a newer entry about the same resource.
"""

from seedgrade.courses.errors import ConflictError
from seedgrade.store import audit
from seedgrade.store.audit import AuditEntry, AuditScope
from seedgrade.store.database import Connection

_MAX_REPORTED_ENTRIES = 20


class StaleVersionError(ConflictError):
    """The resource changed after the version that a write was based on.

    Attributes:
        entries: The most recent of the intervening changes, newest first.
    """

    def __init__(self, entries: list[AuditEntry]) -> None:
        descriptions = [
            f"{entry.actor}, {entry.action}: {', '.join(map(str, entry.changes)) or entry.detail}"
            for entry in entries
        ]
        reason = "; ".join(text.rstrip(": ") for text in descriptions) or "the version is unknown"
        super().__init__(f"Nothing was saved, because this changed after you read it ({reason}).")
        self.entries = entries


def parse_version(text: str) -> int:
    """Parse a version from a form or a header. Malformed text raises StaleVersionError."""
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise StaleVersionError([])
    return int(text)


def require_unchanged(
    connection: Connection, scope: AuditScope, expected_version: int | None
) -> None:
    """Raise StaleVersionError if `scope` changed after `expected_version`. None skips the check.

    Call it in the write transaction, before the write.
    """
    if expected_version is None:
        return
    rows = audit.select_entries(connection, scope, _MAX_REPORTED_ENTRIES, after_id=expected_version)
    if rows or expected_version > audit.select_latest_id(connection, AuditScope(scope.course)):
        raise StaleVersionError([entry for _, entry in rows])
