"""The inputs of a build."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

DEFAULT_BUDGET_SECONDS = 300.0
DEFAULT_MAX_MUTANT_COUNT = 3000


@dataclass(frozen=True)
class BuildOptions:
    """What to build.

    Attributes:
        assignment_id: The id, which also determines the personal seeds.
        sources: The solutions. The first is the default route, and defines the parts.
        variant_count: The size of the pool of personal seeds, or 1 for no pool.
        data_files: The files that the solutions read and that students download.
        python: The interpreter for Python sources, or None for the current one.
        job_count: The number of worker processes for each source.
        budget_seconds: The CPU time for one source's mutants on its own seeds, after which the
            less likely mutants run only their quick statements.
        max_mutant_count: How many of each source's mutants to run, likeliest first.
    """

    assignment_id: str
    sources: tuple[Path, ...]
    variant_count: int = 1
    data_files: tuple[Path, ...] = ()
    python: str | None = None
    job_count: int = field(default_factory=lambda: os.process_cpu_count() or 1)
    budget_seconds: float = DEFAULT_BUDGET_SECONDS
    max_mutant_count: int = DEFAULT_MAX_MUTANT_COUNT


class BuildProgress(Protocol):
    """Receives a build's progress. `advance_stage` is called from several threads."""

    def start_stage(self, description: str, step_count: int) -> None:
        """Begin a stage of `step_count` steps, which ends the previous one."""

    def advance_stage(self) -> None:
        """Record that one step of the current stage has finished."""


class SilentProgress:
    """Discards progress."""

    def start_stage(self, description: str, step_count: int) -> None:
        """Do nothing."""

    def advance_stage(self) -> None:
        """Do nothing."""
