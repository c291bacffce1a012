"""Reads Jupyter notebooks, from their saved outputs."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from markdown_it import MarkdownIt

from seedgrade.bulk.documents.elements import (
    DocumentElement,
    DocumentError,
    DocumentFigure,
    ElementKind,
)
from seedgrade.bulk.documents.formats.html import SVG_FIGURE, read_html
from seedgrade.bulk.documents.images import reencode_base64_image

MAX_NOTEBOOK_CELLS = 5_000
MAX_MARKDOWN_LENGTH = 1_000_000

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_RASTER_TYPES = ("image/png", "image/jpeg")


def read_notebook(data: bytes) -> list[DocumentElement]:
    """Return the elements of a notebook in format 4.

    Raises:
        DocumentError: If `data` is not such a notebook, or is over a limit.
    """
    try:
        cells = json.loads(data)["cells"]
        _check_extent(cells)
        return [element for cell in cells for element in _read_cell(cell)]
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise DocumentError("This notebook is damaged. Save it again from Jupyter.") from None


def _check_extent(cells: list[Any]) -> None:
    if len(cells) + sum(len(cell.get("outputs", ())) for cell in cells) > MAX_NOTEBOOK_CELLS:
        raise DocumentError(
            f"The notebook is over the limit of {MAX_NOTEBOOK_CELLS:,} cells and outputs."
        )
    sources = (_join_lines(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    if sum(map(len, sources)) > MAX_MARKDOWN_LENGTH:
        raise DocumentError(
            f"The notebook is over the limit of {MAX_MARKDOWN_LENGTH:,} characters of Markdown."
        )


def _read_cell(cell: dict[str, Any]) -> Iterator[DocumentElement]:
    source = _join_lines(cell["source"])
    if cell["cell_type"] != "code":
        elements = read_html(_MARKDOWN.render(source))
        attachments = list(cell.get("attachments", {}).values())
        for element in elements:
            if element.kind is ElementKind.FIGURE and not element.figure and attachments:
                yield from _read_display_data(attachments.pop(0))
            else:
                yield element
        return
    if source.strip():
        yield DocumentElement(ElementKind.CODE, source)
    stream_text = ""  # The kernel may flush one printout as several outputs.
    outputs: list[dict[str, Any]] = [*cell["outputs"], {"output_type": "end"}]
    for output in outputs:
        if output["output_type"] == "stream":
            stream_text += _join_lines(output["text"]) if output["name"] == "stdout" else ""
            continue
        if stream_text.strip():
            yield DocumentElement(ElementKind.OUTPUT, stream_text.strip("\n"))
        stream_text = ""
        if output["output_type"] == "error":
            yield DocumentElement(ElementKind.OUTPUT, _join_lines(f"Error: {output['ename']}"))
        else:
            yield from _read_display_data(output.get("data", {}))


def _read_display_data(bundle: dict[str, Any]) -> Iterator[DocumentElement]:
    raster_type = next((name for name in _RASTER_TYPES if name in bundle), None)
    html = _join_lines(bundle.get("text/html", ""))
    text = _join_lines(bundle.get("text/plain", ""))
    if raster_type:
        encoded = _join_lines(bundle[raster_type])
        figure = DocumentFigure(partial(reencode_base64_image, encoded), (encoded,))
        yield DocumentElement(ElementKind.FIGURE, figure=figure)
    elif "image/svg+xml" in bundle:
        yield DocumentElement(ElementKind.FIGURE, SVG_FIGURE)
    elif "<table" in html and not text.startswith("shape: "):  # polars' text has its types marked.
        yield from (each for each in read_html(html) if each.kind is ElementKind.OUTPUT)
    elif "text/markdown" in bundle and text.startswith("<IPython"):
        yield from read_html(_MARKDOWN.render(_join_lines(bundle["text/markdown"])[:100_000]))
    elif text.strip():
        yield DocumentElement(ElementKind.OUTPUT, text)


def _join_lines(text: str | list[str]) -> str:
    """Join a multi-line field, and replace the lone surrogates that JSON can express."""
    return "".join(text).encode(errors="replace").decode()
