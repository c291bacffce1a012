"""Documents rendered by real rmarkdown, Jupyter and Chromium are read, and never misread."""

import io
import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from PIL import Image

from tests.support.documents import (
    EXPLANATION,
    PYTHON_STYLES,
    R_STYLES,
    RIGHT_VALUES,
    WRONG_VALUES,
    build_r_markdown,
    list_notebook_cells,
)

VALUES = {"right": RIGHT_VALUES, "wrong": WRONG_VALUES}
FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(scope="module")
def r_markdown_pages(rscript, tmp_path_factory):
    """Map (style, correctness) to the rendered HTML."""
    directory = tmp_path_factory.mktemp("rmarkdown")
    paths, calls = {}, []
    for index, style in enumerate(R_STYLES):
        for correctness, values in VALUES.items():
            source = directory / f"{index}-{correctness}.Rmd"
            source.write_text(build_r_markdown(style, values))
            # The theme is most of a page's size and rendering time, so few pages have it.
            options = "toc = TRUE, number_sections = TRUE" if index == 0 else "theme = NULL"
            options += ", df_print = 'paged'" if style == "paged" else ""
            output_format = f"rmarkdown::html_document({options}, mathjax = NULL)"
            calls.append(
                f"rmarkdown::render({json.dumps(str(source))}, {output_format}, quiet = T)"
            )
            paths[style, correctness] = source.with_suffix(".html")
    rscript("\n".join(calls))
    return {key: path.read_bytes() for key, path in paths.items()}


@pytest.fixture(scope="module")
def executed_notebooks(tmp_path_factory):
    """Map (style, correctness) to a notebook; one kernel runs them all."""
    new_cell = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    cells = {
        (style, correctness): [
            new_cell[cell_type](source) for cell_type, source in list_notebook_cells(style, values)
        ]
        for style in PYTHON_STYLES
        for correctness, values in VALUES.items()
    }
    combined = nbformat.v4.new_notebook()
    combined.cells = [cell for own_cells in cells.values() for cell in own_cells]
    socket_prefix = tmp_path_factory.mktemp("kernel") / "socket"
    client = NotebookClient(combined, timeout=300, startup_timeout=300)
    client.km = client.create_kernel_manager()
    client.km.transport, client.km.ip = "ipc", str(socket_prefix)
    client.execute(cleanup_kc=True)
    return {key: nbformat.v4.new_notebook(cells=own_cells) for key, own_cells in cells.items()}


def assert_read(hw1, reader, documents, file_name):
    """Assert that at least 90% of the numeric parts are read, and that none is misread."""
    unread = []
    for (style, correctness), data in documents.items():
        content = reader.read(file_name, data)
        parsed = hw1.grader.parse_answers(content.answers).answers
        for part_id, printed in VALUES[correctness].items():
            if part_id in parsed:
                assert all(parsed[part_id].compare_values(tuple(printed))), (style, part_id)
            else:
                assert part_id in content.ambiguous, (style, correctness, part_id)
                unread.append((style, correctness, part_id))
        assert content.answers["k"].removeprefix("Explanation").strip() == EXPLANATION, style
        assert "b" not in content.answers
        (figure,) = content.parts["b"].figures
        assert Image.open(io.BytesIO(figure.encode_png())).width > 100
    assert len(unread) <= 0.1 * len(documents) * len(RIGHT_VALUES), unread


def test_r_markdown_pages(hw1, reader, r_markdown_pages):
    assert_read(hw1, reader, r_markdown_pages, "hw1.html")


def test_notebooks(hw1, reader, executed_notebooks):
    documents = {key: nbformat.writes(each).encode() for key, each in executed_notebooks.items()}
    assert_read(hw1, reader, documents, "hw1.ipynb")


def test_notebooks_exported_as_html(hw1, reader, executed_notebooks):
    for template_name in ("lab", "classic"):
        exporter = HTMLExporter(template_name=template_name)
        documents = {
            key: exporter.from_notebook_node(notebook)[0].encode()
            for key, notebook in executed_notebooks.items()
            if key[1] == "right"
        }
        assert_read(hw1, reader, documents, "hw1.html")


def test_pages_printed_to_pdf(hw1, reader, r_markdown_pages, new_page):
    page = new_page(offline=True)
    documents = {}
    for (style, correctness), data in r_markdown_pages.items():
        if correctness == "right":
            page.set_content(data.decode())
            margin = dict.fromkeys(["top", "bottom", "left", "right"], "15mm")
            documents[style, correctness] = page.pdf(display_header_footer=True, margin=margin)
    assert_read(hw1, reader, documents, "hw1.pdf")


@pytest.mark.parametrize("file_name", ["quarto.html", "quarto-typst.pdf", "rmarkdown-latex.pdf"])
def test_stored_renderings(hw1, reader, file_name):
    """The sources of these files, and the commands that render them, are beside them."""
    data = (FIXTURES / file_name).read_bytes()
    content = reader.read(file_name, data)
    report = hw1.grader.grade(content.answers)
    assert {report.parts[part_id].status for part_id in RIGHT_VALUES} == {"correct"}
    assert EXPLANATION in content.answers["k"]
    assert [len(content.parts[part_id].figures) for part_id in "bdf"] == [1, 0, 1]
    assert "function(" in content.parts["a"].code
    assert not content.notes
