"""Matrices, ranges, and the labels that R gives to a compiled assignment's values."""

import pytest

from reference import CountMatrix, Counts, Matrix, Numbers
from seedgrade.grading.parsing.answers import parse_answer
from seedgrade.grading.parsing.numbers import AnswerParseError
from seedgrade.grading.range_types import NumberRange, NumbersRange

CONFUSION = CountMatrix(["No", "Yes"], ["No", "Yes"], row_title="predicted", column_title="truth")
BINARY = CountMatrix("01", "01")
UNNAMED = CountMatrix("12", "12")
CELLS = (82, 19, 8, 23)

LAYOUTS = [
    [[82, 19], [8, 23]],
    {"0": {"0": 82, "1": 19}, "1": {"0": 8, "1": 23}},
    {"1": {"1": 23, "0": 8}, "0": {"1": 19, "0": 82}},
    [{"row_0": 0, "0": 82, "1": 19}, {"row_0": 1, "0": 8, "1": 23}],
    {"index": [0, 1], "columns": [0, 1], "data": [[82, 19], [8, 23]]},
    "82 19\n8 23",
    "82, 19; 8, 23",
    "82,19\r\n8,23\r\n",
    "82\t19\n8\t23",
    "[[82 19]\n [ 8 23]]",
    "array([[82, 19],\n       [ 8, 23]])",
    "     [,1] [,2]\n[1,]   82   19\n[2,]    8   23",
    "   b\na    0  1\n  0 82 19\n  1  8 23",
    "   \n     1  0\n  1 23  8\n  0 19 82",
    "col_0   0   1\nrow_0        \n0      82  19\n1       8  23",
    "       \n        FALSE TRUE\n  FALSE    82   19\n  TRUE      8   23",
    "> table(a, b)\n     b\na     No Yes\n  No  82  19\n  Yes  8  23",
    "|    | No| Yes|\n|:---|--:|---:|\n|No  | 82|  19|\n|Yes |  8|  23|",
    "     b\na      No Yes Sum\n  No   82  19 101\n  Yes   8  23  31\n  Sum  90  42 132",
    "  Var1 Var2 Freq\n1    0    0   82\n2    1    0    8\n3    0    1   19\n4    1    1   23",
]


@pytest.mark.parametrize("answer_type", [CONFUSION, BINARY, UNNAMED], ids=["named", "01", "12"])
@pytest.mark.parametrize("raw", LAYOUTS, ids=range(len(LAYOUTS)))
def test_every_layout_gives_the_same_cells(answer_type, raw):
    assert parse_answer(answer_type, raw).values == CELLS


@pytest.mark.parametrize(
    "raw",
    [
        {"No/No": 82, "No/Yes": 19, "Yes/No": 8, "Yes/Yes": 23},
        {"No No": 82, "Yes No": 8, "No Yes": 19, "Yes Yes": 23},
        [{"_row": "Yes", "No": 8, "Yes": 23}, {"_row": "No", "No": 82, "Yes": 19}],
        "##          truth\n## predicted No Yes\n##       No  82  19\n##       Yes  8  23",
        "     predicted\ntruth No Yes\n  No  82   8\n  Yes 19  23",
        "predicted  No  Yes\ntruth             \nNo         82    8\nYes        19   23",
        [
            {"truth": truth, "predicted": predicted, "Freq": count}
            for truth, predicted, count in [
                ("No", "No", 82), ("Yes", "No", 19), ("No", "Yes", 8), ("Yes", "Yes", 23)
            ]
        ],
    ],
)  # fmt: skip
def test_labels_and_titles_place_the_cells(raw):
    assert parse_answer(CONFUSION, raw).values == CELLS


def test_a_class_that_table_omits_has_no_counts():
    assert parse_answer(CONFUSION, "    b\na    No Yes\n  No 90  42").values == (90, 42, 0, 0)
    assert parse_answer(CONFUSION, "     b\na     Yes\n  No   90\n  Yes  42").values == (
        0,
        90,
        0,
        42,
    )


@pytest.mark.parametrize(
    "raw",
    [
        "             2.5 % 97.5 %\n(Intercept) -1.230  4.560\nI(x^2)       0.789  1.010",
        "       (Intercept) I(x^2)\n2.5 %        -1.23  0.789\n97.5 %        4.56  1.010",
        {"2.5%": {"const": -1.23, "I(x ** 2)": 0.789}, "97.5%": {"const": 4.56, "I(x ** 2)": 1.01}},
    ],
)
def test_distinct_labels_settle_the_orientation(raw):
    intervals = Matrix(["(Intercept)", "I(x^2)"], ["2.5 %", "97.5 %"])
    assert parse_answer(intervals, raw).values == (-1.23, 4.56, 0.789, 1.01)


@pytest.mark.parametrize(
    "raw",
    [
        [82, 19, 8, 23],
        "82 19 8 23",
        82,
        [[82, 19], [8]],
        [[82, 19, 1], [8, 23, 1]],
        [[], []],
        [{}, {}],
        [[82, 19], {"No": 8}],
        {"No": 82, "Yes": 23},
        {"No": {"No": 82, "Yes": 19}, "Maybe": {"No": 8, "Yes": 23}},
        "a\nb",
        "   No Yes\nNo 82 19\nNo 8 23",
    ],
)
def test_anything_else_is_invalid_and_says_what_is_expected(raw):
    with pytest.raises(AnswerParseError, match="Send a matrix with the rows No and Yes, and the"):
        parse_answer(CONFUSION, raw)


@pytest.mark.parametrize(
    ("labels", "raw"),
    [
        (["(Intercept)", "x"], "(Intercept)           x \n       1.25        2.50 "),
        (["(Intercept)", "x"], {"x": 2.5, "const": 1.25}),
        (["(Intercept)", "x"], {"x": 2.5, "X.Intercept.": 1.25}),
        (["x", "I(x^2)"], {"I(x ** 2)": 2.5, "x": 1.25}),
        (["2.5%", "97.5%"], " 2.5% 97.5% \n 1.25  2.50 "),
        (["-1", "1"], {"1": 2.5, "-1": 1.25}),
        (["<", ">"], {">": 2.5, "<": 1.25}),
        (["1", "2"], [1.25, 2.5]),
        (["1", "2"], {"lower": 1.25, "upper": 2.5}),
        (["1", "2"], {"1": 2.5, "0": 1.25}),
    ],
)
def test_labels_as_r_writes_them(labels, raw):
    assert parse_answer(Numbers(*labels), raw).values == (1.25, 2.5)


def test_counts_of_an_unnamed_vector_need_no_labels():
    assert parse_answer(Counts("1", "2", "3"), "[1] 50 62 38").values == (50, 62, 38)
    assert parse_answer(Counts("-1", "0", "1"), "\n-1  0  1 \n50 62 38 ").values == (50, 62, 38)


@pytest.mark.parametrize(
    ("raw", "is_correct"),
    [
        (3.0512, True),
        (3.25, True),
        (3.1, True),
        (3.05, True),
        (3.0511, False),
        (3.049, False),
        (3.2501, False),
        (3, False),
    ],
)
def test_a_range_accepts_what_could_be_rounded_from_it(raw, is_correct):
    assert parse_answer(NumberRange(3.0512, 3.25), raw).matches_key((3.2,)) == is_correct


def test_each_label_has_its_own_range():
    answer = parse_answer(NumbersRange("ab", [(1, 2), (5, 6)]), {"a": 1.9, "b": 1.9})
    assert answer.compare_values((1.1, 5.5)) == [True, False]
