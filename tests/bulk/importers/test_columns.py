from datetime import UTC, datetime

import pytest

from seedgrade.bulk.import_errors import InvalidFileError
from seedgrade.bulk.importers.answers.column_matching import (
    ColumnMatcher,
    ColumnTarget,
    parse_mapping,
)
from seedgrade.errors import UserError


@pytest.mark.parametrize(
    ("heading", "target"),
    [
        *[
            (heading, ColumnTarget("e"))
            for heading in ("E", "1e", "part_e", "Part e", "e) What is the MSE?")
        ],
        ("The test MSE of the true f.", ColumnTarget("e")),
        *[
            (heading, ColumnTarget("d", "quadratic"))
            for heading in (
                *("d_quadratic", "D Quadratic", "d.quadratic", "d (quadratic)", "1d_quad", "d_2"),
                *("part_d_mse_quad", "answers.d.quadratic", "Part d: quadratic"),
                "(d) What is the test MSE of the quadratic model?",
                "d. Test MSE of the linear, quadratic and cubic models [Quadratic]",
            )
        ],
        ("(d) Test MSE of the linear, quadratic and cubic models", ColumnTarget("d")),
        ("b_mean_x", ColumnTarget("b", "mean_x")),
        ("mean_y", ColumnTarget("b", "mean_y")),
        *[
            (heading, None)
            for heading in ("I agree to the honour code", "A note", "E-mail", "d_score", "linear")
        ],
    ],
)
def test_heading_matches_target(hw1, heading, target):
    assert ColumnMatcher(hw1, {}).match_target(heading) == target


def test_unmatched_column_is_reported_with_mapping_advice(grade_file, get_scores):
    data = "student,e,Optimal,Unused\n1,8.972,0.8,\n"
    [issue] = grade_file(data).issues
    assert issue.where == 'class.csv, column "Optimal"'
    assert '--map "Optimal=' in issue.message
    assert get_scores(data, mapping={"optimal": "ignore"}) == {"1": 1}
    assert grade_file(data, mapping={"Optimal": "a"}).parts == ["a", "e"]


def test_mapping_by_heading_prefix_and_position(get_scores):
    data = "Who,Q1 is it linear?,Q10,third\nAnn,9.294,9.583,9.648\n"
    pairs = ["Who=student", "Q1=d.linear", "Q10=d_quadratic", "#4=d.cubic"]
    assert get_scores(data, mapping=parse_mapping(pairs)) == {"Ann": 3}


@pytest.mark.parametrize(
    ("pair", "cause"), [("e=zz", "d.linear"), ("nope=e", 'no column "nope"'), ("e", "COLUMN=")]
)
def test_invalid_mapping_is_rejected(grade_file, pair, cause):
    with pytest.raises(UserError, match=cause):
        grade_file("student,e\n1,2\n", mapping=parse_mapping([pair]))


@pytest.mark.parametrize("header", ["e,e", "e,part_e", "d,d_linear", "d_lin,d_linear"])
def test_duplicate_answer_columns_are_rejected(grade_file, header):
    first, second = header.split(",")
    with pytest.raises(InvalidFileError, match=f'#2 "{first}" and #3 "{second}".*--map'):
        grade_file(f"student,{header}\n1,8.972,5\n")


@pytest.mark.parametrize(
    ("text", "columns", "targets"),
    [
        ("student,e,E\n1,5,8.972\n", {"#2": "e", "#3": "E"}, ["ignore", "e"]),
        ("student,MSE,x=y\n1,8.972,5\n", {"MSE": "MSE", "#3": "x=y"}, ["e", "ignore"]),
        ("who,e\n1,8.972\n2,5\n", {"who": "who"}, ["student"]),
        ('[{"student": 1, "σ²=?": 8.972}]', {"σ²=?": "σ²=?"}, ["e"]),
        ("student,part,value\n1,σ²=?,8.972\n", {"σ²=?": "σ²=?"}, ["e"]),
    ],
)
def test_mapping_issue_lists_keys_that_resolve_it(grade_file, get_scores, text, columns, targets):
    with pytest.raises(InvalidFileError) as error_info:
        grade_file(text)
    issue = error_info.value.issue
    assert issue.columns == columns
    assert "--map" in issue.message and "--map" not in issue.cause
    assert get_scores(text, mapping=dict(zip(columns, targets, strict=True)))["1"] == 1


def test_unmatched_count_is_not_read_as_zero(grade_file):
    with pytest.raises(InvalidFileError, match=r'--map "g_flexible=g\.cubic"'):
        grade_file("student,g_linear,g_quadratic,g_flexible\n1,28,65,7\n")


def test_whole_part_in_one_cell(get_scores, encode_csv):
    cells = ["[9.294, 9.583, 9.648]", '{"cubic": 7, "linear": 28, "quadratic": 65}']
    assert get_scores(encode_csv([["student", "d", "g"], ["1", *cells]])) == {"1": 5}
    assert get_scores(encode_csv([["student", "answers"], ["1", '{"e": 8.972}']])) == {"1": 1}


@pytest.mark.parametrize("header", ["student,part,label,value", "ID,Question,Model,Answer"])
def test_long_table(grade_file, header):
    rows = "07,d,linear,9.294\n08,e,NA,8.972\n07,D,quad,9.583\n07,d,3,9.648\n08,zz,,1\n08,e,,5\n"
    results = grade_file(f"{header}\n{rows}")
    assert {graded_row.student.id: graded_row.report.score for graded_row in results.rows} == {
        "07": 3,
        "08": 0,
    }
    assert [issue.where for issue in results.issues] == ["class.csv, row 6", "class.csv, row 3"]


def test_tidyr_name_column_holds_part(get_scores):
    assert get_scores("student,name,value\n1,e,8.972\n2,e,5\n") == {"1": 1, "2": 0}


def test_id_and_student_columns_together(get_scores):
    assert get_scores("id,student,e\n1,00429,8.972\n") == {"00429": 1}
    assert get_scores("id,student,e\n00429,Ada Vale,8.972\n") == {"00429": 1}


def test_mapping_applies_to_nested_json_answers(get_scores):
    record = '{"student": "1", "answers": {"q1": 8.972, "a": 0.8, "note": "hi"}}'
    assert get_scores(record, "class.json", mapping={"q1": "e", "note": "ignore"}) == {"1": 1}


def test_row_names_can_be_the_ids(get_scores):
    assert get_scores('"","e"\n"00429",8.972\n"00430",1\n') == {"00429": 1, "00430": 0}


def test_canvas_quiz_export(grade_file):
    results = grade_file(
        "name,id,sis_id,section,section_id,section_sis_id,submitted,attempt,"
        "71: (d) Test MSE of each model,3.0,72: What is the optimal MSE?,3.0,"
        "n correct,n incorrect,score\n"
        'Ada Vale,310,0071,S1,3,X,2027-02-01 10:20:00 UTC,2,"9.294,9.583,9.648",0.0,'
        '"n=>100,8.972",0.0,0,2,0.0\n'
        'Ada Vale,310,0071,S1,3,X,2027-02-01 10:05:00 UTC,1,"1,2,3",0.0,"n=>100,7",0.0,0,2,0.0\n',
        mapping={"72": "e"},
    )
    [graded_row] = results.rows
    assert (graded_row.student.id, graded_row.student.name, graded_row.report.score) == (
        "0071",
        "Ada Vale",
        4,
    )
    assert graded_row.submission.timestamp.time == datetime(2027, 2, 1, 10, 20, tzinfo=UTC)
    assert [issue.where for issue in results.issues] == ["class.csv, row 3"]


@pytest.mark.parametrize("grading_headings", [("Points", "Feedback"), ("Punkte", "Rückmeldung")])
def test_microsoft_forms_export(grade_file, build_xlsx, grading_headings):
    question = "(e) The optimal MSE"
    header = ["ID", "Start time", "Completion time", "Email", "Name", "Total points", question]
    timestamp = datetime(2027, 2, 1, 9, 30)
    results = grade_file(
        build_xlsx(
            Sheet1=[
                [*header, *(f"{prefix} - {question}" for prefix in grading_headings)],
                [1, timestamp, timestamp, "ada@example.org", "Ada Vale", 0, "8,9721", 0, "ok"],
                [2, timestamp, timestamp, "anonymous", "", 0, "8,9721", 0, ""],
            ]
        ),
        "quiz.xlsx",
    )
    [graded_row] = results.rows
    assert (graded_row.student.id, graded_row.report.score) == ("ada@example.org", 1)
    assert graded_row.submission.timestamp.time == timestamp
    [issue] = results.issues
    assert "row 3" in issue.where


def test_google_forms_export(get_scores):
    assert get_scores(
        "Timestamp,Username,Total score,What is your student ID?,e. MSE,e. MSE [Score],"
        "e. MSE [Feedback]\n2027/02/01 9:30:00 AM GMT+1,a@example.org,0.00 / 1,0071,8.972,-- / 1,\n"
    ) == {"0071": 1}
