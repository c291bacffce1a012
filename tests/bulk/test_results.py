import json

from seedgrade.bulk.importers.class_file import read_class
from seedgrade.bulk.results import grade_class
from seedgrade.bulk.summary import summarize_class


def test_invalid_cell_is_reported_and_other_parts_are_graded(grade_file, clean_rows, encode_csv):
    clean_rows[1][3] = "oops"
    results = grade_file(encode_csv(clean_rows))
    assert [graded_row.report.score for graded_row in results.rows] == [3, 3, 3]
    assert results.rows[0].report.parts["d"].status == "invalid"
    assert [issue.where for issue in results.issues] == ['class.csv, row 2, column "d_quadratic"']


def test_absent_parts_are_omitted_from_total(grade_file, clean_rows, encode_csv):
    results = grade_file(encode_csv(clean_rows))
    summary = summarize_class(results)
    assert {graded_row.report.max_score for graded_row in results.rows} == {6}
    assert "a, b, c, f, h, i, j and k are not in the file" in summary.notes[0]
    assert (summary.student_count, summary.mean, summary.median) == (3, 4, 3)
    assert [part.pass_rate for part in summary.parts] == [2 / 3] * 3


def test_each_student_is_graded_on_their_own_seeds(hw1):
    personal_seeds = {"train": 1, "test": 2, "replication": 3}
    answer = hw1.grader.compute_answer_key(personal_seeds)["e"]
    rows = json.dumps([{"student": student, "e": answer} for student in ("own", "shared")])
    class_file = read_class(hw1, [("class.json", rows.encode())])
    results = grade_class(hw1, class_file, get_seeds={"own": personal_seeds}.get)
    assert [graded_row.report.score for graded_row in results.rows] == [1, 0]
