"""Parsing of answers that refer to uploaded files."""

import hashlib
import re
from typing import Any, NamedTuple

from reference.answer_types import File, UploadType
from reference.steps import Part
from seedgrade.grading.parsing.numbers import AnswerParseError

MAX_FILES_PER_ANSWER = 10
MAX_CODE_LENGTH = 50_000
FILE_ID_PATTERN = re.compile(r"[0-9a-f]{64}")


class FileReference(NamedTuple):
    """The id of one of a student's stored files, and its name for display."""

    id: str
    name: str

    def to_answer(self) -> dict[str, str]:
        """Return the raw answer that refers to this file."""
        return {"file": self.id, "name": self.name}


def is_unused_upload(part: Part) -> bool:
    """Return whether `part` is a plot or a file to which its author gave no points."""
    return isinstance(part.kind, UploadType) and not part.points


def compute_file_id(*contents: str | bytes) -> str:
    """Return the id of the file that `contents` determine."""
    digest = hashlib.sha256()
    for content in contents:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        digest.update(len(data).to_bytes(8))
        digest.update(data)
    return digest.hexdigest()


def list_file_references(raw: Any) -> list[FileReference]:
    """Return the files that the raw answer refers to. It is empty for any other kind of answer."""
    items = raw if isinstance(raw, list) else [raw]
    references = []
    for item in items:
        file_id = item.get("file") if isinstance(item, dict) else None
        if not isinstance(file_id, str) or not FILE_ID_PATTERN.fullmatch(file_id):
            return []
        references.append(FileReference(file_id, str(item.get("name") or "file")[:200]))
    return references


def parse_upload(answer_type: UploadType, raw: Any) -> tuple[str, ...]:
    """Return the values that identify the answer: its files' ids, or its source code.

    Raises:
        AnswerParseError: `raw` is neither, or is over a limit.
    """
    if references := list_file_references(raw):
        if len(references) > MAX_FILES_PER_ANSWER:
            raise AnswerParseError(f"This is over the limit of {MAX_FILES_PER_ANSWER} files.")
        return tuple(reference.id for reference in references)
    lines = raw if isinstance(raw, list) else [raw]
    if not isinstance(answer_type, File) or not all(isinstance(line, str) for line in lines):
        raise AnswerParseError("This is not an uploaded file.")
    if len(code := "\n".join(lines).strip()) > MAX_CODE_LENGTH:
        raise AnswerParseError(f"This is over the limit of {MAX_CODE_LENGTH:,} characters.")
    return (code,)


def describe_upload_format(answer_type: UploadType) -> str:
    """Return the sentence that tells a student how to send an answer of `answer_type`."""
    content = "your code as text, or a file" if isinstance(answer_type, File) else "a plot"
    return f"Send {content}, on your course's page or with submit()."
