"""What was read from one document, by part."""

from dataclasses import dataclass, field, replace
from typing import Any

from seedgrade.bulk.documents.elements import DocumentFigure


@dataclass(frozen=True, slots=True)
class AnswerCandidate:
    """Something printed under a part that could be its answer.

    Attributes:
        name: What the student called it; may be empty.
        answer: The raw answer, as a submission would hold it.
    """

    name: str
    answer: Any

    def describe_values(self) -> str:
        """Return the name and the values on one line."""
        if isinstance(self.answer, dict):
            values = ", ".join(f"{label} {value}" for label, value in self.answer.items())
        elif isinstance(self.answer, list):
            values = f"the means of {len(self.answer):,} rows"
        else:
            values = str(self.answer)
        return f"{self.name}: {values}" if self.name else values


@dataclass(frozen=True, slots=True)
class PartContent:
    """Everything under one part's heading. All text is plain, and must be escaped for display.

    Attributes:
        answer: The raw answer, or None if there is none or it is ambiguous.
        ambiguity: Why a person must choose the answer; empty if nobody need.
        candidates: What that person can choose from, in document order; may be empty.
    """

    heading: str
    output: str = ""
    code: str = ""
    prose: str = ""
    figures: tuple[DocumentFigure, ...] = ()
    answer: Any = None
    ambiguity: str = ""
    candidates: tuple[AnswerCandidate, ...] = ()


@dataclass(frozen=True, slots=True)
class DocumentSummary:
    """What grading needs from a document besides its answers; small enough to keep for a class.

    Attributes:
        file_id: The id under which a course stores the document, if one does.
    """

    ambiguous: dict[str, PartContent]
    notes: list[str]
    file_id: str = ""


@dataclass(frozen=True, slots=True)
class DocumentContent:
    """The parts whose headings were found, and notes on what could not be read."""

    parts: dict[str, PartContent]
    notes: list[str] = field(default_factory=list)

    @property
    def answers(self) -> dict[str, Any]:
        """The raw answers by part id, as `Grader.grade` takes them."""
        return {
            part_id: part.answer for part_id, part in self.parts.items() if part.answer is not None
        }

    @property
    def ambiguous(self) -> dict[str, PartContent]:
        """The parts whose answer a person must choose."""
        return {part_id: part for part_id, part in self.parts.items() if part.ambiguity}

    def build_summary(self) -> DocumentSummary:
        """Return the ambiguous parts, without their figures, and the notes."""
        ambiguous = {part_id: replace(part, figures=()) for part_id, part in self.ambiguous.items()}
        return DocumentSummary(ambiguous, self.notes)
