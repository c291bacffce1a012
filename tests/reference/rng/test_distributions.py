import numpy as np
import pytest

from reference import Bernoulli, Normal, Uniform

PROBABILITIES = np.linspace(0.01, 0.99, 50)
MEANS = np.arange(50.0)


def draw_all_distributions(stream):
    distributions = [Bernoulli(50, p) for p in (0.2, 0.5, 0.9, PROBABILITIES)]
    return [
        stream.draw(draw) for draw in [*distributions, Uniform(50, -2, 5), Normal(50, MEANS, 3)]
    ]


@pytest.mark.parametrize("seed", [0, 611])
def test_draws_match_r(open_stream, r_json, seed):
    expected = r_json(f"""set.seed({seed})
        ps <- list(0.2, 0.5, 0.9, seq(0.01, 0.99, length.out = 50))
        c(lapply(ps, function(p) rbinom(50, 1, p)), list(runif(50, -2, 5), rnorm(50, 0:49, 3)))
    """)
    np.testing.assert_allclose(
        draw_all_distributions(open_stream(seed)), expected, rtol=0, atol=1e-12
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("route", "create_rng"),
    [("numpy", np.random.default_rng), ("numpy-legacy", np.random.RandomState)],
)
def test_draws_match_numpy(open_stream, seed, route, create_rng):
    rng = create_rng(seed)
    expected = [rng.binomial(1, p, 50) for p in (0.2, 0.5, 0.9, PROBABILITIES)]
    expected += [rng.uniform(-2, 5, 50), rng.normal(MEANS, 3)]
    np.testing.assert_allclose(
        draw_all_distributions(open_stream(seed, route)), expected, rtol=0, atol=1e-12
    )


@pytest.mark.parametrize("p", [0, 1, -0.3, 3.5])
def test_out_of_range_probability_is_rejected(open_stream, p):
    with pytest.raises(ValueError, match="between 0 and 1"):
        open_stream(1).draw(Bernoulli(5, p))


SDS = np.array([1.0, 0, 2, 0])


def draw_constants(stream):
    distributions = [Normal(4, 3, 0), Normal(2), Uniform(4, 2, 2), Normal(4, 1, SDS), Uniform(2)]
    return np.concatenate([stream.draw(draw) for draw in distributions])


def test_r_draws_nothing_for_a_constant_value(open_stream, r_json):
    expected = r_json("""set.seed(3)
        c(rnorm(4, 3, 0), rnorm(2), runif(4, 2, 2), rnorm(4, 1, c(1, 0, 2, 0)), runif(2))""")
    np.testing.assert_allclose(draw_constants(open_stream(3)), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("route", "create_rng"),
    [("numpy", np.random.default_rng), ("numpy-legacy", np.random.RandomState)],
)
def test_numpy_draws_for_a_constant_value(open_stream, route, create_rng):
    rng = create_rng(3)
    expected = [rng.normal(3, 0, 4), rng.normal(size=2), rng.uniform(2, 2, 4), rng.normal(1, SDS)]
    expected.append(rng.uniform(size=2))
    np.testing.assert_allclose(draw_constants(open_stream(3, route)), np.concatenate(expected))


def test_constant_values_in_replications_match_r_on_every_route(open_stream, r_json):
    x_by_route = {
        "r": "t(replicate(3, {x <- rnorm(4); rnorm(4, 5, 0); x}))",
        "r/noise-first": "t(replicate(3, {rnorm(4, 5, 0); rnorm(4)}))",
        "r/row-by-row": "t(replicate(3, replicate(4, c(rnorm(1), rnorm(1, 5, 0))[1])))",
        "r/at-once": "matrix(rnorm(12), 3, byrow = TRUE)",
        "r/at-once-transposed": "matrix(rnorm(12), 3)",
    }
    calls = ", ".join(f"{{set.seed(3); {code}}}" for code in x_by_route.values())
    for route, expected in zip(x_by_route, r_json(f"list({calls})"), strict=True):
        x, noise = open_stream(3, route, 3).in_any_order(x=Normal(4), noise=Normal(4, 5, 0))
        np.testing.assert_allclose(x, expected, atol=1e-12)
        assert noise.tolist() == [[5] * 4] * 3
