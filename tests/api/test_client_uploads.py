"""Plots, functions and files passed to `submit()` in R and in Python."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from matplotlib.figure import Figure
from PIL import Image

from seedgrade.bulk.documents.images import reencode_image
from tests.api.course_client import ADMIN_HEADERS, create_course, list_all_submissions
from tests.api.test_client_py import load_client
from tests.support.documents import build_png
from tests.support.polling import wait_until


def enrol_student(server, course):
    points = dict.fromkeys(["a_code", "b_plot", "c_plot", "f_plot", "h_code"], 1)
    return create_course(server.create_client(), course, seeds="personal", points=points)["ann"]


def download_queue(server, course):
    """Return the bytes of each file in the marking queue, by part."""
    client, path = server.create_client(), f"/api/v1/courses/{course}/assignments/hw1"
    return {
        answer["part"]: [
            client.get(f"{path}/files/{file['id']}?student=ann", headers=ADMIN_HEADERS).content
            for file in answer["files"]
        ]
        for answer in client.get(f"{path}/marks", headers=ADMIN_HEADERS).json()
    }


def is_drawn(png):
    return len(Image.open(io.BytesIO(reencode_image(png))).convert("L").getcolors()) > 2


def true_function(x):
    return -1 + 0.5 * x + 0.2 * x**2


def test_python_sends_plots_functions_and_files(server, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("SEEDGRADE_TOKEN", enrol_student(server, "python"))
    client = load_client(server)
    axes = Figure(figsize=(2, 2)).add_subplot()
    axes.plot([1, 3, 2])
    (image_path := tmp_path / "mse é.png").write_bytes(build_png())
    (script_path := tmp_path / "simulate.py").write_text("print(1)\r\n")
    answers = {"b_plot": axes, "c_plot": [axes.figure, image_path], "f_plot": str(image_path)}

    assert client.check("hw1", answers, a=0.8)["parts"]["a"]["status"] == "correct"
    assert "only submit() sends it" in capsys.readouterr().out
    with pytest.raises(client.SeedgradeError, match="Part f takes no plot or file"):
        client.submit("hw1", f=true_function)
    with pytest.raises(client.SeedgradeError, match="not a PNG"):
        client.submit("hw1", b_plot=script_path)
    report = client.submit("hw1", answers, a_code=true_function, h_code=script_path)

    assert report["number"] == 1
    files = download_queue(server, "python")
    assert is_drawn(files["b_plot"][0])
    assert files["c_plot"] == [*files["b_plot"], build_png()]
    assert files["f_plot"] == [build_png()]
    assert files["a_code"][0].startswith(b"def true_function(x):")
    assert files["h_code"] == [b"print(1)\r\n"]


def test_r_sends_plots_functions_and_files(server, rscript, tmp_path):
    (image_path := tmp_path / "mse.png").write_bytes(build_png())
    code = f"""
    source("{server.url}/client.R")
    pdf(NULL); dev.control("enable"); plot(1:10); recorded <- recordPlot(); device <- dev.cur()
    jittered <- ggplot2::ggplot(cars, ggplot2::aes(speed, dist)) + ggplot2::geom_jitter()
    f <- function(x) -1 + 0.5 * x
    set.seed(1); seed <- .Random.seed
    check("hw1", a = 0.8, b_plot = jittered)
    submit("hw1", b_plot = jittered, c_plot = list(recorded, "{image_path}"), a_code = f,
           f_plot = "{image_path}", k = "See plot.png")
    stopifnot(identical(seed, .Random.seed), identical(device, dev.cur()))
    """
    output = rscript(code, SEEDGRADE_TOKEN=enrol_student(server, "r"))

    assert "only submit() sends it" in output
    assert "Recorded as submission 1" in output
    files = download_queue(server, "r")
    assert is_drawn(files["b_plot"][0])
    assert is_drawn(files["c_plot"][0])
    assert files["c_plot"][1:] == files["f_plot"] == [build_png()]
    assert b"-1 + 0.5 * x" in files["a_code"][0]
    assert files["k"] == []


def test_answers_and_plots_keep_their_arrival_time_during_an_outage(
    serve, postgres, postgres_url, rscript, monkeypatch, tmp_path
):
    server = serve(SEEDGRADE_DATABASE_URL=postgres_url)
    tokens = create_course(server.create_client(), "stat", ["ann", "bob"], points={"b_plot": 1})
    (image_path := tmp_path / "mse.png").write_bytes(build_png())
    monkeypatch.setenv("SEEDGRADE_TOKEN", tokens["ann"])
    client = load_client(server)
    code = f"""source("{server.url}/client.R")
               submit("hw1", e = 8.972119, b_plot = "{image_path}")"""
    with ThreadPoolExecutor() as pool:
        postgres.stop()
        try:
            python_run = pool.submit(client.submit, "hw1", e=8.972119, b_plot=image_path)
            r_run = pool.submit(rscript, code, SEEDGRADE_TOKEN=tokens["bob"])
            wait_until(lambda: len(list(server.data_dir.glob("spool/*.json"))) == 2)
            restarted_at = datetime.now(UTC)
        finally:
            postgres.start()
    assert python_run.result()["counted"] == ["b_plot", "e"]
    assert "Recorded as submission 1" in r_run.result()
    early_verdicts = {
        item["student"]: (item["parts"]["e"]["status"], item["parts"]["b_plot"]["status"])
        for item in list_all_submissions(server.create_client())
        if datetime.fromisoformat(item["submitted_at"]) < restarted_at
    }
    assert early_verdicts == dict.fromkeys(tokens, ("correct", "pending"))
    wait_until(lambda: not list(server.data_dir.glob("spool/files/*")))
    assert download_queue(server, "stat") == {"b_plot": [build_png()]}
