import pytest

from seedgrade.bulk.summary import build_histogram_bars, summarize_class
from seedgrade.class_statistics import compute_score_statistics


def test_causes_are_counted_per_student_and_prose_is_noted(grade_file):
    summary = summarize_class(grade_file("student,e,k\n1,9,Because\n2,9,\n3,8.972,\n"))
    assert [(cause.students, cause.parts) for cause in summary.causes] == [(2, ["e"])]
    assert summary.parts[1].pass_rate is None
    assert "1 answer to read" in summary.notes[1]


def test_unconfirmed_cause_is_qualified(hw1, grade_file):
    root = hw1.grader.compute_answer_key()["e"] ** 0.5
    results = grade_file(f"student,e,i_linear,i_quadratic,i_cubic\n1,{root},,,\n2,,18,59,23\n")
    is_qualified = {
        cause.id: cause.summary.endswith("possibly") for cause in summarize_class(results).causes
    }
    assert is_qualified == {"result=root": False, "test_rows=1000": True}


@pytest.mark.parametrize(
    ("scores", "max_score", "expected"),
    [
        ([0, 1.5, 2.5, 3], 3, [("0–<1", 1), ("1–<2", 1), ("2–<3", 1), ("3", 1)]),
        ([0, 2, 2], 2.5, [("0", 1), ("1", 0), ("2", 2), ("2.5", 0)]),
        (
            [1, 12],
            13,
            [
                ("0–1", 1),
                ("2–3", 0),
                ("4–5", 0),
                ("6–7", 0),
                ("8–9", 0),
                ("10–11", 0),
                ("12", 1),
                ("13", 0),
            ],
        ),
    ],
)
def test_histogram_labels(scores, max_score, expected):
    bars = build_histogram_bars(compute_score_statistics(scores, max_score).histogram, scores)
    assert [(bar.label, bar.value) for bar in bars] == expected
