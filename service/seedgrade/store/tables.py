"""The database schema. Every change requires a migration; a test checks that the two agree."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)


class UtcDateTime(TypeDecorator[datetime]):
    """A datetime column that is stored and read in UTC, because SQLite discards time zones."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        """Convert an aware datetime to UTC for storage."""
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        """Return a stored datetime as an aware datetime in UTC."""
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


# SQLite auto-increments a primary key only if it is declared INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

courses = Table(
    "courses",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("timezone", Text, nullable=False),
)

members = Table(
    "members",
    metadata,
    Column("course", Text, ForeignKey("courses.id"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("section", Text, nullable=False, server_default=""),
)

# The admin's tokens have no course and no member. Only sessions expire.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("course", Text),
    Column("member", Text),
    Column("expires_at", UtcDateTime),
    Column("proof", Text),
    ForeignKeyConstraint(["course", "member"], ["members.course", "members.id"]),
    Index("tokens_by_member", "course", "member"),
    Index("tokens_by_expiry", "expires_at"),
)

# An assignment as published in one course. `outline` is its snapshot at `version`.
offerings = Table(
    "offerings",
    metadata,
    Column("course", Text, ForeignKey("courses.id"), primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("seeds", Text, nullable=False),
    Column("policy", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("outline", Text, nullable=False),
    Column("released", Boolean, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
    Column("upload", Text),  # The version in `compiled_uploads` that it grades, if any.
    Column("variant", Text),  # JSON: the base assignment, and the values that replace its own.
)

# Each version of a compiled assignment that a course's staff uploaded. `content` is the zip.
compiled_uploads = Table(
    "compiled_uploads",
    metadata,
    Column("course", Text, ForeignKey("courses.id"), primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("version", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("uploaded_at", UtcDateTime, nullable=False),
    Column("uploaded_by", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)


def _build_student_offering_keys() -> list[ForeignKeyConstraint]:
    return [
        ForeignKeyConstraint(
            ["course", "assignment"], ["offerings.course", "offerings.assignment"]
        ),
        ForeignKeyConstraint(["course", "student"], ["members.course", "members.id"]),
    ]


# One row holds all the state that grading a student's next submission needs.
grade_records = Table(
    "standings",
    metadata,
    Column("course", Text, primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("score", Double),
    Column("max_score", Double, nullable=False),
    Column("pending", Boolean, nullable=False),
    Column("work", Text, nullable=False),
    *_build_student_offering_keys(),
)

# Append-only.
submissions = Table(
    "submissions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("course", Text, nullable=False),
    Column("assignment", Text, nullable=False),
    Column("student", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("received_at", UtcDateTime, nullable=False),
    Column("sent_at", UtcDateTime),
    Column("recorded_by", Text),
    Column("idempotency_key", Text),
    Column("version", Text, nullable=False),
    Column("answers", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    *_build_student_offering_keys(),
    Index("submissions_in_order", "course", "assignment", "id"),
    Index("submissions_by_student", "course", "assignment", "student", "number", unique=True),
    Index(
        "submissions_by_key",
        "course",
        "assignment",
        "student",
        "idempotency_key",
        unique=True,
        sqlite_where=text("idempotency_key IS NOT NULL"),
        postgresql_where=text("idempotency_key IS NOT NULL"),
    ),
)

rubrics = Table(
    "rubrics",
    metadata,
    Column("course", Text, primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("content", Text, nullable=False),
    ForeignKeyConstraint(["course", "assignment"], ["offerings.course", "offerings.assignment"]),
)

# The binary columns are last, because SQLite reads through every column before the one requested.
student_files = Table(
    "student_files",
    metadata,
    Column("course", Text, primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("upload_path", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("has_image", Boolean, nullable=False),
    Column("uploaded_at", UtcDateTime, nullable=False),
    Column("image", LargeBinary),
    Column("original", LargeBinary),
    *_build_student_offering_keys(),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("course", Text, ForeignKey("courses.id"), nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("assignment", Text),
    Column("student", Text),
    Column("before", Double),
    Column("after", Double),
    Column("actor_role", Text, nullable=False, server_default="admin"),
    Column("actor_name", Text, nullable=False, server_default=""),
    Column("changes", Text, nullable=False, server_default="[]"),
    Index("audit_in_order", "course", "id"),
)
