import numpy as np
import pytest

from reference import Folds, Normal, Uniform
from reference.rng.draws import DrawBudgetExceededError

R_CODE_BY_ROUTE = {
    "r": "lapply(1:3, function(i) list(runif(4), rnorm(4)))",
    "r/noise-first": "lapply(1:3, function(i) rev(list(rnorm(4), runif(4))))",
    "r/row-by-row": "lapply(1:3, function(i) replicate(4, c(runif(1), rnorm(1))))",
    "r/at-once": """x <- matrix(runif(12), 4); e <- matrix(rnorm(12), 4)
        lapply(1:3, function(i) list(x[, i], e[, i]))""",
    "r/at-once-transposed": """x <- matrix(runif(12), 3); e <- matrix(rnorm(12), 3)
        lapply(1:3, function(i) list(x[i, ], e[i, ]))""",
}


@pytest.mark.parametrize("route", R_CODE_BY_ROUTE)
def test_each_replication_route_matches_r(open_stream, r_json, route):
    drawn = open_stream(9, route, replications=3).in_any_order(x=Uniform(4), noise=Normal(4))
    expected = r_json(f"set.seed(9); {R_CODE_BY_ROUTE[route]}")
    np.testing.assert_allclose(np.stack(drawn, axis=1), expected, rtol=0, atol=1e-12)


def test_single_repeated_draw_forks_only_where_values_differ(open_stream):
    stream = open_stream(1, replications=3)
    stream.draw(Normal(4))
    assert stream.forks == {("at-once-transposed",)}


def test_ordered_draws_have_no_forks(open_stream):
    stream = open_stream(1)
    stream.in_order(x=Normal(4), noise=Normal(4))
    assert not stream.forks


def test_a_matrix_is_filled_as_each_language_fills_it(open_stream, r_json):
    expected = r_json("set.seed(2); matrix(rnorm(6), nrow = 2)")
    np.testing.assert_allclose(open_stream(2).matrix(Normal(6), 2), expected)
    expected = np.random.default_rng(2).normal(size=(2, 3))
    assert np.array_equal(open_stream(2, "numpy").matrix(Normal(6), 2), expected)


@pytest.mark.parametrize("size", [0, -5, 2.5])
def test_invalid_size_error_names_the_draw(open_stream, size):
    with pytest.raises(ValueError, match="the size of noise"):
        open_stream(1).draw(Normal(size), "noise")


def test_budget_is_checked_before_drawing(open_stream):
    with pytest.raises(DrawBudgetExceededError):
        open_stream(1, budget=1000).draw(Normal(10**12))


def test_a_repeated_step_draws_once(open_stream):
    stream = open_stream(1, replications=2)
    stream.draw(Normal(2))
    with pytest.raises(ValueError, match="draws once"):
        stream.draw(Normal(2))


def test_folds_are_not_repeated_since_random_state_would_give_the_same_ones(open_stream):
    with pytest.raises(ValueError, match="use Sample"):
        open_stream(1, replications=2).draw(Folds(10, 2))


@pytest.mark.parametrize("draw", [Normal(1), Uniform(1)])
def test_budget_counts_calls_as_well_as_values(open_stream, draw):
    stream = open_stream(1, budget=100_000)
    with pytest.raises(DrawBudgetExceededError):
        for _ in range(1000):
            stream.draw(draw)
