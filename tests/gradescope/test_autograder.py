import json
from datetime import UTC, datetime, timedelta

import pytest

from seedgrade.gradescope.autograder import grade_submission

CORRECT_ANSWERS = {"d": [9.29378, 9.58316, 9.64819], "e": 8.97212}
HALF_CREDIT_E = "9.00000"


class GradescopeStudent:
    """Uploads answers, and gives the autograder only the fields that Gradescope documents."""

    def __init__(self, loaded, directory, max_attempts):
        self.loaded, self.directory, self.max_attempts = loaded, directory, max_attempts
        self.previous = []

    def get_time(self):
        return datetime(2027, 1, 4, tzinfo=UTC) + timedelta(minutes=len(self.previous))

    def add_upload(self, results=None, autograder_error=False):
        for submission in self.previous:
            submission.pop("results", None)  # Only the latest upload has its results.
        self.previous.append(
            {
                "submission_time": self.get_time().isoformat(),
                "score": results["score"] if results else 0.0,
                "autograder_error": autograder_error,
                "results": results or {},
            }
        )

    def upload(self, answers, delay=timedelta()):
        text = answers if isinstance(answers, str) else json.dumps(answers)
        (self.directory / "my answers.json").write_text(text)
        metadata = {
            "created_at": (self.get_time() + delay).isoformat(),
            "previous_submissions": json.loads(json.dumps(self.previous)),
        }
        results = grade_submission(self.loaded, self.directory, metadata, self.max_attempts)
        self.add_upload(results)
        return results


@pytest.fixture
def student(hw1, tmp_path):
    return GradescopeStudent(hw1, tmp_path, max_attempts=2)


def get_test_result(results, name):
    return next(test for test in results["tests"] if test["name"].startswith(f"({name})"))


def test_attempt_limit_applies_to_each_part(student):
    assert student.upload({"e": HALF_CREDIT_E})["score"] == 0.5
    assert "Attempts left: 0" in get_test_result(student.upload({"e": 5.55555}), "e")["output"]
    correct_results = student.upload(CORRECT_ANSWERS)
    wrong_results = student.upload(CORRECT_ANSWERS | {"e": 6.66666})
    assert correct_results["score"] == 3.5
    assert "No attempts are left" in get_test_result(correct_results, "e")["output"]
    assert correct_results | {"extra_data": None} == wrong_results | {"extra_data": None}


def test_unreadable_short_missing_and_repeated_answers_use_no_attempt(student, hw1):
    for _ in range(11):
        assert "No attempt was used" in student.upload("{oops")["output"]
    for answers in ({"e": "abc"}, {"a": 1}, {"e": 8.97}, {"e": 5.55555}, {"E": ["5.55555"]}):
        student.upload(answers)
    assert student.upload(hw1.grader.compute_answer_key())["score"] == 12


def test_best_answers_of_older_uploads_keep_their_points(student):
    for answers in ({"d": CORRECT_ANSWERS["d"]}, {"a": 0.8}, {"e": CORRECT_ANSWERS["e"]}):
        student.upload(answers)
    results = student.upload({"d": [1.11111, 2.22222, 3.33333]})
    assert (results["score"], get_test_result(results, "d")["score"]) == (4, 3)
    assert "Your best attempt counts: 3 points." in get_test_result(results, "d")["output"]


def test_two_option_question_has_one_attempt(catalog, tmp_path):
    student = GradescopeStudent(catalog.get("overfitting"), tmp_path, max_attempts=10)
    for answers in ({"h": "prediction"}, {"i": "parametric"}):
        student.upload(answers)
    results = student.upload({"h": "inference"})
    assert results["score"] == 1
    assert "No attempts are left" in get_test_result(results, "h")["output"]


def test_gradescope_failure_keeps_the_best_total_and_leaves_an_attempt(student, hw1):
    for answers in (CORRECT_ANSWERS, {"a": 1}, {"a": 2}):
        student.upload(answers)
    student.add_upload(autograder_error=True)
    results = student.upload("{oops")
    assert (results["score"], "send every part again" in results["output"]) == (4, True)
    assert student.upload(hw1.grader.compute_answer_key())["score"] == 12


def test_concurrent_uploads_do_not_evade_the_limit(student):
    student.upload({"e": 5.55555})
    student.add_upload()  # Still running.
    assert student.upload(CORRECT_ANSWERS)["score"] == 0
    assert student.upload(CORRECT_ANSWERS)["score"] == 0


def test_upload_that_never_finished_leaves_an_attempt(student):
    student.upload({"e": 5.55555})
    student.add_upload()
    assert student.upload(CORRECT_ANSWERS, delay=timedelta(hours=2))["score"] == 4


def test_results_do_not_contain_the_answer_key(student):
    wrong_mses = [1.11111, 2.22222, 3.33333]
    text = json.dumps(student.upload({"d": wrong_mses, "e": HALF_CREDIT_E, "f": wrong_mses}))
    assert not any(digits in text for digits in ("9.29", "9.58", "8.97", "9.31"))


def test_symlink_outside_the_submission_is_ignored(hw1, tmp_path):
    submission_directory = tmp_path / "submission"
    submission_directory.mkdir()
    (tmp_path / "elsewhere.json").write_text(json.dumps(CORRECT_ANSWERS))
    (submission_directory / "answers.json").symlink_to(tmp_path / "elsewhere.json")
    results = grade_submission(hw1, submission_directory, {}, 10)
    assert (results["score"], "This upload has none" in results["output"]) == (0, True)
