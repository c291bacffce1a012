"""Revision 0007: compiled assignments that belong to a course."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    """Create `compiled_uploads`, and let an offering name the upload that it grades."""
    op.create_table(
        "compiled_uploads",
        sa.Column("course", sa.Text, sa.ForeignKey("courses.id"), primary_key=True),
        sa.Column("assignment", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("uploaded_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("uploaded_by", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.add_column("offerings", sa.Column("upload", sa.Text))
