"""Revision 0005: the last submission reported to an LMS, and two settings of an LMS link."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Add the columns to the grade outbox and to the links."""
    op.add_column("lti_deliveries", sa.Column("delivered_submission_at", sa.Double))
    op.add_column("lti_links", sa.Column("superseded_item", sa.Text))
    op.add_column(
        "lti_links",
        sa.Column("allows_unchecked", sa.Boolean, nullable=False, server_default=sa.false()),
    )
