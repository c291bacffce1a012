from collections import namedtuple

import pandas as pd
import pytest

from reference import Choice, Counts, Number, Numbers, Prose


@pytest.mark.parametrize(
    ("kind", "result", "answer"),
    [
        (Number(), [1.5], 1.5),
        (Numbers("a", "b"), {"b": 2, "a": 1}, {"a": 1, "b": 2}),
        (Numbers("a", "b"), namedtuple("Pair", "b a")(2, 1), {"a": 1, "b": 2}),
        (Numbers("a", "b"), pd.Series({"b": 2, "a": 1}), {"a": 1, "b": 2}),
        (Counts("a", "b"), [3, 0], {"a": 3, "b": 0}),
        (Choice(1, 5), 5, "5"),
    ],
)
def test_result_converts_to_a_json_answer(kind, result, answer):
    assert kind.format_answer(kind.extract_values(result)) == answer


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: Numbers("a", "b").extract_values([1, 2, 3]), r"must have 2 value\(s\), got 3"),
        (lambda: Numbers("a", "b").extract_values({"a": 1, "c": 2}), "must have the label 'b'"),
        (lambda: Choice("a", "b").extract_values("c"), "must be one of .*, got 'c'"),
        (lambda: Numbers("a", "A"), "labels must be two or more distinct"),
        (lambda: Number(absolute=1, relative=1), "not both"),
        (lambda: Number(relative=-1), "relative must be >= 0, got -1"),
        (Prose, "rubric"),
    ],
)
def test_invalid_definition_raises_a_descriptive_error(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()
