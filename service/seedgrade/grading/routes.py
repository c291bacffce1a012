"""Selection of the route, the legitimate way of doing the homework, that a submission took.

Routes are identified by their index in `RouteKeys.routes`; the default route has index 0.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

from reference.answer_types import Counts
from reference.execution.routes import Route
from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.diagnosis.chance_model import SIGNIFICANT_SURPRISAL, ChanceModel, ColumnMatch
from seedgrade.grading.parsing.answers import ParsedAnswer

# Real work rarely matches only some of a part's labels, and chance matches often do. This entry
# multiplies the probability of a chance match by 300.
_PARTIAL_MATCH_PENALTY: ColumnMatch = (0, 0, 300)

# A part, and the indexes of the routes that match one of its numbers or all of its counts.
RouteMatch = tuple[Part, Sequence[int]]

# A value's index in its part (`None` for all counts together), its value on every route in
# ascending order, and the route indexes in the same order.
_SortedColumn = tuple[int | None, list[Any], tuple[int, ...]]


class RouteKeys:
    """The answer keys of all routes for one set of seeds, indexed for range queries.

    Attributes:
        by_route: The answer keys by route.
        routes: The routes, by index.
        route_names: Their names.
        answer_keys: The answer keys, by route index.
        priors: Each route's prior weight, relative to the default route.
        log_priors: The logarithms of `priors`.
        base_routes: For each route, the first route with the same generator, which has no options.
        routes_by_prior: The route indexes in descending order of prior.
        canonical_routes: For each part and route, the first route with the same values.
    """

    def __init__(self, by_route: dict[Route, AnswerKey], parts: tuple[Part, ...]) -> None:
        self.by_route = by_route
        self.routes = list(by_route)
        self.route_names = [route.name for route in self.routes]
        self.answer_keys = list(by_route.values())
        self.priors = [route.prior for route in self.routes]
        self.log_priors = [math.log(prior) for prior in self.priors]
        generators = [route.generator for route in self.routes]
        self.base_routes = [generators.index(generator) for generator in generators]
        self.routes_by_prior = sorted(range(len(by_route)), key=lambda index: -self.priors[index])
        self.canonical_routes: dict[Part, list[int]] = {}
        self._sorted_columns: dict[Part, list[_SortedColumn]] = {}
        for part in parts:
            rows = [answer_key[part.id] for answer_key in self.answer_keys]
            self.canonical_routes[part] = [rows.index(row) for row in rows]
            if len(set(rows)) == 1:
                continue
            if isinstance(part.kind, Counts):
                self._sorted_columns[part] = [_sort_column(None, rows)]
            else:
                columns = enumerate(zip(*rows, strict=True))
                self._sorted_columns[part] = [_sort_column(i, column) for i, column in columns]

    def match_routes(self, answers: Mapping[Part, ParsedAnswer]) -> list[RouteMatch]:
        """Find the routes that match each submitted value, in parts that differ between routes."""
        matches: list[RouteMatch] = []
        low: Any
        high: Any
        for part, answer in answers.items():
            for value_index, values, route_indexes in self._sorted_columns.get(part, ()):
                if value_index is None:
                    low = high = answer.values
                elif answer.values[value_index] is None:
                    continue
                else:
                    low, high = answer.ranges[value_index]
                start, stop = bisect_left(values, low), bisect_right(values, high)
                matches.append((part, route_indexes[start:stop]))
        return matches


def _sort_column(value_index: int | None, values: Sequence[Any]) -> _SortedColumn:
    route_indexes = tuple(sorted(range(len(values)), key=values.__getitem__))
    return value_index, [values[index] for index in route_indexes], route_indexes


def find_consistent_route(route_keys: RouteKeys, matches: list[RouteMatch]) -> int | None:
    """Return the route with the highest prior that is in all `matches`, or `None`.

    A part that is submitted alone is therefore correct if it is correct on any route.
    """
    candidates = set(matches[0][1] if matches else route_keys.routes_by_prior)
    for _, matching_routes in matches:
        candidates.intersection_update(matching_routes)
        if not candidates:
            return None
    return min(candidates, key=route_keys.routes_by_prior.index)


def compute_route_weights(
    route_keys: RouteKeys,
    answers: Mapping[Part, ParsedAnswer],
    matches: list[RouteMatch],
    chance_model: ChanceModel,
) -> list[float]:
    """Return each route's log prior plus the surprisal of the values that match it."""
    # By part, the routes that match any of its submitted values, and those that match all.
    matching_any: dict[Part, set[int]] = {}
    matching_all: dict[Part, set[int]] = {}
    for part, matching_routes in matches:
        if part in matching_any:
            matching_any[part].update(matching_routes)
            matching_all[part].intersection_update(matching_routes)
        else:
            matching_any[part], matching_all[part] = set(matching_routes), set(matching_routes)
    columns_by_route: dict[int, list[ColumnMatch]] = {}
    for part, route_indexes in matching_any.items():
        canonical_routes = route_keys.canonical_routes[part]
        columns_by_canonical: dict[int, Sequence[ColumnMatch]] = {}
        for route_index in route_indexes:
            canonical_index = canonical_routes[route_index]
            columns = columns_by_canonical.get(canonical_index)
            if columns is None:
                values = route_keys.answer_keys[route_index][part.id]
                columns = chance_model.match_columns(part, answers[part], values)
                if route_index not in matching_all[part]:
                    columns = _penalize_partial_match(columns, chance_model)
                columns_by_canonical[canonical_index] = columns
            if columns:
                columns_by_route.setdefault(route_index, []).extend(columns)
    weights = route_keys.log_priors.copy()
    for route_index, route_columns in columns_by_route.items():
        weights[route_index] += chance_model.compute_surprisal(route_columns)
    return weights


def _penalize_partial_match(
    columns: Sequence[ColumnMatch], chance_model: ChanceModel
) -> Sequence[ColumnMatch]:
    """Append the penalty to `columns`, or discard them if it outweighs their evidence."""
    penalized = [*columns, _PARTIAL_MATCH_PENALTY]
    return penalized if chance_model.compute_surprisal(penalized) > 0 else ()


def select_best_route(
    route_keys: RouteKeys, matches: list[RouteMatch], weights: list[float]
) -> int:
    """Select a route for a submission that is not correct on any.

    The choice is the default route, unless another route's weight is significantly higher. A route
    that matches wherever it differs from that choice is preferred in turn, so that a slip in one
    part cannot fail another part that would be correct if submitted alone.
    """
    max_weight = max(weights)
    selected = weights.index(max_weight) if max_weight - weights[0] > SIGNIFICANT_SURPRISAL else 0
    candidates: set[int] = set()
    for _, matching_routes in matches:
        if selected not in matching_routes:
            candidates.update(matching_routes)
    for part, matching_routes in matches:
        if not candidates:
            break
        canonical_routes = route_keys.canonical_routes[part]
        candidates = {
            index
            for index in candidates
            if index in matching_routes or canonical_routes[index] == canonical_routes[selected]
        }
    return min(candidates, key=route_keys.routes_by_prior.index) if candidates else selected
