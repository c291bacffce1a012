"""Revision 0006: rubrics, and the files that students hand in."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _build_offering_key() -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("course", sa.Text, primary_key=True),
        sa.Column("assignment", sa.Text, primary_key=True),
        sa.ForeignKeyConstraint(
            ["course", "assignment"], ["offerings.course", "offerings.assignment"]
        ),
    ]


def upgrade() -> None:
    """Create the tables `rubrics` and `student_files`."""
    op.create_table(
        "rubrics",
        *_build_offering_key(),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("content", sa.Text, nullable=False),
    )
    op.create_table(
        "student_files",
        *_build_offering_key(),
        sa.Column("student", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("upload_path", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("has_image", sa.Boolean, nullable=False),
        sa.Column("uploaded_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("image", sa.LargeBinary),
        sa.Column("original", sa.LargeBinary),
        sa.ForeignKeyConstraint(["course", "student"], ["members.course", "members.id"]),
    )
