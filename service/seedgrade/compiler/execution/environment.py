"""Finds the interpreter and the files that a source needs."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path, PurePath

from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.worker import WorkerConfig
from seedgrade.compiler.sources.documents import Document

_STRING_LITERAL = re.compile(r"""(?=["']([^"'\n]{1,200})["'])""")


def create_worker_config(
    document: Document, data_files: Sequence[Path], python: str | None
) -> WorkerConfig:
    """Return how to start the workers of `document`.

    Its working directory gets `data_files`, and whatever its string literals name beside it.

    Raises:
        BuildError: The interpreter is not installed.
    """
    directory = document.path.resolve().parent
    files: dict[PurePath, Path] = {}
    for data_file in data_files:
        files[PurePath(data_file.name)] = data_file
        if data_file.resolve().is_relative_to(directory):
            files[data_file.resolve().relative_to(directory)] = data_file
    files = find_referenced_files(document) | files
    if document.language == "r":
        executable = _find_rscript()
        cause = "Rscript is not on PATH; install R, or add its bin directory to PATH"
    else:
        executable = shutil.which(python or sys.executable)
        cause = f"--python must be a Python interpreter, got {python}"
    if executable is None:
        raise BuildError(str(document.path), cause)
    return WorkerConfig(document.language, str(Path(executable).absolute()), directory, files)


def find_referenced_files(document: Document) -> dict[PurePath, Path]:
    """Return the files and directories that string literals name, by their relative paths."""
    directory = document.path.resolve().parent
    files = {}
    for text in _STRING_LITERAL.findall(document.code):
        relative_path = PurePath(text)
        path = directory / relative_path
        # os.path.exists is false, instead of raising, for text that is no valid path.
        is_present = not relative_path.anchor and os.path.exists(path)  # noqa: PTH110
        if is_present and not directory.is_relative_to(path.resolve()):
            files[relative_path] = path
    return files


def _find_rscript() -> str | None:
    """Look on PATH, and then where R's Windows installer puts it without changing PATH."""
    program_files = os.environ.get("PROGRAMFILES")
    installed = sorted(Path(program_files).glob("R/R-*/bin/Rscript.exe")) if program_files else []
    return shutil.which("Rscript") or next(map(str, reversed(installed)), None)
