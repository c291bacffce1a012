import pytest

from seedgrade.authoring.scaffold import create_assignment
from seedgrade.authoring.verify import verify_assignment
from seedgrade.catalog.loading import load_assignment


@pytest.fixture
def assignment_directory(tmp_path):
    create_assignment(tmp_path / "own" / "line")
    return tmp_path / "own" / "line"


@pytest.fixture
def edit_file(assignment_directory):
    """Return a function that replaces `old` in an assignment file, or appends if it is empty."""

    def replace_text(old, new, file="assignment.py"):
        text = (assignment_directory / file).read_text(encoding="utf-8")
        assert old in text
        (assignment_directory / file).write_text(
            text.replace(old, new) if old else text + new, encoding="utf-8"
        )

    return replace_text


@pytest.fixture
def collect_messages(assignment_directory):
    """Return a function that verifies the assignment and joins its failures or warnings.

    The R check is skipped unless `with_r` is true.
    """

    def collect(kind="failures", with_r=False):
        if not with_r:
            (assignment_directory / "solution.R").unlink(missing_ok=True)
        results = verify_assignment(load_assignment(assignment_directory), other_seeds=30)
        return "\n".join(line for result in results for line in getattr(result, kind))

    return collect
