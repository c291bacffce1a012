"""Enumeration and decoding of input files: uploads, paths, directories and zip archives."""

import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

lazy import chardet

from seedgrade.bulk.documents import DOCUMENT_SUFFIXES
from seedgrade.bulk.import_errors import FileTooLargeError, InvalidFileError

MEGABYTE = 2**20
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_TOTAL_BYTES = 500 * MEGABYTE
MAX_TOTAL_DOCUMENT_BYTES = 20_000 * MEGABYTE  # Only one document is in memory at a time.
MAX_FILES = 50_000

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods"}
_ANSWER_SUFFIXES = _TABLE_SUFFIXES | DOCUMENT_SUFFIXES | {".json", ".jsonl", ".ndjson", ".txt", ""}
_ASSET_SUFFIXES = {".css", ".js", ".map", ".png", ".jpeg", ".svg", ".woff", ".woff2", ".ttf"}
# Each encoding's relative frequency. A few accented names fit several code pages about equally.
_ENCODING_PRIORS = {
    **dict.fromkeys(("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"), 2.0),
    "cp1252": 1.3,
    "cp1250": 1.0,
    "mac-roman": 1.0,
}
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}

FileInput = Path | tuple[str, bytes]
"""A path, or an upload's name and content."""


@dataclass(frozen=True)
class SourceFile:
    """One input file, loaded on demand. `member` is its path inside a directory or zip archive."""

    name: str
    size: int
    load: Callable[[], bytes]
    member: PurePosixPath | None = None

    @property
    def path(self) -> PurePosixPath:
        """The member path, or else the file's name as a POSIX path."""
        return self.member or PurePosixPath(self.name.replace("\\", "/"))

    @property
    def may_hold_answers(self) -> bool:
        """Whether the file was named explicitly, or is a member with a supported extension."""
        return self.member is None or self.member.suffix.lower() in _ANSWER_SUFFIXES

    def read(self) -> bytes:
        """Return the file's content.

        Raises:
            FileTooLargeError: If its size exceeds `MAX_FILE_BYTES`.
            InvalidFileError: If the operating system can't read it.
        """
        if self.size > MAX_FILE_BYTES:
            raise FileTooLargeError(
                self.name, f"The limit for one file is {MAX_FILE_BYTES // MEGABYTE} MB."
            )
        try:
            return self.load()
        except OSError as error:
            raise InvalidFileError(self.name, f"This can't be read: {error.strerror}.") from None


@dataclass(frozen=True)
class DecodedText:
    """A file's text, and the encoding with which to write it back."""

    content: str
    encoding: str


def decode_text(name: str, data: bytes) -> DecodedText:
    """Decode `data` as UTF-8, UTF-16, Windows-1252, Windows-1250 or Mac Roman.

    Raises:
        InvalidFileError: If `data` is not text. The message refers to the file as `name`.
    """
    candidates = chardet.detect_all(
        data,
        ignore_threshold=True,
        include_encodings=_ENCODING_PRIORS,
        max_bytes=MAX_FILE_BYTES,
        compat_names=False,
    )
    encoding = max(
        candidates,
        key=lambda match: match["confidence"] * _ENCODING_PRIORS.get(match["encoding"] or "", 0),
    )["encoding"]
    if encoding is None:
        raise InvalidFileError(
            name, "This is neither text nor a workbook. Save it as UTF-8 CSV, or XLSX."
        )
    content = data.decode(encoding, "replace").replace("\0", "").lstrip("\ufeff")
    if content.startswith("```"):  # A Markdown code fence, copied along with the data.
        content = "\n" + content.partition("\n")[2].rstrip().removesuffix("```")
    return DecodedText(content, encoding)


def get_single_source(file_input: FileInput) -> SourceFile:
    """Wrap one path or upload, without expanding archives.

    Raises:
        InvalidFileError: If the path does not exist or is a directory.
    """
    if isinstance(file_input, Path):
        if not file_input.exists():
            raise InvalidFileError(str(file_input), "There is no such file.")
        if file_input.is_dir():
            raise InvalidFileError(str(file_input), "This is a directory, and one file is needed.")
        return SourceFile(
            _decode_path(file_input), file_input.stat().st_size, file_input.read_bytes
        )
    name, data = file_input
    return SourceFile(name, len(data), lambda: data)


@contextmanager
def open_sources(inputs: Iterable[FileInput]) -> Iterator[list[SourceFile]]:
    """Yield the files in `inputs`, expanding directories and zip archives without extracting them.

    Raises:
        FileTooLargeError: If the files exceed `MAX_FILES` or a limit on their total size.
    """
    sources: list[SourceFile] = []
    total_bytes = document_bytes = 0
    with ExitStack() as archives:
        for file_input in inputs:
            for source in _expand_input(file_input, archives):
                sources.append(source)
                if source.path.suffix.lower() in DOCUMENT_SUFFIXES:
                    document_bytes += source.size
                elif source.may_hold_answers:
                    total_bytes += source.size
                is_too_large = (
                    total_bytes > MAX_TOTAL_BYTES or document_bytes > MAX_TOTAL_DOCUMENT_BYTES
                )
                if len(sources) > MAX_FILES or is_too_large:
                    raise FileTooLargeError(
                        str(file_input if isinstance(file_input, Path) else file_input[0]),
                        f"The limit is {MAX_FILES:,} files, and "
                        f"{MAX_TOTAL_BYTES // MEGABYTE} MB of answers once unpacked, or "
                        f"{MAX_TOTAL_DOCUMENT_BYTES // MEGABYTE:,} MB of documents.",
                    )
        yield sources


def _expand_input(file_input: FileInput, archives: ExitStack) -> Iterator[SourceFile]:
    if isinstance(file_input, Path) and file_input.is_dir():
        yield from _iter_directory(file_input)
        return
    source = get_single_source(file_input)
    stream: BinaryIO
    if not isinstance(file_input, Path):
        stream = io.BytesIO(file_input[1])
    elif file_input.is_file():
        stream = file_input.open("rb")
    else:  # A pipe can be read only once.
        yield from _expand_input((source.name, source.read()), archives)
        return
    if stream.read(4) not in ZIP_MAGIC:
        stream.close()
        yield source
        return
    archives.enter_context(stream)
    archive = archives.enter_context(open_zip(source.name, stream))
    if _OFFICE_MEMBERS.isdisjoint(archive.namelist()):
        yield from _iter_zip_members(source.name, archive)
    else:
        yield source


def open_zip(name: str, stream: BinaryIO) -> zipfile.ZipFile:
    """Open `stream` as a zip archive.

    Raises:
        InvalidFileError: If the archive is corrupt.
    """
    try:
        return zipfile.ZipFile(stream)
    except ZIP_ERRORS:
        raise InvalidFileError(
            name, "This zip or workbook is damaged. Download it again."
        ) from None


def _iter_directory(directory: Path) -> Iterator[SourceFile]:
    for parent, subdirectories, file_names in os.walk(directory):
        subdirectories.sort()
        for file_name in sorted(file_names):
            path = Path(parent, file_name)
            member = PurePosixPath(*map(_decode_path, path.relative_to(directory).parts))
            if path.is_file() and not _is_system_file(member):
                yield SourceFile(_decode_path(path), path.stat().st_size, path.read_bytes, member)


def _iter_zip_members(name: str, archive: zipfile.ZipFile) -> Iterator[SourceFile]:
    for info in archive.infolist():
        member = PurePosixPath(info.filename.replace("\\", "/"))
        if member.name and not info.is_dir() and not _is_system_file(member):
            location = f"{name}/{member}"
            yield SourceFile(
                location, info.file_size, partial(read_zip_member, location, archive, info), member
            )


def read_zip_member(location: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    """Return the decompressed content of the member `info`.

    Raises:
        InvalidFileError: If it is corrupt, encrypted, or neither stored nor deflated.
    """
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidFileError(
            location, "This uses an unsupported compression method. Make an ordinary zip."
        )
    try:
        with archive.open(info) as member_stream:
            return member_stream.read(info.file_size)  # Bounded by the checked size.
    except ZIP_ERRORS:
        raise InvalidFileError(location, "This is damaged, or has a password.") from None


def _decode_path(path: str | Path) -> str:
    """Convert a path to text, replacing bytes that are not valid UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def _is_system_file(member: PurePosixPath) -> bool:
    """Return whether `member` is a hidden or metadata file, or one of a rendered page's assets."""
    if (
        any(part.endswith("_files") for part in member.parts[:-1])
        and member.suffix in _ASSET_SUFFIXES
    ):
        return True
    return member.name in ("Thumbs.db", "desktop.ini") or any(
        part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in member.parts
    )
