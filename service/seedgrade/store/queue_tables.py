"""The tables of work in progress: pending submissions, background jobs and prepared keys."""

from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from seedgrade.store.tables import Serial, UtcDateTime, metadata


def _build_offering_key() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["course", "assignment"], ["offerings.course", "offerings.assignment"]
    )


# A row moves to `submissions` in the transaction that stores its grade.
pending_submissions = Table(
    "pending_submissions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("course", Text, nullable=False),
    Column("assignment", Text, nullable=False),
    Column("student", Text, nullable=False),
    Column("received_at", UtcDateTime, nullable=False),
    Column("sent_at", UtcDateTime),
    Column("recorded_by", Text),
    Column("idempotency_key", Text, nullable=False),
    Column("answers", Text, nullable=False),
    Column("options", Text, nullable=False),
    Column("failure_count", Integer, nullable=False),
    Column("holder", Text),
    Column("held_until", UtcDateTime),
    _build_offering_key(),
    Index("pending_submissions_by_student", "course", "assignment", "student", "id"),
    sqlite_autoincrement=True,  # Otherwise SQLite reuses the ids of deleted rows.
)

# An offering's settings before each change, for submissions that arrived while they applied.
offering_history = Table(
    "offering_history",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("course", Text, nullable=False),
    Column("assignment", Text, nullable=False),
    Column("replaced_at", UtcDateTime, nullable=False),
    Column("policy", Text, nullable=False),
    Column("released", Boolean, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
    _build_offering_key(),
    Index("offering_history_by_time", "course", "assignment", "replaced_at"),
)

# Students' former tokens. They authenticate only submissions that arrived before `valid_until`.
revoked_tokens = Table(
    "revoked_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("course", Text, nullable=False),
    Column("student", Text, nullable=False),
    Column("valid_until", UtcDateTime, nullable=False),
    Index("revoked_tokens_by_time", "course", "valid_until"),
)

# Assignment versions other than the offering's own. Either a regrade has superseded the version,
# or it has graded a submission since the last regrade.
offering_versions = Table(
    "offering_versions",
    metadata,
    Column("course", Text, primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("superseded", Boolean, nullable=False),
    _build_offering_key(),
)

# The resource limits that an assignment version has exceeded.
grading_incidents = Table(
    "grading_incidents",
    metadata,
    Column("version", Text, primary_key=True),
    Column("message", Text, primary_key=True),
    Column("last_at", UtcDateTime, nullable=False),
)

# A student's personal seeds and answer keys, computed in idle time.
prepared_keys = Table(
    "prepared_keys",
    metadata,
    Column("course", Text, primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("content", Text, nullable=False),
    _build_offering_key(),
)

# Data that is derived from one version of an assignment, such as its outline.
assignment_data = Table(
    "assignment_data",
    metadata,
    Column("version", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("course", Text, ForeignKey("courses.id"), nullable=False),
    Column("assignment", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("principal", Text, nullable=False),
    Column("arguments", Text, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("finished_at", UtcDateTime),
    Column("start_count", Integer, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("result", Text),
    Column("error_type", Text),
    Column("error", Text),
    Column("holder", Text),
    Column("held_until", UtcDateTime),
    Index("jobs_by_finish", "finished_at"),
)
