"""Queries for platforms, which are this tool's registrations in learning management systems."""

from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from seedgrade.store.lms.tables import platforms


@dataclass(frozen=True)
class Platform:
    """One registration of this tool in an LMS.

    `origins` lists the origins that may be requested in addition to those of the three URLs. An
    empty `deployments` accepts any deployment. `id` is 0 until the platform is saved.
    """

    name: str
    issuer: str
    client_id: str
    auth_url: str
    token_url: str
    keys_url: str
    audience: str | None = None
    origins: list[str] = field(default_factory=list)
    deployments: list[str] = field(default_factory=list)
    active: bool = True
    id: int = 0


def list_platforms(connection: Connection) -> list[Platform]:
    """Return all platforms, ordered by id."""
    rows = connection.execute(select(platforms).order_by(platforms.c.id))
    return [Platform(**row._asdict()) for row in rows]


def save_platform(connection: Connection, platform: Platform) -> int:
    """Update `platform`, or insert it if its id is 0, and return its id."""
    values = {name: value for name, value in vars(platform).items() if name != "id"}
    update = platforms.update().where(platforms.c.id == platform.id)
    statement = (update if platform.id else platforms.insert()).values(values)
    return int(connection.execute(statement.returning(platforms.c.id)).scalar_one())
