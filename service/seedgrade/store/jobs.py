"""Queries on background jobs."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, select

from seedgrade.store import leases
from seedgrade.store.queue_tables import jobs


@dataclass
class JobRow:
    """A row of `jobs`. `principal`, `arguments` and `result` are JSON.

    Attributes:
        start_count: The number of times that a process has claimed it.
        done: The number of finished steps, out of `total`.
        error_type: The name of the exception that ended it, whose message is `error`.
    """

    id: str
    course: str
    assignment: str
    kind: str
    principal: str
    arguments: str
    created_at: datetime
    finished_at: datetime | None = None
    start_count: int = 0
    done: int = 0
    total: int = 0
    result: str | None = None
    error_type: str | None = None
    error: str | None = None


_COLUMNS = [jobs.c[field.name] for field in fields(JobRow)]
_IS_UNFINISHED = jobs.c.finished_at.is_(None)


def insert_job(connection: Connection, row: JobRow) -> None:
    """Insert a job, which any process can claim."""
    connection.execute(jobs.insert().values(vars(row)))


def find_job(connection: Connection, course_id: str, job_id: str) -> JobRow | None:
    """Return one of a course's jobs, without its arguments, which can be large."""
    columns = [column for column in _COLUMNS if column.name != "arguments"]
    row = connection.execute(select(*columns).filter_by(course=course_id, id=job_id)).first()
    return JobRow(**row._asdict(), arguments="") if row else None


def find_duplicate_id(connection: Connection, row: JobRow) -> str | None:
    """Return the id of an unfinished job that does the same as `row`."""
    names = ("course", "assignment", "kind", "principal", "arguments")
    query = select(jobs.c.id).filter_by(**{name: getattr(row, name) for name in names})
    job_id: str | None = connection.scalar(query.where(_IS_UNFINISHED))
    return job_id


def list_unfinished_ids(connection: Connection, course_id: str, assignment_id: str) -> list[str]:
    """Return the ids of an offering's queued and running jobs, oldest first."""
    query = select(jobs.c.id).filter_by(course=course_id, assignment=assignment_id)
    return list(connection.scalars(query.where(_IS_UNFINISHED).order_by(jobs.c.created_at)))


def list_claimable_ids(connection: Connection, kinds: Collection[str], now: datetime) -> list[str]:
    """Return the ids of the unfinished jobs of `kinds` that no process holds."""
    query = select(jobs.c.id).where(_IS_UNFINISHED, leases.is_unleased(jobs, now))
    return list(connection.scalars(query.where(jobs.c.kind.in_(kinds))))


def claim_jobs(
    connection: Connection, job_ids: Collection[str], lease_id: str, limit: int, now: datetime
) -> list[JobRow]:
    """Lease the oldest of `job_ids`, up to `limit`."""
    claim = leases.build_claim(jobs, _IS_UNFINISHED & jobs.c.id.in_(job_ids), jobs.c.created_at)
    claim = claim.values(start_count=jobs.c.start_count + 1).returning(*_COLUMNS)
    rows = connection.execute(claim, leases.build_claim_parameters(lease_id, limit, now))
    return [JobRow(*row) for row in rows.all()]


def save_progress(
    connection: Connection, job_id: str, lease_id: str, done: int, total: int, now: datetime
) -> bool:
    """Store a job's progress and renew its lease. Return False if the lease is lost."""
    is_held = _is_held(job_id, lease_id)
    leases.renew_leases(connection, jobs, is_held, now)
    statement = jobs.update().where(is_held).values(done=done, total=total)
    return connection.execute(statement).rowcount > 0


def finish_job(
    connection: Connection,
    job_id: str,
    lease_id: str,
    now: datetime,
    result: str | None = None,
    error_type: str | None = None,
    error: str | None = None,
) -> None:
    """Store the result or error of a job that `lease_id` holds, and discard its arguments."""
    values = {"result": result, "error_type": error_type, "error": error}
    statement = jobs.update().where(_is_held(job_id, lease_id))
    connection.execute(statement.values(**values, finished_at=now, arguments="", done=jobs.c.total))


def release_leases(connection: Connection, lease_id: str) -> None:
    """Let other processes claim the jobs that `lease_id` holds."""
    leases.release_leases(connection, jobs, lease_id)


def delete_finished_jobs(connection: Connection, before: datetime) -> None:
    """Delete the jobs that finished before `before`."""
    connection.execute(jobs.delete().where(jobs.c.finished_at < before))


def _is_held(job_id: str, lease_id: str) -> ColumnElement[bool]:
    return (jobs.c.id == job_id) & (jobs.c.holder == lease_id) & _IS_UNFINISHED
