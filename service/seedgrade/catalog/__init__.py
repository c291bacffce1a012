"""Finds and loads assignments: the bundled ones, and an instructor's own."""

import threading
from pathlib import Path

from seedgrade.catalog.errors import BrokenAssignmentError, UnknownAssignmentError
from seedgrade.errors import UserError
from seedgrade.formatting import format_list, quote_value
lazy from seedgrade.catalog.bundled import find_bundled_directory
lazy from seedgrade.catalog.compiled_assignment import load_compiled_assignment
lazy from seedgrade.catalog.handout import Handout
lazy from seedgrade.catalog.loaded_assignment import LoadedAssignment
lazy from seedgrade.catalog.loading import SOURCE_FILENAME, load_assignment
lazy from seedgrade.catalog.reference_assignment import ReferenceAssignment

__all__ = [
    "BrokenAssignmentError",
    "Catalog",
    "Handout",
    "LoadedAssignment",
    "ReferenceAssignment",
    "UnknownAssignmentError",
]


class Catalog:
    """A thread-safe registry that loads each assignment once, on first use.

    Args:
        custom_directory: An instructor's directory of assignments and compiled zips, or one
            assignment's directory or zip. Each replaces a bundled assignment with the same id.
    """

    def __init__(self, custom_directory: Path | None = None) -> None:
        self._paths = _find_assignment_paths(find_bundled_directory())
        if custom_directory is not None:
            if not custom_directory.exists():
                raise UserError(f"The assignments directory, {custom_directory}, does not exist.")
            self._paths |= _find_assignment_paths(custom_directory.resolve())
        self._load_results: dict[str, LoadedAssignment | BrokenAssignmentError] = {}
        self._lock = threading.Lock()

    def get(self, assignment_id: str) -> LoadedAssignment:
        """Return the assignment with the id `assignment_id`.

        Raises:
            UnknownAssignmentError: If no assignment has that id.
            BrokenAssignmentError: If the assignment fails to load.
        """
        result = self._load_results.get(assignment_id) or self._load_once(assignment_id)
        if isinstance(result, BrokenAssignmentError):
            # Raising the cached instance would extend its traceback on every call.
            raise BrokenAssignmentError(result.id, result.file, result.line, result.cause)
        return result

    def open_assignment(self, id_or_path: str) -> LoadedAssignment:
        """Return an assignment by its id, or by the path of its directory, source file or zip.

        Loading a path executes the code there, so `id_or_path` must never come from a request.
        """
        path = Path(id_or_path).expanduser()
        if id_or_path not in self._paths and path.exists():
            return _load_path((path.parent if path.name == SOURCE_FILENAME else path).resolve())
        return self.get(id_or_path)

    def list_assignments(self) -> list[LoadedAssignment]:
        """Load every assignment, and return those that load successfully."""
        results = map(self._load_once, self._paths)
        return [result for result in results if isinstance(result, LoadedAssignment)]

    def list_load_errors(self) -> list[BrokenAssignmentError]:
        """Load every assignment, and return the error of each one that fails."""
        results = map(self._load_once, self._paths)
        return [result for result in results if isinstance(result, BrokenAssignmentError)]

    def _load_once(self, assignment_id: str) -> LoadedAssignment | BrokenAssignmentError:
        if assignment_id not in self._paths:
            known_ids = format_list(self._paths)
            raise UnknownAssignmentError(
                f"There is no assignment {quote_value(assignment_id)}. There are {known_ids}."
            )
        with self._lock:
            if assignment_id not in self._load_results:
                try:
                    self._load_results[assignment_id] = _load_path(self._paths[assignment_id])
                except BrokenAssignmentError as error:
                    self._load_results[assignment_id] = error
        return self._load_results[assignment_id]


def _load_path(path: Path) -> LoadedAssignment:
    return load_compiled_assignment(path) if path.is_file() else load_assignment(path)


def _find_assignment_paths(parent: Path) -> dict[str, Path]:
    """Return the assignments' directories and zips by id. A directory hides a zip of its name."""
    if parent.is_file():
        return {parent.stem: parent}
    if (parent / SOURCE_FILENAME).exists():
        return {parent.name: parent}
    paths = {path.stem: path for path in parent.glob("[!._]*.zip", case_sensitive=False)}
    for source in parent.glob(f"[!._]*/{SOURCE_FILENAME}"):
        paths[source.parent.name] = source.parent
    return dict(sorted(paths.items()))
