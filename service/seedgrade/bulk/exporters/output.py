"""Validation and atomic writing of output files."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from seedgrade.bulk.import_errors import InvalidFileError


def validate_output_path(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Check that `path` can be written without overwriting any of `inputs`.

    Raises:
        InvalidFileError: If `path` is a directory, has no parent directory, is an input, or is
            inside an input directory.
    """
    if path.is_dir():
        raise InvalidFileError(str(path), "This is a directory. Name a file to write.")
    if not path.parent.is_dir():
        raise InvalidFileError(str(path), f"There is no directory {path.parent} to write it in.")
    for input_path in inputs:
        if input_path.is_dir() and path.resolve().is_relative_to(input_path.resolve()):
            raise InvalidFileError(
                str(path), f"This is inside the input {input_path}. Write it somewhere else."
            )
        if path.exists() and input_path.exists() and path.samefile(input_path):
            raise InvalidFileError(str(path), "This is an input. Write the output somewhere else.")


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream to a temporary file, which replaces `path` once it is synced to disk.

    If the block raises, `path` is unchanged.
    """
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    temporary_path = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with temporary_path.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, temporary_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
