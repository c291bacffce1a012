"""Valid solutions that follow a handout by a different method than solution.R."""

import pytest

NUMERICAL_SOLUTION = """
one <- function(x) 0.35 * dnorm(x, 1.5, 1.25)
zero <- function(x) 0.65 * dnorm(x, -1, 1.25)
b <- uniroot(function(x) one(x) - zero(x), c(-1, 1.5))$root
c <- integrate(function(x) pmin(one(x), zero(x)), -Inf, Inf)$value
cat(jsonlite::toJSON(list(answers = list(b = b, c = c)), digits = NA))
"""


def test_numerical_bayes_rule_is_accepted(catalog, solve_in_r):
    (answers,) = solve_in_r(NUMERICAL_SOLUTION)
    grade = catalog.get("classification").grader.grade
    for submitted, score in (
        (answers, 4),
        ({"b": 0.636, "c": 0.148}, 4),
        ({"b": 0.64, "c": 0.145}, 0),
    ):
        assert grade(submitted).score == score


@pytest.mark.parametrize(
    ("assignment_id", "columns", "status"),
    [
        ("bias-variance", {"f": "expected_mse", "g": "simulated_mse"}, "correct"),
        ("bias-variance", {"f": "total", "g": "mse"}, "invalid"),
        ("bias-variance", {"g": "mse", "f": "expected_test_mse"}, "invalid"),
        ("resampling", {"d": "fold5", "e": "fold10", "b": "validation_mse"}, "correct"),
        ("resampling", {"e": "cv10", "d": "cv5", "c": "loocv_mse"}, "correct"),
    ],
)
def test_table_of_correct_values_is_never_graded_incorrect(catalog, assignment_id, columns, status):
    grader = catalog.get(assignment_id).grader
    answer_key, part = grader.compute_answer_key(), next(iter(columns))
    table = [
        {"model": model} | {name: answer_key[part_id][model] for part_id, name in columns.items()}
        for model in answer_key[part]
    ]
    assert grader.grade({part: table}).parts[part].status == status
