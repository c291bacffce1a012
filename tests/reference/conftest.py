import numpy as np
import pytest

from reference import Data, Draws
from reference.execution.routes import Route
from reference.rng.draw_cache import DrawCache, StreamPosition


@pytest.fixture
def open_stream():
    """Return a factory for the `stream` argument that a data step receives."""

    def create_stream(seed, route="r", replications=None, **limits):
        route = Route.from_name(route)
        position = StreamPosition(route.generator, seed)
        return Draws(DrawCache(), route, position, replications, Draws.handle_request, **limits)

    return create_stream


@pytest.fixture(scope="session")
def curve_data(r_json):
    """Return R code that creates the data frame `d`, and the same rows as `Data`."""
    code = "set.seed(7); x <- runif(43); d <- data.frame(x, y = sin(6 * x) + rnorm(43, sd = 0.3));"
    columns = r_json(f"{code} as.list(d)")
    return code, Data(np.array(columns["x"]), np.array(columns["y"]))
