"""Revision 0009: offerings that are variants of another assignment."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    """Add `offerings.variant`."""
    op.add_column("offerings", sa.Column("variant", sa.Text))
