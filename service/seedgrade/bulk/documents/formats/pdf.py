"""Reads PDFs that have text, by classifying their lines from font, size and colour."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

import pypdfium2 as pdfium

from seedgrade.bulk.documents.elements import (
    DocumentElement,
    DocumentError,
    DocumentFigure,
    ElementKind,
    format_table,
)
from seedgrade.bulk.documents.formats.pdf_layout import (
    Bounds,
    TextLine,
    find_figure_bounds,
    read_text_lines,
)
from seedgrade.bulk.documents.images import MAX_DISPLAY_SIDE, encode_png

MAX_PDF_PAGES = 100
MAX_PDF_CHARACTERS = 300_000

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents.
_PAGE_MARGIN = 32  # Browsers print the title, date and address this close to the edge.
_PAGE_NUMBER = re.compile(r"(?:Page )?\d+(?: ?(?:/|of) ?\d+)?")
_MAX_BODY_SIZE = 12.5
_MAX_PLOT_LABEL_LENGTH = 50
_MAX_BLACK_CHANNEL = 60
_MAX_HEADING_LEADING = 1.45  # Between the baselines of one heading, relative to its font size.
_MIN_WRAPPED_LENGTH = 30
_LIST_ITEM = re.compile(r"\W?\w?\W\t[^\t]*$")
_CODE_SYNTAX = re.compile(r"<-|%>%|\|>|\b(?:print|cat)\(")

type _PageItem = TextLine | DocumentFigure


def read_pdf(data: bytes) -> list[DocumentElement]:
    """Return the elements of a PDF.

    Raises:
        DocumentError: If it is damaged, has a password, has no text, or is over a limit.
    """
    try:
        with _PDFIUM_LOCK, pdfium.PdfDocument(data) as document:
            _check_extent(document)
            items = list(_read_pages(document, data))
    except pdfium.PdfiumError:
        raise DocumentError("This PDF is damaged, or has a password.") from None
    lines = [item for item in items if isinstance(item, TextLine)]
    if not lines:
        raise DocumentError("This PDF has no text, as a scan has none. Hand in a rendered file.")
    classifier = _LineClassifier(lines)
    elements = []
    for kind, group in groupby(items, classifier.classify_item):
        elements += classifier.build_elements(kind, list(group))
    return elements


def _check_extent(document: pdfium.PdfDocument) -> None:
    """Check the limits before the layout is analysed, which takes far longer."""
    if len(document) > MAX_PDF_PAGES:
        raise DocumentError(f"The PDF is over the limit of {MAX_PDF_PAGES} pages.")
    character_count = 0
    for page in document:
        character_count += page.get_textpage().count_chars()
        page.close()
        if character_count > MAX_PDF_CHARACTERS:
            raise DocumentError(f"The PDF is over the limit of {MAX_PDF_CHARACTERS:,} characters.")


def _read_pages(document: pdfium.PdfDocument, data: bytes) -> Iterator[_PageItem]:
    for page_index, page in enumerate(document):
        width, height = page.get_size()
        lines = read_text_lines(page.get_textpage())
        regions = find_figure_bounds(page, lines)
        page.close()
        positioned: list[tuple[float, _PageItem]] = [
            (line.baseline, line)
            for line in lines
            if not _is_header_or_footer(line, width, height, is_last=line is lines[-1])
            and not _is_plot_label(line, regions)
        ]
        for bounds in regions:
            figure = DocumentFigure(
                partial(_render_region, data, page_index, bounds), (data, f"{page_index} {bounds}")
            )
            positioned.append((bounds[3], figure))
        yield from (item for _, item in sorted(positioned, key=lambda pair: -pair[0]))


def _is_plot_label(line: TextLine, regions: list[Bounds]) -> bool:
    if line.advance or line.is_bold or line.size > _MAX_BODY_SIZE:
        return False
    is_short = len(line.text) <= _MAX_PLOT_LABEL_LENGTH or "\t" in line.text
    return is_short and any(bottom <= line.baseline <= top for _, bottom, _, top in regions)


def _is_header_or_footer(line: TextLine, width: float, height: float, *, is_last: bool) -> bool:
    if line.advance:
        return False
    if is_last and line.left > 0.4 * width and _PAGE_NUMBER.fullmatch(line.text):
        return True
    return "\t" in line.text and min(line.baseline, height - line.baseline) < _PAGE_MARGIN


def _render_region(data: bytes, page_index: int, bounds: Bounds) -> bytes:
    try:
        with _PDFIUM_LOCK, pdfium.PdfDocument(data) as document:
            page = document[page_index]
            width, height = page.get_size()
            left, bottom, right, top = bounds
            crop = [max(0, margin) for margin in (left, bottom, width - right, height - top)]
            scale = min(2, MAX_DISPLAY_SIDE / max(right - left, top - bottom))
            bitmap = page.render(scale=scale, crop=crop, may_draw_forms=False)
            png = encode_png(bitmap.to_pil())
            bitmap.close()
            return png
    except pdfium.PdfiumError, ValueError:
        raise DocumentError(f"The figure on page {page_index + 1} can't be drawn.") from None


class _LineClassifier:
    """Tells headings, prose, tables, code and output apart, from the whole document's styles."""

    def __init__(self, lines: list[TextLine]) -> None:
        sizes: Counter[float] = Counter()
        for line in lines:
            if not line.advance:
                sizes[round(line.size, 1)] += len(line.text)
        self._body_size = min(sizes.most_common(1)[0][0], _MAX_BODY_SIZE) if sizes else 0
        self._sizes = sorted(sizes, reverse=True)
        colours = Counter(colour for line in lines if line.advance for colour in line.colours)
        self._verbatim_colour = colours.most_common(1)[0][0] if colours else None
        # knitr marks its output, and then everything else in a monospaced font is code.
        texts = [line.text for line in lines if line.advance and not self._is_highlighted(line)]
        has_bare_output = any(text.startswith(("[1] ", "# A tibble")) for text in texts)
        self._has_marked_output = not has_bare_output and any(map(_is_marked_as_output, texts))

    def classify_item(self, item: _PageItem) -> tuple[ElementKind, bool]:
        """Return the item's kind, and whether it is a row of a typeset table."""
        if isinstance(item, DocumentFigure):
            return ElementKind.FIGURE, False
        if item.advance:
            return ElementKind.CODE if self._is_code(item) else ElementKind.OUTPUT, False
        is_large = item.size > 1.08 * self._body_size
        if "\t" in item.text and not is_large and not _LIST_ITEM.match(item.text):
            return ElementKind.OUTPUT, True
        return ElementKind.HEADING if is_large or item.is_bold else ElementKind.PROSE, False

    def build_elements(
        self, classification: tuple[ElementKind, bool], items: list[_PageItem]
    ) -> list[DocumentElement]:
        """Return the elements for consecutive items of one classification."""
        kind, is_table = classification
        lines = [item for item in items if isinstance(item, TextLine)]
        if kind is ElementKind.FIGURE:
            figures = [item for item in items if isinstance(item, DocumentFigure)]
            return [DocumentElement(kind, figure=figure) for figure in figures]
        if kind is ElementKind.HEADING:
            return [
                DocumentElement(kind, line.text.replace("\t", " "), self._get_level(line))
                for line in _join_wrapped_headings(lines)
            ]
        if kind is ElementKind.PROSE or (is_table and len(lines) == 1):
            return [DocumentElement(ElementKind.PROSE, text) for text in _join_paragraphs(lines)]
        return [DocumentElement(kind, _join_table(lines) if is_table else _join_verbatim(lines))]

    def _is_code(self, line: TextLine) -> bool:
        if self._has_marked_output:
            return not _is_marked_as_output(line.text)
        return self._is_highlighted(line) or _CODE_SYNTAX.search(line.text) is not None

    def _is_highlighted(self, line: TextLine) -> bool:
        colours = set(line.colours) - {self._verbatim_colour}
        return any(max(colour) > _MAX_BLACK_CHANNEL for colour in colours)

    def _get_level(self, line: TextLine) -> int:
        return self._sizes.index(round(line.size, 1)) + 1


def _is_marked_as_output(text: str) -> bool:
    return f"{text} ".startswith(("## ", "#> "))


def _join_wrapped_headings(lines: list[TextLine]) -> list[TextLine]:
    """Join each heading's lines, since a later one may begin like a part's id, as "f. Then"."""
    headings = [lines[0]]
    for above, line in pairwise(lines):
        is_adjacent = 0 < above.baseline - line.baseline < _MAX_HEADING_LEADING * line.size
        if is_adjacent and above.size == line.size and len(above.text) >= _MIN_WRAPPED_LENGTH:
            headings[-1] = replace(headings[-1], text=f"{headings[-1].text} {line.text}")
        else:
            headings.append(line)
    return headings


def _join_paragraphs(lines: list[TextLine]) -> list[str]:
    paragraphs = [lines[0].text]
    for above, line in pairwise(lines):
        is_spaced = above.baseline - line.baseline > 1.7 * line.size
        if is_spaced or abs(line.left - above.left) > 0.4 * line.size or line.text[0] == "•":
            paragraphs.append(line.text)
        else:
            paragraphs[-1] += " " + line.text
    return [text.replace("\t", " ") for text in paragraphs]


def _join_table(lines: list[TextLine]) -> str:
    rows = [line.text.split("\t") for line in lines]
    if len(rows[0]) == len(rows[1]) - 1:
        rows[0].insert(0, "")  # The row names have no heading.
    return format_table(rows)


def _join_verbatim(lines: list[TextLine]) -> str:
    """Restore the indents and empty lines of monospaced text."""
    margin = min(line.left for line in lines)
    texts: list[str] = []
    for above, line in pairwise([lines[0], *lines]):
        if above.baseline - line.baseline > 1.9 * line.size:
            texts.append("")
        texts.append(" " * min(round((line.left - margin) / line.advance), 200) + line.text)
    return "\n".join(texts)
