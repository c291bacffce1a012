"""Location of the assignments that ship with seedgrade."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


def find_bundled_directory() -> Path:
    """Return the bundled assignments' directory: in the package, or at the checkout's root."""
    installed_directory = _PACKAGE_DIRECTORY / "assignments"
    if installed_directory.is_dir():
        return installed_directory
    return _PACKAGE_DIRECTORY.parents[1] / "assignments"
