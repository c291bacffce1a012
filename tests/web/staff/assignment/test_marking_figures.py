"""A student's plot beside the reference figure on their seeds, in both kinds of assignment."""

import base64
import html
import re

from seedgrade.courses import Policy
from tests.support.class_documents import build_document
from tests.support.compiler import build_sources, write_source
from tests.support.documents import build_cell, build_figure, build_page, build_png
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import COURSE_URL, get_form_fields, get_main_text

SOURCE = """
    import random
    import matplotlib.pyplot as plt
    random.seed(1)
    # answer: a
    height = random.random()
    # answer: b, kind: figure, points: 2, rubric: [{text: A line, points: 1.5}, Labels]
    plt.plot([0, height])
    # answer: c, kind: file, rubric: [A function]
    square = lambda x: x * x
    """


def record_document(staff_client, assignment_id, document):
    url = f"{COURSE_URL}/assignments/{assignment_id}"
    files = [("file", (f"{student}.html", document)) for student in ("ann", "00429")]
    response = staff_client.client.post(
        f"/api/v1/courses/stat/assignments/{assignment_id}/bulk/record",
        files=files,
        headers={"Authorization": f"Bearer {staff_client.tokens['prof']}"},
    )
    assert len(response.json()["results"]) == 2
    return f"{url}/marking"


def list_images(response):
    return [html.unescape(url) for url in re.findall(r'<img src="([^"]*)"', response.text)]


def test_reference_figure_is_the_one_in_the_students_solution(staff_client):
    policy = Policy("personal", points={"b_plot": 1})
    staff_client.services.offerings.publish_offering(ADMIN, "stat", "hw1", policy)
    url = record_document(staff_client, "hw1", build_document())
    ann, other = (
        list_images(staff_client.get(f"{url}?student={student}&part=b_plot"))[-1]
        for student in ("ann", "00429")
    )
    solution = staff_client.get("/courses/stat/assignments/hw1/solution?student=ann")

    def extract_paths(data_url):
        return re.findall(rb' d="([^"]*)"', base64.b64decode(data_url.partition(",")[2]))

    first_figure = next(url for url in list_images(solution) if url.startswith("data:"))
    assert extract_paths(ann) == extract_paths(first_figure) != extract_paths(other)


def test_compiled_plots_and_code_are_marked_from_a_document(staff_client, tmp_path):
    services = staff_client.services
    archive = build_sources(write_source(tmp_path, "hw.py", SOURCE), variant_count=2).archive
    services.compiled_uploads.upload_assignment(ADMIN, "stat", "lines", archive.content)
    services.offerings.publish_offering(ADMIN, "stat", "lines", Policy("personal"))
    document = build_page(b=build_figure(build_png()), c=build_cell("square = lambda x: x < 2"))
    url = record_document(staff_client, "lines", document)

    page = staff_client.get(f"{url}?student=ann&part=b")
    image_url, reference_url = list_images(page)[-2:]
    seeds = services.student_assignments.get_assignment(ADMIN, "stat", "lines", "ann").seeds
    expected_png = archive.read_figure(archive.manifest.seed_sets.index(seeds), "b")
    assert base64.b64decode(reference_url.partition(",")[2]) == expected_png
    assert staff_client.get(image_url).headers["content-type"] == "image/png"

    fields = get_form_fields(page, "/marking") | {"met": "1"}
    staff_client.post(f"{url}?student=ann&part=b", fields)
    assert services.grades.get_grade(ADMIN, "stat", "lines", "ann").score == 1.5
    assert "lambda x: x < 2" in get_main_text(staff_client.get(f"{url}?student=ann&part=c"))
