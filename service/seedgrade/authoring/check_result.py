"""The result of one verification check."""

import traceback
from dataclasses import dataclass, field
from typing import Literal

from seedgrade.catalog import LoadedAssignment
from seedgrade.catalog.loading import SOURCE_FILENAME

CheckStatus = Literal["ok", "warning", "skipped", "failed"]


@dataclass
class CheckResult:
    """The messages that one check produced.

    Attributes:
        subject: The property that was checked, as a sentence.
        failures: Defects that would cause a wrong grade or an error.
        warnings: Risks that the author may accept.
        skipped: The reason that the check didn't run, or an empty string if it ran.
        details: Findings that are reported whatever the status.
    """

    subject: str
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: str = ""
    details: list[str] = field(default_factory=list)

    @property
    def status(self) -> CheckStatus:
        """The most severe status that applies."""
        if self.failures:
            return "failed"
        if self.skipped:
            return "skipped"
        return "warning" if self.warnings else "ok"


def describe_exception(loaded: LoadedAssignment, error: Exception) -> str:
    """Format `error`, prefixed with the innermost line of `assignment.py` in its traceback."""
    source = str(loaded.path / SOURCE_FILENAME) if loaded.path else None
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == source]
    location = f"{SOURCE_FILENAME}, line {lines[-1]}: " if lines else ""
    return f"{location}{type(error).__name__}: {error}"
