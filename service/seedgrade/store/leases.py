"""Leases on the rows of a work queue: any table with the columns `holder` and `held_until`.

A worker claims rows, and renews its leases while it works. If it crashes they expire, and another
worker claims the rows. No statement here waits for a row lock, so none can deadlock.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, Update, bindparam, select, tuple_

from seedgrade.store.tables import UtcDateTime

LEASE_DURATION = timedelta(seconds=6)
RENEWAL_INTERVAL_SECONDS = LEASE_DURATION.total_seconds() / 3


def is_unleased(table: Table, now: datetime | ColumnElement[datetime]) -> ColumnElement[bool]:
    """Build the condition that a row has no lease at `now`."""
    return table.c.held_until.is_(None) | (table.c.held_until <= now)


def build_claim(
    table: Table, condition: ColumnElement[bool], *order_by: ColumnElement[Any]
) -> Update:
    """Build a statement that leases the first unleased rows that satisfy `condition`.

    Execute it with `build_claim_parameters`.
    """
    is_claimable = condition & is_unleased(table, bindparam("claimed_at", type_=UtcDateTime))
    keys = _select_unlocked(table, is_claimable).order_by(*order_by).limit(bindparam("row_limit"))
    # PostgreSQL could evaluate a plain subquery more than once, and so exceed the limit.
    claimable = keys.cte("claimable").prefix_with("MATERIALIZED")
    return (
        table.update()
        .where(tuple_(*table.primary_key).in_(select(claimable)))
        .values(holder=bindparam("lease_id"), held_until=bindparam("expires_at"))
    )


def build_claim_parameters(lease_id: str, limit: int, now: datetime) -> dict[str, object]:
    """Return the parameters that lease up to `limit` rows for LEASE_DURATION from `now`."""
    return {
        "lease_id": lease_id,
        "row_limit": limit,
        "claimed_at": now,
        "expires_at": now + LEASE_DURATION,
    }


def renew_leases(
    connection: Connection, table: Table, is_held: ColumnElement[bool], now: datetime
) -> None:
    """Extend the leases on the rows that satisfy `is_held` to LEASE_DURATION from `now`."""
    connection.execute(_update_unlocked(table, is_held).values(held_until=now + LEASE_DURATION))


def release_leases(connection: Connection, table: Table, lease_id: str) -> None:
    """Make every row that `lease_id` holds claimable at once."""
    statement = _update_unlocked(table, table.c.holder == lease_id)
    connection.execute(statement.values(holder=None, held_until=None))


def _select_unlocked(table: Table, condition: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    return select(*table.primary_key).where(condition).with_for_update(skip_locked=True, of=table)


def _update_unlocked(table: Table, condition: ColumnElement[bool]) -> Update:
    keys = _select_unlocked(table, condition).correlate(None)
    return table.update().where(tuple_(*table.primary_key).in_(keys))
