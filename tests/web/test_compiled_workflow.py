"""A compiled assignment from its upload to its released solution, through every interface."""

import json
import runpy
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from seedgrade.bulk.documents import DocumentReader
from tests.api.course_client import ADMIN_HEADERS
from tests.support.compiled import (
    DATA,
    RENT,
    RENT_WITHOUT_FILTER,
    build_archive,
    compute_values,
    load_compiled,
)
from tests.support.servers import LiveServer
from tests.web.staff.staff_client import COURSE_URL, StaffClient, get_form_error, get_main_text
from tests.web.student_client import StudentClient

VALUES = compute_values(1)
CELLS = dict(zip(["No/No", "No/Yes", "Yes/No", "Yes/Yes"], VALUES["b"], strict=True))
MATRIX = np.reshape(VALUES["b"], (2, 2))
# The predicted and the true class of each row.
CLASSES = pd.DataFrame(
    np.repeat([label.split("/") for label in CELLS], VALUES["b"], axis=0), columns=["p", "t"]
)


def test_staff_upload_publish_and_replace_it_on_pages(make_app):
    staff = StaffClient(make_app())

    def upload(content):
        return staff.post(f"{COURSE_URL}/compiled", files={"file": ("diabetes (1).zip", content)})

    assert "not a zip file" in get_form_error(upload(b"set.seed(1)"))
    page = upload(build_archive().content)
    assert "3 sets of personal seeds" in get_main_text(page)
    assert "{{ 7 * 7 }} &lt;script&gt;" in page.text
    assert f'href="{COURSE_URL}/compiled/diabetes"' in staff.get(COURSE_URL).text
    assert staff.get("/assignments/diabetes").status_code == 404
    assert staff.get(f"{COURSE_URL}/assignments/diabetes/settings").status_code == 200
    url = "/api/v1/courses/stat/assignments/diabetes"
    staff.client.put(url, json={"seeds": "shared"}, headers=ADMIN_HEADERS).raise_for_status()
    staff.submit("ann", "diabetes", d=21.123456)
    assert upload(build_archive(rent=21.123456).content).url.path.endswith("/diabetes/regrade")
    first_version = staff.get(f"{COURSE_URL}/compiled/diabetes/zip?number=1")
    assert first_version.content == build_archive().content


def test_a_student_downloads_the_data_answers_and_reads_the_solution(make_app):
    student = StudentClient(make_app())
    files = {"file": build_archive().content}
    student.client.put("/api/v1/courses/stat/compiled/hw3", files=files, headers=ADMIN_HEADERS)
    page = student.publish("hw3").open_page("/courses/stat/assignments/hw3")
    [link] = [attributes["href"] for _, attributes in page.tags if "download" in attributes]
    assert student.client.get(link).content == DATA
    coefficients = dict(zip(["(Intercept)", "x", "I(x^2)"], VALUES["a"], strict=True))
    page = page.submit_form(a=coefficients, b=CELLS, e=3.06)
    assert all("Correct" in page.get_part_text(part) for part in "abe")
    page = page.submit_form(d=RENT_WITHOUT_FILTER)
    assert "Leaving out <code>filter()</code> gives exactly" in page.html
    assert page.fields["answer.b.Yes/No"] == str(CELLS["Yes/No"])
    student.call_admin_api("PUT", "/assignments/hw3/release")
    solution = student.open_page("/courses/stat/assignments/hw3/solution")
    assert "Yes {2} {3} Yours".format(*VALUES["b"]) in solution.get_part_text("b")
    assert "3.05 to 3.25" in solution.get_part_text("e")
    assert "set.seed(1)" in solution.text


@pytest.fixture(scope="module")
def zip_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("assignments") / "diabetes.zip"
    path.write_bytes(build_archive().content)
    return path


@pytest.fixture(scope="module")
def client_server(zip_path, tmp_path_factory):
    with LiveServer(
        tmp_path_factory.mktemp("server"), SEEDGRADE_ASSIGNMENTS=zip_path.parent
    ) as server:
        yield server


def test_the_r_client_sends_tables_and_coefficients(client_server, rscript):
    output = rscript(f"""
        source("{client_server.url}/client.R")
        predicted <- rep(c("No", "No", "Yes", "Yes"), c{tuple(VALUES["b"])})
        truth <- rep(c("No", "Yes", "No", "Yes"), c{tuple(VALUES["b"])})
        counts <- table(predicted, truth)
        x <- 1:9
        y <- drop(cbind(1, x, x^2) %*% c{tuple(VALUES["a"])})
        for (b in list(counts, unname(unclass(counts)), as.data.frame(counts), addmargins(counts),
                       table(predicted == "Yes", truth), capture.output(counts), t(counts)))
          check("diabetes", a = coef(lm(y ~ x + I(x^2))), b = b)
    """)
    assert (output.count("(a) correct"), output.count("(b) correct")) == (7, 6)
    assert "Exchanging the rows and the columns" in output


def test_the_python_client_sends_matrices(client_server, tmp_path):
    (tmp_path / "client.py").write_text(client_server.create_client().get("/client.py").text)
    check = runpy.run_path(tmp_path / "client.py")["check"]
    for matrix in (
        MATRIX,
        pd.DataFrame(MATRIX),
        pd.DataFrame(MATRIX, index=["No", "Yes"], columns=["No", "Yes"]).iloc[::-1],
        pd.crosstab(CLASSES.p, CLASSES.t),
        pd.crosstab(CLASSES.p, CLASSES.t, margins=True),
        pd.crosstab(CLASSES.p == "Yes", (CLASSES.t == "Yes").astype(int)),
        CLASSES.value_counts(),
    ):
        part = check("diabetes", b=matrix)["parts"]["b"]
        assert part["status"] == "correct", (matrix, part)


def test_an_installed_zip_serves_its_data_to_anybody(client_server):
    client = client_server.create_client()
    [name] = client.get("/api/v1/assignments/diabetes").json()["handout"]["data_files"]
    assert client.get(f"/api/v1/assignments/diabetes/data/{name}").content == DATA


def test_class_files_hold_matrices_as_columns_or_as_text(seedgrade, zip_path, tmp_path):
    columns = "b_No_No,b_No_Yes,b_Yes_No,b_Yes_Yes,a_(Intercept),a_x,a_I(x^2),e"
    values = ",".join(map(str, [*VALUES["b"], *VALUES["a"], 3.2]))
    (tmp_path / "cells.csv").write_text(f"student,{columns}\nann,{values}\n")
    (tmp_path / "text.csv").write_text(f'student,b\nbob,"{pd.crosstab(CLASSES.p, CLASSES.t)}"\n')
    result = seedgrade("bulk", zip_path, "cells.csv", "text.csv", "--format", "json")
    scores = {row["student"]: row["score"] for row in json.loads(result.stdout)["results"]}
    assert scores == {"ann": 3, "bob": 1}


def test_the_terminal_shows_a_matrix_and_a_route(seedgrade, zip_path):
    assert f"Yes/No {CELLS['Yes/No']}" in seedgrade("key", zip_path).stdout
    answers = json.dumps({"a": compute_values(1, "python")["a"]})
    assert "drawn with Python" in seedgrade("check", zip_path, "-", stdin=answers).stdout


@pytest.mark.parametrize(
    "output",
    [
        str(pd.crosstab(CLASSES.p.rename("predicted"), CLASSES.t.rename("truth"))),
        str(pd.crosstab(CLASSES.t.rename("truth"), CLASSES.p.rename("predicted"))),
        f"{MATRIX}\nAccuracy: 0.812",
        "         truth\npredicted  No Yes\n      No  {:3} {:3}\n      Yes {:3} {:3}".format(
            *VALUES["b"]
        ),
    ],
)
def test_a_matrix_is_read_from_a_document(output):
    loaded = load_compiled()
    html = f"<html><body><h2>(b) Table</h2><pre><code>{output}</code></pre></body></html>"
    content = DocumentReader(loaded).read("ann.html", html.encode())
    assert loaded.grader.grade(content.answers).parts["b"].status == "correct"


def test_the_gradescope_bundle_grades_with_its_own_modules(seedgrade, zip_path, tmp_path):
    assert seedgrade("gradescope", zip_path, "-o", "bundle.zip").returncode == 0
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        bundle.extractall(tmp_path / "source")
    assert "pydantic==" in (tmp_path / "source/requirements.txt").read_text()
    (tmp_path / "submission").mkdir()
    answers = {"b": MATRIX.tolist(), "d": RENT}
    (tmp_path / "submission/answers.json").write_text(json.dumps({"answers": answers}))
    command = [sys.executable, "-m", "seedgrade.gradescope.supervisor"]
    subprocess.run(command, cwd=tmp_path / "source", check=True)
    assert json.loads((tmp_path / "results/results.json").read_text())["score"] == 2


def test_it_is_uploaded_and_listed_by_command(seedgrade, zip_path):
    assert seedgrade("course", "create", "stat", "--timezone", "UTC").returncode == 0
    assert (
        "hw3 is at version 1"
        in seedgrade("compiled", "upload", "stat", zip_path, "--id", "hw3").stdout
    )
    [upload] = json.loads(seedgrade("compiled", "list", "stat", "--json").stdout)
    assert (upload["assignment"], upload["title"]) == ("hw3", "Diabetes")
