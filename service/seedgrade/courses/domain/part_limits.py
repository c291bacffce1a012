"""The attempts and digits that keep each part of an offering from being guessed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from seedgrade.courses.domain.policy import DEFAULT_MAX_ATTEMPTS, Policy
from seedgrade.grading.guessing import MAX_GUESS_CHANCE, Guessability, can_show_computation

# A part with few values gets the attempts at which guesses would earn this fraction of it...
_MAX_GUESSED_CREDIT = 0.25
# ...but enough for two slips and a correct answer.
_MIN_ATTEMPTS = 3
_MAX_COMPUTED_CHOICE_ATTEMPTS = 2
# Without evidence of computation, a second attempt is graded if two earn at most this fraction.
_MAX_UNVERIFIED_CREDIT = 0.05


@dataclass(frozen=True)
class PartLimits:
    """The limits on one part, before any extension.

    Attributes:
        attempts: The number of attempts, or None for no limit.
        digits: The significant digits that continuous values need, or None if there are none.
        has_few_values: Whether `attempts` is set by how easily the part is guessed. An attempt
            that a confirmed slip explains is then refunded, since it was no guess.
        unverified_attempts: How many of the attempts are graded while the student's answers show
            no evidence of computation. Later ones are withheld until they do. None means all.
    """

    attempts: int | None
    digits: int | None = None
    has_few_values: bool = False
    unverified_attempts: int | None = None


def compute_part_limits(
    policy: Policy,
    part_ids: Iterable[str],
    option_counts: Mapping[str, int],
    guessability: Mapping[str, Guessability],
) -> dict[str, PartLimits]:
    """Return the limits on each of the graded parts `part_ids`.

    Args:
        policy: The offering's policy. A limit that it sets for one part, or the absence of any
            limit, is applied as given.
        part_ids: The graded parts.
        option_counts: The number of options of each choice that is not computed from seeds.
        guessability: The estimates for the parts that depend on the seeds.
    """
    estimates = {part: guessability.get(part) for part in part_ids}
    can_verify = can_show_computation(filter(None, estimates.values()))
    limits = {}
    for part, estimate in estimates.items():
        attempts = policy.get_attempt_limit(part, option_counts.get(part))
        if estimate is None:
            limits[part] = PartLimits(attempts)
        elif attempts is None or part in policy.part_attempts or not _has_few_values(estimate):
            limits[part] = PartLimits(attempts, estimate.compute_required_digits(attempts))
        else:
            limits[part] = _limit_few_valued_part(estimate, attempts, can_verify)
    return limits


def _has_few_values(estimate: Guessability) -> bool:
    return estimate.expected_credit * DEFAULT_MAX_ATTEMPTS > MAX_GUESS_CHANCE


def _limit_few_valued_part(
    estimate: Guessability, max_attempts: int, can_verify: bool
) -> PartLimits:
    credit = estimate.expected_credit
    if estimate.option_count:
        attempts = min(_MAX_COMPUTED_CHOICE_ATTEMPTS, estimate.option_count - 1)
        if not can_verify:
            attempts = 1
        unverified_attempts = 0
    else:
        attempts = max(_MIN_ATTEMPTS, int(_MAX_GUESSED_CREDIT / credit))
        unverified_attempts = 2 if 2 * credit <= _MAX_UNVERIFIED_CREDIT else 1
        unverified_attempts = max(unverified_attempts, int(MAX_GUESS_CHANCE / credit))
        if not can_verify:
            attempts = max(_MIN_ATTEMPTS, unverified_attempts)
    attempts = min(attempts, max_attempts)
    return PartLimits(
        attempts=attempts,
        digits=estimate.compute_required_digits(attempts),
        has_few_values=True,
        unverified_attempts=unverified_attempts if can_verify else None,
    )
