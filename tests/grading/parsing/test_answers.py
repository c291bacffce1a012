import json
import math
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import Assignment, Choice, Counts, Normal, Number, Numbers, Prose
from seedgrade.grading.grader import Grader
from seedgrade.grading.parsing.answers import parse_answer
from seedgrade.grading.parsing.numbers import AnswerParseError
from seedgrade.grading.sources.reference_source import ReferenceSource
from tests.support.hw1_answers import ANSWER_KEY, MODELS, by_model

VALID_SHAPES = [
    ("d", [9.2938, 9.5832, 9.6482]),
    ("e", [8.9721]),
    ("e", {"optimal": [8.9721]}),
    ("e", "mse = 8.9721"),
    ("e", [{"model": "true f", "mse": 8.9721}]),
    ("e", "         [,1]\n[1,] 8.972119"),
    ("d", [ANSWER_KEY["c"] | {"_row": "train"}, ANSWER_KEY["d"] | {"_row": "test"}]),
    ("d", {"name": "mse", "index": list(MODELS), "data": list(ANSWER_KEY["d"].values())}),
    (
        "d",
        {
            str(d): {"train": ANSWER_KEY["c"][m], "test": ANSWER_KEY["d"][m]}
            for d, m in enumerate(MODELS, 1)
        },
    ),
    ("d", by_model([9.2938], [9.5832], [9.6482])),
    ("d", [[9.2938], [9.5832], [9.6482]]),
    ("d", [[9.2938, 9.5832, 9.6482]]),
    ("d", {"mse_lin": 9.29, "mse_quad": 9.58, "mse_cube": 9.65}),
    ("d", {"cubicMSE": 9.65, "linearMSE": 9.29, "quadraticMSE": 9.58}),
    ("d", {"model1": 9.29, "model2": 9.58, "model3": 9.65}),
    ("d", {"train": ANSWER_KEY["c"], "test": ANSWER_KEY["d"]}),
    ("d", {m: {"train": ANSWER_KEY["c"][m], "test": ANSWER_KEY["d"][m]} for m in MODELS}),
    ("d", ANSWER_KEY["d"] | {"sigma2": 9}),
    ("d", "9,2938; 9,5832; 9,6482"),
    ("d", "9.2938,9.5832,9.6482"),
    ("d", "linear: 9.29, quadratic: 9.58, cubic: 9.65"),
    ("d", json.dumps(ANSWER_KEY["d"])),
    ("d", "{'linear': np.float64(9.29), 'quadratic': np.float64(9.58), 'cubic': 9.65}"),
    ("d", "array([9.29377564, 9.58315515, 9.64819235])"),
    ("d", "[9.29377564 9.58315515 9.64819235]"),
    ("d", "degree 1 9.29\ndegree 2 9.58\ndegree 3 9.65"),
    ("b", {"x_mean": "−0.168", "y_mean": "–0.472"}),
    ("g", [{"best": m, "Freq": ANSWER_KEY["g"][m]} for m in sorted(MODELS)]),
    ("g", [{"Var1": str(i), "Freq": ANSWER_KEY["g"][m]} for i, m in enumerate(MODELS, 1)]),
    ("g", [{"model": m, "n": n, "prop": n / 100} for m, n in ANSWER_KEY["g"].items()]),
    ("g", [{"Linear": 28, "Quadratic": 65, "Cubic": 7}]),
    ("g", {"1": 28, "2": 65, "3": 7}),
    ("g", {"0": 28, "1": 65, "2": 7}),
    ("g", [["quadratic", 65], ["linear", 28], ["cubic", 7]]),
    ("g", by_model(0.28, 0.65, 0.07)),
    ("g", by_model("28%", "65 %", "7%")),
    ("g", by_model(28.0, "65L", "7")),
    ("g", "Counter({2: 65, 1: 28, 3: 7})"),
    ("g", "Counter({np.int64(1): 65, np.int64(0): 28, np.int64(2): 7})"),
    ("g", "c(linear = 28, quadratic = 65, cubic = 7)"),
]


def grade_part(hw1, part, value):
    return hw1.grader.grade({part: value}).parts[part]


@pytest.mark.parametrize(("part", "value"), VALID_SHAPES)
def test_supported_shapes_are_correct(hw1, part, value):
    assert grade_part(hw1, part, value).status == "correct"


def test_column_is_selected_by_the_parts_quantity(hw1):
    table = [
        {"degree": d, "edf": d + 1, "mse_train": ANSWER_KEY["c"][m], "mse_test": ANSWER_KEY["d"][m]}
        for d, m in enumerate(MODELS, 1)
    ]
    assert [grade_part(hw1, part, table).status for part in "cd"] == ["correct", "correct"]


def test_training_column_is_not_selected_for_test_mse(hw1):
    table = [
        {"model": m, "mse_train": ANSWER_KEY["c"][m], "holdout": ANSWER_KEY["d"][m]} for m in MODELS
    ]
    assert [grade_part(hw1, part, table).status for part in "cd"] == ["correct", "invalid"]


def test_ambiguous_columns_are_invalid_even_if_one_is_correct(hw1):
    table = [{"model": m, "mse_a": ANSWER_KEY["c"][m], "mse_b": ANSWER_KEY["d"][m]} for m in MODELS]
    report = grade_part(hw1, "d", table)
    assert report.status == "invalid"
    assert '"mse_a" and "mse_b"' in report.feedback


def test_pandas_json_and_console_output(hw1):
    frame = pd.DataFrame({"model": MODELS, "test_mse": list(ANSWER_KEY["d"].values())})
    indexed = frame.set_index("model")
    variants = [json.loads(f.to_json()) for f in (frame, indexed, indexed.T, indexed.test_mse)]
    variants += [frame.to_dict("list"), str(frame), str(indexed.test_mse), str(indexed.T)]
    assert [grade_part(hw1, "d", variant).status for variant in variants] == ["correct"] * len(
        variants
    )
    for labels in (MODELS, (1, 2, 3)):
        counts = pd.Series(labels, name="best").repeat([28, 65, 7]).value_counts()
        assert grade_part(hw1, "g", str(counts)).status == "correct"


@pytest.mark.parametrize("orient", ["split", "records", "index", "columns"])
@given(counts=st.permutations([28, 65, 7]), order=st.permutations(range(3)))
def test_label_column_takes_precedence_over_row_numbers(orient, counts, order):
    for labels in (MODELS, (1, 2, 3)):
        rows = pd.DataFrame([{"model": labels[i], "count": counts[i]} for i in order])
        submitted = json.loads(rows.to_json(orient=orient))
        assert list(parse_answer(Counts(*MODELS), submitted, 100).values) == counts


def test_r_console_output(hw1, rscript):
    expressions = {
        "d": [
            "mse",
            "unname(mse)",
            "as.list(mse)",
            "data.frame(model = names(mse), mse = unname(mse))",
            "data.frame(mse)",
            "t(mse)",
            "tibble::tibble(degree = 1:3, test_mse = mse)",
        ],
        "e": ["8.9721195", "c(mse = 8.9721195)"],
        "g": [
            "table(best)",
            "table(match(best, names(mse)))",
            "as.data.frame(table(best))",
            "prop.table(table(best))",
        ],
    }
    cases = [(part, code) for part, codes in expressions.items() for code in codes]
    printed = rscript(
        "mse <- c(linear = 9.2937756, quadratic = 9.5831552, cubic = 9.6481924)\n"
        "best <- rep(names(mse), c(28, 65, 7))\n"
        + "\n".join(f"print({code}); cat('@@')" for _, code in cases)
    ).split("@@")
    for (part, _), text in zip(cases, printed[:-1], strict=True):
        knitted = "\n".join(f"## {line}" for line in text.splitlines())
        for variant in (text, knitted, text.replace("\n", "\r\n")):
            assert grade_part(hw1, part, variant).status == "correct", variant


@pytest.mark.parametrize("digits", [3, 5, 17])
def test_replication_table_is_averaged(hw1, digits):
    (columns,) = [figure.densities for figure in hw1.grader.compute_figures() if figure.densities]
    table = {m: [float(f"{value:.{digits}g}") for value in columns[m]] for m in MODELS}
    rows = [list(row) for row in zip(*table.values(), strict=True)]
    wide = [by_model(*row) | {"rep": i} for i, row in enumerate(rows)]
    long = [{"rep": i, "model": m, "mse": v} for m in MODELS for i, v in enumerate(table[m])]
    for variant in (table, rows, list(table.values()), wide, long):
        assert grade_part(hw1, "f", variant).status == "correct"


def test_rows_that_cancel_do_not_widen_the_tolerance(hw1):
    rows = [[1e6] * 3, [-1e6 + 20] * 3] * 50
    assert grade_part(hw1, "f", rows).status == "incorrect"


def test_omitted_label_has_count_zero():
    for table in ({"quadratic": 100}, [{"best": "quadratic", "Freq": 100}], "best\n  2 \n100 "):
        assert parse_answer(Counts(*MODELS), table, 100).values == (0, 100, 0)


@pytest.mark.parametrize("counts", [[7, 28, 65], [28, 65, 7], [1, 2, 97], "28 65 7"])
def test_unlabelled_counts_are_invalid(hw1, counts):
    report = grade_part(hw1, "g", counts)
    assert report.status == "invalid"
    assert "labels" in report.feedback


@pytest.mark.parametrize(
    "count", [64.5, -1, True, "NA", "NaN", math.nan, math.inf, 10**400, [1, 2]]
)
def test_impossible_counts_are_invalid(hw1, count):
    assert grade_part(hw1, "g", by_model(28, count, 7)).status == "invalid"


@pytest.mark.parametrize(
    "value", ["9.29", 9.29, [9.29, 9.58], {"linear": 9.29, "quartic": 9.58}, [[1, 2], [3]], True]
)
def test_invalid_answers_state_the_expected_format(hw1, value):
    report = grade_part(hw1, "d", value)
    assert report.status == "invalid"
    assert "linear, quadratic and cubic" in report.feedback


def test_omitted_label_loses_only_its_fraction_of_points(hw1):
    report = grade_part(hw1, "d", {"linear": 9.29, "quadratic": 9.58, "cubic": None})
    assert (report.status, report.score) == ("partial", 2)
    assert "Still to send: cubic" in report.feedback


@pytest.mark.parametrize(
    "linear",
    [9.29, 9.293, 9.294, "9.2938", "0.92938E+01", 9.29377564227971, "9,2938", "[1] 9.2938",
     "np.float64(9.2938)", " 9.29\u00a0", "９.２９", "9.2900", "+9.29", "'9.29"],
)  # fmt: skip
def test_correct_number_formats(hw1, linear):
    assert grade_part(hw1, "d", ANSWER_KEY["d"] | {"linear": linear}).status == "correct"


@pytest.mark.parametrize(
    ("linear", "asks_for_digits"),
    [(9.3, True), (12, True), (9.2947, False), (12.5, False), ("9.30", False), (9.648, False)],
)
def test_wrong_numbers(hw1, linear, asks_for_digits):
    report = grade_part(hw1, "d", ANSWER_KEY["d"] | {"linear": linear})
    assert (report.status, report.score) == ("partial", 2)
    assert ("digit" in report.feedback) == asks_for_digits


def test_ambiguous_comma_is_invalid(hw1):
    assert "9.294 or 9294" in grade_part(hw1, "e", "9,294").feedback


@pytest.mark.parametrize(
    ("text", "value"),
    [("0,168", 0.168), ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1,234,567", 1234567),
     ("1\u202f234,5", 1234.5), ("1'234.5", 1234.5), ("21.5%", 0.215), ("- 2.5", -2.5)],
)  # fmt: skip
def test_locale_number_formats(text, value):
    assert parse_answer(Number(), text).values == (value,)


@pytest.mark.parametrize(
    "text", ["3²", "1/0", "1/2/2027", "2^3", "1e999", "9.29 9.58", "1_000", "not 9.29 or 3", "-"]
)
def test_text_that_is_not_one_number_is_rejected(text):
    with pytest.raises(AnswerParseError):
        parse_answer(Number(), text)


@pytest.mark.parametrize(
    ("answer_type", "expected", "submitted", "is_correct"),
    [
        (Number(absolute=0.1), 9.2, 9.1, True),
        (Number(absolute=0.1), 9.2, 9.3, True),
        (Number(absolute=0.1), 9.2, 9.3000001, False),
        (Number(absolute=0.1), -0.05, 0.05, True),
        (Number(relative=0.01), 1e-9, 0, False),
        (Number(relative=0.01), -200, -198, True),
        (Number(relative=0.01), -200, -202, True),
        (Number(relative=0.01), -200, -197.99, False),
        (Number(), 0.8, 0.799, False),
        (Number(), 0.7999999999999999, 0.8, True),
        (Number(), -0.16766, -0.167, True),
        (Number(), -0.16766, 0.168, False),
        (Number(), 1e-20, 0, False),
        (Number(), 0, 0, True),
        (Number(), 92937.76, 92900, True),
        (Number(), 1, 1.0000009, True),
        (Number(), 1, 1.000002, False),
    ],
)
def test_tolerance_boundaries(answer_type, expected, submitted, is_correct):
    assert parse_answer(answer_type, submitted).matches_key((expected,)) == is_correct


@given(st.floats(1e-12, 1e12), st.sampled_from([1, -1]), st.integers(3, 17))
def test_rounding_or_truncating_at_any_digit_is_correct(magnitude, sign, digits):
    expected = magnitude * sign
    for rounding in (ROUND_DOWN, ROUND_HALF_EVEN):
        typed = Context(digits, rounding).create_decimal(
            f"{expected:.11e}" if digits < 9 else expected
        )
        assert parse_answer(Number(), str(typed)).matches_key((float(f"{expected:.11e}"),))
        assert not parse_answer(Number(), str(typed)).matches_key((expected * 1.03,))


@pytest.mark.parametrize(
    ("options", "submitted", "expected_index"),
    [
        (("parametric", "nonparametric"), "Non-parametric", 1),
        (("overfits", "underfits"), "Underfitting", 1),
        (("prediction", "inference"), "predicting", 0),
        (("reducible", "irreducible"), "irreducible error", 1),
        (("supervised", "unsupervised"), "supervised learning", 0),
        (("parametric", "nonparametric"), "not parametric", None),
        (("reducible error", "irreducible error"), ["Reducible"], 0),
        ((1, 5, 15), 5.0, 1),
        ((1, 5, 15), "degree_15", 2),
        ((1, 5, 15), -5, None),
        ((1, 5, 15), "1 or 5", None),
    ],
)
def test_option_matching(options, submitted, expected_index):
    if expected_index is None:
        with pytest.raises(AnswerParseError, match="not one of the options"):
            parse_answer(Choice(*options), submitted)
    else:
        assert parse_answer(Choice(*options), submitted).values == (expected_index,)


def test_numbered_labels_match_by_number_not_position():
    answer_type = Numbers("k_1", "k_3", "k_25", of="test error")
    for submitted in (
        {"25": 3, "K=1": 1, "k3": 2},
        [{"k": k, "error": e} for k, e in [(3, 2), (1, 1), (25, 3)]],
    ):
        assert parse_answer(answer_type, submitted).values == (1, 2, 3)
    with pytest.raises(AnswerParseError):
        parse_answer(answer_type, {"1": 1, "2": 2, "3": 3})


NAMES = st.sampled_from([*MODELS, "1", "0", "mse", "Freq", "Var1", "test", ""])
TEXT = st.lists(NAMES | st.sampled_from([*"[]{}(),:=\n %-.e$#", "9.29", "28", "[1] ", "NA"])).map(
    "".join
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | NAMES | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES, inner, max_size=4),
)
ANSWER_TYPES = [
    Number(),
    Numbers(*MODELS, mean_of_rows=True),
    Counts(*MODELS),
    Choice(1, 2),
    Prose("x"),
]


@given(JSON)
def test_any_json_is_parsed_or_rejected_with_the_expected_format(value):
    for answer_type in ANSWER_TYPES:
        try:
            answer = parse_answer(answer_type, value, 100)
        except AnswerParseError as error:
            assert "Send " in str(error)
        else:
            assert len(answer.values) == (len(answer_type.labels) or 1)


@given(st.decimals("0.001", "999", places=4))
def test_representation_error_does_not_change_the_accepted_range(typed):
    short, full = (parse_answer(Number(), text) for text in (str(typed), f"{float(typed):.17g}"))
    assert short.ranges[0] == pytest.approx(full.ranges[0], rel=1e-12)


@pytest.mark.parametrize(
    ("text", "value"),
    [("29/200", 0.145), ("−1 / 8", -0.125), ("1.5*10^-3", 0.0015), ("1.5 × 10⁻³", 0.0015),
     ("1,5x10^(-3)", 0.0015), (r"1.5 \times 10^{-3}", 0.0015), ("-1.5*10**3", -1500),
     ("10^-3", 0.001), ("rate = 29 / 200", 0.145), ("mse: 1.5 * 10^-3", 0.0015)],
)  # fmt: skip
def test_fractions_and_powers_of_ten(text, value):
    assert parse_answer(Number(), text).values == (value,)


def test_a_fraction_is_exact_and_a_power_keeps_its_digits():
    assert parse_answer(Number(), "1/3").matches_key((1 / 3,))
    assert not parse_answer(Number(), "1/8").matches_key((0.1254,))
    assert parse_answer(Number(), "1.53*10^-3").matches_key((0.0015349,))


def test_rounding_error_matches_zero_and_a_tiny_answer_still_matches_itself():
    answer_type = Numbers("a", "b")
    assert parse_answer(answer_type, [-1e-17, 0.12]).matches_key((0, 0.12))
    assert parse_answer(answer_type, [1e-17, 0.12]).matches_key((1e-17, 0.12))
    assert not parse_answer(answer_type, [10.5, 1e16]).compare_values((9.58, 1))[0]
    assert not parse_answer(answer_type, [1e-9, 0.12]).matches_key((0, 0.12))
    assert not parse_answer(answer_type, [1e-17, 2e-17]).matches_key((0, 2e-17))


def test_digits_lost_to_fixed_decimals_are_asked_for():
    answer_type = Numbers("degree_1", "degree_5")
    with pytest.raises(AnswerParseError, match="more digits"):
        parse_answer(answer_type, " degree bias2\n1 0.339204\n5 0.000009")
    assert parse_answer(answer_type, "degree error\n1 0.145\n5 0.005").values == (0.145, 0.005)


@pytest.mark.parametrize("names", [("(Intercept)", "x"), ("const", "x1"), ("Intercept", "dose")])
def test_a_lines_coefficients_as_software_names_them(names):
    coefficients = dict(zip(reversed(names), (1.94, 1.03), strict=True))
    assert parse_answer(Numbers("intercept", "slope"), coefficients).values == (1.03, 1.94)


def test_degree_zero_is_an_extra_model_and_not_the_first():
    by_degree = {"0": 9.99, "1": 9.29, "2": 9.58, "3": 9.65}
    assert parse_answer(Numbers(*MODELS), by_degree).values == (9.29, 9.58, 9.65)


@pytest.mark.parametrize("counts", [(280, 650, 70), (28, 65, 6), (1, 2, 3)])
def test_counts_with_the_wrong_total_are_invalid(hw1, counts):
    report = hw1.grader.grade({"g": dict(zip(MODELS, counts, strict=True))}).parts["g"]
    assert report.status == "invalid"
    assert "should add up to 100" in report.feedback


def test_a_total_that_depends_on_the_seeds_is_not_checked():
    assignment = Assignment("Tails", seeds={"sample": 1})

    @assignment.data(seed="sample")
    def sample(stream):
        return stream.draw(Normal(200))

    @assignment.part("a", Counts("low", "high"))
    def tail_counts(sample):
        """The number of values in each tail."""
        return [(sample < -1).sum(), (sample > 1).sum()]

    assert (
        not Grader("tails", ReferenceSource(assignment))
        .parse_answers({"a": {"low": 3, "high": 4}})
        .invalid
    )


@pytest.mark.parametrize("name", ["adj.r.squared", "Adjusted R-squared", "adj_rsq", "Adjusted R²"])
def test_names_for_r_squared(name):
    assert parse_answer(Numbers("adjusted_r2", "aic"), {"AIC": 571, name: 0.712}).values == (
        0.712,
        571,
    )
