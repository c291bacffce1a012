"""Recovers lines of text and figure regions from the positions of objects on a PDF page."""

import ctypes
import re
from bisect import bisect
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_raw

type Colour = tuple[int, ...]  # Red, green and blue, from 0 to 255.
type Bounds = tuple[float, float, float, float]  # Left, bottom, right and top, in points.

_MIN_FIGURE_WIDTH, _MIN_FIGURE_HEIGHT = 100, 70
_MIN_CURVE_SEGMENTS = 90  # More than a box with rounded corners has.
_RECTANGLE_SEGMENTS = 5
_MIN_MARKS = 15
_MIN_PITCH_LETTERS = 8
_MAX_PAGE_OBJECTS = 20_000
_FIGURE_MARGIN = 36  # Room for the axes around a plot's curves.
_MAX_UNJUSTIFIED_LENGTH = 55
_MONOSPACE_FONT = re.compile(r"(?i)mono|courier|consol|menlo|monaco|typewriter|code|(?:cm|sf)\w?tt")
_NOTEBOOK_PROMPT = re.compile(r"(?:In|Out)?\[\d*\]:")
_BOLD_FONT = re.compile(r"(?i)bold|black|semib|(?:cm|sf)(?:ss)?[bs]x")


@dataclass(frozen=True, slots=True)
class _Glyph:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: str
    colour: Colour

    @property
    def width(self) -> float:
        return round(self.right - self.left, 1)


@dataclass(frozen=True, slots=True)
class TextLine:
    """One line of a page.

    Attributes:
        text: In a monospaced line, spaces keep the columns. In any other, a tab marks a wide gap.
        left: The position of the first character.
        advance: The width of one character in a monospaced line; otherwise 0.
        colours: The colour of each character.
    """

    text: str
    left: float
    baseline: float
    size: float
    advance: float
    is_bold: bool
    colours: tuple[Colour, ...]


def find_figure_bounds(page: pdfium.PdfPage, lines: list[TextLine]) -> list[Bounds]:
    """Return the regions that hold an image, an included graphic or a drawn plot.

    A drawn plot is a long curve, or a panel that holds many small marks. A region with
    monospaced text in it is the background of code or output.
    """
    width, height = page.get_size()
    graphics: list[Bounds] = []
    panels: list[Bounds] = []
    curves, mark_heights = [], []
    for page_object in islice(page.get_objects(max_depth=1), _MAX_PAGE_OBJECTS):
        if page_object.type == pdfium_raw.FPDF_PAGEOBJ_TEXT:
            continue
        left, bottom, right, top = bounds = page_object.get_bounds()
        segment_count = pdfium_raw.FPDFPath_CountSegments(page_object)  # -1 unless it is a path.
        if right - left < _MIN_FIGURE_WIDTH:
            if segment_count > _RECTANGLE_SEGMENTS:
                mark_heights.append(bottom)
        elif segment_count >= _MIN_CURVE_SEGMENTS:
            curves.append(bounds)
        elif _MIN_FIGURE_HEIGHT <= top - bottom < 0.9 * height:
            (panels if segment_count > 0 else graphics).append(bounds)
    mark_heights.sort()
    verbatim_heights = sorted(line.baseline for line in lines if line.advance)
    regions = graphics + [
        each for each in panels if _count_within(mark_heights, each) >= _MIN_MARKS
    ]
    regions = [each for each in regions if not _count_within(verbatim_heights, each)]
    for curve in curves:
        if not _count_within(verbatim_heights, curve):
            regions.append((0, curve[1] - _FIGURE_MARGIN, width, curve[3] + _FIGURE_MARGIN))
    return _merge_overlapping(regions)


def _count_within(sorted_heights: list[float], bounds: Bounds) -> int:
    return bisect(sorted_heights, bounds[3]) - bisect(sorted_heights, bounds[1])


def read_text_lines(text_page: pdfium.PdfTextPage) -> list[TextLine]:
    """Return the page's lines from top to bottom, without a notebook's `In [1]:` prompts."""
    glyphs = _read_glyphs(text_page)
    rows: list[list[_Glyph]] = []
    for glyph in sorted(glyphs, key=lambda glyph: -glyph.baseline):
        if rows and rows[-1][0].baseline - glyph.baseline < 0.5 * glyph.size:
            rows[-1].append(glyph)
        else:
            rows.append([glyph])
    rows = [_remove_prompt(sorted(row, key=lambda glyph: glyph.left)) for row in rows]
    pitches = {row[0].width for row in rows if _has_fixed_pitch(row)}
    return [_build_line(row, pitches) for row in rows if row]


def _has_fixed_pitch(glyphs: list[_Glyph]) -> bool:
    """Recognize a monospaced font whose name doesn't show it, as a Type 3 font has no name."""
    letters = {glyph.text for glyph in glyphs if glyph.text.isascii() and glyph.text.isalpha()}
    return len(letters) >= _MIN_PITCH_LETTERS and len({glyph.width for glyph in glyphs}) == 1


def _remove_prompt(glyphs: list[_Glyph]) -> list[_Glyph]:
    prompt = _NOTEBOOK_PROMPT.match("".join(glyph.text for glyph in glyphs[:12]))
    return glyphs[prompt.end() :] if prompt else glyphs


def _read_glyphs(text_page: pdfium.PdfTextPage) -> list[_Glyph]:
    handle = text_page.raw
    x, y = ctypes.c_double(), ctypes.c_double()
    box, matrix = pdfium_raw.FS_RECTF(), pdfium_raw.FS_MATRIX()
    colour = [ctypes.c_uint() for _ in range(4)]
    font_name = ctypes.create_string_buffer(128)
    glyphs = []
    for index in range(text_page.count_chars()):
        code_point = pdfium_raw.FPDFText_GetUnicode(handle, index)
        character = chr(code_point) if code_point <= 0x10FFFF else ""
        if code_point == 2:  # PDFium's marker for a hyphen at the end of a line.
            character = "-"
        if not character.strip() or not character.isprintable():
            continue
        pdfium_raw.FPDFText_GetCharOrigin(handle, index, x, y)
        pdfium_raw.FPDFText_GetLooseCharBox(handle, index, box)
        pdfium_raw.FPDFText_GetMatrix(handle, index, matrix)
        pdfium_raw.FPDFText_GetFillColor(handle, index, *colour)
        font_name.value = b""
        pdfium_raw.FPDFText_GetFontInfo(handle, index, font_name, len(font_name), None)
        glyphs.append(
            _Glyph(
                character,
                left=x.value,
                right=box.right,
                baseline=y.value,
                size=max(1.0, abs(pdfium_raw.FPDFText_GetFontSize(handle, index) * matrix.d)),
                font=font_name.value.decode(errors="replace"),
                colour=tuple(channel.value for channel in colour[:3]),
            )
        )
    return glyphs


def _build_line(glyphs: list[_Glyph], pitches: set[float]) -> TextLine:
    size = median(glyph.size for glyph in glyphs)
    monospaced = [
        glyph for glyph in glyphs if glyph.width in pitches or _MONOSPACE_FONT.search(glyph.font)
    ]
    # Symbols such as a tibble's × may come from a fallback font.
    is_monospaced = len(monospaced) > 0.8 * len(glyphs)
    advance = (
        max(1.0, median(each.right - each.left for each in monospaced)) if is_monospaced else 0
    )
    # Justification widens the spaces of a full line, so there a column gap must be wider.
    column_gap = size * (0.85 if len(glyphs) > _MAX_UNJUSTIFIED_LENGTH else 0.5)
    pieces = [glyphs[0].text]
    for previous, glyph in pairwise(glyphs):
        if advance:
            pieces.append(" " * min(round((glyph.left - previous.left) / advance) - 1, 200))
        elif (gap := glyph.left - previous.right) > 0.12 * size:
            pieces.append("\t" if gap > column_gap else " ")
        pieces.append(glyph.text)
    return TextLine(
        "".join(pieces),
        left=glyphs[0].left,
        baseline=median(glyph.baseline for glyph in glyphs),
        size=size,
        advance=advance,
        is_bold=all(_BOLD_FONT.search(glyph.font) for glyph in glyphs[:3]),
        colours=tuple(glyph.colour for glyph in glyphs),
    )


def _merge_overlapping(regions: list[Bounds]) -> list[Bounds]:
    """Merge regions that share any height, and sort them from top to bottom."""
    merged: list[Bounds] = []
    for left, bottom, right, top in sorted(regions, key=lambda region: -region[3]):
        if merged and top > merged[-1][1] + 1:
            above = merged[-1]
            merged[-1] = min(left, above[0]), min(bottom, above[1]), max(right, above[2]), above[3]
        else:
            merged.append((left, bottom, right, top))
    return merged
