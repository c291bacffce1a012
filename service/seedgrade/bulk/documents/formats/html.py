"""Reads HTML from Quarto, R Markdown, knitr and nbconvert."""

import json
import re
from collections import Counter
from functools import partial
from string import ascii_lowercase
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from seedgrade.bulk.documents.elements import (
    DocumentElement,
    DocumentError,
    DocumentFigure,
    ElementKind,
    format_table,
)
from seedgrade.bulk.documents.images import reencode_base64_image

MAX_HTML_TAGS = 400_000
MAX_HTML_DEPTH = 200
MAX_TABLE_COLUMNS = 200

_TAGS_SAFE_TO_PARSE = 20_000  # The parser takes time quadratic in the nesting depth.
_MAX_UNCLOSED_TAGS = 5_000
_TAG = re.compile(rb"<(/?)([a-zA-Z][\w-]*+)(?=[\s/>])")
_SELF_ENDING_TAGS = frozenset(
    b"br col hr img input link meta p li td th tr option path use rect circle line polyline "
    b"polygon".split()
)
_IGNORED = """
    script:not([data-pagedtable-source]), style, nav, button, noscript, summary, annotation,
    #TOC, #quarto-embedded-source-code-modal, #rmd-source-code, .anchor-link,
    .header-section-number, .callout-icon-container, .cell-output-stderr, .output_stderr,
    [data-mime-type='application/vnd.jupyter.stderr'], .jp-InputPrompt, .jp-OutputPrompt, .prompt
"""
_INLINE_TAGS = frozenset([
    "a", "abbr", "b", "cite", "code", "del", "em", "font", "i", "kbd", "mark", "math", "q", "s",
    "samp", "small", "span", "strong", "sub", "sup", "tt", "u",
])  # fmt: skip
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_SOLUTION_CLASSES = frozenset(["callout-body", "callout-body-container", "solution", "answer"])
_CODE_CLASS = re.compile(r"(?:^| )(?:sourceCode|highlight|r|python|language-\w+|input_area)(?: |$)")
_OUTPUT_CLASS = re.compile(r"cell-output|jp-OutputArea|output_area")
_MATH_DELIMITER = re.compile(r"\\[()\[\]]")
_RASTER_DATA_URL = re.compile(r"data:image/(?!svg)[\w.+-]+;base64,")

SVG_FIGURE = "is an SVG, which is not shown; see the original file"
_EXTERNAL_FIGURE = "is not embedded in the file; render with embed-resources: true"


def read_html(data: bytes | str) -> list[DocumentElement]:
    """Return the elements of an HTML page or fragment.

    Raises:
        DocumentError: If the page is over the limit on tags or nesting.
    """
    _check_extent(data if isinstance(data, bytes) else data.encode(errors="replace"))
    body = LexborHTMLParser(data, encoding=isinstance(data, bytes)).body
    collector = _ElementCollector()
    if body is not None:
        for node in reversed(body.css(_IGNORED)):
            node.decompose()
        collector.visit_children(body)
    return collector.elements


def _check_extent(data: bytes) -> None:
    tag_count = data.count(b"<")
    if tag_count > MAX_HTML_TAGS:
        raise DocumentError(f"The page is over the limit of {MAX_HTML_TAGS:,} HTML tags.")
    if tag_count <= _TAGS_SAFE_TO_PARSE:
        return
    open_counts: Counter[bytes] = Counter()
    depth = 0
    for closing, name in _TAG.findall(data):
        if not closing and name not in _SELF_ENDING_TAGS:
            open_counts[name] += 1
            depth += 1
        elif closing and open_counts[name]:
            open_counts[name] -= 1
            depth -= 1
        if depth > _MAX_UNCLOSED_TAGS:
            raise _build_depth_error()


def _build_depth_error() -> DocumentError:
    return DocumentError(f"The page is nested deeper than the limit of {MAX_HTML_DEPTH} levels.")


class _ElementCollector:
    """Walks the tree in document order, and gathers runs of inline text into paragraphs."""

    def __init__(self) -> None:
        self.elements: list[DocumentElement] = []
        self._paragraph: list[str] = []
        self._list_marker = ""
        self._depth = 0
        self._is_in_solution = False
        self._is_in_output = False

    def visit_children(self, parent: LexborNode) -> None:
        """Collect the elements under `parent`."""
        self._depth += 1
        if self._depth > MAX_HTML_DEPTH:
            raise _build_depth_error()
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if node.is_text_node or (tag in _INLINE_TAGS and not node.css_first("img, br, pre")):
                self._paragraph.append(node.text().replace("\n", " "))
            elif tag == "br":
                self._paragraph.append("\n")
            elif node.is_element_node:
                self._end_paragraph()
                self._visit_block(node, tag)
        self._end_paragraph()
        self._depth -= 1

    def _visit_block(self, node: LexborNode, tag: str) -> None:
        if tag in _HEADING_LEVELS:
            self._add(ElementKind.HEADING, _clean_text(node.text()), _HEADING_LEVELS[tag])
        elif tag == "pre":
            is_code = not self._is_in_output and _is_code(node)
            self._add(ElementKind.CODE if is_code else ElementKind.OUTPUT, node.text().strip("\n"))
        elif tag == "table" and not node.css_first("pre, img, table table, h1, h2, h3"):
            self._add(ElementKind.OUTPUT, _read_table(node))
        elif tag == "script":
            self._add(ElementKind.OUTPUT, _read_paged_table(node.text()))
        elif tag == "img":
            self._add_image(node.attrs.get("src") or "")
        elif tag == "svg":
            if len(node.css("path, circle, polyline")) > 5:  # An icon has fewer shapes.
                self._add(ElementKind.FIGURE, SVG_FIGURE)
        elif tag == "ol" and node.attrs.get("type") in ("a", "A"):
            self._visit_lettered_list(node)
        else:
            classes = node.attrs.get("class") or ""
            outer_state = self._is_in_solution, self._is_in_output
            self._is_in_solution |= not _SOLUTION_CLASSES.isdisjoint(classes.split())
            self._is_in_output |= _OUTPUT_CLASS.search(classes) is not None
            if "callout-header" not in classes:
                self.visit_children(node)
            self._is_in_solution, self._is_in_output = outer_state

    def _visit_lettered_list(self, node: LexborNode) -> None:
        """Restore the letters: pandoc turns a paragraph that begins with `(d)` into a list."""
        start = node.attrs.get("start") or "1"
        first_index = int(start) - 1 if start.isdecimal() and len(start) < 3 else 0
        for index, item in enumerate(node.iter(), first_index):
            self._list_marker = f"({ascii_lowercase[index % 26]}) "
            self.visit_children(item)
        self._list_marker = ""

    def _add_image(self, source: str) -> None:
        if prefix := _RASTER_DATA_URL.match(source):
            figure = DocumentFigure(partial(_reencode_data_url, source, prefix.end()), (source,))
            self.elements.append(DocumentElement(ElementKind.FIGURE, figure=figure))
        else:
            is_svg = source.startswith("data:image/svg")
            self._add(ElementKind.FIGURE, SVG_FIGURE if is_svg else _EXTERNAL_FIGURE)

    def _end_paragraph(self) -> None:
        text = "".join(self._paragraph)
        self._paragraph.clear()
        if text and not text.isspace():
            kind = ElementKind.OUTPUT if self._is_in_output else ElementKind.PROSE
            lines = filter(None, map(_clean_text, text.split("\n")))
            self._add(kind, self._list_marker + "\n".join(lines))
            self._list_marker = ""

    def _add(self, kind: ElementKind, text: str, level: int = 0) -> None:
        if text.strip():
            self.elements.append(DocumentElement(kind, text, level, self._is_in_solution))


def _reencode_data_url(url: str, payload_start: int) -> bytes:
    return reencode_base64_image(unquote(url[payload_start:]))


def _clean_text(text: str) -> str:
    return " ".join(_MATH_DELIMITER.sub("", text).split())


def _is_code(pre: LexborNode) -> bool:
    nodes = (pre, pre.parent, pre.css_first("code"))
    return any(node and _CODE_CLASS.search(node.attrs.get("class") or "") for node in nodes)


def _read_table(table: LexborNode) -> str:
    """Return the table as Markdown under its caption, with stacked header rows joined."""
    header_rows: list[list[str]] = []
    body_rows: list[list[str]] = []
    for row in table.css("tr"):
        cells: list[str] = []
        for cell in row.css("th, td"):
            span = cell.attrs.get("colspan") or "1"
            repeat_count = int(span) if span.isdecimal() and len(span) < 3 else 1
            cells += [_clean_text(cell.text())] * repeat_count
        is_header = row.parent is not None and row.parent.tag == "thead"
        (header_rows if is_header else body_rows).append(cells[:MAX_TABLE_COLUMNS])
    if header_rows:
        # A title row spans all columns; IRkernel and pandas add rows of types and index names.
        columns = zip(
            *(row for row in header_rows if len(row) == len(header_rows[-1])), strict=True
        )
        names = [[name for name in column if not name.startswith("<")] for column in columns]
        body_rows.insert(0, [" ".join(column) for column in names])
    if not any(body_rows):
        return ""
    caption = table.css_first("caption")
    title = f"{_clean_text(caption.text())}:\n" if caption else ""
    return title + format_table(body_rows)


def _read_paged_table(source: str) -> str:
    """Return the table that R Markdown's `df_print: paged` embeds as JSON."""
    try:
        table = json.loads(source)
        columns = table["columns"][:MAX_TABLE_COLUMNS]
        rows = [[str(column["label"][0]) for column in columns]]
        rows += [[str(row[str(column["name"][0])]) for column in columns] for row in table["data"]]
    except ValueError, LookupError, TypeError, RecursionError:
        return ""
    return format_table(rows) if columns else ""
