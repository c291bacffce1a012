"""Grouping of answers to one part that are equal up to rounding."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable

from seedgrade.grading.parsing.answers import ParsedAnswer


def group_equal_answers[Item](
    items: Iterable[Item], get_answer: Callable[[Item], ParsedAnswer]
) -> list[list[Item]]:
    """Partition `items`, whose answers are to one computed part.

    A group starts with its most precise answer. The others omit the same labels, and would be
    correct if that answer were the answer key.
    """
    groups: dict[tuple[object, ...], list[Item]] = {}
    # The values of each group's first answer, sorted, for each set of answered labels.
    sorted_values: dict[tuple[int, ...], list[tuple[float, ...]]] = defaultdict(list)
    for item in sorted(items, key=lambda item: sum(get_answer(item).units)):
        answer = get_answer(item)
        indexes = tuple(index for index, value in enumerate(answer.values) if value is not None)
        values = tuple(float(answer.values[index] or 0) for index in indexes)
        if (indexes, values) not in groups:
            ranges = [answer.ranges[index] for index in indexes]
            if matching_values := _find_values_in_ranges(sorted_values[indexes], ranges):
                values = matching_values
            else:
                insort(sorted_values[indexes], values)
        groups.setdefault((indexes, values), []).append(item)
    return list(groups.values())


def _find_values_in_ranges(
    sorted_values: list[tuple[float, ...]], ranges: list[tuple[float, float]]
) -> tuple[float, ...] | None:
    start = bisect_left(sorted_values, ranges[0][0], key=lambda values: values[0])
    stop = bisect_right(sorted_values, ranges[0][1], key=lambda values: values[0])
    for values in sorted_values[start:stop]:
        if all(low <= value <= high for value, (low, high) in zip(values, ranges, strict=True)):
            return values
    return None
