"""A precise match is little evidence for an answer that unrelated seeds often repeat."""

import random

from reference import Number
from reference.steps import Part, Step
from seedgrade.grading.diagnosis.chance_model import SIGNIFICANT_SURPRISAL, ChanceModel
from seedgrade.grading.parsing.answers import parse_answer

OPTIMA = [42.83302687, 43.18742231, 44.60912384, 45.01177629]


def compute_surprisal(sampled_keys, **values):
    model, matches = ChanceModel(sampled_keys, {}), []
    for part_id, value in values.items():
        part = Part(part_id, Number(), "", 1, {}, Step(part_id, str, ()))
        matches += model.match_columns(part, parse_answer(part.kind, value), (value,))
    return model.compute_surprisal(matches)


def test_parts_that_recur_together_count_once():
    keys = [{"a": (value,), "b": (value**0.5,)} for value in OPTIMA * 6]
    alone = compute_surprisal(keys, a=OPTIMA[1])
    assert alone == compute_surprisal(keys, a=OPTIMA[1], b=OPTIMA[1] ** 0.5)
    assert alone < SIGNIFICANT_SURPRISAL
    assert compute_surprisal(keys, a=56.40317346) > SIGNIFICANT_SURPRISAL


def test_a_rate_with_a_random_denominator_has_few_values():
    keys = [{"a": (300 / count,)} for count in random.Random(0).sample(range(700, 800), 24)]
    assert compute_surprisal(keys, a=300 / 751) < SIGNIFICANT_SURPRISAL
