"""K nearest neighbours, by Euclidean distance."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from reference.data import Array, Data
from reference.rng.draws import Draws

# class::knn may count as tied any squared distance within this factor of the Kth smallest.
_TIE_FACTOR = 1 + 1.0001e-4
_MAX_RANDOM_VOTES = 8  # Each one doubles the number of routes.
_MAX_DISTANCES_PER_CHUNK = 250_000


def knn_mean(train: Data, x: Array, ks: Sequence[int]) -> Array:
    """Return the mean response of the K rows nearest to each `x`, with a row for each K."""
    totals, _ = _sum_neighbours(train, x, ks)
    return np.asarray(totals / np.array(ks)[:, None])


def knn_classify(stream: Draws, train: Data, x: Array, ks: Sequence[int]) -> Array:
    """Return the majority class, 0 or 1, at each `x`, with a row for each K.

    `class::knn` includes in the vote any neighbour that nearly ties with the Kth, and breaks a
    tied vote at random. Each such prediction forks R's route, so that both classes are accepted.

    Raises:
        ValueError: If a K is even or out of range, if a class is not 0 or 1, or if too many
            votes are tied.
    """
    _require_votes(train, ks)
    votes, near_tie_mask = _sum_neighbours(train, x, ks)
    classes: Array = 2 * votes > np.array(ks)[:, None]
    if not _has_random_votes(stream):
        return classes
    random_votes = [
        (k_index, row)
        for k_index, row in np.argwhere(near_tie_mask).tolist()
        if _is_random_vote(train, x[row], ks[k_index])
    ]
    if len(random_votes) > _MAX_RANDOM_VOTES:
        raise ValueError(
            f"class::knn would decide {len(random_votes)} votes at random; "
            f"the maximum is {_MAX_RANDOM_VOTES}"
        )
    for k_index, row in random_votes:
        option = f"tied-{ks[k_index]}nn-vote-at-{np.ravel(x[row])[0]:.6f}".replace("--", "-minus-")
        if stream.choose("nearest", option) == option:
            classes[k_index, row] = not classes[k_index, row]
    return classes


def knn_error(stream: Draws, train: Data, test: Data, ks: Sequence[int]) -> Array:
    """Return the fraction of `test` that is misclassified, for each K."""
    if train.x.ndim == 1 and not _has_random_votes(stream):
        return _count_errors_1d(train, test, tuple(ks)) / len(test)
    error_mask = knn_classify(stream, train, test.x, ks) != test.y.astype(bool)
    return np.array([np.count_nonzero(row) / len(test) for row in error_mask])


def _has_random_votes(stream: Draws) -> bool:
    return stream.generator == "r" and stream.needs_forks


def _require_votes(train: Data, ks: Sequence[int]) -> None:
    if any(k % 2 != 1 for k in ks):
        raise ValueError(f"each K in ks must be odd, got {ks}")
    if np.any((train.y != 0) & (train.y != 1)):
        raise ValueError(f"train.y must hold classes 0 and 1, got {np.unique(train.y)}")


def _require_neighbours(train: Data, ks: Sequence[int]) -> None:
    train.require_single("KNN")
    if not all(isinstance(k, int) and 0 < k <= len(train) for k in ks):
        raise ValueError(f"each K in ks must be an integer from 1 to {len(train)}, got {ks}")


def _count_errors_1d(train: Data, test: Data, ks: tuple[int, ...]) -> Array:
    """Count each K's errors from the few points at which its predicted class changes.

    The neighbours are a sliding window, as in `_sum_neighbours_1d`.
    """
    _require_votes(train, ks)
    _require_neighbours(train, ks)
    train_x, train_totals = _sort_classes(train)
    test_x, test_totals = _sort_classes(test)
    starts, stops, k_indices, last_windows = _list_windows(len(train), ks)
    classes = 2 * (train_totals[stops] - train_totals[starts]) > stops - starts
    changes = np.flatnonzero((classes[:-1] != classes[1:]) & (k_indices[:-1] == k_indices[1:]))
    below = test_x.searchsorted((train_x[starts[changes]] + train_x[stops[changes]]) / 2)
    # Start from the last window's class for every row, and correct the rows below each change.
    corrections = (below - 2 * test_totals[below]) * np.where(classes[changes], 1, -1)
    errors = np.where(classes[last_windows], len(test) - test_totals[-1], test_totals[-1])
    return np.asarray(errors + np.bincount(k_indices[changes], corrections, len(ks)))


def _sort_classes(data: Data) -> tuple[Array, Array]:
    """Return the sorted x, and the number of rows of class 1 before each index of it."""
    if _sort_classes not in data.cache:
        order = np.argsort(data.x)
        totals = np.zeros(len(data) + 1, dtype=np.intp)
        np.cumsum(data.y[order] != 0, out=totals[1:])
        data.cache[_sort_classes] = data.x[order], totals
    sorted_data: tuple[Array, Array] = data.cache[_sort_classes]
    return sorted_data


@lru_cache(maxsize=64)
def _list_windows(row_count: int, ks: tuple[int, ...]) -> tuple[Array, Array, Array, Array]:
    """Return the start, stop and K's index of every window of K rows, and each K's last window."""
    window_counts = row_count - np.array(ks) + 1
    starts = np.concatenate([np.arange(count) for count in window_counts])
    k_indices = np.repeat(np.arange(len(ks)), window_counts)
    return starts, starts + np.array(ks)[k_indices], k_indices, np.cumsum(window_counts) - 1


def _sum_neighbours(train: Data, x: Array, ks: Sequence[int]) -> tuple[Array, Array]:
    """Return the neighbours' total response for each K and x, and a mask of near ties.

    The mask is true where neighbour K + 1 is within `_TIE_FACTOR` of neighbour K.
    """
    _require_neighbours(train, ks)
    if train.x.ndim == 1:
        totals, near_tie_masks = zip(*_sum_neighbours_1d(train, x, ks), strict=True)
        return np.array(totals), np.array(near_tie_masks)
    chunk_size = max(1, _MAX_DISTANCES_PER_CHUNK // len(train))
    chunks = [
        _sum_neighbours_nd(train, x[start : start + chunk_size], ks)
        for start in range(0, len(x), chunk_size)
    ]
    totals, near_tie_masks = zip(*chunks, strict=True)
    return np.hstack(totals), np.hstack(near_tie_masks)


def _sum_neighbours_1d(train: Data, x: Array, ks: Sequence[int]) -> Iterator[tuple[Array, Array]]:
    """Yield each K's totals and near-tie mask, by a sliding window over prefix sums.

    With one predictor, the neighbours are a window of the sorted rows, which advances by one row
    each time that x passes the midpoint between its first row and the row after its last.
    """
    train_order, query_order = np.argsort(train.x), np.argsort(x)
    sorted_train, sorted_x = train.x[train_order], x[query_order]
    prefix_sums = np.concatenate([[0], np.cumsum(train.y[train_order])])
    ranks = np.empty(len(x), dtype=np.intp)
    ranks[query_order] = np.arange(len(x))
    for k in ks:
        midpoints: Array = (sorted_train[k:] + sorted_train[:-k]) / 2
        boundaries = np.concatenate([[0], sorted_x.searchsorted(midpoints), [len(x)]])
        totals = np.repeat(prefix_sums[k:] - prefix_sums[:-k], boundaries[1:] - boundaries[:-1])
        tie_radius: Array = (sorted_train[k:] - midpoints) * (_TIE_FACTOR - 1) / 2
        tie_starts = sorted_x.searchsorted(midpoints - tie_radius)
        tie_ends = sorted_x.searchsorted(midpoints + tie_radius, "right")
        near_tie_mask = np.zeros(len(x), dtype=bool)
        for index in np.flatnonzero(tie_ends > tie_starts):
            near_tie_mask[query_order[tie_starts[index] : tie_ends[index]]] = True
        yield totals[ranks], near_tie_mask


def _sum_neighbours_nd(train: Data, x: Array, ks: Sequence[int]) -> tuple[Array, Array]:
    distances = _compute_squared_distances(train, x)
    order = np.argsort(distances, axis=1)[:, : max(ks) + 1]
    nearest = np.column_stack([np.take_along_axis(distances, order, 1), np.full(len(x), np.inf)])
    kth_indices = np.array(ks) - 1
    totals = np.cumsum(train.y[order], axis=1)[:, kth_indices]
    return totals.T, (nearest[:, kth_indices + 1] <= nearest[:, kth_indices] * _TIE_FACTOR).T


def _is_random_vote(train: Data, x: Array, k: int) -> bool:
    """Return whether the nearly tied neighbours could cancel the majority of the `k` nearest."""
    distances = _compute_squared_distances(train, np.reshape(x, (1, -1)))[0]
    order = np.argsort(distances)
    voter_count = np.count_nonzero(distances <= distances[order[k - 1]] * _TIE_FACTOR)
    votes = train.y[order[:voter_count]]
    margin = 2 * int(votes[:k].sum()) - k
    minority_class = 1 if margin < 0 else 0
    return bool(np.count_nonzero(votes[k:] == minority_class) >= abs(margin))


def _compute_squared_distances(train: Data, x: Array) -> Array:
    rows = np.ascontiguousarray(train.x.reshape(len(train), -1))
    differences = (rows - point for point in np.ascontiguousarray(x))
    return np.array([np.vecdot(difference, difference) for difference in differences])
