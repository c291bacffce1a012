"""Export layouts of real LMSs and spreadsheets, in English and in translation."""

import csv
import io
import zipfile

import pytest

from seedgrade.bulk.exporters.gradebooks import GradebookEntry, fill_gradebook
from seedgrade.bulk.import_errors import FileTooLargeError, InvalidFileError
from seedgrade.bulk.importers.class_file import read_class
from seedgrade.bulk.importers.rosters import read_roster
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.catalog import Catalog

NORA = StudentIdentity("nbay", "Nora Bay", "nbay@example.org")
OMAR = StudentIdentity("okade", "Omar Kade", "okade@example.org")
CLASSROOM = """\
Last Name,First Name,Email Address,Homework 1
{date},,,"Mar 3, 2027"
{points},,,20
Bay,Nora,nbay@example.org,
Class average,,,0
"""


def fill_rows(text, **options):
    """Give both students 3 of 4, and return the written rows and the gradebook."""
    entries = [GradebookEntry(student, 3, 4) for student in (NORA, OMAR)]
    gradebook = fill_gradebook(
        ("export.csv", text.encode()), entries, assignment_names=["hw1"], **options
    )
    return list(csv.reader(io.StringIO(gradebook.data.decode()))), gradebook


def import_roster(text, encoding="utf-8"):
    return read_roster(("roster.csv", text.encode(encoding)))


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ("Total Pts: 1,000 Score", "750"),
        ("Total Pts: 1,200.5 Score", "900.38"),
        ("Total Pts: 12.5 Score", "9.38"),
        ("Gesamtpunktzahl: 1.000 Punktzahl", "750"),
        ("Total des points : 1\u00a0000 Note", "750"),
        ("Total Pts: 40 Letter", "30"),
        ("Total Pts: 40 Percentage", "75%"),
    ],
)
def test_blackboard_maximum(details, expected):
    rows, _ = fill_rows(
        f'Last Name,Username,"Total [Total Pts: up to 1,250 Letter] |1","HW1 [{details}] |2"\n'
        "Bay,nbay,,Needs Grading\n"
    )
    assert rows[1] == ["Bay", "nbay", expected]


@pytest.mark.parametrize(("date", "points"), [("Date", "Points"), ("Datum", "Punkte")])
def test_google_classroom_rows_are_not_students(date, points):
    text = CLASSROOM.format(date=date, points=points)
    rows, gradebook = fill_rows(text)
    assert [row[3] for row in rows[1:]] == ["Mar 3, 2027", "20", "15", "0"]
    assert gradebook.ungraded == []
    assert [student.id for student in import_roster(text).students] == ["nbay@example.org"]


@pytest.mark.parametrize("heading", ["HW1 /20", "HW1 (out of 20)", "HW1 [20 pts]", "HW1 (max 20)"])
def test_a_spreadsheet_heading_can_state_the_maximum(heading):
    assert fill_rows(f"username,{heading}\nnbay,\n")[0][1] == ["nbay", "15"]


def test_a_maximum_is_never_assumed_or_overruled():
    with pytest.raises(InvalidFileError, match="doesn't say what"):
        fill_rows("username,HW1\nnbay,\n")
    with pytest.raises(InvalidFileError, match="out of 20, not 100"):
        fill_rows(CLASSROOM.format(date="Date", points="Points"), out_of=100)


@pytest.mark.parametrize(
    ("header", "participant", "yes", "no"),
    [
        ("ID,Name,E-Mail-Adresse,Status,Bewertung,B,C,D", "Teilnehmer/in", "Ja", "Nein"),
        ("Identifiant,Nom complet,Courriel,Statut,Note,B,C,D", "Participant ", "Oui", "Non"),
        ("Identyfikator,Pełna nazwa,Poczta,Stan,Ocena,B,C,D", "Uczestnik ", "Tak", "Nie"),
    ],
)  # fmt: skip
def test_a_translated_moodle_worksheet_keeps_a_locked_grade(header, participant, yes, no):
    rows, gradebook = fill_rows(
        f"{header}\n"
        f'{participant}7,Nora Bay,nbay@example.org,x,,"10,00",{yes},-\n'
        f'{participant}8,Omar Kade,okade@example.org,x,"9,00","10,00",{no},-\n'
    )
    assert [(row[0], row[4]) for row in rows[1:]] == [(f"{participant}7", "7,5")]
    assert "locked" in gradebook.problems[0].message


def test_a_translated_moodle_export():
    text = (
        "Imię,Nazwisko,Numer,Instytucja,Wydział,Poczta,Zadanie: HW1 (Rzeczywista),"
        "Zadanie: HW1 (Procentowa),Suma (Rzeczywista),Ostatnio pobrane\n"
        "Nora,Bay,0081,,,nbay@example.org,2.00,20.00 %,2.00,1800000000\n"
    )
    with pytest.raises(InvalidFileError, match="Moodle doesn't say"):
        fill_rows(text)
    rows, gradebook = fill_rows(text, out_of=10)
    assert rows[1] == ["Nora", "Bay", "0081", "", "", "nbay@example.org", "7.5"]
    assert "replaces 1 different grade" in gradebook.notes[0]
    assert import_roster(text).students == [StudentIdentity("0081", "Nora Bay", "nbay@example.org")]


def test_canvas_gets_no_grade_for_an_unassigned_student():
    rows, gradebook = fill_rows(
        "Student,ID,SIS Login ID,Section,HW1 (71)\n    Mögliche Punkte,,,,8.00\n"
        '"Bay, Nora",1,nbay,A,\n"Kade, Omar",2,okade,A,N/A\n'
    )
    assert [row[2:] for row in rows[1:]] == [["nbay", "A", "6"]]
    assert "not assigned" in gradebook.problems[0].message


@pytest.mark.parametrize(
    "other_row",
    [
        "9,pia,Tutor,Pia,Instructor",
        "9,pia,Tutor,Pia,Teaching Assistant",
        "9,pia,Tutor,Pia,Dozent",
        "9,pia,Student,ZZDemo,Demo Student",
        ",pia_previewuser,Tutor_PreviewUser,Pia,Student",
        ",,Overall average,,",
    ],
)
def test_only_students_are_enrolled(other_row):
    roster = import_roster(
        f"OrgDefinedId,Username,Last Name,First Name,Role\n"
        f"#0081,nbay,Bay,Nora,Student\n{other_row}\n"
    )
    assert [student.id for student in roster.students] == ["0081"]
    assert "left out" in roster.issues[0].message


@pytest.mark.parametrize(
    "text",
    [
        "student ,name ,email \n0081,Nora Bay,nbay@example.org\n",
        "student ; name ; email\n0081;Nora Bay;nbay@example.org\n",
        "Matric,Forename,Surname,University email\n0081,Nora,Bay,nbay@example.org\n",
        "Student No.\tStudent full name\tContact\n0081\tNora Bay\tnbay@example.org\n",
    ],
)
def test_roster_headings(text):
    roster = import_roster(text)
    assert roster.students == [StudentIdentity("0081", "Nora Bay", "nbay@example.org")]
    assert roster.issues == []


def test_a_roster_names_unread_columns_and_keeps_sections():
    roster = import_roster("Kennung,name,email,section\n0081,Nora Bay,nbay@example.org,B\n")
    assert '"Kennung"' in roster.issues[0].message
    assert roster.sections == {"nbay@example.org": "B"}


@pytest.mark.parametrize(
    ("header", "average"),
    [
        ("Surname,First name,Email,State,Started,Completed,Taken,Grade/4.00", "Overall average"),
        ('Nachname,Vorname,Post,Status,Begonnen,Beendet,Dauer,"Bewertung/4,00"', "Durchschnitt"),
    ],
)  # fmt: skip
def test_a_moodle_quiz_counts_the_latest_finished_attempt(grade_file, header, average):
    nora = "Bay,Nora,nbay@example.org"
    correct_d = "part 1: 9.294; part 2: 9.583; part 3: 9.648"
    results = grade_file(
        f"{header},R1,R2\n"
        f"{nora},Finished,x,3 March 2027 9:20 PM,20 mins,x,{correct_d},8.972\n"
        f"{nora},Finished,x,2 March 2027 9:20 PM,20 mins,x,-,1.111\n"
        f"{nora},In progress,x,-,-,-,-,2.222\n"
        f"{average},,,,,,,-,,\n",
        mapping={"R1": "d", "R2": "e"},
    )
    assert [(row.student.id, row.report.score) for row in results.rows] == [("nbay@example.org", 4)]


CORRECT, WRONG = '{"e": 8.972}', '{"e": 1.111}'
GRADESCOPE_METADATA = """\
submission_11:
  :submitters:
  - :name: Nora Bay
    :sid: 0081
    :email: nbay@example.org
  - :name: Omar Kade
    :sid:
    :email: okade@example.org
  :created_at: 2027-03-01 10:00:00.000000000 Z
"""


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (
            {
                "HW_1_n_bay_attempt_2027-03-02-09-00-00_answers.json": CORRECT,
                "HW_1_n_bay_attempt_2027-03-02-09-00-00.txt": "Name: Nora Bay (n_bay)\n",
                "HW_1_okade_Versuch_2027-03-02-21-00-00_my_answers.json": CORRECT,
                "HW_1_okade_Versuch_2027-03-02-08-00-00_my_answers.json": WRONG,
                "HW_1_pia_attempt_2027-03-02-08-00-00.txt": f"Name: Pia (pia)\n\n{CORRECT}\n",
            },
            {"n_bay": 1, "okade": 1, "pia": 1},
        ),
        (
            {
                "71-900 - Nora Bay - Mar 2, 2027 111 PM - answers.json": CORRECT,
                "71-900 - Nora Bay - Mar 2, 2027 1105 AM - answers.json": WRONG,
                "72-900 - Omar Kade - Mar 2, 2027 905 AM/answers.json": WRONG,
                "index.html": "<html><body>Submissions</body></html>",
            },
            {"Nora Bay": 1, "Omar Kade": 0},
        ),
        (
            {
                "assignment_5_export/submission_11/answers.json": CORRECT,
                "assignment_5_export/submission_metadata.yml": GRADESCOPE_METADATA,
            },
            {"0081": 1, "okade@example.org": 1},
        ),
    ],
    ids=["Blackboard", "Brightspace", "Gradescope"],
)
def test_a_download_counts_each_students_latest_upload(grade_file, build_zip, members, expected):
    results = grade_file(build_zip(members), "download.zip")
    assert {row.student.id: row.report.score for row in results.rows} == expected
    assert all("more than once" in issue.message for issue in results.issues)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["José Peña", "Zoë Müller", "Chloé Lefèvre"]),
        ("cp1250", ["Łukasz Wałęsa", "Jiří Dvořák", "Šárka Černá"]),
        ("mac_roman", ["José Peña", "Zoë Müller", "Chloé Lefèvre"]),
    ],
)
def test_legacy_encodings(encoding, names):
    text = "id,name\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names, 1))
    assert [student.name for student in import_roster(text, encoding).students] == names


def test_an_unreadable_file_in_a_directory_is_reported(grade_file, tmp_path, monkeypatch):
    def read_bytes(path):
        if path.stem == "bob":
            raise PermissionError(13, "Permission denied")
        return path.read_text().encode()

    for student in ("ann", "bob"):
        (tmp_path / f"{student}.json").write_text(CORRECT)
    monkeypatch.setattr(type(tmp_path), "read_bytes", read_bytes)  # Root ignores file modes.
    results = grade_file(tmp_path)
    assert [row.student.id for row in results.rows] == ["ann"]
    assert "Permission denied" in results.issues[0].message


def test_a_gradebook_is_not_written_under_another_formats_name(seedgrade, tmp_path):
    (tmp_path / "class.csv").write_text("student,e\nnbay,8.972\n")
    (tmp_path / "export.csv").write_text("username,HW1 /20\nnbay,\n")
    options = ("--gradebook", "export.csv", "--gradebook-out", "filled.ods")
    result = seedgrade("bulk", "hw1", "class.csv", *options)
    assert (result.returncode, "End the name with .csv" in result.stderr) == (2, True)
    assert not (tmp_path / "filled.ods").exists()


def test_a_two_row_header_ignores_the_case_of_labels(tmp_path):
    (tmp_path / "fits").mkdir()
    (tmp_path / "fits/assignment.py").write_text(
        "from reference import Assignment, Numbers\n"
        "homework = Assignment('Fits', seeds={}, settings={})\n"
        "@homework.part('a', Numbers('OLS', 'Ridge'))\n"
        "def fit():\n    'Test MSE.'\n    return [1.25, 2.75]\n"
    )
    assignment = Catalog(tmp_path).open_assignment("fits")
    for labels in ("OLS,Ridge", "ols,ridge", "Ols, RIDGE"):
        data = f"student,a,\n,{labels}\n0081,1.25,2.75\n".encode()
        (submission,) = read_class(assignment, [("class.csv", data)]).submissions
        assert assignment.grader.grade(submission.answers).score == 1


def test_a_workbook_that_repeats_a_long_shared_string_is_refused(grade_file, build_xlsx):
    rows = [["student", "k"], *([number, "w" * 30_000] for number in range(9_000))]
    with pytest.raises(FileTooLargeError, match="text in a workbook"):
        grade_file(build_xlsx(answers=rows), "class.xlsx")


def test_an_open_document_that_repeats_a_long_cell_is_refused(grade_file):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            '<table:table ><table:table-row table:number-rows-repeated="40000">'
            f'<table:table-cell office:value-type="string"><text:p>{"w" * 30_000}</text:p>',
        )
    with pytest.raises(FileTooLargeError, match="text in a workbook"):
        grade_file(stream.getvalue(), "class.ods")


def test_the_cell_limit_covers_all_sheets_together(grade_file, build_xlsx):
    sparse_rows = [["student"], *[[]] * 9_000, [*[None] * 999, 1]]
    sheets = {f"s{number}": sparse_rows for number in range(3)}
    with pytest.raises(FileTooLargeError, match="stray cell"):
        grade_file(build_xlsx(**sheets), "class.xlsx")
