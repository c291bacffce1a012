"""The probability of a chance match, estimated from how answer keys vary over random seeds.

A column is one value of the answer key, numbered across all parts. Surprisal is the negative
natural logarithm of a probability.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from statistics import fmean, median_low

import numpy as np

from reference.answer_types import AnswerValues, Choice, Counts
from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.diagnosis.recurring_answers import find_recurring_answers
from seedgrade.grading.parsing.answers import ParsedAnswer

SIGNIFICANT_SURPRISAL = -math.log(0.01)  # A chance match has a probability of under 1%.
_MAX_PREDICTORS = 2
_MIN_VALUES_FOR_RESOLUTION = 4  # Fewer values often lie on a grid by chance.
_SQRT_TWO_PI = math.sqrt(2 * math.pi)
_MAD_TO_SD = 1.4826
_SINGLE_LABEL_PROBABILITY = 0.1  # Many different slips give one label all of the counts.
_RELATIVE_ROUNDING_ERROR = 1e-9
_MIN_PROBABILITY = 1e-12

# A column, the width of the interval within which it was matched, and a lower bound on the
# probability of that match. With a width of 0, the bound is the probability. It is a plain tuple
# because a NamedTuple takes several times as long to create. A negative column stands for a group
# of recurring answers, which counts once.
ColumnMatch = tuple[int, float, float]


class ChanceModel:
    """Estimates the probability that unrelated work matches given values.

    The estimate is conservative: it assumes that each value lies at the mode of its column.

    Attributes:
        sampled_keys: The answer keys for random seeds, on which the model is fitted.
        part_columns: The column indexes by part id.

    A part that no seed changes, such as one on supplied data, has no variation to fit. Its entry
    in `slip_results` shows instead how far wrong answers lie from the key.
    """

    def __init__(
        self, sampled_keys: list[AnswerKey], slip_results: Mapping[str, Sequence[AnswerValues]]
    ) -> None:
        self.sampled_keys = sampled_keys
        self._sample_count = len(sampled_keys)
        self.part_columns: dict[str, tuple[int, ...]] = {}
        columns: list[AnswerValues] = []
        for part_id, values in sampled_keys[0].items():
            self.part_columns[part_id] = tuple(range(len(columns), len(columns) + len(values)))
            columns += zip(*(answer_key[part_id] for answer_key in sampled_keys), strict=True)
        self._columns = columns
        samples = np.array(columns, dtype=float).reshape(-1, self._sample_count)
        self._deviations = samples - samples.mean(axis=1, keepdims=True)
        # A column that is far from zero varies in proportion to its magnitude; others get 0.
        self._magnitudes = [abs(s.mean()) if abs(s.mean()) > 3 * s.std() else 0.0 for s in samples]
        self._resolutions = [_compute_resolution(column) for column in columns]
        continuous_ids = [
            part_id
            for part_id, part_columns in self.part_columns.items()
            if any(len(set(columns[c])) > 1 and not self._resolutions[c] for c in part_columns)
        ]
        self._recurring_answers = find_recurring_answers(sampled_keys, continuous_ids)
        self._slip_spreads: dict[int, float] = {}
        for part_id, rows in slip_results.items():
            for column, results in zip(
                self.part_columns[part_id], zip(*rows, strict=True), strict=True
            ):
                self._fit_constant_column(column, results)
        self._get_residual_sd = lru_cache(maxsize=20_000)(self._compute_residual_sd)

    def get_resolutions(self, part: Part) -> list[float]:
        """Return the grid spacing of each value of `part`, or 0 where it is continuous."""
        return [self._resolutions[column] for column in self.part_columns[part.id]]

    def match_columns(
        self,
        part: Part,
        answer: ParsedAnswer,
        candidate: AnswerValues,
        expected: AnswerValues | None = None,
    ) -> Sequence[ColumnMatch]:
        """Return an entry for each column in which `answer` matches the `candidate` values.

        If `expected`, the part's correct values, is given, a match close to it counts for less,
        because it may be a typing error.
        """
        first_column = self.part_columns[part.id][0]
        if isinstance(part.kind, Choice):
            frequency = self._columns[first_column].count(candidate[0]) / self._sample_count
            return [(first_column, 0, max(frequency, 1 / len(part.kind.options)))]
        recurring = self._recurring_answers.get(part.id)
        if recurring and (probability := recurring.estimate_probability(candidate)):
            return (
                [(-1 - recurring.group, 0, probability)]
                if any(answer.compare_values(candidate))
                else []
            )
        if isinstance(part.kind, Counts):
            if answer.values != candidate:
                return []
            return _match_count_columns(first_column, candidate, expected)
        matches = []
        for index, value in enumerate(candidate):
            submitted, (low, high) = answer.values[index], answer.ranges[index]
            # Zero is no evidence: many slips give it, and so does a student who has no answer.
            if not (low <= value <= high and value and isinstance(submitted, float)):
                continue
            column, magnitude = first_column + index, abs(value)
            width = max(answer.units[index], _RELATIVE_ROUNDING_ERROR * magnitude)
            if abs(submitted - value) > width:  # It matches by tolerance, not digit for digit.
                width = high - low
            width = max(width, self._resolutions[column])
            min_probability = 0.0
            if expected:
                min_probability = _compute_typo_probability(width, value, expected[index])
                if self._magnitudes[column]:
                    width *= self._magnitudes[column] / magnitude
            matches.append((column, width, min_probability))
        return matches

    def compute_surprisal(
        self, matches: Iterable[ColumnMatch], known_columns: tuple[int, ...] = ()
    ) -> float:
        """Return the surprisal of `matches` occurring by chance, conditional on `known_columns`.

        The probability itself would underflow a float.
        """
        surprisal, counted_groups = 0.0, set()
        for column, width, probability in matches:
            if column < 0:
                if column in counted_groups:
                    continue
                counted_groups.add(column)
            if width:
                # The reciprocal of the normal density at its mode.
                span = self._get_residual_sd(column, known_columns) * _SQRT_TWO_PI
                if width < span:
                    probability = max(probability, width / span, _MIN_PROBABILITY)
                else:
                    probability = 1.0
                known_columns += (column,)
            surprisal -= math.log(probability)
        return surprisal

    def _fit_constant_column(self, column: int, results: AnswerValues) -> None:
        expected = self._columns[column][0]
        wrong_values = {value for value in results if not math.isclose(value, expected)}
        if not wrong_values:
            return
        self._slip_spreads[column] = median_low(abs(value - expected) for value in wrong_values)
        self._magnitudes[column] = 0.0
        if len(wrong_values) >= _MIN_VALUES_FOR_RESOLUTION:
            self._resolutions[column] = _compute_resolution((expected, *wrong_values))
        if float(expected).is_integer():
            self._resolutions[column] = max(self._resolutions[column], 1.0)

    def _compute_residual_sd(self, column: int, known_columns: tuple[int, ...]) -> float:
        """Return the sd of `column` after forward-selection regression on `known_columns`."""
        if column in self._slip_spreads:
            return self._slip_spreads[column]
        residuals = self._deviations[column]
        predictors = self._deviations[sorted(known_columns)]
        predictor_count = min(_MAX_PREDICTORS, len(predictors))
        for _ in range(predictor_count):
            squared_norms = np.vecdot(predictors, predictors) + 1e-300
            best_index = np.argmax((predictors @ residuals) ** 2 / squared_norms)
            direction = predictors[best_index] / math.sqrt(squared_norms[best_index])
            residuals = residuals - (residuals @ direction) * direction
            predictors = predictors - np.outer(predictors @ direction, direction)
        # The median absolute deviation gives the smaller estimate when there are outliers.
        robust_sd = _MAD_TO_SD * np.median(np.abs(residuals - np.median(residuals)))
        sd = float(min(robust_sd, residuals.std()))
        min_sd = _RELATIVE_ROUNDING_ERROR * max(map(abs, self._columns[column]))
        degrees_of_freedom = self._sample_count - 1 - predictor_count
        return sd * self._sample_count / degrees_of_freedom if sd > min_sd else 0.0


@lru_cache(maxsize=4096)
def _match_count_columns(
    first_column: int, counts: AnswerValues, expected: AnswerValues | None
) -> Sequence[ColumnMatch]:
    if max(counts) >= sum(counts) - 1:
        return [(first_column, 0, _SINGLE_LABEL_PROBABILITY)]
    matches = []
    for index, count in enumerate(counts[:-1]):  # The other counts determine the last.
        probability = _compute_typo_probability(1.0, count, expected[index]) if expected else 0.0
        matches.append((first_column + index, 1.0, probability))
    return matches


def _compute_typo_probability(width: float, value: float, expected: float) -> float:
    return width / (3 * abs(value - expected) + width)


def _compute_resolution(samples: AnswerValues) -> float:
    """Return the grid spacing of a discrete column such as an error rate, or 0 if continuous.

    More digits cannot make a match narrower than this spacing. A rate with a random denominator,
    such as a sampler's acceptance rate, has its reciprocal on a grid.
    """
    if spacing := _find_grid_spacing(samples):
        return spacing
    if min(samples) <= 0 or len(set(samples)) < _MIN_VALUES_FOR_RESOLUTION:
        return 0.0
    return _find_grid_spacing(tuple(1 / value for value in samples)) * fmean(samples) ** 2


def _find_grid_spacing(samples: AnswerValues) -> float:
    gaps = np.diff(sorted(set(samples)))
    if not len(gaps):
        return 0.0
    is_on_grid = any(
        np.allclose(steps := gaps * divisor / gaps.min(), steps.round(), rtol=0, atol=1e-6)
        for divisor in (1, 2, 3)
    )
    return float(gaps.min()) if is_on_grid else 0.0
