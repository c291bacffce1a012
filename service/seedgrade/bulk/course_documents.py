"""Storage of a class's documents in a course, and the feedback that goes back for them."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import BinaryIO, Self

from seedgrade.bulk.documents import DocumentContent, DocumentReader, DocumentSummary
from seedgrade.bulk.documents.feedback import StudentFeedback, write_feedback_zip
from seedgrade.bulk.student_uploads import (
    build_document_file,
    build_figure_files,
    build_name_only_file,
    compute_document_id,
)
from seedgrade.bulk.submissions import ImportedSubmission
from seedgrade.courses import Principal
from seedgrade.courses.domain.grade_state import AmbiguousAnswer, AnswerOption
from seedgrade.courses.services import CourseServices


@dataclass(frozen=True)
class CourseDocuments:
    """Document operations on one offering. The course services check authorization."""

    services: CourseServices
    principal: Principal
    course_id: str
    assignment_id: str

    def store_documents(
        self,
        spool: DocumentSpool,
        submissions: Sequence[ImportedSubmission],
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """Store the original, the figures and the ambiguous answers of each recorded document.

        It is idempotent. `on_progress` receives the finished and the total number of submissions.
        """
        loaded_assignment = self.services.assignments.get_assignment(
            self.course_id, self.assignment_id
        )
        reader = DocumentReader(loaded_assignment, read_all_uploads=True)
        for finished_count, submission in enumerate(submissions, start=1):
            if submission.document:
                data = spool.read_document(submission.document.file_id)
                self._store_files(reader, submission, data)
                self._add_ambiguous_answers(submission, submission.document)
            elif submission.upload_path:
                self.services.student_files.store_files(
                    self.principal,
                    self.course_id,
                    self.assignment_id,
                    submission.student.id,
                    [build_name_only_file(submission.upload_path)],
                )
            if on_progress:
                on_progress(finished_count, len(submissions))

    def write_feedback(self, stream: BinaryIO) -> None:
        """Write a zip with a page for each student who has a grade, named for an LMS's upload."""
        offering = self.services.offerings.get_offering(
            self.principal, self.course_id, self.assignment_id
        )
        write_feedback_zip(stream, offering.title, list(self._iter_feedback()))

    def _iter_feedback(self) -> Iterator[StudentFeedback]:
        offering_key = (self.principal, self.course_id, self.assignment_id)
        upload_paths = {
            file.student: file.upload_path
            for file in self.services.student_files.list_files(*offering_key)
            if file.upload_path
        }
        for final in self.services.final_reports.list_reports(*offering_key):
            upload_path = upload_paths.get(final.student, "")
            yield StudentFeedback(
                final.student, final.name, final.report, upload_path, final.comments
            )

    def _store_files(
        self, reader: DocumentReader, submission: ImportedSubmission, data: bytes
    ) -> None:
        student_key = (self.principal, self.course_id, self.assignment_id, submission.student.id)
        stored_ids = {file.id for file in self.services.student_files.list_files(*student_key)}
        name = PurePosixPath(submission.upload_path).name
        files = [
            build_document_file(name, data, upload_path=submission.upload_path),
            *build_figure_files(reader.read(name, data), stored_ids),
        ]
        self.services.student_files.store_files(*student_key, files)

    def _add_ambiguous_answers(
        self, submission: ImportedSubmission, document: DocumentSummary
    ) -> None:
        answers = [
            AmbiguousAnswer(
                part=part_id,
                document=document.file_id,
                reason=content.ambiguity,
                output="\n\n".join(filter(None, [content.output, content.prose])),
                code=content.code,
                options=[
                    AnswerOption(candidate.describe_values(), candidate.answer)
                    for candidate in content.candidates
                ],
            )
            for part_id, content in document.ambiguous.items()
        ]
        if answers:
            self.services.ambiguous_answers.add_answers(
                self.principal,
                self.course_id,
                self.assignment_id,
                submission.student.id,
                answers,
                sent_at=submission.timestamp.time if submission.timestamp else None,
            )


class DocumentSpool:
    """Holds a class's documents in a temporary file, from their reading until they are stored."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._extents: dict[str, tuple[int, int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add_document(self, submission: ImportedSubmission, data: bytes, _: DocumentContent) -> None:
        """Keep `data`, and put its file id in `submission`. Pass this as `on_document`."""
        assert submission.document is not None
        file_id = compute_document_id(data)
        submission.document = replace(submission.document, file_id=file_id)
        self._extents[file_id] = (self._file.tell(), len(data))
        self._file.write(data)

    def read_document(self, file_id: str) -> bytes:
        """Return the bytes of a document, once all documents have been added."""
        offset, size = self._extents[file_id]
        self._file.seek(offset)
        return self._file.read(size)
