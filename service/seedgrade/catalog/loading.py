"""Reads and executes an assignment's files, and locates the errors in them."""

import hashlib
import math
import re
import sys
import traceback
from dataclasses import dataclass, field
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from reference.assignment import Assignment
from reference.execution.runner import SolutionRunner
from seedgrade.catalog.errors import BrokenAssignmentError
from seedgrade.catalog.reference_assignment import ReferenceAssignment

SOURCE_FILENAME = "assignment.py"
_PRIVATE_FILENAMES = (SOURCE_FILENAME, "solution.r")


@dataclass(frozen=True)
class DirectoryLocator:
    """Locates an assignment's directory. It holds the source, which can later change on disk."""

    directory: Path
    source_code: bytes = field(repr=False)

    def load(self) -> ReferenceAssignment:
        """Execute `source_code` as the directory's `assignment.py`."""
        return load_assignment(self.directory, self.source_code)


def load_assignment(directory: Path, source_code: bytes | None = None) -> ReferenceAssignment:
    """Execute `assignment.py` in `directory`, and check that it computes an answer key.

    `source_code`, if given, is executed instead of the file's current content.

    Raises:
        BrokenAssignmentError: If the directory's name is not a valid id, or if the source file
            fails or defines an invalid assignment.
    """
    assignment_id, source = directory.name, directory / SOURCE_FILENAME
    validate_assignment_id(assignment_id, directory)
    line = None
    try:
        if source_code is None:
            source_code = source.read_bytes()
        namespace = vars(_import_source(source, source_code))
        assignments = {value for value in namespace.values() if isinstance(value, Assignment)}
        if len(assignments) != 1:
            raise ValueError(f"it must create exactly one Assignment, got {len(assignments)}")
        (assignment,) = assignments
        if not assignment.parts:
            raise ValueError("it has no parts")
        _validate_data_files(directory, assignment)
        runner = SolutionRunner(assignment)
        for part in assignment.computed_parts:
            line = part.step.function.__code__.co_firstlineno
            if not all(map(math.isfinite, runner.compute_answer(part))):
                raise ValueError(f"the answer to part {part.id} is not a finite number")
        version = _compute_version(source_code, runner)
        read_file = partial(_read_text_file, directory)
        locator = DirectoryLocator(directory, source_code)
        return ReferenceAssignment(directory, assignment, version, read_file, locator)
    except (Exception, SystemExit) as error:
        cause = error.msg if isinstance(error, SyntaxError) else str(error)
        cause = f"{type(error).__name__}: {' '.join(cause.split())}"
        line = _find_error_line(source, error) or line
        raise BrokenAssignmentError(assignment_id, source, line, cause) from error


def validate_assignment_id(assignment_id: str, path: Path) -> None:
    """Raise BrokenAssignmentError unless `assignment_id`, the name of `path`, is a valid id."""
    if not is_valid_assignment_id(assignment_id):
        noun = "file" if path.is_file() else "directory"
        cause = f"the {noun} name is the assignment id, so use up to 64 letters, digits, - and _"
        raise BrokenAssignmentError(assignment_id, path, None, cause)


def is_valid_assignment_id(assignment_id: str) -> bool:
    """Return whether `assignment_id` can name an assignment in paths and URLs."""
    return re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", assignment_id, re.ASCII) is not None


def _validate_data_files(directory: Path, assignment: Assignment) -> None:
    for name in assignment.data_files:
        if name.casefold() in _PRIVATE_FILENAMES:
            raise ValueError(f"data_files must not include {name!r}, which reveals the solution")
        if not (directory / name).is_file():
            raise ValueError(f"data_files includes {name!r}, which is not in {directory}")


def _read_text_file(directory: Path, filename: str) -> str | None:
    """Return the text of a UTF-8 file in an assignment's directory, or None if it is absent."""
    path = directory / filename
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "this file isn't UTF-8; save it again in that encoding"
        raise BrokenAssignmentError(directory.name, path, line, cause) from None


def _import_source(source: Path, source_code: bytes) -> ModuleType:
    """Execute `source_code`, the content of the file `source`, as a new module."""
    path_digest = hashlib.sha256(bytes(source)).hexdigest()[:16]
    spec = spec_from_file_location(f"seedgrade_assignment_{path_digest}", source)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    # The loader's bytecode cache would miss a same-length edit made within one second.
    exec(compile(source_code, source, "exec"), vars(module))
    return module


def _find_error_line(source: Path, error: BaseException) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == str(source):
        return error.lineno
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in reversed(frames) if frame.filename == str(source)), None)


def _compute_version(source_code: bytes, runner: SolutionRunner) -> str:
    """Hash the source and the answer key, which a library upgrade could also change."""
    formatted_values = [
        f"{value:.6g}" for values in runner.compute_answer_key().values() for value in values
    ]
    text = b"\n".join([*source_code.splitlines(), " ".join(formatted_values).encode()])
    return hashlib.sha256(text).hexdigest()[:16]
