"""The LTI tables. A change here requires a migration."""

from pydantic import TypeAdapter
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    Table,
    Text,
    TypeDecorator,
    false,
)

from seedgrade.store.tables import Serial, UtcDateTime, metadata


class JsonArray[T](TypeDecorator[list[T]]):
    """A JSON array of scalars, validated as `array_type` when it is written and when it is read.

    An array has no field names, so its format is versioned by the schema revision.
    """

    impl = JSON
    cache_ok = True

    def __init__(self, array_type: type[list[T]]) -> None:
        super().__init__()
        self.array_type = array_type
        self._adapter = TypeAdapter(array_type)

    def process_bind_param(self, value: list[T] | None, dialect: Dialect) -> list[T]:
        """Validate `value` before it is written."""
        return self._adapter.validate_python(value, strict=True)

    def process_result_value(self, value: object, dialect: Dialect) -> list[T] | None:
        """Validate a stored value. An outer join can produce None."""
        return None if value is None else self._adapter.validate_python(value, strict=True)


# One registration of this tool in an LMS. Hosted Canvas schools all have the same issuer.
platforms = Table(
    "lti_platforms",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False),
    Column("issuer", Text, nullable=False),
    Column("client_id", Text, nullable=False),
    Column("auth_url", Text, nullable=False),
    Column("token_url", Text, nullable=False),
    Column("keys_url", Text, nullable=False),
    Column("audience", Text),
    Column("origins", JsonArray(list[str]), nullable=False),
    Column("deployments", JsonArray(list[str]), nullable=False),
    Column("active", Boolean, nullable=False),
    Index("lti_platforms_by_client", "issuer", "client_id", unique=True),
)

signing_keys = Table(
    "lti_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("pem", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("since", UtcDateTime, nullable=False),
)

one_time_tokens = Table(
    "lti_tickets",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("expires_at", UtcDateTime, nullable=False),
    Index("lti_tickets_by_expiry", "expires_at"),
)

# Maps each course to its LTI context, which is a course in the LMS.
contexts = Table(
    "lti_contexts",
    metadata,
    Column("course", Text, ForeignKey("courses.id"), primary_key=True),
    Column("platform", Serial, ForeignKey("lti_platforms.id"), nullable=False),
    Column("deployment", Text, nullable=False),
    Column("context", Text, nullable=False),
    Column("family", Text, nullable=False),
    Column("roster_url", Text),
    Column("synced_at", UtcDateTime),
    Index("lti_contexts_by_context", "platform", "deployment", "context", unique=True),
)

# Maps the members who were enrolled by the LMS to their LMS user ids.
users = Table(
    "lti_users",
    metadata,
    Column("course", Text, ForeignKey("lti_contexts.course"), primary_key=True),
    Column("member", Text, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("launched_at", UtcDateTime),
    Column("has_taught", Boolean, nullable=False),
    Index("lti_users_by_subject", "subject", "course", unique=True),
)

links = Table(
    "lti_links",
    metadata,
    Column("course", Text, ForeignKey("lti_contexts.course"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("assignment", Text),
    Column("named_by_lms", Boolean, nullable=False),
    Column("scopes", JsonArray(list[str]), nullable=False),
    Column("line_items", Text),
    Column("claimed_item", Text),
    Column("found_item", Text),
    Column("sought_until", UtcDateTime),
    Column("superseded_item", Text),
    Column("allows_unchecked", Boolean, nullable=False, server_default=false()),
)

# The outbox. A row is waiting while it has `due_at`, and otherwise parked if it has a `problem`.
deliveries = Table(
    "lti_deliveries",
    metadata,
    Column("course", Text, primary_key=True),
    Column("link", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("due_at", UtcDateTime),
    Column("attempts", Integer, nullable=False),
    Column("problem", Text),
    Column("remedy", Text),
    Column("forced", Boolean, nullable=False),
    Column("holder", Text),
    Column("held_until", UtcDateTime, nullable=False),
    Column("offered", JsonArray(list[float]), nullable=False),
    Column("delivered_score", Double),
    Column("delivered_at", UtcDateTime),
    Column("delivered_submission_at", Double),
    ForeignKeyConstraint(["course", "link"], ["lti_links.course", "lti_links.id"]),
    ForeignKeyConstraint(["course", "student"], ["lti_users.course", "lti_users.member"]),
    Index("lti_deliveries_by_due", "due_at"),
)
