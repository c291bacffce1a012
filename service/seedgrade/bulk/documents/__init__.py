"""Reads answers, figures, code and prose from the documents that students hand in.

Nothing in a document is executed, and nothing here sees a student's seeds or answer key.
"""

from seedgrade.bulk.documents.content import (
    AnswerCandidate,
    DocumentContent,
    DocumentSummary,
    PartContent,
)
from seedgrade.bulk.documents.elements import (
    DocumentError,
    DocumentFigure,
    NoHeadingError,
    SourceFileError,
)
from seedgrade.bulk.documents.formats import (
    DOCUMENT_SUFFIXES,
    MAX_DOCUMENT_BYTES,
    is_document,
)
lazy from seedgrade.bulk.documents.reader import DocumentReader

__all__ = [
    "DOCUMENT_SUFFIXES",
    "MAX_DOCUMENT_BYTES",
    "AnswerCandidate",
    "DocumentContent",
    "DocumentError",
    "DocumentFigure",
    "DocumentReader",
    "DocumentSummary",
    "NoHeadingError",
    "PartContent",
    "SourceFileError",
    "is_document",
]
