import json

import pytest


def test_answer_key_is_submission_with_full_score(seedgrade):
    key = seedgrade("key", "hw1", "--json", "--route", "numpy").stdout
    report = json.loads(seedgrade("check", "hw1", "-", "--json", stdin=key).stdout)
    assert (report["route"], report["score"], report["max_score"]) == ("numpy", 12, 14)
    assert "linear 9.293776" in seedgrade("key", "hw1").stdout


def test_wrong_answer_prints_table_and_exits_zero(seedgrade, hw1):
    process = seedgrade(
        "check", hw1.directory, hw1.directory / "examples/wrong.json", COLUMNS="200"
    )
    assert process.returncode == 0
    assert "Possible: A test set of 1,000 rows" in process.stdout
    assert "Score: 6 of 14" in process.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("hw1", "-"), "not valid JSON"),
        (("hw1", "absent.json"), "absent.json"),
        (("hw1", "."), "directory"),
        (("hw9", "-"), 'no assignment "hw9"'),
    ],
)
def test_invalid_input_prints_one_error_line(seedgrade, arguments, cause):
    process = seedgrade("check", *arguments, stdin="{")
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)
    assert cause in process.stderr
