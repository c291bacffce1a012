"""A student who runs no code, knows each answer's distribution, and uses all of the feedback."""

import math
import random
import re
import statistics
from collections import Counter
from itertools import product

from reference.answer_types import Choice, Counts
from seedgrade.grading.guessing import is_constant
from seedgrade.grading.parsing.answers import compute_accepted_range
from seedgrade.grading.precision import round_to_digits
from tests.courses.domain.student import Student, draw_seeds

GUESS_COUNT = 12
SAMPLE_COUNT = 60


class Guesser:
    """Plays personal seeds under `policy`, with guesses planned from sampled keys."""

    def __init__(self, loaded, **policy):
        self.loaded, self.policy = loaded, policy
        rng, cache = random.Random(99), loaded.grader.cache
        keys = [
            cache.create_context(draw_seeds(loaded, rng)).get_default_key()
            for _ in range(SAMPLE_COUNT)
        ]
        self.parts = [part for part in loaded.assignment.computed_parts if part.step.seeded]
        self.rows = {part: [key[part.id] for key in keys] for part in self.parts}
        # The fraction of each part that is the same on any seeds, and is left out of the result.
        self.constant_fractions = {
            part: statistics.fmean(map(is_constant, zip(*rows, strict=True)))
            for part, rows in self.rows.items()
        }

    def play(self, seed, digits=None, padded_digits=0):
        """Return the fraction of the seeded points that one student earns.

        Numbers have `digits` digits, or the fewest that are accepted, and zeros up to
        `padded_digits`.
        """
        student = Student(self.loaded, seed, **self.policy)
        queues = {
            part: self._plan_guesses(part, student.config, digits, padded_digits)
            for part in self.parts
        }
        for _ in range(GUESS_COUNT):
            answers = {part.id: _format_guess(part, queue) for part, queue in queues.items()}
            result = student.submit(**answers)
            for part, queue in queues.items():
                _advance_guesses(part, queue, result.parts[part.id])
        scores = student.get_scores()
        earned = available = 0
        for part, constant in self.constant_fractions.items():
            available += part.points * (1 - constant)
            earned += max(0, scores[part.id] - part.points * constant)
        return earned / available

    def _plan_guesses(self, part, config, digits, padded_digits):
        """Return a queue of guesses, likeliest first, for each label or for the whole part."""
        rows = self.rows[part]
        if isinstance(part.kind, Choice):
            counts = Counter(row[0] for row in rows)
            indexes = sorted(range(len(part.kind.options)), key=lambda index: -counts[index])
            return [[part.kind.format_answer((index,)) for index in indexes]]
        if isinstance(part.kind, Counts):
            return [[part.kind.format_answer(counts) for counts in _plan_counts(rows)]]
        required_digits = config.get_digits_by_value(part.id) or [0] * len(rows[0])
        return [
            _plan_numbers(part.kind, column, digits or required or 3, padded_digits)
            for column, required in zip(zip(*rows, strict=True), required_digits, strict=True)
        ]


def _plan_counts(rows):
    means = [statistics.fmean(column) for column in zip(*rows, strict=True)]
    heads = product(*(range(round(mean) - 2, round(mean) + 3) for mean in means[:-1]))
    candidates = [(*head, sum(rows[0]) - sum(head)) for head in heads]
    return sorted(candidates, key=lambda counts: math.dist(counts, means))


def _plan_numbers(answer_type, column, digits, padded_digits):
    """Return disjoint guesses: the repeated sample values, then values around the median."""
    median = round_to_digits(statistics.median(column), digits)
    low, high = compute_accepted_range(answer_type, median)
    repeated = [value for value, count in Counter(column).most_common() if count > 2]
    offsets = sorted(range(-3 * GUESS_COUNT, 3 * GUESS_COUNT), key=abs)
    nearby = [median.value + offset * (high - low) for offset in offsets]
    if repeated:  # The values lie on a grid, so aim at those that occur.
        nearby = sorted(column, key=lambda value: abs(value - median.value))
    guesses = dict.fromkeys(round_to_digits(value, digits).value for value in repeated + nearby)
    return [f"{value:.{max(digits, padded_digits) - 1}e}" for value in guesses]


def _format_guess(part, queues):
    if len(queues) == 1:
        return queues[0][0]
    return {label: queue[0] for label, queue in zip(part.kind.labels, queues, strict=True)}


def _advance_guesses(part, queues, report):
    """Keep what is right or fits another route, follow a cause's lead, and replace the rest."""
    if report.status == "correct" or report.feedback.startswith("Not accepted yet"):
        return
    for cause in report.causes:
        if isinstance(part.kind, Counts) and cause.id.startswith("labels="):
            order, guess = cause.id.removeprefix("labels=").split("-"), queues[0][0]
            queues[0][0] = dict(zip(order, guess.values(), strict=True))
            return
    right = re.search(r"Right for (.*?)\.", report.feedback)
    right_labels = re.split(r", | and ", right[1]) if right else []
    for label, queue in zip(part.kind.labels or [""], queues, strict=False):
        if len(queue) > 1 and (len(queues) == 1 or label not in right_labels):
            queue.pop(0)
