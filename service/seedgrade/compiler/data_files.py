"""Reads the data files that students download, and refuses any that holds the solution."""

import re
import zlib
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.fields import FileName
from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.options import BuildOptions
from seedgrade.errors import UserError

_RENDERED_SUFFIXES = (".html", ".pdf", ".docx", ".md", ".tex", ".rout", ".ipynb")
_ANSWER_COMMENT = re.compile(rb"#\|?[ \t]*answer[ \t]*:")


def read_data_files(options: BuildOptions) -> dict[str, bytes]:
    """Return the content of each of `options.data_files`, by file name.

    Raises:
        UserError: A file is missing, exceeds a limit, or is a solution or its rendered output.
    """
    if len(options.data_files) > limits.MAX_DATA_FILES:
        raise UserError(
            f"Give at most {limits.MAX_DATA_FILES} data files, got {len(options.data_files)}."
        )
    contents: dict[str, bytes] = {}
    for path in options.data_files:
        if not path.is_file():
            raise BuildError(str(path), "--data must be a file that exists")
        if path.name.casefold() in map(str.casefold, contents):
            raise BuildError(str(path), "two data files have this name")
        try:
            TypeAdapter(FileName).validate_python(path.name)
        except ValidationError as error:
            cause = 'the name of a data file must not start with a dot, or contain : or " or \\'
            raise BuildError(str(path), cause) from error
        if path.stat().st_size + sum(map(len, contents.values())) > limits.MAX_EXTRACTED_BYTES:
            megabytes = limits.MAX_EXTRACTED_BYTES // limits.MEGABYTE
            raise BuildError(str(path), f"the data files exceed the limit of {megabytes} MB")
        content = contents[path.name] = path.read_bytes()
        if _ANSWER_COMMENT.search(content) or any(_is_rendered(path, s) for s in options.sources):
            cause = "students download --data files, and this is a solution or its output"
            raise BuildError(str(path), cause)
    _require_compressible(contents)
    return contents


def _require_compressible(contents: dict[str, bytes]) -> None:
    """Refuse now, and not after the mutants have run, data that can't fit in the zip file."""
    if sum(map(len, contents.values())) <= limits.MAX_ARCHIVE_BYTES:
        return
    if sum(len(zlib.compress(content)) for content in contents.values()) > limits.MAX_ARCHIVE_BYTES:
        megabytes = limits.MAX_ARCHIVE_BYTES // limits.MEGABYTE
        raise UserError(f"The data files exceed the limit of {megabytes} MB when compressed.")


def _is_rendered(path: Path, source: Path) -> bool:
    return path.name.startswith(f"{source.stem}.") and path.suffix.lower() in _RENDERED_SUFFIXES
