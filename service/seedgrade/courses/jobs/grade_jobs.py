"""The background jobs that regrade an offering and search it for copied answers."""

from dataclasses import dataclass

from seedgrade.courses.domain.copy_flag import CopyFlag
from seedgrade.courses.grades.regrading import RegradeResult
from seedgrade.courses.jobs.job_types import JobRun, define_job


@dataclass(frozen=True)
class RegradeRequest:
    """Whether to store the new grades and, if so, the only assignment version to apply."""

    apply: bool
    version: str | None = None


@define_job("regrade", "Regrading")
def regrade_job(run: JobRun, arguments: RegradeRequest) -> RegradeResult:
    """Preview or apply a regrade."""
    regrading = run.services.regrading
    if arguments.apply:
        return regrading.apply_regrade(
            run.principal, run.course_id, run.assignment_id, arguments.version, run.report_progress
        )
    return regrading.preview_regrade(
        run.principal, run.course_id, run.assignment_id, run.report_progress
    )


@define_job("copy-detection", "Looking for copied answers")
def copy_detection_job(run: JobRun, arguments: str | None) -> list[CopyFlag]:
    """List the students whose answers fit a classmate's seeds. `arguments` is a section or None."""
    return run.services.dashboards.list_copy_flags(
        run.principal, run.course_id, run.assignment_id, run.report_progress, section=arguments
    )
