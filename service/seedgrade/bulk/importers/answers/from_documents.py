"""Import of one student's answers from a rendered document."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from seedgrade.bulk.documents import (
    DocumentContent,
    DocumentError,
    DocumentReader,
    NoHeadingError,
    SourceFileError,
)
from seedgrade.bulk.import_errors import ImportIssue, InvalidFileError
from seedgrade.bulk.importers.import_state import FileOwner, ImportState
from seedgrade.bulk.importers.sources import SourceFile
from seedgrade.bulk.submissions import ImportedSubmission, serialize_answers

type DocumentCallback = Callable[[ImportedSubmission, bytes, DocumentContent], None]


@dataclass
class DocumentImporter:
    """Adds a submission to `state` for each document, and keeps none of the documents.

    Attributes:
        on_document: Called with each submission, its file's bytes and its full content.
    """

    reader: DocumentReader
    state: ImportState
    on_document: DocumentCallback | None = None
    _source_issues: list[tuple[str, ImportIssue]] = field(default_factory=list)
    _document_count: int = 0
    _ambiguous_counts: Counter[str] = field(default_factory=Counter)

    def import_document(self, source: SourceFile, data: bytes, owner: FileOwner) -> None:
        """Read one document.

        Raises:
            NoHeadingError: If it names no part, so that the caller can look for other content.
            InvalidFileError: If it can't be read for any other reason.
        """
        try:
            content = self.reader.read(source.path.name, data)
        except SourceFileError as error:
            issue = ImportIssue(source.name, str(error))
            self._source_issues.append((owner.student.id.casefold(), issue))
            return
        except NoHeadingError:
            raise
        except DocumentError as error:
            raise InvalidFileError(source.name, str(error)) from None
        answers = content.answers
        submission = ImportedSubmission(
            owner.student,
            source.name,
            position="",
            serialized_answers=serialize_answers(answers),
            answer_locations={},
            upload_path=str(source.path),
            document=content.build_summary(),
        )
        self.state.add_submission(submission)
        self.state.parts.update(answers)
        self._document_count += 1
        self._ambiguous_counts.update(content.ambiguous.keys())
        if self.on_document:
            self.on_document(submission, data, content)

    def add_ambiguous_parts(self) -> None:
        """Include each part that is ambiguous in at least half of the documents.

        If no document answers a part, a stray printout in a few must not add it to every total.
        """
        for part_id, count in self._ambiguous_counts.items():
            if 2 * count >= self._document_count:
                self.state.parts.add(part_id)

    def report_source_files(self) -> None:
        """Report each source file, unless its student also handed in something that was read."""
        student_ids = {submission.student.id.casefold() for submission in self.state.submissions}
        for student_id, issue in self._source_issues:
            if student_id not in student_ids:
                self.state.issues.append(issue)
