"""The report that a student receives. No type here has a field that could hold the answer key."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["correct", "partial", "incorrect", "invalid", "missing", "pending", "locked"]
Certainty = Literal["confirmed", "possible"]


@dataclass(frozen=True)
class Cause:
    """A slip that gives the student's numbers."""

    id: str
    certainty: Certainty
    summary: str
    message: str


@dataclass
class PartReport:
    """The status, score, feedback and causes for one part."""

    status: Status
    score: float
    max_score: float
    feedback: str
    causes: list[Cause] = field(default_factory=list)

    @property
    def has_confirmed_cause(self) -> bool:
        """Whether the likeliest cause is confirmed."""
        return bool(self.causes) and self.causes[0].certainty == "confirmed"


@dataclass
class Report:
    """The result of grading one submission, with a report for each part."""

    assignment: str
    route: str
    score: float
    max_score: float
    parts: dict[str, PartReport]
    notes: list[str] = field(default_factory=list)
