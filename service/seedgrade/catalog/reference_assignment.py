"""A loaded assignment that is written with `reference`, with its handout and R solution."""

import json
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from reference.assignment import Assignment
from reference.execution.routes import DEFAULT_ROUTE
from seedgrade.catalog.handout import Handout, HandoutTemplate
from seedgrade.catalog.loaded_assignment import AssignmentLocator, LoadedAssignment, SolutionCode
from seedgrade.grading.sources.reference_source import ReferenceSource

# Matches an R statement that assigns a simple value, at the start of a line or after a semicolon.
_R_ASSIGNMENT = re.compile(
    r"""(?:^|(?<=;)\ *) (\w+) \ * (?:<-|=) \ *
        (c\([^()]*\) | "[^"\n]*" | '[^'\n]*' | [^#;\n]*[^#;,\s]) (?=\s*?(?:$|[#;]))""",
    re.MULTILINE | re.VERBOSE,
)


class ReferenceAssignment(LoadedAssignment):
    """An `assignment.py` that has been executed and validated.

    Attributes:
        directory: The directory that holds the assignment's files. Its name is the default id.
        assignment: The definition that `assignment.py` created.
        version: A digest of the source file and the default answer key.
        read_file: Returns the text of a file in `directory` by name, or None if it is absent.
    """

    assignment: Assignment

    def __init__(
        self,
        directory: Path,
        assignment: Assignment,
        version: str,
        read_file: Callable[[str], str | None],
        locator: AssignmentLocator,
        assignment_id: str | None = None,
    ) -> None:
        assignment_id = assignment_id or directory.name
        super().__init__(assignment_id, version, ReferenceSource(assignment), directory)
        self.directory, self.read_file, self._locator = directory, read_file, locator

    @property
    def locator(self) -> AssignmentLocator:
        """The directory, and the source code as it was loaded."""
        return self._locator

    @property
    def data_files(self) -> tuple[str, ...]:
        """The file names that the assignment declares."""
        return self.assignment.data_files

    def read_data_file(self, name: str) -> bytes:
        """Return the content of one of `data_files`."""
        if name not in self.data_files:
            raise KeyError(name)
        return (self.directory / name).read_bytes()

    def export_files(self) -> dict[str, bytes]:
        """Return the files under `directory`, except hidden ones and bytecode."""
        files = {}
        for path in self.directory.rglob("*"):
            relative_path = path.relative_to(self.directory)
            is_hidden = any(name.startswith((".", "__pycache__")) for name in relative_path.parts)
            if path.is_file() and not is_hidden:
                files[f"{self.id}/{relative_path.as_posix()}"] = path.read_bytes()
        return files

    def render_handout(self, seeds: Mapping[str, int] | None = None) -> Handout:
        """Render the handout for `seeds`, or for the default seeds.

        Raises:
            BrokenAssignmentError: If `handout.md` is invalid.
        """
        return self._handout_template.render_handout(seeds or self.assignment.seeds)

    def render_solution(
        self, seeds: Mapping[str, int] | None = None, route_name: str | None = None
    ) -> SolutionCode:
        """Return `solution.R`, which follows the default route."""
        follows_route = route_name in (None, DEFAULT_ROUTE.name)
        return SolutionCode(self.render_r_solution(seeds), "r", follows_route)

    def render_r_solution(self, seeds: Mapping[str, int] | None = None) -> str:
        """Return `solution.R` with the current seeds and settings, or "" if there is no file."""
        source = self.read_file("solution.R") or ""
        return rewrite_r_solution(source, self.assignment, seeds or self.assignment.seeds)

    @cached_property
    def _handout_template(self) -> HandoutTemplate:
        path = self.directory / "handout.md"
        return HandoutTemplate(path, self.read_file(path.name), self.assignment)


def rewrite_r_solution(source: str, assignment: Assignment, seeds: Mapping[str, int]) -> str:
    """Rewrite the first assignment in `source` to each seed and setting with its value."""
    values = dict(assignment.settings)
    for part_id, part in assignment.parts.items():
        values |= {f"{name}_{part_id}": value for name, value in part.settings.items()}
    values |= {f"seed_{name}": seed for name, seed in seeds.items()}

    def update_statement(statement: re.Match[str]) -> str:
        if statement[1] not in values:
            return statement[0]
        literal = _format_r_literal(values.pop(statement[1]))
        return statement[0].removesuffix(statement[2]) + literal

    return _R_ASSIGNMENT.sub(update_statement, source)


def _format_r_literal(value: Any) -> str:
    if isinstance(value, tuple):
        return f"c({', '.join(map(_format_r_literal, value))})"
    return str(value).upper() if isinstance(value, bool) else json.dumps(value)
