"""The entries of the marking queue: prose, plots and files, with their marks."""

from dataclasses import dataclass
from datetime import UTC, datetime

from reference.steps import Part
from seedgrade.courses.domain.grade_state import GradeState, ManualScore, ProseVersion
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.grades.rubrics import RubricLineView, RubricView
from seedgrade.grading.parsing.uploads import list_file_references
from seedgrade.scores import scale_points
from seedgrade.store.members import Member


@dataclass
class AnswerFile:
    """One of the files that make up an answer."""

    id: str
    name: str


@dataclass
class VersionMark:
    """The mark of the version of an answer that was first sent in submission `number`.

    `points` is before any late penalty. `counts` is true for the mark that is in the grade.
    `is_current` is false once the answer has been rewritten.
    """

    number: int
    points: float
    late_penalty: float
    comment: str
    counts: bool
    is_current: bool


@dataclass
class ManualAnswer:
    """One version of a student's prose, plot or file, with its rubric.

    `number` is the submission number that identifies the version. `answer` is its text, and `files`
    its uploads. `points` is null and `mark` is empty until it is marked; `mark` then states the
    marker and the points, and `ticks` has the ids of the ticked `rubric_lines`. `marks` covers
    every marked version. `waiting` is true while the grade depends on a mark for this version.
    """

    student: str
    name: str
    part: str
    kind: str
    prompt: str
    rubric: tuple[str, ...]
    rubric_lines: list[RubricLineView]
    rubric_version: str
    answer: str
    files: list[AnswerFile]
    number: int
    current_number: int
    submitted_at: datetime | None
    max_points: float
    points: float | None
    ticks: list[int]
    comment: str
    marked_by: str | None
    mark: str
    marks: list[VersionMark]
    waiting: bool


def build_manual_answer(
    config: OfferingConfig,
    student: Member,
    state: GradeState,
    part: Part,
    rubric: RubricView,
    version: ProseVersion,
    is_waiting: bool,
) -> ManualAnswer:
    """Describe one `version` of the student's answer to `part`."""
    mark = state.get_manual_score(part.id, version.number)
    files = [AnswerFile(*reference) for reference in list_file_references(version.answer)]
    return ManualAnswer(
        student=student.id,
        name=student.name,
        part=part.id,
        kind=part.kind.name,
        prompt=part.prompt,
        rubric=tuple(line.text for line in rubric.lines),
        rubric_lines=rubric.lines,
        rubric_version=rubric.version,
        answer="" if files else _format_text(version.answer),
        files=files,
        number=version.number,
        current_number=state.parts[part.id].number,
        submitted_at=datetime.fromtimestamp(version.sent_at, UTC) if version.sent_at else None,
        max_points=rubric.max_points,
        points=scale_points(rubric.max_points, mark.share) if mark else None,
        ticks=mark.ticks if mark else [],
        comment=mark.comment if mark else "",
        marked_by=mark.by if mark else None,
        mark=describe_mark(mark, rubric.max_points),
        marks=list_version_marks(config, state, part.id),
        waiting=is_waiting,
    )


def list_version_marks(
    config: OfferingConfig, state: GradeState, part_id: str
) -> list[VersionMark]:
    """Return the mark of each marked version of the answer to `part_id`, oldest first."""
    window = config.get_window(state)
    marks = sorted(state.marks.get(part_id, ()), key=lambda mark: mark.number)
    best_mark = max(
        reversed(marks),
        key=lambda mark: scale_points(1, mark.share, window.compute_penalty(mark.sent_at)),
        default=None,
    )
    is_overridden = part_id in state.overrides or state.total_override is not None
    return [
        VersionMark(
            number=mark.number,
            points=scale_points(config.points[part_id], mark.share),
            late_penalty=window.compute_penalty(mark.sent_at),
            comment=mark.comment,
            counts=mark is best_mark and not is_overridden,
            is_current=part_id in state.parts and mark.number == state.parts[part_id].number,
        )
        for mark in marks
    ]


def describe_mark(mark: ManualScore | None, max_points: float) -> str:
    """Return the marker and the points of `mark`, or an empty string for None."""
    return f"{mark.by} gave it {mark.share * max_points:g}" if mark else ""


def _format_text(answer: object) -> str:
    """Convert a raw answer to text. R sends a character vector as a list of lines."""
    return "\n".join(map(_format_text, answer)) if isinstance(answer, list) else str(answer)
