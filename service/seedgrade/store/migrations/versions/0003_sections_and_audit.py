"""Revision 0003: members' sections, and each audit entry's actor and changed fields."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    """Add the columns, and copy each staff member's current name into their audit entries."""
    op.add_column("members", sa.Column("section", sa.Text, nullable=False, server_default=""))
    op.add_column("audit", sa.Column("actor_role", sa.Text, nullable=False, server_default="admin"))
    op.add_column("audit", sa.Column("actor_name", sa.Text, nullable=False, server_default=""))
    op.add_column("audit", sa.Column("changes", sa.Text, nullable=False, server_default="[]"))
    op.execute(
        "UPDATE audit SET actor_role = members.role, actor_name = members.name FROM members "
        "WHERE members.course = audit.course AND members.id = audit.actor "
        "AND audit.actor NOT IN ('admin', 'LMS', 'command line')"
    )
