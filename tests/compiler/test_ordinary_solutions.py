"""Students' mistakes in short solutions of common styles get a cause that they would recognize."""

import pytest

from seedgrade.catalog.compiled_assignment import CompiledAssignment
from tests.support.compiler import build_sources, requires_r, write_source

pytestmark = requires_r

SOURCE = """
    set.seed(3)
    cars <- mtcars |> dplyr::slice_sample(n = 24)
    x <- cars$mpg[cars$am == 1]
    y <- cars$mpg[cars$am == 0]
    # answer: a
    mean(x) - mean(y)
    # answer: b
    1 - pnorm(mean(x) / 20)
    train <- cars[1:15, ]
    test <- cars[16:24, ]
    # answer: c
    mean(train$wt) / max(test$wt)
    counts <- table(cars$am, cars$hp > 150)
    # answer: d
    c(counts[2, 2] / sum(counts[, 2]), counts[1, 1] / sum(counts[, 1]))
    """


def load_source(directory, text, **options):
    path = write_source(directory, "hw.R", text)
    return CompiledAssignment("hw", build_sources(path, **options).archive).grader


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    return load_source(tmp_path_factory.mktemp("source"), SOURCE, max_mutant_count=1000)


@pytest.mark.parametrize(
    ("part_id", "edits", "cause"),
    [
        ("a", {"mean(x) - mean(y)": "mean(y) - mean(x)"}, "Reversing the subtraction"),
        ("a", {" |> dplyr::slice_sample(n = 24)": ""}, "Leaving out the step `dplyr::slice_sample"),
        ("b", {"1 - pnorm(mean(x) / 20)": "2 * pnorm(-mean(x) / 20)"}, "Doubling the tail"),
        (
            "c",
            {"n <- cars[1:15": "n <- cars[16:24", "t <- cars[16:24": "t <- cars[1:15"},
            "Swapping",
        ),
        ("d", {"[, 2]": "[2, ]", "[, 1]": "[1, ]"}, "Swapping rows and columns"),
    ],
)
def test_mistake_is_named_first(grader, tmp_path, part_id, edits, cause):
    code = SOURCE
    for old, new in edits.items():
        code = code.replace(old, new)
    report = grader.grade(load_source(tmp_path, code).compute_answer_key())
    assert report.parts[part_id].causes[0].summary.startswith(cause)


def test_hint_does_not_blame_draws_that_an_earlier_part_verifies(grader):
    report = grader.grade({"a": grader.compute_answer_key()["a"], "b": 0.987654321})
    assert "The data is right in part a" in report.parts["b"].feedback


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ([35.2134, 0.0032], "correct"),
        ([35.2, 0.00324], "correct"),
        ([35.21337, 0.003241], "correct"),
        ([35.3, 0.0033], "incorrect"),
        ([35.2136, 0.00334], "incorrect"),
    ],
)
def test_rounded_answer_passes_at_its_decimals_and_at_three_digits(rounded_grader, answer, status):
    assert rounded_grader.grade({"a": answer}).parts["a"].status == status


@pytest.fixture(scope="module")
def rounded_grader(tmp_path_factory):
    source = "# answer: a\nround(c(35.21337, 0.003241), 4)"
    return load_source(tmp_path_factory.mktemp("source"), source)


def test_unrounded_answer_passes_where_the_solution_stores_a_rounded_one(tmp_path):
    source = """
        errors <- c(train = round(20 / 3, 2), test = round(1 / 7, 2))
        # answer: a
        errors
        # answer: b
        signif(20 / 3, 3)
        # answer: c
        2 / 3
        """
    grader = load_source(tmp_path, source)
    assert grader.grade({"a": [20 / 3, 1 / 7], "b": 20 / 3, "c": 2 / 3}).score == 3
    assert grader.grade({"a": [6.67, 0.14], "b": 6.67, "c": 0.667}).score == 3
    assert grader.grade({"a": [6.68, 0.15], "b": 6.68, "c": 0.669}).score == 0


def test_skipped_transformer_is_named_for_both_data_sets(tmp_path):
    source = """
        from sklearn.preprocessing import StandardScaler
        scaler = StandardScaler()
        first = scaler.fit_transform([[1.5], [4.25], [9.0]])
        second = scaler.transform([[2.125]])
        # answer: a
        first[0][0] * second[0][0]
        """
    archive = build_sources(write_source(tmp_path, "hw.py", source), max_mutant_count=100).archive
    report = CompiledAssignment("hw", archive).grader.grade({"a": 1.5 * 2.125})
    assert report.parts["a"].causes[0].summary == "Using the data without applying `scaler`"
