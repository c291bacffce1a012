"""Detects a document's format, and reduces the document to elements."""

import re
from pathlib import PurePosixPath

from seedgrade.bulk.documents.elements import (
    DocumentElement,
    DocumentError,
    ElementKind,
    SourceFileError,
)
lazy from seedgrade.bulk.documents.formats.html import read_html
lazy from seedgrade.bulk.documents.formats.notebook import read_notebook
lazy from seedgrade.bulk.documents.formats.pdf import read_pdf

MAX_DOCUMENT_BYTES = 30 * 2**20

_SOURCE_SUFFIXES = frozenset([".qmd", ".rmd", ".rnw", ".r", ".py"])
_WORD_PROCESSOR_SUFFIXES = frozenset([".doc", ".docx", ".odt", ".pages", ".rtf"])
_HTML_SUFFIXES = frozenset([".html", ".htm"])
DOCUMENT_SUFFIXES = (
    _SOURCE_SUFFIXES | _WORD_PROCESSOR_SUFFIXES | _HTML_SUFFIXES | {".ipynb", ".pdf"}
)

_HTML_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|\?xml|!--)")
_NOTEBOOK_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|nbformat|worksheets)"\s*:')


def is_document(file_name: str, data: bytes) -> bool:
    """Return whether a file is a student's document or its source, by its name or content."""
    if _get_suffix(file_name) in DOCUMENT_SUFFIXES:
        return True
    return data.startswith(b"%PDF-") or bool(_HTML_START.match(data) or _NOTEBOOK_START.match(data))


def read_elements(file_name: str, data: bytes) -> list[DocumentElement]:
    """Return the document's headings, prose, code, outputs and figures, in reading order.

    Raises:
        SourceFileError: If the file has code but was not rendered or run.
        DocumentError: If it is damaged, in an unsupported format, or over a limit.
    """
    suffix = _get_suffix(file_name)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise DocumentError(f"The limit for one document is {MAX_DOCUMENT_BYTES // 2**20} MB.")
    if not data.strip():
        raise DocumentError("This file is empty.")
    if data.startswith(b"%PDF-"):
        return read_pdf(data)
    if _HTML_START.match(data):
        return read_html(data)
    if suffix == ".ipynb" or _NOTEBOOK_START.match(data):
        elements = read_notebook(data)
        if not any(each.kind in (ElementKind.OUTPUT, ElementKind.FIGURE) for each in elements):
            raise SourceFileError(
                "This notebook has no output. Run all of its cells, save it, and hand it in again."
            )
        return elements
    if suffix in _SOURCE_SUFFIXES:
        raise SourceFileError(
            "This is a source file with no output, and code is never run. "
            "Hand in the rendered HTML or PDF."
        )
    if suffix in _HTML_SUFFIXES:
        return read_html(data)
    raise DocumentError("This is not HTML, a notebook or a PDF. Render or export it as one.")


def _get_suffix(file_name: str) -> str:
    return PurePosixPath(file_name).suffix.lower()
