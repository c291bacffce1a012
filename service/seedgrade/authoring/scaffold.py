"""Creates an assignment from the bundled template."""

from pathlib import Path
from tempfile import TemporaryDirectory

from seedgrade.catalog import BrokenAssignmentError
from seedgrade.catalog.bundled import find_bundled_directory
from seedgrade.catalog.loading import SOURCE_FILENAME, load_assignment
from seedgrade.errors import UserError

TEMPLATE_FILENAMES = (SOURCE_FILENAME, "handout.md", "solution.R")


def create_assignment(directory: Path) -> None:
    """Copy the template to `directory`, after checking that the copy would load.

    Raises:
        UserError: If a file would be overwritten, or if the directory's name is not a valid id.
            Nothing is written then.
    """
    directory = directory.expanduser()
    if directory.exists() and not directory.is_dir():
        raise UserError(f"{directory} is a file, not a directory.")
    for name in TEMPLATE_FILENAMES:
        if (directory / name).exists():
            raise UserError(f"{directory / name} already exists. Choose another directory.")
    with TemporaryDirectory() as temporary_directory:
        trial_directory = Path(temporary_directory, directory.resolve().name)
        _copy_template(trial_directory)
        try:
            load_assignment(trial_directory)
        except BrokenAssignmentError as error:
            raise UserError(f"Can't create {directory}: {error.cause}.") from None
    _copy_template(directory)


def _copy_template(directory: Path) -> None:
    template = find_bundled_directory() / "_template"
    directory.mkdir(parents=True, exist_ok=True)
    for name in TEMPLATE_FILENAMES:
        (directory / name).write_bytes((template / name).read_bytes())
