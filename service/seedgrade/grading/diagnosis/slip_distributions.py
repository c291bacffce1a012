"""The range of each slip's result for a part, predicted from the answer key on the same seeds."""

from collections.abc import Sequence

import numpy as np

from reference.answer_types import AnswerValues
from reference.data import Array

# The half-width of a prediction interval, in standard errors. Results have heavy tails.
_INTERVAL_WIDTH = 5.0
_MIN_LABELS_FOR_AN_OUTLIER = 3
_RELATIVE_ROUNDING_ERROR = 1e-9
_ABSOLUTE_ROUNDING_ERROR = 1e-12


class _Regression:
    """Simple linear regressions of every slip's every value on the answer key's same value."""

    def __init__(self, keys: Array, results: Array) -> None:
        self._sample_count = len(keys)
        self._key_means, self._result_means = keys.mean(axis=0), results.mean(axis=0)
        key_deviations = (keys - self._key_means)[:, None]
        result_deviations = results - self._result_means
        sum_of_squares = (key_deviations**2).sum(axis=0)
        is_constant = sum_of_squares <= (_RELATIVE_ROUNDING_ERROR * self._key_means) ** 2
        self._sum_of_squares = np.where(is_constant, np.inf, sum_of_squares)
        self._slopes = (key_deviations * result_deviations).sum(axis=0) / self._sum_of_squares
        residuals = result_deviations - self._slopes * key_deviations
        self._residual_sds = np.sqrt((residuals**2).sum(axis=0) / (self._sample_count - 2))

    def predict_interval(self, key: Array) -> tuple[Array, Array]:
        deviation = key - self._key_means
        leverage = 1 / self._sample_count + deviation**2 / self._sum_of_squares
        centre = self._result_means + self._slopes * deviation
        margin = _INTERVAL_WIDTH * self._residual_sds * np.sqrt(1 + leverage)
        return centre - margin, centre + margin


class SlipDistributions:
    """The distributions over seeds of a list of slips' results for one part.

    Args:
        keys: The part's correct values, by sample and label.
        results: The slips' values, by sample, slip and label, with NaN where a slip has none.
    """

    def __init__(self, keys: Array, results: Array) -> None:
        with np.errstate(all="ignore"):
            self._linear = _Regression(keys, results)
            self._logarithmic = _Regression(np.log(keys), np.log(results))

    def find_distant_slips(
        self,
        key: AnswerValues,
        ranges: Sequence[tuple[float, float]],
        resolutions: Sequence[float],
    ) -> list[bool]:
        """Return for each slip whether its result is too far from an answer to match it.

        A slip that had no result in some sample is never distant.

        Args:
            key: The part's correct values on the student's seeds.
            ranges: For each label, the interval of values that the answer matches.
            resolutions: For each label, the spacing of its values if they are discrete, or 0.
        """
        with np.errstate(all="ignore"):
            low, high = self._linear.predict_interval(np.array(key))
            log_low, log_high = self._logarithmic.predict_interval(np.log(key))
            # Positive values are often skewed, so an interval covers both scales' predictions.
            low = np.where(np.isnan(log_low), low, np.minimum(low, np.exp(log_low)))
            high = np.where(np.isnan(log_high), high, np.maximum(high, np.exp(log_high)))
            margin = 2 * np.array(resolutions) + _ABSOLUTE_ROUNDING_ERROR
            margin = margin + _RELATIVE_ROUNDING_ERROR * np.abs(low)
            answer_low, answer_high = np.array(ranges).T
            is_outside = (answer_high < low - margin) | (answer_low > high + margin)
        # Among several labels, one may be an outlier, as a high-degree fit's error often is.
        max_outliers = 1 if len(key) >= _MIN_LABELS_FOR_AN_OUTLIER else 0
        distant_flags: list[bool] = (is_outside.sum(axis=1) > max_outliers).tolist()
        return distant_flags
