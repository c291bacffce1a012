"""Typed and pasted text is parsed by its structure, or refused."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import Counts, Number, Numbers
from seedgrade.grading.parsing.answers import parse_answer
from seedgrade.grading.parsing.console_output import parse_blocks, parse_console_output
from seedgrade.grading.parsing.numbers import AnswerParseError

MODELS = ("linear", "quadratic", "cubic")
MSE = Numbers(*MODELS, of="test MSE")
COUNTS = Counts(*MODELS)


@pytest.mark.parametrize(
    "text",
    [
        "MSE for Cubic Model: 9.65\nMSE for Linear Model: 9.29\nMSE for Quadratic Model: 9.58",
        "cubic: 9.65 linear: 9.29 quadratic: 9.58",
        "cubic 9.65 linear 9.29 quadratic 9.58",
        "9.65 for cubic, 9.29 for linear and 9.58 for quadratic.",
        "The MSEs of cubic, linear and quadratic are 9.65, 9.29 and 9.58.",
        "cubic linear quadratic 9.65 9.29 9.58",
        "For degree 3, MSE is 9.65\nFor degree 1, MSE is 9.29\nFor degree 2, MSE is 9.58",
        "degree = 3 mse = 9.65\ndegree = 1 mse = 9.29\ndegree = 2 mse = 9.58",
        "Cubic: train = 11.1, test = 9.65\nLinear: train = 11.3, test = 9.29\n"
        "Quadratic: train = 11.2, test = 9.58",
        "Cubic model\nMSE: 9.65\nLinear model\nMSE: 9.29\nQuadratic model\nMSE: 9.58",
        "> mse_cubic\n[1] 9.65\n> mse_linear\n[1] 9.29\n> mse_quadratic\n[1] 9.58",
        "> mean((y - p3)^2)\n[1] 9.65\n> mean((y - p1)^2)\n[1] 9.29\n> mean((y - p2)^2)\n[1] 9.58",
        "> c(mse_cubic, mse_linear, mse_quad)\n[1] 9.65 9.29 9.58",
        ">>> cubic\nnp.float64(9.65)\n>>> linear\nnp.float64(9.29)\n>>> quad\nnp.float64(9.58)",
        "In [3]: mse\nOut[3]: array([9.29, 9.58,\n       9.65])",
        "mse_cubic\n#> [1] 9.65\nmse_linear\n#> [1] 9.29\nmse_quad\n#> [1] 9.58",
        "[1] 9.29\n[1] 9.58\n[1] 9.65",
        "[1] 9.29 9.58\n[3] 9.65",
        "[[1]]\n[1] 9.29\n\n[[2]]\n[1] 9.58\n\n[[3]]\n[1] 9.65",
        "$train\n[1] 11.3 11.2 11.1\n\n$test\n[1] 9.29 9.58 9.65",
        "      [,1] [,2] [,3]\ntrain 11.3 11.2 11.1\ntest  9.29 9.58 9.65",
        "   mse\n3 9.65\n1 9.29\n2 9.58",
        "Warning message:\nIn f(x) :\n  3 rows dropped\n[1] 9.29 9.58 9.65",
        "\tmodel\tmse\n0\tcubic\t9.65\n1\tlinear\t9.29\n2\tquadratic\t9.58",
        "model | mse\n--- | ---\ncubic | 9.65\nlinear | 9.29\nquadratic | 9.58",
        "```\nTest MSE: {'cubic': 9.65, 'linear': 9.29, 'quadratic': 9.58}\n```",
        "\x1b[38;5;246m# A tibble: 3 × 2\x1b[39m\n  degree   mse\n   <int> <dbl>\n"
        "1      3  9.65\n2      1  9.29\n3      2  9.58",
        "shape: (3,)\nSeries: 'mse' [f64]\n[\n\t9.29\n\t9.58\n\t9.65\n]",
    ],
)
def test_values_are_paired_with_their_own_labels(text):
    assert parse_answer(MSE, text).values == (9.29, 9.58, 9.65)


@pytest.mark.parametrize(
    "text",
    [
        "# A tibble: 3 × 2\n# Groups:   best [3]\n  best          n\n  <chr>     <int>\n"
        "1 cubic         7\n2 linear       28\n3 quadratic    65",
        "   degree  N\n1:      2 65\n2:      1 28\n3:      3  7",
        "Linear was best 28 times\nQuadratic was best 65 times\nCubic was best 7 times",
        "Degree 2 won 65 out of 100\nDegree 1 won 28 out of 100\nDegree 3 won 7 out of 100",
        "linear: 28 (28%), quadratic: 65 (65%), cubic: 7 (7%)",
        "linear = 28/100; quadratic = 65/100; cubic = 7/100",
        "(array(['cubic', 'linear', 'quadratic'], dtype='<U9'), array([ 7, 28, 65]))",
        "['cubic' 'linear' 'quadratic'] [ 7 28 65]",
        '[1] "cubic"     "linear"    "quadratic"\n[1]  7 28 65',
        "defaultdict(<class 'int'>, {'quadratic': 65, 'linear': 28, 'cubic': 7})",
        "`summarise()` has grouped output by 'best'.\n  best          n\n  <chr>     <int>\n"
        "1 cubic         7\n2 linear       28\n3 quadratic    65",
    ],
)
def test_row_numbers_and_denominators_are_not_counts(text):
    assert parse_answer(COUNTS, text, 100).values == (28, 65, 7)


@pytest.mark.parametrize(
    "text",
    [
        "9.65 cubic 9.29 linear 9.58 quadratic",
        "MSE: 9.65 (cubic) MSE: 9.29 (linear) MSE: 9.58 (quadratic)",
        "linear 9.29 quadratic",
        "linear 9.29 or 9.31\nquadratic 9.58\ncubic 9.65",
        "linear 11.3 9.29\nquadratic 11.2 9.58\ncubic 11.1 9.65",
        "linear: 9.29\nlinear: 9.31\nquadratic: 9.58\ncubic: 9.65",
        "linear quadratic cubic\n9.29 9.58",
        "> sort(mse)\n[1] 9.29 9.58 9.65",
        "[1] 11.3 11.2 11.1\n[1] 9.29 9.58 9.65",
        "|model|mse|\n|---|---|\n|linear|9.29|9.58|\n|cubic|9.65|",
    ],
)
def test_text_without_a_clear_structure_is_refused(text):
    with pytest.raises(AnswerParseError):
        parse_answer(MSE, text)


@pytest.mark.parametrize(
    "text",
    [
        "The optimal MSE is 8.97.",
        "> mse\n[1] 8.97\n>",
        '[1] "MSE: 8.97"',
        "f(2) = 8.97",
        "mse <- 8.97",
    ],
)
def test_one_number_with_a_caption(text):
    assert parse_answer(Number(), text).values == (8.97,)


def test_blocks_keep_their_titles_and_expressions():
    first, second = parse_blocks("> report()\nTest MSE:\n[1] 9.29 9.58\nDone, in 1.5 s or 2.5 s")
    assert (first.value, first.title, first.expression) == (
        ["9.29", "9.58"],
        "Test MSE",
        "report()",
    )
    assert second.value is None


@pytest.mark.parametrize("text", ["1" * 100_001, "1\n" * 5_001, "[1] 1\n" * 201])
def test_text_over_a_limit_is_refused(text):
    with pytest.raises(AnswerParseError, match="over the limit"):
        parse_console_output(text)


FRAGMENTS = [
    *"[]{}(),:=|\n\n\n\t  -.$#>\\\"'",
    *["9.29", "28", "1", "[1] ", "NA", "linear", "cubic", "<int>", "---", "## ", "...", "c(", "²"],
    *[
        "# A tibble: 1 × 2\n",
        "dtype: int64",
        "shape: (1, 2)\n",
        "Min.   :1",
        "[,1]",
        "1:",
        "=== ==",
    ],
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_any_text_is_parsed_or_refused(text):
    for answer_type in (MSE, COUNTS, Number()):
        try:
            answer = parse_answer(answer_type, text, 100)
        except AnswerParseError as error:
            assert "Send " in str(error)
        else:
            assert len(answer.values) == (len(answer_type.labels) or 1)
