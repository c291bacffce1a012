"""An offering's earlier settings, by which a delayed submission is judged as of its arrival."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.stored_formats import POLICY_FORMAT
from seedgrade.store import offering_history
from seedgrade.store.database import Connection
from seedgrade.store.offering_history import OfferingHistoryRow


def save_replaced_config(connection: Connection, config: OfferingConfig, now: datetime) -> None:
    """Record that the policy and the flags of `config` applied until `now`."""
    row = OfferingHistoryRow(
        course=config.course,
        assignment=config.assignment,
        replaced_at=now,
        policy=POLICY_FORMAT.dump(config.policy),
        released=config.released,
        withdrawn=config.withdrawn,
    )
    offering_history.insert_row(connection, row)


def find_past_configs(
    connection: Connection, config: OfferingConfig, times: Collection[datetime]
) -> dict[datetime, OfferingConfig]:
    """Return `config` with the policy and flags that it had at each of `times`.

    A time since which they have not changed is omitted.
    """
    past_configs: dict[datetime, OfferingConfig] = {}
    for row in offering_history.list_rows(connection, config.course, config.assignment, min(times)):
        past_config = replace(
            config,
            policy=POLICY_FORMAT.load(row.policy).localize_times(config.zone),
            released=row.released,
            withdrawn=row.withdrawn,
        )
        for time in times:
            if time < row.replaced_at:
                past_configs.setdefault(time, past_config)
    return past_configs
