"""The chance of guessing each part's answer, estimated from answer keys on unrelated seeds.

The guesser is assumed to know the distribution of the answer key, and to aim at its mode.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import fmean

from reference.answer_types import AnswerType, AnswerValues, Choice, Counts, NumericType
from reference.execution.runner import AnswerKey
from reference.steps import Part
from seedgrade.grading.parsing.answers import compute_accepted_range
from seedgrade.grading.parsing.numbers import MIN_SIGNIFICANT_DIGITS
from seedgrade.grading.precision import round_to_digits
from seedgrade.grading.range_types import RangeType

MAX_GUESS_CHANCE = 0.01
# R prints seven digits by default, and the minimum relative tolerance makes an eighth useless.
MAX_REQUIRED_DIGITS = 7
_DIGIT_COUNTS = range(MIN_SIGNIFICANT_DIGITS, MAX_REQUIRED_DIGITS + 1)
# A further digit is not required unless it divides the chance by more than this.
_MIN_DIGIT_GAIN = 1.5
_RELATIVE_ROUNDING_ERROR = 1e-9
_MAX_GRID_DENOMINATOR = 10**6
_GRID_TOLERANCE = 1e-13
_MAX_CONCLUSIVE_CHANCE = 1e-5


# The field names are stored JSON: see `courses.domain.stored_formats`.
@dataclass(frozen=True)
class Guessability:
    """How well one attempt can guess a part whose answer depends on the seeds.

    Attributes:
        expected_credit: The expected fraction of the seed-dependent values that one guess gets
            right on the default route, with continuous values sent in full.
        full_match_chance: The chance that such a guess gets all of the values right.
        continuous: For each value, whether more digits make it harder to guess.
        chance_by_digits: For three digits and upwards, the chance that one guess matches any
            continuous value on any route. Empty if no value is continuous.
        option_count: The number of options of a choice, or 0 for another answer type.
        route_count: The number of distinct answers that the routes give.
    """

    expected_credit: float
    full_match_chance: float
    continuous: tuple[bool, ...] = ()
    chance_by_digits: tuple[float, ...] = ()
    option_count: int = 0
    route_count: int = 1

    def compute_required_digits(self, attempt_count: int | None) -> int | None:
        """Return the digits that keep `attempt_count` guesses under `MAX_GUESS_CHANCE`.

        If no number of digits does, or `attempt_count` is None for unlimited, the result is the
        number past which digits stop helping. It is None if no value is continuous.
        """
        if not self.chance_by_digits:
            return None
        target = MAX_GUESS_CHANCE / attempt_count if attempt_count else 0.0
        target = max(target, _MIN_DIGIT_GAIN * self.chance_by_digits[-1])
        chances = zip(_DIGIT_COUNTS, self.chance_by_digits, strict=True)
        return next(digits for digits, chance in chances if chance <= target)


def estimate_guessability(
    parts: Sequence[Part], sampled_keys: Sequence[AnswerKey], route_keys: Sequence[AnswerKey]
) -> dict[str, Guessability]:
    """Return the guessability by part id, omitting parts whose answer is the same for everybody.

    A choice that is computed from seeded data is included, even if one option always wins.

    Args:
        parts: The parts that have an answer key.
        sampled_keys: The default route's answer keys on unrelated seeds.
        route_keys: Every route's answer key on one set of seeds.
    """
    estimates = {}
    for part in parts:
        if not part.step.seeded or isinstance(part.kind, RangeType):
            continue
        rows = [answer_key[part.id] for answer_key in sampled_keys]
        columns = list(zip(*rows, strict=True))
        route_count = len({answer_key[part.id] for answer_key in route_keys})
        if isinstance(part.kind, Choice):
            chance = _compute_mode_frequency(rows)
            estimate = Guessability(chance, chance, option_count=len(part.kind.options))
        elif all(map(is_constant, columns)):
            continue
        elif isinstance(part.kind, Counts):
            estimate = _estimate_counts(part.kind, rows)
        else:
            assert isinstance(part.kind, NumericType)
            estimate = _estimate_numbers(part.kind, columns, route_count)
        estimates[part.id] = replace(estimate, route_count=route_count)
    return estimates


def can_show_computation(estimates: Iterable[Guessability]) -> bool:
    """Return whether correct answers to these parts would be far too improbable to be guesses.

    If not, no evidence of computation or of a route can be demanded of a student.
    """
    chance = 1.0
    for estimate in estimates:
        if any(estimate.continuous):
            return True
        if not estimate.option_count:
            chance *= estimate.full_match_chance
    return chance < _MAX_CONCLUSIVE_CHANCE


def is_constant(samples: AnswerValues) -> bool:
    """Return whether `samples` are all equal, up to rounding error."""
    return math.isclose(min(samples), max(samples), rel_tol=_RELATIVE_ROUNDING_ERROR)


def is_short(value: float) -> bool:
    """Return whether `value` is exact in six significant digits."""
    return math.isclose(float(f"{value:.6g}"), value, rel_tol=_GRID_TOLERANCE)


def _estimate_counts(answer_type: Counts, rows: list[AnswerValues]) -> Guessability:
    columns = zip(*rows, strict=True)
    chances = sorted(_estimate_match_chance(answer_type, column, 1.0) for column in columns)
    if is_constant(tuple(map(sum, rows))):
        del chances[0]  # The other counts determine one count; the most variable is assumed.
    chance = max(math.prod(chances), _compute_repeat_frequency(rows))
    return Guessability(chance, chance)


def _estimate_numbers(
    answer_type: NumericType, columns: list[AnswerValues], route_count: int
) -> Guessability:
    chances, continuous_columns, continuous = [], [], []
    for column in columns:
        grid_step = _find_grid_step(column)
        # No more digits can be required of an answer key that may itself be short.
        has_short_value = any(value and is_short(value) for value in column)
        is_continuous = not (answer_type.has_tolerance or grid_step or has_short_value)
        continuous.append(is_continuous and not is_constant(column))
        if is_constant(column):
            continue
        if is_continuous:
            continuous_columns.append(column)
        digits = MAX_REQUIRED_DIGITS if is_continuous else MIN_SIGNIFICANT_DIGITS
        chance = _estimate_match_chance(answer_type, column, grid_step, digits)
        chances.append(max(chance, _compute_repeat_frequency(column)))
    chance_by_digits = tuple(
        route_count
        * sum(_estimate_match_chance(answer_type, c, 0.0, digits) for c in continuous_columns)
        for digits in _DIGIT_COUNTS
        if continuous_columns
    )
    return Guessability(fmean(chances), math.prod(chances), tuple(continuous), chance_by_digits)


def _estimate_match_chance(
    answer_type: AnswerType,
    samples: AnswerValues,
    grid_step: float,
    digits: int = MIN_SIGNIFICANT_DIGITS,
) -> float:
    """Estimate the highest chance that one guess of `digits` digits matches a new sample.

    The density is that of the densest run of half of the sorted samples, which outliers and skew
    do not lower.
    """
    values = sorted(samples)
    run_length = len(values) // 2
    chance = 0.0
    for low, high in zip(values, values[run_length:], strict=False):
        width = grid_step
        if isinstance(answer_type, NumericType):
            guess = round_to_digits((abs(low) + abs(high)) / 2, digits)
            start, stop = compute_accepted_range(answer_type, guess)
            width = stop - start
            if grid_step:
                width = grid_step * max(1, round(width / grid_step))
        span = high - low + grid_step
        chance = max(chance, run_length / len(values) * width / span if span else 1.0)
    return min(chance, 1.0)


def _compute_mode_frequency(samples: Sequence[object]) -> float:
    return max(Counter(samples).values()) / len(samples)


def _compute_repeat_frequency(samples: Sequence[object]) -> float:
    """Return the mode's frequency if it is too high to be a coincidence of sampling, else 0."""
    frequency = _compute_mode_frequency(samples)
    return frequency if frequency >= 1 / 3 else 0.0


def _find_grid_step(samples: AnswerValues) -> float:
    """Return the spacing of the fractions that `samples` lie on, as rates do, or 0 if none."""
    fractions = [Fraction(value).limit_denominator(_MAX_GRID_DENOMINATOR) for value in samples]
    denominator = math.lcm(*(fraction.denominator for fraction in fractions))
    is_on_grid = denominator <= _MAX_GRID_DENOMINATOR and all(
        math.isclose(fraction, value, rel_tol=_GRID_TOLERANCE)
        for fraction, value in zip(fractions, samples, strict=True)
    )
    if not is_on_grid:
        return 0.0
    offsets = (int((fraction - fractions[0]) * denominator) for fraction in fractions)
    return math.gcd(*offsets) / denominator
