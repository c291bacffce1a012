"""Finds each part's section of a document by its heading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from seedgrade.bulk.documents.elements import DocumentElement, ElementKind
from seedgrade.grading.parsing.labels import match_part

_MAX_HEADING_PREFIX = 60
_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)*\.?\s+")
_WORD = re.compile(r"[^\W_]+(?:_[^\W_]+)*")
# What may follow an id: punctuation, but not the hyphen of "F-test" or the dot of "e.g.".
_ID_DELIMITER = re.compile(r"\s*$|[):\]]|\.(?!\w)|\s+[-–—:|(]|\s*[–—]")
_ID_INTRODUCER = re.compile(r"(?i)(?:part|question|problem|exercise|task)\s+$|\d\.?$")
_CLOSING_HEADING = re.compile(
    r"(?i)[\d.\s]*(?:appendix|session ?info|references|bibliography|bonus|extra|"
    r"(?:problem|question|exercise) \d)"
)
_PARAGRAPH_MARKER = re.compile(r"^.{0,20}?(?:[):]|\.(?!\w)|$)[.:]?\s*")
_ROMAN_NUMERALS = frozenset(["i", "v", "x"])
_COLLAPSED_OUTPUT = ("## ", "#> ")
_PARAGRAPH_LEVEL = 100


@dataclass(slots=True)
class Section:
    """The elements under one part's heading.

    Attributes:
        is_repeated: Whether the part has another section, under a different problem perhaps,
            that could equally be the one meant.
    """

    part_id: str
    heading: str
    level: int
    elements: list[DocumentElement] = field(default_factory=list)
    is_repeated: bool = False

    @property
    def has_work(self) -> bool:
        """Whether there is more here than an entry in a table of contents would have."""
        return any(element.kind is not ElementKind.HEADING for element in self.elements)

    def select_elements(self, kind: ElementKind) -> list[DocumentElement]:
        """Return the elements of one kind."""
        return [element for element in self.elements if element.kind is kind]


def find_sections(elements: list[DocumentElement], part_ids: Sequence[str]) -> dict[str, Section]:
    """Return the section of each part that has one.

    For a part with no real heading, a paragraph that begins with its id serves as one, and failing
    that, a comment in the code.
    """
    elements = _separate_collapsed_output(elements)
    sections = _select_sections(_split_at_headings(elements, part_ids))
    for promote in (_promote_paragraphs, _promote_comments):
        if absent_ids := [part_id for part_id in part_ids if part_id not in sections]:
            promoted = list(promote(elements, absent_ids))
            more_sections = _select_sections(_split_at_headings(promoted, part_ids))
            if len(more_sections) > len(sections):
                elements, sections = promoted, more_sections
    return sections


def match_heading(text: str, part_ids: Sequence[str]) -> str | None:
    """Return the part that a heading names, as in `d. Test`, `(d)`, `Part D` or `Problem 1d`."""
    text = text[:_MAX_HEADING_PREFIX]
    number = _SECTION_NUMBER.match(text)
    for heading in (text[number.end() :], text) if number else (text,):
        for word in reversed(list(_WORD.finditer(heading))[:5]):
            part_id = match_part(heading[: word.end()], part_ids)
            if part_id and _is_marked_as_id(heading, word):
                return part_id
    return None


def _is_marked_as_id(heading: str, word: re.Match[str]) -> bool:
    """Return False for an ordinary first word, as in "A simulation" or "K nearest neighbours"."""
    if _ID_DELIMITER.match(heading, word.end()) or re.search(r"\d[^\W\d]|[^\W\d]\d", word[0]):
        return True
    return _ID_INTRODUCER.search(heading, 0, word.start()) is not None


def _split_at_headings(elements: list[DocumentElement], part_ids: Sequence[str]) -> list[Section]:
    sections: list[Section] = []
    current: Section | None = None
    for element in elements:
        if element.kind is ElementKind.HEADING:
            part_id = match_heading(element.text, part_ids)
            if part_id and _starts_section(part_id, element, current, part_ids):
                current = Section(part_id, element.text, element.level)
                sections.append(current)
                continue
            if current and element.level <= current.level and _CLOSING_HEADING.match(element.text):
                current = current if part_id == current.part_id else None
        if current:
            current.elements.append(element)
    return sections


def _starts_section(
    part_id: str, heading: DocumentElement, current: Section | None, part_ids: Sequence[str]
) -> bool:
    if current is None:
        return True
    if heading.level <= current.level:
        return part_id != current.part_id
    # A deeper heading is usually a sub-item, such as "i." or "(a)", unless it comes next in order.
    step = part_ids.index(part_id) - part_ids.index(current.part_id)
    if heading.level == _PARAGRAPH_LEVEL:
        return step == 1
    return step == 1 or (step > 1 and part_id not in _ROMAN_NUMERALS) or not current.has_work


def _select_sections(sections: list[Section]) -> dict[str, Section]:
    """Choose among repeated headings, as under another problem or in a table of contents."""
    runs: list[dict[str, Section]] = [{}]
    for section in sections:
        earlier = runs[-1].get(section.part_id)
        if earlier is None:
            runs[-1][section.part_id] = section
        elif earlier is next(iter(runs[-1].values())):
            runs.append({section.part_id: section})  # The lettering starts again.
        else:
            earlier.elements += section.elements
    runs.sort(key=_measure_run, reverse=True)
    chosen = runs[0]
    for run in runs[1:]:
        is_rival = 2 * _measure_run(run)[0] > _measure_run(chosen)[0]
        for part_id, section in run.items():
            if part_id not in chosen:
                chosen[part_id] = section
                section.is_repeated = True
            elif is_rival and section.select_elements(ElementKind.OUTPUT):
                chosen[part_id].elements += section.elements
                chosen[part_id].is_repeated = True
    return chosen


def _measure_run(run: dict[str, Section]) -> tuple[int, int]:
    """Return how many sections have code or output, and how many have anything."""
    computed = [
        s
        for s in run.values()
        if s.select_elements(ElementKind.CODE) or s.select_elements(ElementKind.OUTPUT)
    ]
    return len(computed), sum(section.has_work for section in run.values())


def _promote_paragraphs(
    elements: list[DocumentElement], part_ids: Sequence[str]
) -> Iterator[DocumentElement]:
    for element in elements:
        if element.kind is ElementKind.PROSE and match_heading(element.text, part_ids):
            title = element.text[:_MAX_HEADING_PREFIX]
            yield DocumentElement(ElementKind.HEADING, title, _PARAGRAPH_LEVEL)
            # The answer may follow in the same paragraph, as in "(h) Inference".
            if remainder := _PARAGRAPH_MARKER.sub("", element.text, count=1):
                yield replace(element, text=remainder)
        else:
            yield element


def _promote_comments(
    elements: list[DocumentElement], part_ids: Sequence[str]
) -> Iterator[DocumentElement]:
    for element in elements:
        if element.kind is not ElementKind.CODE:
            yield element
            continue
        lines = element.text.splitlines()
        start = 0
        for index, line in enumerate(lines):
            title = line.strip("#-= ")
            if line.startswith("#") and match_heading(title, part_ids):
                if index > start:
                    yield replace(element, text="\n".join(lines[start:index]))
                yield DocumentElement(ElementKind.HEADING, title, _PARAGRAPH_LEVEL)
                start = index
        yield replace(element, text="\n".join(lines[start:]))


def _separate_collapsed_output(elements: list[DocumentElement]) -> list[DocumentElement]:
    """Split the code blocks in which knitr's `collapse = TRUE` left the output.

    If the document also prints output on its own, `## ` in code only begins a comment.
    """
    outputs = [each.text for each in elements if each.kind is ElementKind.OUTPUT]
    is_collapsed = all("| ---" in text for text in outputs)
    prefixes = _COLLAPSED_OUTPUT if is_collapsed else ("#> ",)
    separated = []
    for element in elements:
        if element.kind is not ElementKind.CODE or not any(
            map(element.text.__contains__, prefixes)
        ):
            separated.append(element)
            continue
        lines = element.text.splitlines()
        for is_output, group in groupby(lines, lambda line: f"{line} ".startswith(prefixes)):
            kind = ElementKind.OUTPUT if is_output else ElementKind.CODE
            separated.append(replace(element, kind=kind, text="\n".join(group)))
    return separated
