"""Conversion of an uploaded document, plot or file to the files that a course stores."""

import re
from collections.abc import Container
from contextlib import suppress

from reference.answer_types import Plot, UploadType
from reference.steps import Part
from seedgrade.bulk.documents import MAX_DOCUMENT_BYTES, DocumentContent, DocumentError
from seedgrade.bulk.documents.images import reencode_image
from seedgrade.courses import InvalidValueError
from seedgrade.courses.student_files import NewFile
from seedgrade.courses.validation import MAX_NAME_LENGTH
from seedgrade.grading.parsing.uploads import compute_file_id, list_file_references
from seedgrade.store.student_files import FileRole


def build_answer_file(part: Part | None, name: str, data: bytes) -> NewFile:
    """Prepare an upload for `part`, with a re-encoded copy if it is a raster image.

    `part` is None if it can't be looked up, and then any file is accepted.

    Raises:
        InvalidValueError: The part takes no upload, or the file is empty or too large.
        DocumentError: The part takes a plot, and the file is not a readable raster image.
    """
    if part and not isinstance(part.kind, UploadType):
        raise InvalidValueError(f"Part {part.id} takes no plot or file.")
    if not data:
        raise InvalidValueError("The file is empty.")
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InvalidValueError(f"The limit for one file is {MAX_DOCUMENT_BYTES // 2**20} MB.")
    image = None
    try:
        image = reencode_image(data)
    except DocumentError:
        if part and isinstance(part.kind, Plot):
            raise
    return NewFile(compute_file_id("answer", data), "answer", _clean_file_name(name), data, image)


def compute_document_id(data: bytes) -> str:
    """Return the file id of the document whose bytes are `data`."""
    return compute_file_id("document", data)


def build_document_file(
    name: str, data: bytes, role: FileRole = "document", upload_path: str = ""
) -> NewFile:
    """Prepare a document's original for storage."""
    printable_path = _remove_unprintable(upload_path)
    return NewFile(
        compute_document_id(data), role, _clean_file_name(name), data, upload_path=printable_path
    )


def build_name_only_file(upload_path: str) -> NewFile:
    """Prepare the record of a data file's path in an LMS's zip."""
    path = _remove_unprintable(upload_path)
    return NewFile(
        compute_file_id("path", path), "name_only", _clean_file_name(path), upload_path=path
    )


def build_figure_files(content: DocumentContent, stored_ids: Container[str] = ()) -> list[NewFile]:
    """Re-encode the figures that the document's answers refer to, except those in `stored_ids`.

    A damaged figure is left out, and the marking page says that it can't be shown.
    """
    files = []
    for part in content.parts.values():
        for reference, figure in zip(list_file_references(part.answer), part.figures, strict=False):
            if reference.id not in stored_ids:
                with suppress(DocumentError):
                    image = figure.encode_png()
                    files.append(NewFile(reference.id, "answer", reference.name, image=image))
    return files


def _clean_file_name(name: str) -> str:
    base_name = re.split(r"[/\\]", name)[-1]
    return _remove_unprintable(base_name)[-MAX_NAME_LENGTH:] or "file"


def _remove_unprintable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
