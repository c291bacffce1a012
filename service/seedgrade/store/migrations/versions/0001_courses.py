"""Revision 0001: courses, members, offerings, grades and submissions."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIMESTAMP = sa.DateTime(timezone=True)


def _build_key_columns(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]


def _build_text_columns(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable) for name in names]


def _build_course_foreign_key() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["course"], ["courses.id"])


def _build_member_foreign_key(column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["course", column], ["members.course", "members.id"])


def _build_offering_foreign_key() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["course", "assignment"], ["offerings.course", "offerings.assignment"]
    )


def upgrade() -> None:
    """Create the course tables and their indexes."""
    op.create_table("secrets", *_build_key_columns("name"), *_build_text_columns("value"))
    op.create_table("courses", *_build_key_columns("id"), *_build_text_columns("title", "timezone"))
    op.create_table(
        "members",
        *_build_key_columns("course", "id"),
        *_build_text_columns("role", "name", "email"),
        sa.Column("active", sa.Boolean, nullable=False),
        _build_course_foreign_key(),
    )
    op.create_table(
        "tokens",
        *_build_key_columns("digest"),
        *_build_text_columns("course", "member", "proof", nullable=True),
        sa.Column("expires_at", TIMESTAMP),
        _build_member_foreign_key("member"),
    )
    op.create_index("tokens_by_member", "tokens", ["course", "member"])
    op.create_index("tokens_by_expiry", "tokens", ["expires_at"])
    op.create_table(
        "offerings",
        *_build_key_columns("course", "assignment"),
        *_build_text_columns("seeds", "policy", "version", "outline"),
        sa.Column("released", sa.Boolean, nullable=False),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
        _build_course_foreign_key(),
    )
    op.create_table(
        "standings",
        *_build_key_columns("course", "assignment", "student"),
        sa.Column("score", sa.Double),
        sa.Column("max_score", sa.Double, nullable=False),
        sa.Column("pending", sa.Boolean, nullable=False),
        *_build_text_columns("work"),
        _build_offering_foreign_key(),
        _build_member_foreign_key("student"),
    )
    op.create_table(
        "submissions",
        sa.Column("id", SERIAL, primary_key=True),
        *_build_text_columns("course", "assignment", "student"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("received_at", TIMESTAMP, nullable=False),
        sa.Column("sent_at", TIMESTAMP),
        *_build_text_columns("recorded_by", "idempotency_key", nullable=True),
        *_build_text_columns("version", "answers", "outcome"),
        _build_offering_foreign_key(),
        _build_member_foreign_key("student"),
    )
    student_columns = ["course", "assignment", "student"]
    has_idempotency_key = sa.text("idempotency_key IS NOT NULL")
    op.create_index("submissions_in_order", "submissions", ["course", "assignment", "id"])
    op.create_index(
        "submissions_by_student", "submissions", [*student_columns, "number"], unique=True
    )
    op.create_index(
        "submissions_by_key",
        "submissions",
        [*student_columns, "idempotency_key"],
        unique=True,
        sqlite_where=has_idempotency_key,
        postgresql_where=has_idempotency_key,
    )
    op.create_table(
        "audit",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("at", TIMESTAMP, nullable=False),
        *_build_text_columns("course", "actor", "action", "detail"),
        *_build_text_columns("assignment", "student", nullable=True),
        sa.Column("before", sa.Double),
        sa.Column("after", sa.Double),
        _build_course_foreign_key(),
    )
    op.create_index("audit_in_order", "audit", ["course", "id"])
