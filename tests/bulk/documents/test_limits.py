"""Bad and oversized documents are refused by name, and figures are reduced to pixels."""

import io
import json

import pypdfium2
import pytest
from PIL import Image, PngImagePlugin

from seedgrade.bulk.documents import MAX_DOCUMENT_BYTES, DocumentError
from seedgrade.bulk.documents.images import reencode_image
from tests.support.documents import build_cell, build_figure, build_page, build_png


def build_blank_pdf(page_count):
    stream = io.BytesIO()
    with pypdfium2.PdfDocument.new() as document:
        for _ in range(page_count):
            document.new_page(612, 792).close()
        document.save(stream)
    return stream.getvalue()


def build_notebook(*cells):
    return json.dumps({"cells": cells, "nbformat": 4}).encode()


CODE_CELL = {"cell_type": "code", "source": "print(8.97)", "outputs": []}
BAD_FILES = {
    "source": ("hw1.qmd", lambda: b"## (e)\n```{r}\n8.97\n```", "source file with no output"),
    "unexecuted notebook": ("hw1.ipynb", lambda: build_notebook(CODE_CELL), "has no output"),
    "unevaluated page": ("hw1.html", lambda: build_page(e=build_cell("x")), "has no output"),
    "damaged notebook": ("hw1.ipynb", lambda: b'{"cells": [{"source": 1}]}', "damaged"),
    "many cells": ("hw1.ipynb", lambda: build_notebook(*[CODE_CELL] * 5_001), "5,000 cells"),
    "damaged PDF": ("hw1.pdf", lambda: b"%PDF-1.7 and no more", "damaged"),
    "scan": ("hw1.pdf", lambda: build_blank_pdf(1), "has no text"),
    "many pages": ("hw1.pdf", lambda: build_blank_pdf(101), "100 pages"),
    "Word": ("hw1.docx", lambda: b"PK\x03\x04", "not HTML, a notebook or a PDF"),
    "empty": ("hw1.html", lambda: b"", "empty"),
    "large": ("hw1.html", lambda: b" " * (MAX_DOCUMENT_BYTES + 1), "30 MB"),
    "nested": ("hw1.html", lambda: b"<div>" * 300, "nested deeper"),
    "nested very deeply": ("hw1.html", lambda: b"<DIV/>" * 300_000, "nested deeper"),
    "many tags": ("hw1.html", lambda: b"<br>" * 400_001, "400,000 HTML tags"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_files_are_refused_with_the_cause(reader, case):
    file_name, build_data, message = BAD_FILES[case]
    with pytest.raises(DocumentError, match=message):
        reader.read(file_name, build_data())


def test_scripts_and_svg_are_not_kept(reader):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    page = build_page(
        b=build_figure(svg, "image/svg+xml") + build_figure(svg, "image/png"),
        c='<img src="hw1_files/plot.png">',
        e=build_cell("x", "[1] 8.97"),
        k="<p>Variance <b onclick='alert(1)'>wins</b>.<script>alert(1)</script></p>",
    )
    content = reader.read("hw1.html", page)
    assert content.answers["k"] == "Variance wins."
    assert "part b is an SVG" in content.notes[1]
    assert "part c is not embedded" in content.notes[2]
    (mislabelled,) = content.parts["b"].figures
    with pytest.raises(DocumentError, match="is not a PNG"):
        mislabelled.encode_png()


def test_an_image_keeps_its_pixels_and_nothing_else():
    metadata, stream = PngImagePlugin.PngInfo(), io.BytesIO()
    metadata.add_text("Comment", "<script>")
    Image.new("RGBA", (3200, 100), (0, 0, 0, 0)).save(stream, "PNG", pnginfo=metadata)
    png = reencode_image(stream.getvalue() + b"<script>")
    image = Image.open(io.BytesIO(png))
    assert b"<script>" not in png
    assert (image.size, image.getpixel((0, 0))) == ((1600, 50), (255, 255, 255))


@pytest.mark.parametrize("side", [6_400, 10_000, 14_000])
def test_an_image_over_the_pixel_limit_is_refused(side):
    stream = io.BytesIO()
    Image.new("1", (side, side)).save(stream, "PNG")
    with pytest.raises(DocumentError, match="40,000,000 pixels"):
        reencode_image(stream.getvalue())


def test_a_truncated_image_is_refused():
    with pytest.raises(DocumentError, match="damaged"):
        reencode_image(build_png((400, 400))[:100])


def test_too_much_output_leaves_only_its_own_part_to_a_person(reader):
    page = build_page(d=build_cell("x", "[1] 9.29\n" * 30_000), e=build_cell("x", "[1] 8.97"))
    content = reader.read("hw1.html", page)
    assert (content.answers, list(content.ambiguous)) == ({"e": "8.97"}, ["d"])
    assert len(content.parts["d"].output) < 21_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_pages_in_other_encodings(reader, encoding):
    page = '<meta charset="windows-1252"><h2>(e)</h2><pre>8.97</pre><h2>(k)</h2><p>Naïve.</p>'
    assert reader.read("hw1.html", page.encode(encoding)).answers == {"e": "8.97", "k": "Naïve."}
