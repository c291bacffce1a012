"""Revision 0004: pending submissions, background jobs and prepared answer keys."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIMESTAMP = sa.DateTime(timezone=True)


def _build_required_columns(
    column_type: type[sa.Text | sa.Integer], *names: str, primary_key: bool = False
) -> list[sa.schema.SchemaItem]:
    return [sa.Column(name, column_type, nullable=False, primary_key=primary_key) for name in names]


def _build_lease_columns() -> list[sa.schema.SchemaItem]:
    return [sa.Column("holder", sa.Text), sa.Column("held_until", TIMESTAMP)]


def _build_offering_key() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["course", "assignment"], ["offerings.course", "offerings.assignment"]
    )


def upgrade() -> None:
    """Create the tables of work in progress."""
    op.create_table(
        "pending_submissions",
        sa.Column("id", SERIAL, primary_key=True),
        *_build_required_columns(sa.Text, "course", "assignment", "student"),
        sa.Column("received_at", TIMESTAMP, nullable=False),
        sa.Column("sent_at", TIMESTAMP),
        sa.Column("recorded_by", sa.Text),
        *_build_required_columns(sa.Text, "idempotency_key", "answers", "options"),
        *_build_required_columns(sa.Integer, "failure_count"),
        *_build_lease_columns(),
        _build_offering_key(),
        sa.Index("pending_submissions_by_student", "course", "assignment", "student", "id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "offering_versions",
        *_build_required_columns(sa.Text, "course", "assignment", "version", primary_key=True),
        sa.Column("superseded", sa.Boolean, nullable=False),
        _build_offering_key(),
    )
    op.create_table(
        "grading_incidents",
        *_build_required_columns(sa.Text, "version", "message", primary_key=True),
        sa.Column("last_at", TIMESTAMP, nullable=False),
    )
    op.create_table(
        "prepared_keys",
        *_build_required_columns(sa.Text, "course", "assignment", "student", primary_key=True),
        *_build_required_columns(sa.Text, "version", "content"),
        _build_offering_key(),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("course", sa.Text, sa.ForeignKey("courses.id"), nullable=False),
        *_build_required_columns(sa.Text, "assignment", "kind", "principal", "arguments"),
        sa.Column("created_at", TIMESTAMP, nullable=False),
        sa.Column("finished_at", TIMESTAMP),
        *_build_required_columns(sa.Integer, "start_count", "done", "total"),
        sa.Column("result", sa.Text),
        sa.Column("error_type", sa.Text),
        sa.Column("error", sa.Text),
        *_build_lease_columns(),
        sa.Index("jobs_by_finish", "finished_at"),
    )
