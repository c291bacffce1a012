"""A loaded assignment that `seedgrade build` compiled."""

import shlex
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.archive import CompiledArchive, InvalidArchiveError
from seedgrade.catalog.compiled.models import CompiledPart, render_text
from seedgrade.catalog.compiled.source import ArchiveSource
from seedgrade.catalog.errors import BrokenAssignmentError
from seedgrade.catalog.handout import Handout
from seedgrade.catalog.loaded_assignment import LoadedAssignment, SolutionCode
from seedgrade.catalog.loading import validate_assignment_id

_SUGGESTED_VARIANT_COUNT = 30
_SNAPSHOT_LOCK = threading.Lock()


@dataclass(frozen=True)
class ArchiveLocator:
    """Locates an immutable copy of a compiled assignment's zip."""

    assignment_id: str
    path: Path

    def load(self) -> CompiledAssignment:
        """Read the copy."""
        return CompiledAssignment(self.assignment_id, CompiledArchive(self.path.read_bytes()))


class CompiledAssignment(LoadedAssignment):
    """A compiled assignment. Nothing in `archive` is executed or used as a template.

    Raises:
        InvalidArchiveError: The manifest or the default variant is invalid.
    """

    def __init__(
        self, assignment_id: str, archive: CompiledArchive, path: Path | None = None
    ) -> None:
        self.archive = archive
        try:
            self.source = ArchiveSource(archive)
        except ValueError as error:
            raise InvalidArchiveError(str(error)[:300]) from error
        super().__init__(assignment_id, archive.version, self.source, path)

    @property
    def locator(self) -> ArchiveLocator:
        """A private copy of the zip, since the original can be replaced or be in the database."""
        with _SNAPSHOT_LOCK:
            directory = Path(_get_snapshot_directory().name)
            path = directory / f"{self.version}.zip"
            if not path.exists():
                directory.mkdir(mode=0o700, exist_ok=True)  # The system may have cleaned it up.
                partial_path = path.with_suffix(".partial")
                partial_path.write_bytes(self.archive.content)
                partial_path.replace(path)
        return ArchiveLocator(self.id, path)

    @property
    def data_files(self) -> tuple[str, ...]:
        """The names of the data files in the zip."""
        return self.archive.manifest.data_files

    def read_data_file(self, name: str) -> bytes:
        """Return the content of one of `data_files`."""
        return self.archive.read_data_file(name)

    def export_files(self) -> dict[str, bytes]:
        """Return the zip."""
        return {f"{self.id}.zip": self.archive.content}

    def render_handout(self, seeds: Mapping[str, int] | None = None) -> Handout:
        """Insert `seeds`, or the default seeds, into the handout."""
        manifest, seeds = self.archive.manifest, seeds or self.assignment.seeds
        parts = {part.id: _render_section(part, seeds) for part in manifest.parts}
        return Handout.from_sections(
            render_text(manifest.introduction, seeds).strip(), parts, self.data_files
        )

    def render_solution(
        self, seeds: Mapping[str, int] | None = None, route_name: str | None = None
    ) -> SolutionCode:
        """Return the code of the source that the named route, or the default route, follows."""
        manifest = self.archive.manifest
        route = next((r for r in manifest.routes if r.name == route_name), manifest.routes[0])
        source = next(source for source in manifest.sources if source.name == route.source)
        code = render_text(source.code, seeds or self.assignment.seeds)
        return SolutionCode(code, source.language, follows_route=route.name == source.name)

    def read_reference_png(self, part_id: str, seeds: Mapping[str, int]) -> bytes | None:
        """Return the plot that the build saved for a figure part on `seeds`, if any."""
        return self.archive.read_figure(self.source.get_variant_index(seeds), part_id)

    def format_build_command(self, variant_count: int = _SUGGESTED_VARIANT_COUNT) -> str:
        """Return the command that rebuilds the assignment with a pool of personal seeds."""
        manifest = self.archive.manifest
        arguments = [source.file_name for source in manifest.sources]
        for name in manifest.data_files:
            arguments += ["--data", name]
        arguments += ["-o", f"{manifest.id}.zip", "--variants", str(variant_count)]
        return f"seedgrade build {shlex.join(arguments)}"


def load_compiled_assignment(path: Path) -> CompiledAssignment:
    """Load the zip at `path`, whose name without its suffix is the assignment id.

    Raises:
        BrokenAssignmentError: If the name is not a valid id, or the file is not a valid archive.
    """
    validate_assignment_id(path.stem, path)
    try:
        with path.open("rb") as stream:
            archive = CompiledArchive(stream.read(limits.MAX_ARCHIVE_BYTES + 1))
        return CompiledAssignment(path.stem, archive, path)
    except (InvalidArchiveError, OSError) as error:
        raise BrokenAssignmentError(path.stem, path, None, str(error)) from error


def _render_section(part: CompiledPart, seeds: Mapping[str, int]) -> str:
    """Render the part's section, which pages expect to begin with `## (id)`."""
    text, heading = render_text(part.handout, seeds).strip(), f"## ({part.id})"
    return text if text.startswith(heading) else f"{heading}\n\n{text}"


@cache
def _get_snapshot_directory() -> TemporaryDirectory[str]:
    """Return a directory that only this user can read, which is removed at exit."""
    return TemporaryDirectory(prefix="seedgrade-")
