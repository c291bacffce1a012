import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import Polynomial

from reference import Data, fit_polynomial, polynomial, polynomial_mse


def compute_expected_mse(x, y, test, degree):
    return np.mean((test.y - Polynomial.fit(x, y, degree)(test.x)) ** 2)


def test_predictions_match_lm_up_to_degree_15(r_json, curve_data):
    code, data = curve_data
    expected = r_json(f"""{code} new <- data.frame(x = seq(0, 1, length.out = 21))
        lapply(1:15, function(p) unname(predict(lm(y ~ poly(x, p), d), new)))""")
    predictions = fit_polynomial(data, 15).predictions(np.linspace(0, 1, 21))
    np.testing.assert_allclose(predictions[1:], expected, rtol=1e-8)


@given(st.integers(0, 999), st.sampled_from([3, 50, 500]), st.sampled_from([0, 1000]))
def test_batched_mse_matches_separate_fits(seed, test_rows, offset):
    rng = np.random.default_rng(seed)
    train = Data(rng.normal(offset, size=(3, 20)), rng.normal(size=(3, 20)))
    test = Data(rng.normal(offset, size=test_rows), rng.normal(size=test_rows))
    pairs = zip(train.x, train.y, strict=True)
    expected = [
        [compute_expected_mse(x, y, test, degree) for degree in (0, 1, 4)] for x, y in pairs
    ]
    np.testing.assert_allclose(polynomial_mse(train, test, (0, 1, 4)), expected, rtol=1e-7)


def test_each_replication_can_have_its_own_large_test_set():
    rng = np.random.default_rng(1)
    train, test = Data(*rng.normal(size=(2, 7, 30))), Data(*rng.normal(size=(2, 7, 9000)))
    expected = [[compute_expected_mse(train.x[i], train.y[i], test[i], 2)] for i in range(7)]
    np.testing.assert_allclose(polynomial_mse(train, test, [2]), expected)


@pytest.mark.parametrize("shared", ["", "x", "xy"])
@pytest.mark.parametrize("rows", [30, 9000])
def test_replications_may_be_large_or_share_their_values(shared, rows):
    rng = np.random.default_rng(1)
    x, y = (
        np.broadcast_to(rng.normal(size=(1 if name in shared else 7, rows)), (7, rows))
        for name in "xy"
    )
    train, test = Data(x, y), Data(*rng.normal(size=(2, 500)))
    for test_data, test_sets in (test, [test] * 7), (train, [train[i] for i in range(7)]):
        expected = [
            [compute_expected_mse(x[i], y[i], test_sets[i], d) for d in (3, 0)] for i in range(7)
        ]
        np.testing.assert_allclose(polynomial_mse(train, test_data, (3, 0)), expected)


def test_a_large_test_set_may_have_few_distinct_values():
    rng = np.random.default_rng(1)
    train, test = Data(*rng.normal(size=(2, 30))), Data(np.arange(400.0) % 2, rng.normal(size=400))
    assert polynomial_mse(train, test, [3]) == pytest.approx(
        [compute_expected_mse(train.x, train.y, test, 3)]
    )


@pytest.mark.parametrize("degrees", [[5], [-1], [-1, 2]])
def test_out_of_range_degree_is_rejected(degrees):
    data = Data(np.arange(5.0), np.arange(5.0))
    with pytest.raises(ValueError, match="degree must be"):
        polynomial_mse(data, data, degrees)


def test_coefficients_are_in_ascending_degree():
    assert polynomial(2, (-1, 0.5, 0.2)) == pytest.approx(0.8)
