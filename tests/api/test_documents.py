"""A class's documents in a course: storage, ambiguous answers, downloads and feedback."""

import io
import json

import pytest
from PIL import Image

from seedgrade.catalog import Catalog
from seedgrade.courses import Principal
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from tests.api.course_client import ADMIN_HEADERS, assert_problem, create_course
from tests.support.class_documents import RIGHT_D, build_document, build_zip, read_zip
from tests.support.documents import build_png
from tests.support.servers import build_auth_headers

HW1 = "/api/v1/courses/stat/assignments/hw1"
ADMIN = Principal.system("admin")
DOCUMENTS = {
    "ann.html": build_document(is_ambiguous=True),
    "bob.html": build_document(colour="red"),
    "broken.pdf": b"%PDF-1.7 nothing",
}


def start_course(client, **policy):
    tokens = create_course(client, "stat", **policy)
    client.headers.update(ADMIN_HEADERS)
    return {student: build_auth_headers(token) for student, token in tokens.items()}


def record_documents(client, action="record"):
    files = {"file": ("class.zip", build_zip(DOCUMENTS))}
    return client.post(f"{HW1}/bulk/{action}", files=files).raise_for_status().json()


def get_grade(client, student):
    return client.get(HW1, params={"student": student}).json()["grade"]


def test_documents_are_graded_settled_and_backed_up(make_app, database_url, tmp_path):
    client = make_app(database_url=database_url)
    start_course(client, points={"b_plot": 1})
    for action in ("check", "record"):
        assert client.get(f"{HW1}/files").json() == []
        results = record_documents(client, action)
        assert [row["parts"]["d"]["status"] for row in results["results"]] == ["pending", "correct"]
        assert "broken.pdf" in results["problems"][0]["where"]
    assert get_grade(client, "ann")["pending"] == ["b_plot", "d", "k"]
    client.post(f"{HW1}/regrade").raise_for_status()

    (answer,) = client.get(f"{HW1}/ambiguous").json()
    assert RIGHT_D.strip() in answer["output"]
    assert len(answer["options"]) == 2
    for body, expected_message in [
        ({"choice": 3}, "from 0 to 2"),
        ({"answer": "no numbers"}, "Send one number under each"),
        ({}, "either a choice or an answer"),
    ]:
        response = client.put(f"{HW1}/ambiguous/ann", json={"part": "d", **body})
        assert expected_message in assert_problem(response, 422)
    grade = client.put(f"{HW1}/ambiguous/ann", json={"part": "d", "choice": 2}).json()
    assert (grade["score"], grade["pending"]) == (4, ["b_plot", "k"])
    response = client.put(f"{HW1}/ambiguous/ann", json={"part": "d", "choice": 1})
    assert "settled meanwhile" in assert_problem(response, 409)
    record_documents(client)
    assert client.get(f"{HW1}/ambiguous").json() == []
    assert get_grade(client, "ann")["score"] == 4

    client.app.state.services.services.create_backup(ADMIN, tmp_path / "backup")
    settings = Settings(data_dir=tmp_path / "restored", database_url=None)
    with CourseServices(settings, Catalog()) as restored:
        restored.restore_backup(ADMIN, tmp_path / "backup")
        bob_key = (ADMIN, "stat", "hw1", "bob")
        contents = {
            file.role: restored.student_files.get_file_content(*bob_key, file.id).data
            for file in restored.student_files.list_files(*bob_key)
        }
    assert contents["document"] == DOCUMENTS["bob.html"]
    assert Image.open(io.BytesIO(contents["answer"])).getpixel((0, 0)) == (255, 0, 0)


def test_feedback_has_the_grade_and_the_comments_but_no_key(make_app):
    client = make_app()
    start_course(client)
    record_documents(client)
    client.put(f"{HW1}/ambiguous/ann", json={"part": "d", "choice": 1}).raise_for_status()
    mark = {"part": "k", "ticks": [1, 2, 3], "comment": "Cite <your> counts."}
    client.put(f"{HW1}/marks/ann", json=mark).raise_for_status()

    page = read_zip(client.get(f"{HW1}/feedback").content)["ann.html"]
    assert "2.5 of 14" in page
    assert page.count("Cite &lt;your&gt; counts.") == 1
    assert not any(value in page for value in ("9.29", "9.58", "9.64", "9.65", "b_plot"))


@pytest.mark.parametrize("name", ["page.html", "plot.svg", '../x".js'])
def test_a_file_is_only_ever_an_opaque_download(make_app, name):
    client = make_app()
    headers = start_course(client)
    data = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
    upload = {"files": {"file": (name, data)}, "headers": headers["ann"]}
    assert "not a PNG" in assert_problem(client.post(f"{HW1}/files?part=b_plot", **upload), 422)
    file_id = client.post(f"{HW1}/files?part=a_code", **upload).json()["file"]

    response = client.get(f"{HW1}/files/{file_id}", headers=headers["ann"])
    assert response.content == data
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].startswith("attachment;")
    assert "sandbox" in response.headers["content-security-policy"]
    assert_problem(client.get(f"{HW1}/files/{file_id}", headers=headers["bob"]), 404)


def test_a_students_uploads_are_limited(make_app, monkeypatch):
    client = make_app()
    headers = start_course(client)["ann"]
    monkeypatch.setattr("seedgrade.courses.student_files.MAX_STUDENT_FILES", 1)

    def upload_plot(data):
        return client.post(f"{HW1}/files?part=b_plot", files={"file": ("a", data)}, headers=headers)

    assert "empty" in assert_problem(upload_plot(b""), 422)
    assert [upload_plot(build_png()).status_code for _ in range(2)] == [201, 201]
    assert "limited to 1 files" in assert_problem(upload_plot(build_png(colour="red")), 422)
    assert len(client.get(f"{HW1}/files").json()) == 1
    client.put(f"{HW1}/release").raise_for_status()
    assert "not taking answers" in assert_problem(upload_plot(build_png()), 409)


def test_feedback_is_named_for_a_moodle_zip_of_documents_and_data_files(make_app):
    client = make_app()
    start_course(client)
    students = [{"id": "1", "name": "Cy Fox"}, {"id": "2", "name": "Di Ng"}]
    client.post("/api/v1/courses/stat/students", json={"students": students}).raise_for_status()
    members = {
        "Cy Fox_71_assignsubmission_file/hw1.html": build_document(),
        "Di Ng_72_assignsubmission_file/answers.json": b'{"answers": {"e": 8.972119}}',
    }
    client.post(f"{HW1}/bulk/record", files={"file": ("class.zip", build_zip(members))})
    assert sorted(read_zip(client.get(f"{HW1}/feedback").content)) == [
        "Cy Fox_71_assignsubmission_file_/feedback.html",
        "Di Ng_72_assignsubmission_file_/feedback.html",
    ]


def test_characters_that_are_not_text_do_not_stop_an_upload(make_app, database_url):
    client = make_app(database_url=database_url)
    start_course(client)
    printed = "odd\0\ud800 one: 8.91\nodd\0\ud800 two: 8.97\n"
    output = {"output_type": "stream", "name": "stdout", "text": printed}
    cells = [
        {"cell_type": "markdown", "source": "## (e)"},
        {"cell_type": "code", "source": "show('\ud800')", "outputs": [output]},
        {"cell_type": "markdown", "source": "## (k)\n\nNoise\0 \ud800 wins."},
    ]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    client.post(f"{HW1}/bulk/record", files={"file": ("ann.ipynb", notebook)}).raise_for_status()
    assert get_grade(client, "ann")["pending"] == ["e", "k"]
    assert client.put(f"{HW1}/ambiguous/ann", json={"part": "e", "choice": 2}).json()["score"] == 1
