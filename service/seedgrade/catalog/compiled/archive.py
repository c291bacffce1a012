"""Reads and writes the zip file of a compiled assignment.

The members are `manifest.json`, `variants/INDEX.json`, `data/NAME` and `figures/INDEX/PART.png`.
"""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property

from pydantic import BaseModel, ValidationError

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.models import (
    FORMAT_NAME,
    FORMAT_VERSION,
    CompiledVariant,
    Manifest,
)
from seedgrade.errors import UserError

_MANIFEST_PATH = "manifest.json"
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class InvalidArchiveError(UserError):
    """The bytes are not a compiled assignment that this version can read."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"This is not a usable compiled assignment: {cause}.")


class _FormatHeader(BaseModel):
    format: str
    format_version: int


class CompiledArchive:
    """A compiled assignment, whose variants are parsed on demand. Safe to share between threads.

    Raises:
        InvalidArchiveError: `content` is malformed or exceeds a limit. Any method can raise it
            until `validate_members` has returned.
    """

    def __init__(self, content: bytes) -> None:
        _require_size("the zip file", len(content), limits.MAX_ARCHIVE_BYTES)
        self.content = content
        try:
            self._zip_file = zipfile.ZipFile(io.BytesIO(content))
        except (*_ZIP_ERRORS, ValueError) as error:
            raise InvalidArchiveError("it is not a zip file, or it is truncated") from error
        members = self._zip_file.infolist()
        if len(members) > limits.MAX_MEMBERS:
            raise InvalidArchiveError(f"it has more than {limits.MAX_MEMBERS:,} files")
        extracted_size = sum(member.file_size for member in members)
        _require_size("the extracted content", extracted_size, limits.MAX_EXTRACTED_BYTES)
        self._members = {member.filename: member for member in members}
        self.manifest = self._read_manifest()

    @cached_property
    def version(self) -> str:
        """A digest of the content. Equal inputs to `write_archive` give equal digests."""
        return hashlib.sha256(self.content).hexdigest()[:16]

    def read_variant(self, index: int) -> CompiledVariant:
        """Parse and validate the variant whose seeds are `manifest.seed_sets[index]`."""
        path = _get_variant_path(index)
        variant = _parse_json(CompiledVariant, path, self._read_member(path, limits.MAX_JSON_BYTES))
        try:
            self.manifest.validate_variant(variant)
        except ValueError as error:
            raise InvalidArchiveError(f"{path}: {error}") from error
        return variant

    def read_data_file(self, name: str) -> bytes:
        """Return the content of one of `manifest.data_files`; raise `KeyError` for other names."""
        if name not in self.manifest.data_files:
            raise KeyError(name)
        return self._read_member(f"data/{name}", limits.MAX_EXTRACTED_BYTES)

    def read_figure(self, index: int, part_id: str) -> bytes | None:
        """Return the reference PNG of a figure part on variant `index`, if it has one."""
        path = _get_figure_path(index, part_id)
        if path not in self._members:
            return None
        content = self._read_member(path, limits.MAX_FIGURE_BYTES)
        if not content.startswith(_PNG_SIGNATURE):
            raise InvalidArchiveError(f"{path} is not a PNG image")
        return content

    def validate_members(self) -> None:
        """Read every variant, data file and figure. Call this before storing an upload."""
        for index in range(len(self.manifest.seed_sets)):
            self.read_variant(index)
            for part in self.manifest.parts:
                self.read_figure(index, part.id)
        for name in self.manifest.data_files:
            self.read_data_file(name)

    def _read_manifest(self) -> Manifest:
        if _MANIFEST_PATH not in self._members:
            raise InvalidArchiveError(f"it has no {_MANIFEST_PATH}; make one with seedgrade build")
        content = self._read_member(_MANIFEST_PATH, limits.MAX_JSON_BYTES)
        header = _parse_json(_FormatHeader, _MANIFEST_PATH, content)
        if header.format == FORMAT_NAME and header.format_version != FORMAT_VERSION:
            raise InvalidArchiveError(
                f"it has format version {header.format_version}, and this seedgrade reads version "
                f"{FORMAT_VERSION}; build it with the same release of seedgrade"
            )
        return _parse_json(Manifest, _MANIFEST_PATH, content)

    def _read_member(self, path: str, max_bytes: int) -> bytes:
        member = self._members.get(path)
        if member is None:
            raise InvalidArchiveError(f"{path} is missing")
        _require_size(path, member.file_size, max_bytes)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InvalidArchiveError(f"{path} must be stored or compressed with deflate")
        try:
            with self._zip_file.open(member) as stream:
                # An explicit size bounds decompression when the header understates it.
                return stream.read(member.file_size + 1)
        except (*_ZIP_ERRORS, ValueError) as error:
            raise InvalidArchiveError(f"{path} is corrupt or encrypted") from error


def write_archive(
    manifest: Manifest,
    variants: Sequence[CompiledVariant],
    data_files: Mapping[str, bytes],
    figures: Mapping[tuple[int, str], bytes],
) -> CompiledArchive:
    """Serialize and validate an assignment. `figures` is keyed by variant index and part id.

    Raises:
        InvalidArchiveError: The arguments are inconsistent, or exceed a limit.
    """
    members = {_MANIFEST_PATH: manifest.model_dump_json().encode()}
    for index, variant in enumerate(variants):
        members[_get_variant_path(index)] = variant.model_dump_json().encode()
    for name, content in data_files.items():
        members[f"data/{name}"] = content
    for (index, part_id), content in sorted(figures.items()):
        members[_get_figure_path(index, part_id)] = content
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zip_file:
        for path, content in members.items():
            # ZipInfo has a constant default timestamp, which makes the output reproducible.
            zip_file.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    archive = CompiledArchive(buffer.getvalue())
    archive.validate_members()
    return archive


def _get_variant_path(index: int) -> str:
    return f"variants/{index}.json"


def _get_figure_path(index: int, part_id: str) -> str:
    return f"figures/{index}/{part_id}.png"


def _require_size(description: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InvalidArchiveError(
            f"{description} exceeds the limit of {max_bytes // limits.MEGABYTE} MB"
        )


def _parse_json[Model: BaseModel](model: type[Model], path: str, content: bytes) -> Model:
    # Every value but the first follows one of these, so this bounds the memory that parsing takes.
    if sum(map(content.count, b",[{")) >= limits.MAX_JSON_VALUES:
        raise InvalidArchiveError(f"{path} has more than {limits.MAX_JSON_VALUES:,} values")
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        location = ".".join(map(str, first["loc"]))
        cause = ": ".join(filter(None, [path, location, first["msg"]]))
        raise InvalidArchiveError(cause[:300]) from error
