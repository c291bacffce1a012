"""Revision 0010: the history by which a delayed submission is judged as of its arrival."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIMESTAMP = sa.DateTime(timezone=True)


def upgrade() -> None:
    """Create `offering_history` and `revoked_tokens`."""
    op.create_table(
        "offering_history",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("course", sa.Text, nullable=False),
        sa.Column("assignment", sa.Text, nullable=False),
        sa.Column("replaced_at", TIMESTAMP, nullable=False),
        sa.Column("policy", sa.Text, nullable=False),
        sa.Column("released", sa.Boolean, nullable=False),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
        sa.ForeignKeyConstraint(
            ["course", "assignment"], ["offerings.course", "offerings.assignment"]
        ),
        sa.Index("offering_history_by_time", "course", "assignment", "replaced_at"),
    )
    op.create_table(
        "revoked_tokens",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("course", sa.Text, nullable=False),
        sa.Column("student", sa.Text, nullable=False),
        sa.Column("valid_until", TIMESTAMP, nullable=False),
        sa.Index("revoked_tokens_by_time", "course", "valid_until"),
    )
