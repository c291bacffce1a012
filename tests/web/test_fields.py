"""Conversion between form field values and raw answers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedgrade.web.fields import build_answers, read_field_values, to_field_values

MODELS = ("linear", "quadratic", "cubic")
numbers = st.one_of(
    st.floats(-1e9, 1e9),
    st.integers(0, 100),
    st.builds("{:.{}f}".format, st.floats(-100, 100), st.integers(0, 6)),
    st.sampled_from(["9,2938", "[1] 9.30", "28%", "0.92938E+01", "−0.168", "NA", "", "1e-7\n"]),
)
triples = st.lists(numbers, min_size=3, max_size=3)
shapes = st.one_of(
    numbers,
    st.lists(numbers, max_size=3),
    st.dictionaries(st.sampled_from([*MODELS, "Linear", "2"]), numbers, min_size=1),
    triples.map(lambda row: [dict(zip(MODELS, row, strict=True))]),
    triples.map(lambda row: "linear quadratic cubic\n" + " ".join(map(str, row))),
    st.lists(st.lists(st.floats(1, 20), min_size=3, max_size=3), min_size=10, max_size=11),
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r")), max_size=2),
)


@pytest.mark.parametrize("part_id", "defgk")
@given(raw_answer=shapes)
def test_stored_answer_round_trips_through_field_values(hw1, part_id, raw_answer):
    """Otherwise submitting an unedited answer would cost an attempt."""
    part = hw1.assignment.parts[part_id]
    field_values = to_field_values(hw1.grader, part, raw_answer)
    assert len(field_values) == len(read_field_values({}, part))
    if original := hw1.grader.parse_answers({part_id: raw_answer}).answers.get(part_id):
        reparsed = hw1.grader.parse_answers(build_answers({part: field_values})).answers[part_id]
        assert (reparsed.values, reparsed.ranges) == (original.values, original.ranges)


@pytest.mark.parametrize(
    ("part_id", "raw_answer", "field_values"),
    [
        ("e", [9], ["9"]),
        ("e", "> mse\n[1] 9.30", ["9.30"]),
        ("g", {"linear": 0.28, "quadratic": 0.72}, ["28", "72", "0", ""]),
        ("g", "7 28 65", ["", "", "", "7 28 65"]),
        ("d", {"mse_quad": 9.58}, ["", "9.58", "", ""]),
    ],
)
def test_raw_answer_is_formatted_as_field_values(hw1, part_id, raw_answer, field_values):
    assert to_field_values(hw1.grader, hw1.assignment.parts[part_id], raw_answer) == field_values


@pytest.mark.parametrize(
    "form",
    [
        {"answer.d.quadratic": "[1] 9.2938 9.5832 9.6482"},
        {"answer.d.linear": "1.11111", "paste.d": "cubic linear quadratic\r\n9.6482 9.2938 9.5832"},
    ],
)
def test_pasted_output_is_parsed_without_javascript(hw1, form):
    part = hw1.assignment.parts["d"]
    assert (
        hw1.grader.grade(build_answers({part: read_field_values(form, part)})).parts["d"].status
        == "correct"
    )
