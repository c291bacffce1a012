import pytest

from seedgrade.bulk.exporters.output import validate_output_path, write_atomically
from seedgrade.bulk.import_errors import InvalidFileError


def test_failed_write_preserves_existing_file(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("grades.csv", "old")]


def test_output_path_cannot_alias_input(tmp_path):
    input_file = tmp_path / "class.csv"
    input_file.touch()
    (tmp_path / "link.csv").symlink_to(input_file)
    for output, inputs in (tmp_path / "link.csv", [input_file]), (tmp_path / "new.csv", [tmp_path]):
        with pytest.raises(InvalidFileError, match="input"):
            validate_output_path(output, inputs)
