import pytest

from seedgrade.bulk.exporters.gradebooks import GradebookEntry, fill_gradebook
from seedgrade.bulk.import_errors import InvalidFileError
from seedgrade.bulk.importers.rosters import read_roster
from seedgrade.bulk.importers.students.student_matching import StudentIdentity, StudentMatcher

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab (70),Homework 1 (71),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,20.00,(read only)
"Peña, José",310,0071,jpena,Stats 1,4.00,,80.00
"Vale, Ada",311,0072,avale,Stats 1,,3.00,15.00
"Li, Wei",312,0073,wli,Stats 1,,EX,
"Student, Test",399,,9f2c,Stats 1,,,
"""
CANVAS_FILLED = """\
Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (71)
"Peña, José",310,0071,jpena,Stats 1,12.5
"""
CANVAS_SEMICOLONS = """\
Student;ID;SIS User ID;SIS Login ID;Section;Homework 1 (71)
    Points Possible;;;;;20,00
Peña, José;310;0071;jpena;Stats 1;
"""
MOODLE = """\
"First name","Last name","ID number",Institution,Department,"Email address",\
"Assignment: Homework 1 (Real)","Quiz: Homework 11 (Real)","Course total (Real)",\
"Last downloaded from this course"
José,Peña,0071,,,jose@example.org,-,2.00,2.00,1800000000
Ada,Vale,,,,ada@example.org,3.00,-,3.00,1800000000
"""
MOODLE_FILLED = """\
First name,Last name,ID number,Institution,Department,Email address,Assignment: Homework 1 (Real)
José,Peña,0071,,,jose@example.org,5
"""
WORKSHEET = """\
Identifier,Full name,Email address,Grade,Maximum grade,Grade can be changed,Last modified (grade)
Participant 8,José Peña,jose@example.org,{},20.00,Yes,-
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Availability","HW1 [Total Pts: 20 Score] |5501"
"Peña","José","jpena","0071","Yes","{}"
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,\
Homework 1 Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator\r
#0071,#jpena,Peña,José,{},#\r
"""
BRIGHTSPACE_FILLED = (
    BRIGHTSPACE.format(12.5).replace("Last Name,First Name,", "").replace("Peña,José,", "")
)
JOSE = StudentIdentity("0071", "José Peña", "jose@example.org")


def fill_export(text, students=(JOSE,), encoding="utf-8", **options):
    entries = [GradebookEntry(student, 5, 8) for student in students]
    export = ("export.csv", text.encode(encoding))
    return fill_gradebook(export, entries, assignment_names=["hw1", "Regression"], **options)


EXPORTS = pytest.mark.parametrize(
    ("export", "filled", "encoding"),
    [
        (CANVAS, CANVAS_FILLED, "utf-8"),
        (CANVAS, CANVAS_FILLED, "cp1252"),
        (
            CANVAS_SEMICOLONS,
            CANVAS_SEMICOLONS.replace("    Points Possible;;;;;20,00\n", "")[:-1] + "12,5\n",
            "utf-8-sig",
        ),
        (MOODLE, MOODLE_FILLED, "utf-8"),
        (WORKSHEET.format(""), WORKSHEET.format(12.5), "utf-8-sig"),
        (BLACKBOARD.format(""), BLACKBOARD.format(12.5), "utf-8-sig"),
        (
            BLACKBOARD.format(1).replace(",", "\t"),
            BLACKBOARD.format(12.5).replace(",", "\t"),
            "utf-16",
        ),
        (BRIGHTSPACE.format(""), BRIGHTSPACE_FILLED, "utf-8"),
        ("id,hw1/8,hw2\n0071,,3\n0072,1,2\n", "id,hw1/8,hw2\n0071,5,3\n0072,1,2\n", "utf-8"),
    ],
    ids=lambda value: value[:12],
)


@EXPORTS
def test_round_trip(export, filled, encoding):
    gradebook = fill_export(export, encoding=encoding, out_of=8 if export is MOODLE else None)
    assert gradebook.data == filled.encode(encoding)
    assert (gradebook.filled, gradebook.problems) == (1, [])


@EXPORTS
def test_headings_are_case_insensitive(export, filled, encoding):
    def uppercase_header(text):
        header, _, rows = text.partition("\n")
        return f"{header.upper()}\n{rows}"

    gradebook = fill_export(
        uppercase_header(export), encoding=encoding, out_of=8 if export is MOODLE else None
    )
    assert gradebook.data == uppercase_header(filled).encode(encoding)


@EXPORTS
def test_export_can_be_read_as_roster(export, filled, encoding):
    roster = read_roster(("export.csv", export.encode(encoding)))
    assert roster.students[0].id in ("0071", "jose@example.org")
    assert StudentMatcher(roster.students).match_student(JOSE).student == roster.students[0]


def test_canvas_roster_excludes_test_student():
    roster = read_roster(("export.csv", CANVAS.encode()))
    assert [student.id for student in roster.students] == ["0071", "0072", "0073"]
    assert ["test student" in issue.message for issue in roster.issues] == [True]


def test_plain_rosters(build_xlsx):
    rows = [["Class list"], ["ID", "Name", "E-mail"], ["007", "Ada\xa0\nVale", "a@example.org"]]
    ada = StudentIdentity("007", "Ada Vale", "a@example.org")
    roster = read_roster(("r.xlsx", build_xlsx(Sheet1=[*rows, rows[2]])))
    assert (roster.students, len(roster.issues)) == ([ada], 1)
    as_json = b'{"students": [{"id": "007", "name": "Ada Vale", "email": "a@example.org"}]}'
    assert read_roster(("r.json", as_json)).students == [ada]
    bare_ids = read_roster(("r.csv", b"007\n008\n")).students
    assert bare_ids == [StudentIdentity("007"), StudentIdentity("008")]
    with pytest.raises(InvalidFileError, match="No column names the students"):
        read_roster(("r.csv", b"007,1\n008,2\n"))


@pytest.mark.parametrize(
    "student",
    [
        StudentIdentity("jpena"),
        StudentIdentity("310"),
        StudentIdentity("310", "penajose", lms_id="canvas:310"),
        StudentIdentity("Jose Pena", "Jose Pena", lms_id="moodle:4"),
        StudentIdentity("jose@example.org", "José Peña", "jose@example.org"),
    ],
)
def test_student_matches_by_each_identifier(student):
    assert fill_export(CANVAS, [student]).data == CANVAS_FILLED.encode()


@pytest.mark.parametrize(
    ("student", "reason"),
    [
        (StudentIdentity("71"), "likely match is 0071"),
        (StudentIdentity("9999", "José Peña"), "likely match is 0071"),
        (StudentIdentity("555", "penajose", lms_id="canvas:555"), "likely match is 0071"),
        (StudentIdentity("0072", "smithbo", lms_id="canvas:0072"), "matches nobody"),
        (StudentIdentity("nobody"), '"nobody" matches nobody.'),
    ],
)
def test_unmatched_students_are_reported(student, reason):
    gradebook = fill_export(CANVAS, [student])
    assert (gradebook.filled, gradebook.unmatched, len(gradebook.ungraded)) == (0, [student], 3)
    assert reason in gradebook.problems[0].message


def test_ambiguous_matches_get_no_grade():
    gradebook = fill_export(
        "id,name,hw1/8\n1,Wei Li,\n2,Wei Li,\n", [StudentIdentity("Wei Li", "Wei Li")]
    )
    assert (gradebook.filled, "could be any of" in gradebook.problems[0].message) == (0, True)
    gradebook = fill_export(CANVAS, [StudentIdentity("0071"), StudentIdentity("jpena")])
    assert (gradebook.filled, len(gradebook.unmatched)) == (0, 2)


def test_excused_and_locked_grades_are_unchanged():
    assert "excused" in fill_export(CANVAS, [StudentIdentity("0073")]).problems[0].message
    assert fill_export(WORKSHEET.format(3).replace("Yes", "No")).filled == 0


def test_column_and_maximum_selection():
    renamed = CANVAS.replace("Homework 1", "Homework 10")
    with pytest.raises(InvalidFileError, match='"Lab" or "Homework 10"'):
        fill_export(renamed)
    assert fill_export(renamed, column="lab").data.endswith(b"Stats 1,3.13\n")
    assert fill_export(MOODLE, out_of=100).data.endswith(b",62.5\n")
    with pytest.raises(InvalidFileError, match="8 keeps the points"):
        fill_export(MOODLE)  # Or 5 of 8 would be imported as 5 of 100.


def test_formula_in_name_is_escaped():
    assert b"\"'=1+1, Jos" in fill_export(CANVAS.replace("Peña", "=1+1")).data


def test_large_grade_has_no_thousands_separator():
    assert fill_export(MOODLE, out_of=2000).data.endswith(b",1250\n")
