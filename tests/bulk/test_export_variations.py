"""Translated, optional and re-saved forms of LMS exports, class lists and downloads."""

import io
import zipfile

import pytest

from seedgrade.bulk.import_errors import InvalidFileError
from seedgrade.bulk.importers.class_file import read_class
from tests.bulk.test_lms_exports import fill_rows, import_roster

RIGHT, WRONG = '{"answers": {"e": 8.972}}', '{"answers": {"e": 5.55}}'


def read_zip(hw1, members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    submissions = read_class(hw1, [("download.zip", stream.getvalue())]).submissions
    return {each.student.id: float(each.answers["e"]) for each in submissions}


@pytest.mark.parametrize(
    ("headings", "open_cells", "locked_cells"),
    [
        ("Note,Note maximale,Modifiable", ",20,Oui", '"9,5",20,Non'),
        ("Grade,Maximum,Workflow,Editable", ",20.00,Released,Yes", "9.00,20.00,Released,No"),
        ("Grade,Maximum,Workflow,Editable", ",20.00,Not marked,Yes", "9.00,20.00,In review,No"),
    ],
    ids=["saved by a spreadsheet", "one workflow state", "several workflow states"],
)
def test_moodle_worksheets(headings, open_cells, locked_cells):
    rows, gradebook = fill_rows(
        f"Identifier,Full name,Email address,Status,{headings},Last modified\n"
        f"Participant 1,Nora Bay,nbay@example.org,Submitted,{open_cells},-\n"
        f"Participant 2,Omar Kade,okade@example.org,Submitted,{locked_cells},3 March 2027\n"
    )
    assert [(row[1], row[4]) for row in rows[1:]] == [("Nora Bay", "15")]
    assert "locked" in gradebook.problems[0].message


def test_a_grade_is_never_written_into_moodle_feedback():
    with pytest.raises(InvalidFileError, match="no grade column"):
        fill_rows(
            "Email address,Quiz: HW1 (Percentage),Quiz: HW1 (Feedback),Last downloaded\n"
            "nbay@example.org,-,,1799085293\n",
            out_of=10,
        )


def test_the_maximum_in_a_translated_canvas_export():
    rows, _ = fill_rows(
        "Student,ID,SIS Login ID,Section,HW1 (9)\n,,,,Manuell publicering\n"
        '    Möjliga poäng,,,,"20,00"\n"Bay, Nora",41,nbay,A,\n'
    )
    assert rows[1][4] == "15"


def test_translated_blackboard_columns():
    (student,) = import_roster(
        "Nazwisko,Imię,Nazwa użytkownika,Identyfikator,Dostęp,Dostępność,HW1 [Suma: 20 Wynik] |4\n"
        "Bay,Nora,nbay,0021,,Tak,\n"
    ).students
    assert (student.id, student.name, student.aliases) == ("0021", "Nora Bay", ("nbay",))


@pytest.mark.parametrize(
    "text",
    [
        "Nom;Prénom;N° étudiant\nBay;Nora;0021\nMoyenne globale;;\n",
        "Apellido(s),Nombre,Número de ID\nFecha,,\nBay,Nora,0021\n",
        "Matr.-Nr.;Name;Vorname\n0021;Bay;Nora\nDurchschnitt;;\n",
        "Emplid,Name,Last name\n0021,Nora Bay,Bay\n",
        "Student ID,Name\nSection A,\n0021,Nora Bay\nCount,1\nPrinted on 8 January 2027,\n",
        "ID,Name,Course Role\n0021,Nora Bay,Student\n0022,Pia Roe,Student Assistant\n",
        "ID,Name,RoleName\n0021,Nora Bay,Learner\n0022,Pia Roe,Instructor\n",
        "ID,Name,User Type\n0021,Nora Bay,Student\n0022,Pia Roe,Faculty\n",
        "ID,Nome,Cognome,Ruoli\n0021,Nora,Bay,Studente\n0022,Pia,Roe,Docente\n",
        "ID,Name,Role\n0021,Nora Bay,S\n0022,Pia Roe,P\n",
        "ID,Name,Status\n0021,Nora Bay,Registered\n0022,Pia Roe,Dropped\n0023,Al Fox,Waitlisted\n",
    ],
)
def test_class_lists_with_one_student(text):
    students = import_roster(text).students
    assert [(student.id, student.name) for student in students] == [("0021", "Nora Bay")]


@pytest.mark.parametrize("separator", ["; ", ", ", "\n"])
def test_a_pasted_list_of_recipients(separator):
    text = f'Nora Bay <nbay@example.org>{separator}"Kade, Omar" <okade@example.org>\n'
    assert [(student.email, student.name) for student in import_roster(text).students] == [
        ("nbay@example.org", "Nora Bay"),
        ("okade@example.org", "Kade, Omar"),
    ]


def test_a_list_without_headings_does_not_lose_its_first_student():
    with pytest.raises(InvalidFileError, match="Add a row of headings"):
        import_roster("0021,Nora Bay,nbay@example.org\n0022,Omar Kade,okade@example.org\n")


@pytest.mark.parametrize(
    ("grade_heading", "later", "earlier"),
    [
        ("Grade/10,", "3 February 2027 9:20 PM", "30 January 2027 9:20 PM"),
        ("", "3 February 2027 9:20 PM", "30 January 2027 9:20 PM"),
        ('"Note/4,00",', "3 février 2027  21:20", "30 janvier 2027  21:20"),
        ('"Nota/4,00",', "3 de febrero de 2027  21:20", "30 de enero de 2027  21:20"),
    ],
)
def test_the_latest_finished_quiz_attempt_counts(hw1, grade_heading, later, earlier):
    grade = "-," if grade_heading else ""
    text = f"Surname,First name,Email address,Status,Started,Completed,Duration,{grade_heading}e\n"
    for completed, answer in [(later, "8.972"), (earlier, "5.55"), ("-", "4.44")]:
        text += f"Bay,Nora,nbay@example.org,,,{completed},,{grade}{answer}\n"
    (submission,) = read_class(hw1, [("quiz.csv", text.encode())]).submissions
    assert float(submission.answers["e"]) == 8.972


@pytest.mark.parametrize(
    ("student_id", "later", "earlier"),
    [
        ("Nora Bay", "Nora Bay - 10 February 2027 0811/a", "Nora Bay - 9 February 2027 2211/a"),
        ("Nora Bay", "Nora Bay - 10 februari 2027 811/a", "Nora Bay - 9 februari 2027 2211/a"),
        ("Nora Bay", "Nora Bay- Feb 10, 2027 811 AM - a", "Nora Bay- Feb 9, 2027 1011 PM - a"),
        (
            "N021",
            "N021 - Nora Bay- Feb 10, 2027 8_11 AM - a",
            "N021 - Nora Bay- Feb 9, 2027 10_11 PM - a",
        ),
    ],
)
def test_the_latest_brightspace_upload_counts(hw1, student_id, later, earlier):
    members = {f"11-55 - {later}.json": RIGHT, f"11-55 - {earlier}.json": WRONG}
    assert read_zip(hw1, members) == {student_id: 8.972}


@pytest.mark.parametrize(
    ("pattern", "student_ids"),
    [
        ("hw1/{}/Submission attachment(s)/answers.json", ["nbay", "okade"]),
        ("{} - answers.json", ["Nora Bay", "Omar Kade"]),
        ("answers - {}.json", ["Nora Bay", "Omar Kade"]),
        ("bay_nora{}_question_501_900_answers.json", ["41", "42"]),
    ],
    ids=["shared subdirectory", "title last", "title first", "Canvas quiz"],
)
def test_students_are_named_by_their_paths(hw1, pattern, student_ids):
    members = dict(zip(map(pattern.format, student_ids), [RIGHT, WRONG], strict=True))
    assert read_zip(hw1, members) == dict(zip(student_ids, [8.972, 5.55], strict=True))
