"""The worked solution page."""

import json
import threading
from html import unescape

import pytest

from seedgrade.web import solution
from seedgrade.web.figures import render_figure
from tests.support.servers import ADMIN_TOKEN
from tests.web.sign_in_helpers import sign_in
from tests.web.student_client import StudentClient


@pytest.fixture
def student_client(make_app):
    return StudentClient(make_app()).publish(seeds="personal")


def get_image_sources(page):
    return [attributes["src"] for tag, attributes in page.tags if tag == "img"]


def test_solution_is_per_student_and_figures_render_once_in_their_own_threads(
    student_client, monkeypatch
):
    thread_names = []

    def record_thread(figure):
        thread_names.append(threading.current_thread().name)
        return render_figure(figure)

    monkeypatch.setattr(solution, "render_figure", record_thread)
    url = f"{student_client.hw1_url}/solution"
    assert student_client.open_page(url).status_code == 403
    student_client.call_admin_api("PUT", "/assignments/hw1/release")
    assert f'href="{url}"' in student_client.open_page(student_client.hw1_url).html
    ann, bob = student_client.open_page(url), student_client.open_page(url, "bob")
    for page, student in [(ann, "ann"), (bob, "bob")]:
        assert f"{student_client.get_answer_key(student=student)['e']:.7g}" in page.get_part_text(
            "e"
        )
    assert len({*get_image_sources(ann), *get_image_sources(bob)}) == 6
    assert get_image_sources(student_client.open_page(url)) == get_image_sources(ann)
    assert [name.partition("_")[0] for name in thread_names] == ["solutions"] * 6
    assert student_client.open_page(f"{url}?student=bob").status_code == 403


def test_displayed_r_code_reproduces_answer_key(student_client, rscript):
    sign_in(student_client.client, ADMIN_TOKEN)
    html = student_client.client.get(f"{student_client.hw1_url}/solution?student=ann").text
    assert "until you release it" in html
    code = html.partition('<code id="code">')[2].partition("</code>")[0]
    r_code = unescape("".join(fragment.rpartition(">")[2] for fragment in code.split("<")))
    assert json.loads(rscript(r_code))["answers"]["d"] == pytest.approx(
        student_client.get_answer_key()["d"]
    )


def test_solution_follows_route_of_submission(student_client, hw1):
    seeds = student_client.call_admin_api("GET", "/assignments/hw1?student=ann")["seeds"]
    route = next(name for name in hw1.grader.list_routes(seeds) if not name.startswith("r"))
    answer_key = hw1.grader.compute_answer_key(seeds, route)
    student_client.submit_from_r(**answer_key)
    student_client.call_admin_api("PUT", "/assignments/hw1/release")
    page = student_client.open_page(f"{student_client.hw1_url}/solution")
    assert f"{answer_key['e']:.7g}" in page.get_part_text("e")
    assert "its simulated numbers differ" in page.text
