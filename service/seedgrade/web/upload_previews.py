"""Reading of a student's upload for its preview. Nothing here uses the database or a key."""

from collections.abc import Container
from dataclasses import dataclass, field

from reference.answer_types import ManualType, UploadType
from reference.steps import Part
from seedgrade.bulk.documents import AnswerCandidate, DocumentReader, PartContent
from seedgrade.bulk.student_uploads import (
    build_answer_file,
    build_document_file,
    build_figure_files,
)
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses import InvalidValueError
from seedgrade.courses.student_files import NewFile
from seedgrade.grading.parsing.uploads import MAX_FILES_PER_ANSWER, FileReference
from seedgrade.http.student_files import select_graded_part


@dataclass
class PartReading:
    """What an upload has for one part.

    Attributes:
        candidates: The answer that was read or, if `ambiguity` is set, those to choose from.
        problem: Why the answer that was read can't be graded, if it can't.
    """

    part: Part
    candidates: list[AnswerCandidate] = field(default_factory=list)
    ambiguity: str = ""
    output: str = ""
    problem: str = ""

    @property
    def is_upload(self) -> bool:
        """Whether the answer is a plot or a file."""
        return isinstance(self.part.kind, UploadType)

    @property
    def is_manual(self) -> bool:
        """Whether a person marks the answer."""
        return isinstance(self.part.kind, ManualType)


@dataclass
class UploadPreview:
    """The files to store for an upload, and what it has for each part."""

    files: list[NewFile]
    readings: list[PartReading]
    notes: list[str] = field(default_factory=list)
    document_id: str = ""


def read_upload(
    loaded_assignment: LoadedAssignment,
    graded_ids: Container[str],
    part_name: str,
    uploads: list[tuple[str, bytes]],
) -> UploadPreview:
    """Read the names and bytes in `uploads` as one part's files or, with no part, as a document.

    Raises:
        UserError: The part is not in `graded_ids`, or the files are too many or unreadable.
    """
    if part_name:
        part = select_graded_part(loaded_assignment, graded_ids, part_name)
        return _read_part_files(part, uploads)
    if len(uploads) > 1:
        raise InvalidValueError("Choose one document.")
    ((name, data),) = uploads
    content = DocumentReader(loaded_assignment, read_all_uploads=True).read(name, data)
    document = build_document_file(name, data, role="preview")
    problems = loaded_assignment.grader.parse_answers(content.answers).invalid
    readings = [
        _build_reading(part, content.parts.get(part.id), problems.get(part.id, ""))
        for part in loaded_assignment.assignment.parts.values()
        if part.id in graded_ids
    ]
    files = [document, *build_figure_files(content)]
    return UploadPreview(files, readings, list(content.notes), document.id)


def _read_part_files(part: Part, uploads: list[tuple[str, bytes]]) -> UploadPreview:
    if len(uploads) > MAX_FILES_PER_ANSWER:
        raise InvalidValueError(f"Choose at most {MAX_FILES_PER_ANSWER} files.")
    files = [build_answer_file(part, name, data) for name, data in uploads]
    answer = [FileReference(file.id, file.name).to_answer() for file in files]
    return UploadPreview(files, [PartReading(part, [AnswerCandidate("", answer)])])


def _build_reading(part: Part, content: PartContent | None, problem: str) -> PartReading:
    if content is None:
        return PartReading(part)
    if content.answer is None:
        return PartReading(part, list(content.candidates), content.ambiguity, content.output)
    return PartReading(part, [AnswerCandidate("", content.answer)], problem=problem)
