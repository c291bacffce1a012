import json
from datetime import UTC, datetime

import pytest

from seedgrade.bulk.import_errors import FileTooLargeError, InvalidFileError
from seedgrade.bulk.importers import import_state, sources
from seedgrade.bulk.importers.class_file import read_class
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.errors import UserError
from seedgrade.grading.parsing import submission_json

RIGHT, WRONG = '{"e": 8.972}', '{"e": 5}'


def get_totals(results):
    return {graded_row.student.id: graded_row.report.score for graded_row in results.rows}


def test_dropped_leading_zeros_are_reported_with_likely_match(grade_file):
    roster = [StudentIdentity("00429", "Zoë Müller"), StudentIdentity("00430")]
    results = grade_file("student,e\n429,8.972\n00430,8.972\n", roster=roster)
    assert [graded_row.student for graded_row in results.rows] == [roster[1]]
    [issue] = results.issues
    assert issue.where == "class.csv, row 2"
    assert "likely match is 00429 (Zoë Müller)" in issue.message


def test_ids_differing_by_zeros_are_distinct_and_reported(grade_file):
    results = grade_file('student,e\n429,5\n"=""00429""",8.972\n')
    assert get_totals(results) == {"429": 0, "00429": 1}
    assert "00429 may be 429" in results.issues[0].message


@pytest.mark.parametrize(
    ("first", "second", "expected_row", "reason"),
    [
        ("2027-02-01 10:00", "2027-02-01 09:00", 2, "latest time"),
        ("2027-02-01T10:00:00+02:00", "2027-02-01T09:00:00Z", 3, "latest time"),
        ("2027/02/01 10:00:00 AM GMT+2", "2027/02/01 9:00:00 AM GMT", 3, "latest time"),
        ("2/1/2027 1:00 PM", "2/1/2027 11:00 AM", 2, "latest time"),
        ("02/02/2027 10:00", "31/01/2027 10:00", 2, "latest time"),
        ("01.02.2027 10:00", "02.01.2027 10:00", 2, "latest time"),
        ("46419.5", "46419.25", 2, "latest time"),
        ("01/02/2027", "02/01/2027", 3, "can't be put in order"),
        ("soon", "2027-02-01", 3, "can't be put in order"),
        ("", "", 3, "comes last"),
    ],
)
def test_duplicate_student_keeps_latest_row(grade_file, first, second, expected_row, reason):
    results = grade_file(f"student,timestamp,e\nab1,{first},8.972\nAB1,{second},5\n")
    [graded_row], [issue] = results.rows, results.issues
    assert graded_row.submission.location == f"class.csv, row {expected_row}"
    assert issue.where == f"class.csv, row {5 - expected_row}"
    assert reason in issue.message


def test_ambiguous_date_needs_evidence_of_order(grade_file):
    def get_first_time(rows):
        return grade_file(f"student,time,e\n{rows}").rows[0].submission.timestamp.time

    assert get_first_time("1,01/02/2027 10:00,5\n") is None
    assert get_first_time("1,01/02/2027 10:00,5\n2,13/02/2027,5\n") == datetime(2027, 2, 1, 10)
    assert get_first_time("1,2027/02/01 5:00 AM EST,5\n") == datetime(2027, 2, 1, 10, tzinfo=UTC)


def test_files_with_different_parts_are_merged(hw1):
    files = [("e.csv", b"student,e\n1,8.972\n"), ("a.csv", b"student,a\n1,0.8\n")]
    class_file = read_class(hw1, files)
    assert [imported.answers for imported in class_file.submissions] == [{"e": "8.972", "a": "0.8"}]
    assert class_file.issues == []


@pytest.mark.parametrize(
    "text",
    [
        '[{"student": "07", "answers": {"e": 8.972}}, {"student": 8, "answers": {"E": 5}}]',
        '{"submissions": [{"id": "07", "e": [8.972]}, {"id": ["8"], "e": 5}]}',
        '{"07": {"e": 8.972}, "8": {"answers": {"e": 5}}}',
        '{"student": "07", "e": 8.972}\r\n\r\n{"student": "8", "answers": {"e": 5}}',
    ],
)
def test_json_shapes(get_scores, text):
    assert get_scores(text, "class.json") == {"07": 1, "8": 0}
    assert get_scores(text.encode("utf-16"), "class.txt") == {"07": 1, "8": 0}


@pytest.mark.parametrize(
    "invalid_record",
    ['{"student": "2", "e": 1, "e": 2}', '{"e": 1}', "7", '{"student": "2", "answers": 3}'],
)
def test_invalid_record_does_not_affect_others(grade_file, invalid_record):
    records = ['{"student": "1", "e": 8.972}', invalid_record, '{"student": "3", "e": 8.972}']
    as_list = grade_file(f"[{','.join(records)}]", "class.json")
    as_lines = grade_file("\n".join([*records, "{oops"]), "class.jsonl")
    assert get_totals(as_list) == get_totals(as_lines) == {"1": 1, "3": 1}
    assert [issue.where for issue in as_list.issues] == ["class.json, item 2"]
    assert [issue.where for issue in as_lines.issues] == [
        "class.jsonl, line 2",
        "class.jsonl, line 4",
    ]


def test_repeated_student_and_an_unknown_part_in_json_are_reported(grade_file):
    results = grade_file('{"1": {"e": 5}, "1": {"e": 8.972, "zz": 1}}', "class.json")
    assert get_totals(results) == {"1": 1}
    assert "more than once" in results.issues[0].message
    assert "zz" in results.issues[1].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [('[{"student": "1"},\n {"e" 5}]', "line 2"), ("[" * 500_000, "deeply")],
    ids=["syntax", "nesting"],
)
def test_malformed_json_is_rejected(grade_file, text, cause):
    with pytest.raises(InvalidFileError, match=cause):
        grade_file(text, "class.json")


def test_directory_input(grade_file, tmp_path):
    files = {
        "00429.json": f'{{"answers": {RIGHT}}}',
        "00430.csv": "part,value\ne,8.972\n",
        "00431/answers.json": WRONG,
        "named.json": '{"student": "00432", "e": 8.972}',
        "broken.json": "{",
        "essay.pdf": "%PDF",
        ".DS_Store": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    results = grade_file(tmp_path)
    assert get_totals(results) == {"00429": 1, "00430": 1, "00431": 0, "00432": 1}
    for issue, name in zip(results.issues, ["broken.json", "essay.pdf"], strict=True):
        assert name in issue.where


def test_canvas_zip(grade_file, build_zip):
    members = {
        "valeada_310_90002_answers-1.json": RIGHT,
        "valeada_310_9001_answers.json": WRONG,
        "peñajosé_LATE_311_9003_my_hw_1.json": RIGHT,
        "oneilann_312_text.html": "<html><h1>HW</h1><p>{&quot;e&quot;:&nbsp;8.972}</p></html>",
        "__MACOSX/._valeada_310_9001_answers.json": "\0",
    }
    results = grade_file(build_zip(members), "submissions.zip")
    assert get_totals(results) == {"310": 1, "311": 1, "312": 1}
    assert [
        ("late" in issue.message, "more than once" in issue.message) for issue in results.issues
    ] == [
        (True, False),
        (False, True),
    ]


def test_moodle_zip_distinguishes_same_names(get_scores, build_zip):
    members = {
        "Ada Vale_1_assignsubmission_file/answers.json": RIGHT,
        "Wei Li_2_assignsubmission_file/answers.json": RIGHT,
        "Wei Li_3_assignsubmission_onlinetext/onlinetext.html": f"<p>{WRONG}</p>",
    }
    assert get_scores(build_zip(members), "hw.zip") == {
        "Ada Vale": 1,
        "Wei Li, participant 2": 1,
        "Wei Li, participant 3": 0,
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"student": "310", "e": 5}'),
        ("a.json", '{"310": {"e": 5}}'),
        ("a.csv", "student,e\n310,5\n"),
    ],
)
def test_lms_owner_overrides_declared_student(get_scores, build_zip, name, content):
    members = {"valeada_310_9001_a.json": RIGHT, f"liwei_311_9002_{name}": content}
    assert get_scores(build_zip(members), "submissions.zip") == {"310": 1, "311": 0}


def test_limits_on_a_zip(grade_file, build_zip, monkeypatch):
    archive = build_zip({"1.json": RIGHT, "2.json": json.dumps({"k": "x" * 5000})})
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 1000)
    results = grade_file(archive, "class.zip")
    assert get_totals(results) == {"1": 1}
    assert "limit" in results.issues[0].message
    for limit, value in ("MAX_TOTAL_BYTES", 1000), ("MAX_FILES", 1):
        with monkeypatch.context() as patch, pytest.raises(FileTooLargeError):
            patch.setattr(sources, limit, value)
            grade_file(archive, "class.zip")


def test_student_key_beside_responses(get_scores):
    assert get_scores(f'{{"student": "007", "responses": {RIGHT}}}', "upload.json") == {"007": 1}


def test_record_that_names_another_student_than_its_key_is_reported(grade_file):
    results = grade_file('{"00429": {"student": "00430", "e": 8.972}}', "class.json")
    assert get_totals(results) == {"00429": 1}
    assert 'names "00430" inside' in results.issues[0].message


def test_column_frame_may_exceed_submission_limit(get_scores, monkeypatch):
    monkeypatch.setattr(submission_json, "MAX_VALUES", 5)
    frame = {"student": [f"s{n}" for n in range(9)], "e": [8.972] * 9}
    assert get_scores(json.dumps(frame), "class.json") == dict.fromkeys(frame["student"], 1)


def test_limit_on_submissions(get_scores, monkeypatch):
    monkeypatch.setattr(import_state, "MAX_SUBMISSIONS", 2)
    assert len(get_scores("student,e\n1,5\n2,5\n")) == 2
    with pytest.raises(UserError, match="row 4: The limit for one run is 2 submissions"):
        get_scores("student,e\n1,5\n2,5\n3,5\n")


def test_superseding_one_file_keeps_parts_from_another(hw1):
    files = [
        ("e.csv", b"student,e\n007,5\n"),
        ("g.csv", b'student,g\n007,"[28, 65, 7]"\n'),
        ("again.csv", b"student,e\n007,8.972\n"),
    ]
    class_file = read_class(hw1, files)
    assert [submission.answers for submission in class_file.submissions] == [
        {"e": "8.972", "g": [28, 65, 7]}
    ]
    assert [issue.where for issue in class_file.issues] == ["e.csv, row 2"]


def test_undated_row_does_not_reset_latest_timestamp(grade_file):
    results = grade_file(
        "student,time,e\n7,2027-01-01 10:00,8.972\n7,,8.972\n7,2027-01-01 09:00,5\n"
    )
    assert get_totals(results) == {"7": 1}


def test_latest_attempt_counts_in_a_long_table(grade_file):
    assert get_totals(grade_file("student,part,value,attempt\n7,e,8.972,2\n7,e,5,1\n")) == {"7": 1}


def test_two_ids_with_one_email_are_reported(grade_file):
    [issue] = grade_file("id,email,e\n77,c@example.org,5\n78,C@example.org,8.972\n").issues
    assert "78 may be 77, who has the same email" in issue.message


def test_numbered_option_with_a_decimal_comma(catalog):
    loaded_assignment = catalog.get("overfitting")
    [submission] = read_class(
        loaded_assignment, [("class.csv", b"student;f\n7;15,0\n")]
    ).submissions
    assert loaded_assignment.grader.grade(submission.answers).parts["f"].status == "correct"
