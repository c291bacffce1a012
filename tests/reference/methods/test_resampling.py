from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score, train_test_split

from reference import (
    Assignment,
    Data,
    Folds,
    Number,
    bootstrap,
    cross_validate,
    polynomial_loocv,
    polynomial_mse,
    split,
)
from reference.execution.runner import SolutionRunner, compute_route_answer_keys

SPLITS = [(50, 0.7), (200, 0.5), (101, 0.75), (90, 0.7), (100, 0.29), (7, 0.5)]
SAMPLERS = [("r", "Rejection"), ("r/sampler-before-3.6", "Rounding")]
compute_errors = partial(polynomial_mse, degrees=(1, 2, 3))


def format_set_seed(kind):
    return f"suppressWarnings(set.seed(5, sample.kind = '{kind}'));"


@pytest.mark.parametrize("route", ["numpy", "numpy-legacy"])
@pytest.mark.parametrize(("rows", "fraction"), SPLITS)
def test_split_matches_scikit_learn(open_stream, route, rows, fraction):
    numbers = np.arange(rows)
    actual = split(open_stream(363, route), Data(numbers, numbers), fraction)
    expected = train_test_split(numbers, train_size=fraction, random_state=363)
    assert [side.y.tolist() for side in actual] == [sorted(side) for side in expected]


@pytest.mark.parametrize(("route", "kind"), SAMPLERS)
def test_split_matches_r(open_stream, r_json, route, kind):
    sizes = [(rows, f"{fraction} * {rows}") for rows, fraction in SPLITS]
    sizes += [(rows, f"round({size})") for rows, size in sizes]
    calls = [f"{{{format_set_seed(kind)} sort(sample({rows}, {size}))}}" for rows, size in sizes]
    expected = iter(r_json(f"list({', '.join(calls)})"))
    for route_name in (route, f"{route}/training-size-rounded"):
        for rows, fraction in SPLITS:
            numbers = np.arange(1, rows + 1)
            train, test = split(open_stream(5, route_name), Data(numbers, numbers), fraction)
            assert train.y.tolist() == next(expected)
            assert sorted([*train.y, *test.y]) == numbers.tolist()


def test_number_of_folds_is_adjusted_as_in_cv_glm(open_stream, r_json, curve_data):
    code, data = curve_data
    shapes = [(rows, k) for rows in (15, 30, 43) for k in range(2, rows + 1, 2)]
    calls = ", ".join(f"estimate({rows}, {k})" for rows, k in shapes)
    expected = r_json(f"""{code} estimate <- function(rows, k) {{
        set.seed(5); fit <- eval(bquote(glm(y ~ x, data = .(d[1:rows, ]))))
        suppressWarnings(boot::cv.glm(d[1:rows, ], fit, K = k))$delta[1]}}; c({calls})""")
    actual = [
        cross_validate(data[:rows], open_stream(5).draw(Folds(rows, k)), compute_errors)[0]
        for rows, k in shapes
    ]
    np.testing.assert_allclose(actual, expected, rtol=1e-10)


def test_unequal_folds_are_averaged_both_ways_in_both_languages(r_json, curve_data):
    code, data = curve_data
    assignment = Assignment("Folds", seeds={"folds": 5})

    @assignment.data(seed="folds")
    def folds(stream):
        return stream.draw(Folds(len(data), 5))

    @assignment.part("a", Number())
    def estimate(folds):
        """The linear model's cross-validated MSE."""
        return cross_validate(data, folds, compute_errors)[0]

    splitter = KFold(5, shuffle=True, random_state=5)
    errors = -cross_val_score(
        LinearRegression(), data.x[:, None], data.y, cv=splitter, scoring="neg_mean_squared_error"
    )
    weighted_in_r, unweighted_in_r = r_json(f"""{code} set.seed(5)
        fold <- sample(rep(1:5, length.out = 43))
        errors <- sapply(1:5, function(k)
            mean((d$y - predict(lm(y ~ x, d[fold != k, ]), d))[fold == k]^2))
        c(weighted.mean(errors, tabulate(fold)), mean(errors))""")
    expected = {
        "numpy": errors.mean(),
        "numpy/folds-weighted-by-size": np.average(errors, weights=[9, 9, 9, 8, 8]),
        "r/folds-by-hand": weighted_in_r,
        "r/folds-by-hand/folds-weighted-equally": unweighted_in_r,
    }
    keys = compute_route_answer_keys(SolutionRunner(assignment))
    actual = {route.name: key["a"][0] for route, key in keys.items() if route.name in expected}
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize(("route", "kind"), SAMPLERS)
def test_cross_validation_with_unequal_folds_matches_cv_glm(
    open_stream, r_json, curve_data, route, kind
):
    code, data = curve_data
    expected = r_json(f"""{code} sapply(1:3, function(p) {{{format_set_seed(kind)}
        boot::cv.glm(d, eval(bquote(glm(y ~ poly(x, .(p)), data = d))), K = 5)$delta[1]}})""")
    folds = open_stream(5, route).draw(Folds(len(data), 5))
    np.testing.assert_allclose(cross_validate(data, folds, compute_errors), expected, rtol=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_loocv_from_leverages_matches_refitting(seed):
    data = Data(*np.random.default_rng(seed).normal(size=(2, 20)))
    expected = cross_validate(data, np.arange(20), compute_errors)
    np.testing.assert_allclose(polynomial_loocv(data, (1, 2, 3)), expected, rtol=1e-9)


def test_loocv_rejects_a_saturated_model():
    with pytest.raises(ValueError, match="degree must be from 0 to 2"):
        polynomial_loocv(Data(np.arange(4.0), np.arange(4.0)), [3])


@pytest.mark.parametrize(("route", "kind"), SAMPLERS)
def test_bootstrap_matches_boot_and_a_loop(open_stream, r_json, curve_data, route, kind):
    code, data = curve_data
    by_boot, by_loop = r_json(f"""{code} {format_set_seed(kind)}
        first <- boot::boot(d, function(d, i) mean(d$y[i]), R = 30)$t[, 1]; {format_set_seed(kind)}
        list(first, replicate(30, mean(sample(d$y, replace = TRUE))))""")
    for route_name, expected in [(route, by_loop), (f"{route}/by-column-as-in-boot", by_boot)]:
        np.testing.assert_allclose(
            bootstrap(open_stream(5, route_name, 30), data).y.mean(axis=1), expected
        )


def test_cross_validation_rejects_a_batch():
    batch = Data(*np.zeros((2, 10, 10)))
    with pytest.raises(ValueError, match="one data set"):
        cross_validate(batch, np.arange(10) % 2, lambda train, test: 0)
