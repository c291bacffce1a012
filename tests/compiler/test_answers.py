"""The answer type and the key that each kind of value gives."""

import random
import statistics

import pytest

from tests.support.compiler import build_sources, requires_r, write_source

NUMBER = {"kind": "number"}
EXACT = {"kind": "number", "absolute": 0}


def describe_numbers(*labels, **fields):
    return {"kind": "numbers", "labels": labels, **fields}


def describe_matrix(rows, columns, **fields):
    return {"kind": "matrix", "rows": tuple(rows), "columns": tuple(columns), **fields}


# The comment's options, the statement, the answer type and the key.
R_CASES = [
    ("", "x <- 2.5", NUMBER, [2.5]),
    ("", "sum(1:60)", EXACT, [1830]),
    ("", "c(t = 1.5)", NUMBER, [1.5]),
    ("", 'cat("MSE:", 1 / 8, "\\n")', NUMBER, [0.125]),
    (
        "",
        'cat("Mean:", 1 / 8, "\\nTest SD =", round(20 / 3, 2))',
        describe_numbers("Mean", "Test SD", absolute=0.005, accepts_digits=True),
        [0.125, 20 / 3],
    ),
    ("", 'sprintf("With %g: %f to %f", x, x / 2, x * 2)', describe_numbers("1", "2"), [1.25, 5]),
    ("", 'cat("With x =", x, "the mean is", x / 2)', NUMBER, [1.25]),
    ("", "data.frame(k = c(1, 5), error = c(0.5, 2))", describe_numbers("1", "5"), [0.5, 2]),
    (
        "",
        "data.frame(low = 1:2, high = 3:4)",
        describe_matrix("12", ("low", "high"), counts=True),
        [1, 3, 2, 4],
    ),
    ("", "print(round(20 / 3, 2))", NUMBER, [20 / 3]),
    (
        "",
        "(1 / 3) |> round(1)",
        {"kind": "number", "absolute": 0.05, "accepts_digits": True},
        [1 / 3],
    ),
    ("", "round(20 / 3)", NUMBER, [7]),
    (", tolerance: 1%", "2.5", {"kind": "number", "relative": 0.01}, [2.5]),
    ("", "coef(lm(c(1, 3) ~ seq(2)))", describe_numbers("(Intercept)", "seq(2)"), [-1, 2]),
    ("", "c(slope = c(x = 1.5), `σ` = 2)", describe_numbers("slope", "σ"), [1.5, 2]),
    ("", "list(a = 1.5, b = 2)", describe_numbers("a", "b"), [1.5, 2]),
    ("", "c(3L, 1L)", describe_numbers("1", "2", absolute=0), [3, 1]),
    (", labels: [low, high]", "range(1.5, 4)", describe_numbers("low", "high"), [1.5, 4]),
    ("", "data.frame(m = 1.5, s = 2)", describe_numbers("m", "s"), [1.5, 2]),
    ("", 'data.frame(g = c("a", "b"), m = c(1.5, 2))', describe_numbers("a", "b"), [1.5, 2]),
    ("", "tapply(c(1.5, 2), 1:2 > 1, mean)", describe_numbers("FALSE", "TRUE"), [1.5, 2]),
    ("", 'table(c("b", "a", "b"))', {"kind": "counts", "labels": ("a", "b")}, [1, 2]),
    (", labels: [a, b]", 'table("b")', {"kind": "counts", "labels": ("a", "b")}, [0, 1]),
    (
        "",
        'table(p = c("n", "y", "y"), t = c(0, 0, 1))',
        describe_matrix("ny", "01", row_title="p", column_title="t", counts=True),
        [1, 0, 1, 1],
    ),
    ("", "matrix(1:4 / 2, 2)", describe_matrix("12", "12"), [0.5, 1.5, 1, 2]),
    ("", "1 > 2", {"kind": "choice", "options": ("TRUE", "FALSE")}, [1]),
    (", options: [yes, no]", "1 > 2", {"kind": "choice", "options": ("yes", "no")}, [1]),
    ("", 'factor("b", c("a", "b"))', {"kind": "choice", "options": ("a", "b")}, [1]),
    (
        ", options: [a, b]",
        "which.min(c(a = 2, b = 1))",
        {"kind": "choice", "options": ("a", "b")},
        [1],
    ),
    (", options: [k1, k2]", 'paste0("k", 2)', {"kind": "choice", "options": ("k1", "k2")}, [1]),
]
PYTHON_CASES = [
    ("", "x = np.float32(2.5)", NUMBER, [2.5]),
    ("", "x += 1", NUMBER, [3.5]),
    ("", 'print(f"MSE: {x / 3:.2f}")', NUMBER, [3.5 / 3]),
    ("", 'print(f"RMSE: {x:.2f}, R2: {x / 7:.2f}")', describe_numbers("RMSE", "R2"), [3.5, 0.5]),
    ("", 'print("t = %.3f, p = %.3f" % (x, x / 7))', describe_numbers("1", "2"), [3.5, 0.5]),
    ("", 'print("r: {:.3f}".format(x / 3))', NUMBER, [3.5 / 3]),
    ("", 'print("r: " + str(round(x / 3, 4)))', NUMBER, [3.5 / 3]),
    ("", 'pd.DataFrame({"dose": [2, 4], "y": [1.5, 2]})', describe_numbers("2", "4"), [1.5, 2]),
    ("", "np.array([[7]])", EXACT, [7]),
    ("", "low, high = 1.5, 4", describe_numbers("1", "2"), [1.5, 4]),
    ("", '{"a": np.array([1.5]), "b": 2}', describe_numbers("a", "b"), [1.5, 2]),
    ("", 'pd.Series([20 / 3, 2], ["a", "b"]).round(3)', describe_numbers("a", "b"), [20 / 3, 2]),
    ("", 'pd.Series([*"bab"]).value_counts()', {"kind": "counts", "labels": ("b", "a")}, [2, 1]),
    (
        "",
        'pd.crosstab(pd.Series([*"nyy"], name="p"), pd.Series([0, 0, 1], name="t"))',
        describe_matrix("ny", "01", row_title="p", column_title="t", counts=True),
        [1, 0, 1, 1],
    ),
    ("", "np.arange(4).reshape(2, 2)", describe_matrix("12", "12", counts=True), [0, 1, 2, 3]),
    (", options: [1, 5]", "np.int64(5)", {"kind": "choice", "options": ("1", "5")}, [1]),
]


@pytest.mark.parametrize(
    ("name", "header", "cases"),
    [
        pytest.param("hw.R", "", R_CASES, marks=requires_r),
        ("hw.py", "import numpy as np\nimport pandas as pd\n", PYTHON_CASES),
    ],
    ids=["r", "python"],
)
def test_kind_is_inferred_from_the_value(tmp_path, name, header, cases):
    parts = [f"# answer: p{i}{options}\n{code}\n" for i, (options, code, *_) in enumerate(cases)]
    archive = build_sources(write_source(tmp_path, name, header + "".join(parts))).archive
    (answer_key,) = archive.read_variant(0).answer_keys.values()
    for part, (_, code, spec, values) in zip(archive.manifest.parts, cases, strict=True):
        assert part.answer == type(part.answer)(**spec), code
        assert answer_key[part.id] == pytest.approx(values), code


def test_counts_have_the_labels_that_occur_on_any_seed(tmp_path):
    source = """
        import collections, random
        random.seed(2)
        # answer: a
        collections.Counter(random.choices("xyz", k=2))
        """
    archive = build_sources(write_source(tmp_path, "hw.py", source), variant_count=6).archive
    assert sorted(archive.manifest.parts[0].answer.labels) == ["x", "y", "z"]
    keys = [archive.read_variant(index).answer_keys["python"]["a"] for index in range(7)]
    assert [sum(counts) for counts in keys] == [2] * 7


def test_range_accepts_correct_runs_and_lists_the_slips_that_it_cannot_catch(tmp_path):
    source = """
        import random, statistics
        # answer: a, kind: range
        statistics.fmean([random.expovariate(2) for _ in range(50)])
        """
    result = build_sources(write_source(tmp_path, "hw.py", source), max_mutant_count=100)
    spec = result.archive.manifest.parts[0].answer
    generator = random.Random(0)
    means = [statistics.fmean(generator.expovariate(2) for _ in range(50)) for _ in range(2000)]
    assert sum(not spec.low[0] <= mean <= spec.high[0] for mean in means) <= 2
    assert spec.high[0] < 1  # The mean at the default rate.
    assert "using `100` instead of `50` in `range()`" in result.uncaught_slips["a"]
    assert not any("reciprocal" in summary for summary in result.uncaught_slips["a"])
