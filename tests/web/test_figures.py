"""Rendering of a worked solution's figures."""

import numpy as np
import pytest
from scipy.stats import gaussian_kde

from reference import Figure
from seedgrade.web.figures import estimate_densities, render_figure


def test_density_matches_scipy_and_grid_excludes_outlier():
    sample = np.random.default_rng(1).uniform(size=200)
    grid, (curve,) = estimate_densities([sample])
    bandwidth = 0.9 * sample.std() * 200**-0.2
    assert curve == pytest.approx(gaussian_kde(sample, bandwidth / sample.std(ddof=1))(grid))
    assert estimate_densities([np.append(sample, 1e6)])[0].max() < 3


def test_constant_and_large_samples_are_rendered():
    points = np.random.default_rng(1).normal(size=(2, 20_000))
    constant_figure = render_figure(
        Figure("Flat", "x", "density", densities={"all": np.full(50, 2.0)})
    )
    assert "Half of the values for all lie between 2 and 2." in constant_figure.description
    assert len(render_figure(Figure("Many", "x", "y", points={"rows": points})).data_url) < 500_000
