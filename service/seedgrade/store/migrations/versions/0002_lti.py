"""Revision 0002: LTI registrations, LMS courses and the grade outbox."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIMESTAMP = sa.DateTime(timezone=True)


def _build_required_columns(
    column_type: type[sa.Text | sa.JSON | sa.Boolean | sa.Integer], *names: str
) -> list[sa.schema.SchemaItem]:
    return [sa.Column(name, column_type, nullable=False) for name in names]


def _build_context_key_column() -> sa.Column[str]:
    return sa.Column("course", sa.Text, sa.ForeignKey("lti_contexts.course"), primary_key=True)


def upgrade() -> None:
    """Create the LTI tables and their indexes."""
    op.create_table(
        "lti_platforms",
        sa.Column("id", SERIAL, primary_key=True),
        *_build_required_columns(
            sa.Text, "name", "issuer", "client_id", "auth_url", "token_url", "keys_url"
        ),
        sa.Column("audience", sa.Text),
        *_build_required_columns(sa.JSON, "origins", "deployments"),
        *_build_required_columns(sa.Boolean, "active"),
        sa.Index("lti_platforms_by_client", "issuer", "client_id", unique=True),
    )
    op.create_table(
        "lti_keys",
        sa.Column("id", sa.Text, primary_key=True),
        *_build_required_columns(sa.Text, "pem", "state"),
        sa.Column("since", TIMESTAMP, nullable=False),
    )
    op.create_table(
        "lti_tickets",
        sa.Column("digest", sa.Text, primary_key=True),
        *_build_required_columns(sa.Text, "kind", "content"),
        sa.Column("expires_at", TIMESTAMP, nullable=False),
        sa.Index("lti_tickets_by_expiry", "expires_at"),
    )
    op.create_table(
        "lti_contexts",
        sa.Column("course", sa.Text, sa.ForeignKey("courses.id"), primary_key=True),
        sa.Column("platform", SERIAL, sa.ForeignKey("lti_platforms.id"), nullable=False),
        *_build_required_columns(sa.Text, "deployment", "context", "family"),
        sa.Column("roster_url", sa.Text),
        sa.Column("synced_at", TIMESTAMP),
        sa.Index("lti_contexts_by_context", "platform", "deployment", "context", unique=True),
    )
    op.create_table(
        "lti_users",
        _build_context_key_column(),
        sa.Column("member", sa.Text, primary_key=True),
        *_build_required_columns(sa.Text, "subject"),
        sa.Column("launched_at", TIMESTAMP),
        *_build_required_columns(sa.Boolean, "has_taught"),
        sa.Index("lti_users_by_subject", "subject", "course", unique=True),
    )
    op.create_table(
        "lti_links",
        _build_context_key_column(),
        sa.Column("id", sa.Text, primary_key=True),
        *_build_required_columns(sa.Text, "title"),
        *_build_required_columns(sa.Boolean, "named_by_lms"),
        *_build_required_columns(sa.JSON, "scopes"),
        *(
            sa.Column(name, sa.Text)
            for name in ("assignment", "line_items", "claimed_item", "found_item")
        ),
        sa.Column("sought_until", TIMESTAMP),
    )
    op.create_table(
        "lti_deliveries",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("course", "link", "student")),
        *_build_required_columns(sa.Integer, "revision", "attempts"),
        *_build_required_columns(sa.Boolean, "forced"),
        *_build_required_columns(sa.JSON, "offered"),
        *(sa.Column(name, sa.Text) for name in ("problem", "remedy", "holder")),
        *(sa.Column(name, TIMESTAMP) for name in ("due_at", "delivered_at")),
        sa.Column("held_until", TIMESTAMP, nullable=False),
        sa.Column("delivered_score", sa.Double),
        sa.ForeignKeyConstraint(["course", "link"], ["lti_links.course", "lti_links.id"]),
        sa.ForeignKeyConstraint(["course", "student"], ["lti_users.course", "lti_users.member"]),
        sa.Index("lti_deliveries_by_due", "due_at"),
    )
