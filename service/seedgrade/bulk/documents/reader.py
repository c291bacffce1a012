"""Reads one assignment's answers from documents."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from reference.answer_types import Choice, Counts, NumericType, Plot, Prose, UploadType
from reference.steps import Part
from seedgrade.bulk.documents.answers.choices import select_choice
from seedgrade.bulk.documents.answers.printouts import parse_outputs, parse_text
from seedgrade.bulk.documents.answers.profile import PartPlausibility
from seedgrade.bulk.documents.answers.selection import AnswerSelector, Selection
from seedgrade.bulk.documents.content import AnswerCandidate, DocumentContent, PartContent
from seedgrade.bulk.documents.elements import (
    DocumentError,
    ElementKind,
    NoHeadingError,
    SourceFileError,
)
from seedgrade.bulk.documents.formats import read_elements
from seedgrade.bulk.documents.sections import Section, find_sections
from seedgrade.catalog import LoadedAssignment
from seedgrade.formatting import format_part_list
from seedgrade.grading.parsing.answers import MAX_PROSE_LENGTH
from seedgrade.grading.parsing.console_output import OutputBlock
from seedgrade.grading.parsing.uploads import FileReference

MAX_ELEMENTS = 20_000
MAX_FIGURES_PER_PART = 10
MAX_DISPLAYED_LENGTH = 20_000
MAX_SECTION_OUTPUT_LENGTH = 200_000

_PLACEHOLDER = re.compile(
    r"(?i)\W*(?:solution|answer|(?:add|type|write|put|your)\b[\w ]{0,30} here)\W*"
)
_SENTENCE_END = re.compile(r"(?<=[.?!]) +(?=[A-Z])")


class DocumentReader:
    """Reads documents for one assignment. It is safe to share between threads.

    It knows the assignment's answers on unrelated seeds only, so what it reads from a document
    says nothing about whether that is right.

    Args:
        loaded_assignment: The assignment.
        read_all_uploads: Whether to also read the plots and code that are worth nothing, which a
            course may later give points.
    """

    def __init__(self, loaded_assignment: LoadedAssignment, read_all_uploads: bool = False) -> None:
        self._loaded_assignment = loaded_assignment
        parts = loaded_assignment.assignment.parts
        self._section_ids = {part.id: _get_section_id(part, parts) for part in parts.values()}
        self._parts = {
            part_id: parts[part_id] for part_id in parts if part_id in self._section_ids.values()
        }
        self._upload_parts = [
            part
            for part in parts.values()
            if isinstance(part.kind, UploadType) and (part.points or read_all_uploads)
        ]

    def read(self, file_name: str, data: bytes) -> DocumentContent:
        """Return what stands under each part's heading, and the answers among it.

        Raises:
            DocumentError: If the file can't be read, is over a limit, or has no part's heading.
        """
        elements = read_elements(file_name, data)
        if len(elements) > MAX_ELEMENTS:
            raise DocumentError(
                f"The document is over the limit of {MAX_ELEMENTS:,} paragraphs and outputs."
            )
        sections = find_sections(elements, list(self._parts))
        if not sections:
            example = next(iter(self._parts))
            raise NoHeadingError(
                f'No heading names a part of the assignment, as "({example})" or '
                f'"Part {example}" would.'
            )
        selector = AnswerSelector()
        parts = {
            part_id: self._read_part(sections[part_id], selector)
            for part_id in self._parts
            if part_id in sections
        }
        for part in self._upload_parts:
            if section_content := parts.get(self._section_ids[part.id]):
                parts[part.id] = _read_upload(part, section_content)
        content = DocumentContent(parts, self._list_notes(sections))
        has_output = any(each.kind in (ElementKind.OUTPUT, ElementKind.FIGURE) for each in elements)
        if not has_output and self._lacks_computed_answers(content):
            raise SourceFileError(
                "This document has no output and no answers. Render it with its code evaluated."
            )
        return content

    def _lacks_computed_answers(self, content: DocumentContent) -> bool:
        return bool(self._profiles) and self._profiles.keys().isdisjoint(
            [*content.answers, *content.ambiguous]
        )

    @cached_property
    def _profiles(self) -> dict[str, PartPlausibility]:
        keys = self._loaded_assignment.grader.sample_unrelated_keys()
        return {
            part.id: PartPlausibility.from_samples(
                part.kind, part.prompt, part.points, [key[part.id] for key in keys]
            )
            for part in self._parts.values()
            if isinstance(part.kind, NumericType | Counts)
        }

    @cached_property
    def _question_text(self) -> str:
        prompts = [part.prompt for part in self._parts.values()]
        handout = self._loaded_assignment.render_handout().markdown
        return _strip_to_letters(" ".join([handout, *prompts]))

    def _read_part(self, section: Section, selector: AnswerSelector) -> PartContent:
        paragraphs = self._list_student_paragraphs(section)
        figures = [
            each.figure for each in section.select_elements(ElementKind.FIGURE) if each.figure
        ]
        content = PartContent(
            section.heading,
            output=_join_for_display(section, ElementKind.OUTPUT),
            code=_join_for_display(section, ElementKind.CODE),
            prose="\n\n".join(paragraphs)[:MAX_PROSE_LENGTH],
            figures=tuple(figures[:MAX_FIGURES_PER_PART]),
        )
        answer_type = self._parts[section.part_id].kind
        if isinstance(answer_type, Prose):
            text = content.prose or _extract_comments(content.code) or content.output
            return replace(content, answer=text[:MAX_PROSE_LENGTH] or None)
        if not isinstance(answer_type, Choice | NumericType | Counts):
            return content
        if (
            sum(len(e.text) for e in section.select_elements(ElementKind.OUTPUT))
            > MAX_SECTION_OUTPUT_LENGTH
        ):
            selection = Selection(ambiguity="There is too much output under this part to read.")
        elif isinstance(answer_type, Choice):
            selection = select_choice(
                answer_type, parse_outputs(section.elements, answer_type.labels), paragraphs
            )
        else:
            selection = selector.select_answer(
                self._profiles[section.part_id],
                content,
                parse_outputs(section.elements, answer_type.labels),
                lambda: _parse_prose(content.prose),
            )
        if section.is_repeated and selection.answer is not None:
            selection = Selection(
                ambiguity="The document uses this part's letter under more than one problem.",
                candidates=(AnswerCandidate("", selection.answer),),
            )
        return replace(
            content,
            answer=selection.answer,
            ambiguity=selection.ambiguity,
            candidates=selection.candidates,
        )

    def _list_student_paragraphs(self, section: Section) -> list[str]:
        """Return the prose without the template's questions and placeholders."""
        is_marked = [element.is_in_solution for element in section.elements]
        elements = section.elements[is_marked.index(True) if any(is_marked) else 0 :]
        texts = [e.text for e in elements if e.kind in (ElementKind.PROSE, ElementKind.HEADING)]
        return [
            text
            for text in texts
            if not _PLACEHOLDER.fullmatch(text) and not self._is_from_handout(text)
        ]

    def _is_from_handout(self, text: str) -> bool:
        # Formulas are typeset differently from their source, so whole words are compared.
        letters = _strip_to_letters(text)
        return len(letters) > 25 and letters in self._question_text

    def _list_notes(self, sections: dict[str, Section]) -> list[str]:
        notes = []
        absent = [
            part.id for part in self._parts.values() if part.points and part.id not in sections
        ]
        if absent:
            notes.append(f"No heading was found for {format_part_list(absent)}.")
        parts_by_problem: dict[str, list[str]] = {}
        for part_id, section in sections.items():
            problems = {
                each.text for each in section.select_elements(ElementKind.FIGURE) if not each.figure
            }
            for problem in sorted(problems):
                parts_by_problem.setdefault(problem, []).append(part_id)
        for problem, part_ids in parts_by_problem.items():
            notes.append(f"A figure under {format_part_list(part_ids)} {problem}.")
        return notes


def _get_section_id(part: Part, parts: Mapping[str, Part]) -> str:
    """Return the id in the heading above the part's answer: `b` for an upload such as `b_plot`."""
    prefix = part.id.rpartition("_")[0]
    return prefix if isinstance(part.kind, UploadType) and prefix in parts else part.id


def _read_upload(part: Part, section: PartContent) -> PartContent:
    """Take a plot's answer from the section's figures, and a file's from its code."""
    if not isinstance(part.kind, Plot):
        return PartContent(section.heading, code=section.code, answer=section.code or None)
    references = [
        FileReference(figure.compute_id(), f"{part.id}-{number}.png").to_answer()
        for number, figure in enumerate(section.figures, start=1)
    ]
    return PartContent(section.heading, figures=section.figures, answer=references or None)


def _join_for_display(section: Section, kind: ElementKind) -> str:
    text = "\n\n".join(element.text for element in section.select_elements(kind))
    if len(text) <= MAX_DISPLAYED_LENGTH:
        return text
    half = MAX_DISPLAYED_LENGTH // 2
    return f"{text[:half]}\n[...]\n{text[-half:]}"


def _parse_prose(prose: str) -> list[OutputBlock]:
    """Parse each sentence on its own, so that none becomes another's title or header."""
    sentences = [each for line in prose.splitlines() for each in _SENTENCE_END.split(line)]
    with_numbers = [sentence for sentence in sentences if re.search(r"\d", sentence)]
    return [block for sentence in with_numbers for block in parse_text(sentence)]


def _extract_comments(code: str) -> str:
    lines = [line.strip() for line in code.splitlines()]
    return "\n".join(line.lstrip("#' ") for line in lines if not line or line[0] == "#").strip()


def _strip_to_letters(text: str) -> str:
    return "".join(re.findall(r"(?<![\\\w])[a-z]{3,}", text.lower()))
