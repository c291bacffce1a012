"""The `stream` argument of a data step, which supplies all of a solution's random values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reference.data import Array
from reference.execution.routes import Route, RouteChooser
from reference.rng.distributions import Distribution
from reference.rng.draw_cache import DrawBlock, DrawCache, StreamPosition

# Cost is measured in draws, not seconds, so that a diagnosis is the same on every machine.
_CALL_COST = 200  # Each call to the generator in a loop.
_BLOCK_COST = 500  # Each block, however few values it has.
_SEEDING_COST = 5000


class DrawBudgetExceededError(Exception):
    """A step would make more draws than its budget allows."""


class DrawRequest(NamedTuple):
    """Named draws, made once or once in each replication.

    `replications` is None outside a repeated step. With `any_order`, the route sets their order.
    """

    distributions: dict[str, Distribution]
    replications: int | None
    any_order: bool


type DrawHandler = Callable[[Draws, DrawRequest], list[Array]]


class Draws(RouteChooser):
    """A data step's handle on the random stream, which draws as the route specifies.

    In a repeated step, every returned array has a leading axis that indexes the replications.

    Attributes:
        position: The current position in the stream.
        handler: Supplies the values for each request.
        requests: The requests made so far.
        cost: The budget used so far, in draws.
    """

    def __init__(
        self,
        draw_cache: DrawCache,
        route: Route,
        position: StreamPosition,
        replications: int | None,
        handler: DrawHandler,
        budget: float = math.inf,
    ) -> None:
        super().__init__(route)
        self.position = position
        self.requests: list[DrawRequest] = []
        self.cost = 0
        self._draw_cache, self._replications = draw_cache, replications
        self.handler, self._budget = handler, budget

    def draw(self, distribution: Distribution, name: str = "the values") -> Array:
        """Draw from `distribution`. Feedback refers to the draw by `name`."""
        return self._submit_request({name: distribution}, any_order=False)[0]

    def matrix(self, distribution: Distribution, rows: int, name: str = "the matrix") -> Array:
        """Draw a matrix with `rows` rows, filled by column in R and by row in NumPy."""
        values = self.draw(distribution, name)
        if self.generator == "r":
            by_column = values.reshape(*values.shape[:-1], -1, rows)
            # Selecting rows is several times faster in row-major order.
            return np.ascontiguousarray(by_column.swapaxes(-1, -2))
        return values.reshape(*values.shape[:-1], rows, -1)

    def in_order(self, **distributions: Distribution) -> list[Array]:
        """Make named draws in the order given."""
        return self._submit_request(distributions, any_order=False)

    def in_any_order(self, **distributions: Distribution) -> list[Array]:
        """Make named draws that a student may make in this order, in reverse or row by row."""
        return self._submit_request(distributions, any_order=len(distributions) > 1)

    def handle_request(self, request: DrawRequest) -> list[Array]:
        """Draw one array for each distribution of `request`, in the route's order and batching."""
        distributions = list(request.distributions.values())
        repetitions = request.replications or 1
        elementwise = all(draw.elementwise for draw in distributions)
        draw_order = self._choose_order(request, elementwise)
        batching = "loop"
        if request.replications and elementwise and draw_order != "row-by-row":
            batching = self._choose_batching(distributions)

        standard_draws = [draw.to_standard() for draw in distributions]
        if draw_order == "reversed":
            columns = self._read_batched(standard_draws[::-1], repetitions, batching)[::-1]
        elif draw_order == "row-by-row":
            single_draws = [replace(draw, size=min(draw.size, 1)) for draw in standard_draws]
            rows = self.read_standard(single_draws, repetitions * distributions[0].size)
            columns = [column.reshape(repetitions, -1) for column in rows]
        else:
            columns = self._read_batched(standard_draws, repetitions, batching)
        return [
            draw.scale_values(column if request.replications else column[0])
            for draw, column in zip(distributions, columns, strict=True)
        ]

    def read_standard(
        self, standard_draws: Sequence[Distribution], repetitions: int
    ) -> list[Array]:
        """Make `standard_draws` in a loop, ignoring the route's options, and advance the stream.

        Returns:
            One array for each draw, with one row for each of the `repetitions`.

        Raises:
            DrawBudgetExceededError: Before drawing, if the loop would exceed the budget.
        """
        block = DrawBlock(tuple(standard_draws), repetitions)
        call_count = 0 if block.is_vectorizable else repetitions * len(standard_draws)
        self._add_cost(_BLOCK_COST + block.size + _CALL_COST * call_count)
        columns, self.position = self._draw_cache.read_block(self.position, block)
        return columns

    def reseed(self, seed: int) -> None:
        """Restart the stream from `seed`."""
        self._add_cost(_SEEDING_COST)
        self.position = StreamPosition(self.generator, seed)

    def _submit_request(
        self, distributions: dict[str, Distribution], any_order: bool
    ) -> list[Array]:
        if self._replications and self.requests:
            raise ValueError("a repeated step draws once: list all of its draws in one call")
        for name, draw in distributions.items():
            if not isinstance(draw.size, int) or draw.size < 1:
                raise ValueError(f"the size of {name} must be a positive integer, got {draw.size}")
            if self._replications and not draw.repeatable:
                raise ValueError(f"{name} can't be drawn in a repeated step; use Sample")
        resolved_distributions = {
            name: draw.resolve_route(self.generator, self.choose)
            for name, draw in distributions.items()
        }
        request = DrawRequest(resolved_distributions, self._replications, any_order)
        self.requests.append(request)
        return self.handler(self, request)

    def _choose_order(self, request: DrawRequest, elementwise: bool) -> str:
        if not request.any_order:
            return "given"
        last_first = f"{next(reversed(request.distributions))}-first"
        draws = request.distributions.values()
        has_rows = (
            elementwise
            and len({draw.size for draw in draws}) == 1
            and not any(draw.skips_some_values for draw in draws)
        )
        alternatives = [last_first, "row-by-row"] if has_rows else [last_first]
        draw_order = self.choose("given", *alternatives)
        return "reversed" if draw_order == last_first else draw_order

    def _choose_batching(self, distributions: list[Distribution]) -> str:
        if len(distributions) > 1:
            return self.choose("loop", "at-once", Distribution.transposed_option)
        # A single draw gives the same values in a loop as in one call, so "at-once" is no fork.
        return self.choose("loop", distributions[0].transposed_option)

    def _read_batched(
        self, standard_draws: list[Distribution], repetitions: int, batching: str
    ) -> list[Array]:
        if batching == "loop":
            return self.read_standard(standard_draws, repetitions)
        combined_draws = [replace(draw, size=draw.size * repetitions) for draw in standard_draws]
        columns = self.read_standard(combined_draws, 1)
        if batching == "at-once":
            return [column.reshape(repetitions, -1) for column in columns]
        return [column.reshape(-1, repetitions).T for column in columns]

    def _add_cost(self, cost: int) -> None:
        self.cost += cost
        if self.cost > self._budget:
            raise DrawBudgetExceededError(f"cost must be <= {self._budget} draws, got {self.cost}")
