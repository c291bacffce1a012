"""Data files, a seed for each language, and matrices in an assignment written with `reference`."""

import numpy as np
import pytest

from seedgrade.authoring.verify import verify_assignment
from seedgrade.catalog import BrokenAssignmentError
from seedgrade.catalog.loading import load_assignment

SOURCE = '''
import numpy as np
from reference import Assignment, CountMatrix, Matrix, Normal, Number

homework = Assignment("Signs", seeds={"sample": 1, "sample_python": 0}, data_files=[NAME])

@homework.data(seed="sample", python_seed="sample_python")
def sample(stream):
    return stream.draw(Normal(1000))

@homework.part("a", Number())
def mean(sample):
    """The mean."""
    return sample.mean()

@homework.part("b", CountMatrix(["low", "high"], ["low", "high"]))
def signs(sample):
    """Successive signs."""
    return np.histogram2d(sample[:-1] > 0, sample[1:] > 1, 2)[0]

@homework.part("c", Matrix(["first", "second"], ["x", "y", "z"]))
def head(sample):
    """The first six."""
    return sample[:6].reshape(2, 3)
'''


def load_signs(directory, data_file="cars.csv"):
    (directory / "assignment.py").write_text(SOURCE.replace("NAME", repr(data_file)))
    (directory / "cars.csv").write_bytes(b"mpg\r\n18\r\n")
    return load_assignment(directory)


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return load_signs(tmp_path_factory.mktemp("signs"))


def test_each_language_has_its_own_seed(signs):
    assert signs.grader.grade({"a": -0.01164814}).score == 1  # set.seed(1); mean(rnorm(1000))
    assert (
        signs.grader.grade({"a": np.random.default_rng(0).normal(size=1000).mean().item()}).score
        == 1
    )
    report = signs.grader.grade({"a": np.random.default_rng(1).normal(size=1000).mean().item()})
    assert (report.score, report.parts["a"].causes[0].id) == (0, "seed@sample=sample")


def test_matrices_verify_and_earn_credit_by_cell(signs):
    assert not [failure for check in verify_assignment(signs, 3) for failure in check.failures]
    answer = signs.grader.compute_answer_key()["c"]
    answer["second"]["z"] = 99.9
    part = signs.grader.grade({"c": answer}).parts["c"]
    assert (part.status, part.score) == ("partial", pytest.approx(5 / 6, abs=1e-4))
    assert "No match for second/z." in part.feedback


def test_only_declared_files_are_served(signs):
    assert signs.render_handout().data_files == ("cars.csv",)
    assert signs.read_data_file("cars.csv") == b"mpg\r\n18\r\n"
    with pytest.raises(KeyError):
        signs.read_data_file("assignment.py")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("lost.csv", "is not in"), ("../cars.csv", "no directory"), ("solution.R", "reveals")],
)
def test_a_bad_data_file_is_named(tmp_path, name, cause):
    with pytest.raises(BrokenAssignmentError, match=cause):
        load_signs(tmp_path, name)
