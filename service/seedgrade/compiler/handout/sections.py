"""Assembles the handout: an introduction, and a section for each part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from seedgrade.catalog.compiled.limits import MAX_LABEL_LENGTH
from seedgrade.catalog.compiled.models import SeededText, SeedReference
from seedgrade.compiler.handout.disclosures import OMISSION, DisclosureDetector
from seedgrade.compiler.handout.discussion import find_discussions, find_question_starts
from seedgrade.compiler.handout.solution_blocks import (
    extract_public_prose,
    find_exempt_lines,
    find_headings,
    get_heading_level,
    match_part_label,
)
from seedgrade.compiler.handout.substitution import (
    ProseSubstituter,
    create_seeded_text,
    mark_placeholders,
)
from seedgrade.compiler.script import SEED_PREFIX, Script
from seedgrade.formatting import format_list

_INTRODUCTION = ""  # The key of the introduction, among part ids.
_POINTS = re.compile(r"[(\[][\d.]+ (?:points?|pts?|marks?)[)\]]")
_HEADING_ATTRIBUTES = re.compile(r"^(#+ .*?)[ \t]*\{[#.-][^}]*\}[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class DerivedHandout:
    """The texts of an assignment. `sections` and `prompts` are by part id, `codes` by source."""

    title: str
    introduction: SeededText
    sections: dict[str, SeededText]
    prompts: dict[str, str]
    codes: dict[str, SeededText]
    notes: list[str]


def derive_handout(scripts: Sequence[Script], detector: DisclosureDetector) -> DerivedHandout:
    """Build the handout from the first script's prose, adding what the others say differently.

    The discussion of each answer is omitted, and so is whatever `detector` finds.
    """
    substituter = ProseSubstituter(scripts, detector)
    primary = scripts[0]
    title, texts = _split_sections(primary, substituter)
    for script in scripts[1:]:
        for key, text in _split_sections(script, substituter)[1].items():
            body = text.partition("\n")[2].strip() if get_heading_level(text) else text
            if key in texts and " ".join(body.split()) not in " ".join(texts[key].split()):
                texts[key] += f"\n\n**In {_describe_source(script, scripts)}:**\n\n{body}"

    prompts = {}
    for comment in primary.comments:
        part_id = comment.part_id
        prompt = substituter.substitute_prose(primary, comment.options.prompt, comment.line)
        heading, _, body = texts[part_id].partition("\n")
        if not get_heading_level(heading):
            heading, body = f"## ({part_id})", texts[part_id]
        texts[part_id] = f"{heading}\n\n{body.strip() or prompt}".strip()
        label = match_part_label(heading, part_id)
        topic = _POINTS.sub("", heading[label.end() if label else 0 :])
        prompt = prompt or topic.strip("#*_:. ")
        prompts[part_id] = _remove_seeds(prompt) or f"Part {part_id}"
        if not texts[part_id].partition("\n")[2] and not texts[_INTRODUCTION]:
            location = primary.document.format_location(comment.line)
            substituter.notes.append(f"{location}: the handout has no text for part {part_id}.")

    if substituter.has_omissions:
        substituter.notes.append(
            "To publish an omitted text, add <!-- public --> to its paragraph."
        )
    introduction = "\n\n".join([texts[_INTRODUCTION], *_list_unstated_seeds(scripts, texts)])
    return DerivedHandout(
        title=_remove_seeds(title)[:MAX_LABEL_LENGTH],
        introduction=create_seeded_text(introduction.strip()),
        sections={part_id: create_seeded_text(texts[part_id]) for part_id in prompts},
        prompts=prompts,
        codes={script.name: _create_released_code(script, substituter) for script in scripts},
        notes=substituter.notes,
    )


def _split_sections(script: Script, substituter: ProseSubstituter) -> tuple[str, dict[str, str]]:
    """Return the title, and the rewritten text of the introduction and of each part."""
    lines = [line or "" for line in extract_public_prose(script.document, script.comments)]
    title = script.document.title
    _remove_discussions(script, lines, substituter)
    headings = find_headings(lines)
    is_title = headings and not any(lines[: headings[0]]) and lines[headings[0]].startswith("# ")
    if (
        is_title
        and not title
        and not match_part_label(lines[headings[0]], script.comments[0].part_id)
    ):
        title, lines[headings[0]] = lines[headings[0]][2:], ""
        del headings[0]
    title = re.sub(r"\W*\b(solutions?|answer key)\b[)\]]?", "", title, flags=re.IGNORECASE)
    title = substituter.omit_answers(script, title, 1)

    question_starts = find_question_starts(script, lines)
    starts = [0]
    previous_line = 0
    for comment in script.comments:
        candidates = range(previous_line, comment.line)
        own_headings = [index for index in headings if index in candidates]
        labelled = [i for i in candidates if match_part_label(lines[i], comment.part_id)]
        if previous_line:
            others = [index for index in question_starts if index in candidates]
            starts.append([*own_headings, *labelled, *others, previous_line][0])
        else:
            starts.append([*labelled, *own_headings[-1:], comment.line][0])
        previous_line = comment.line
    keys = [_INTRODUCTION, *(comment.part_id for comment in script.comments)]
    texts = {}
    for key, (start, end) in zip(keys, pairwise([*starts, len(lines)]), strict=True):
        text = substituter.substitute_prose(script, "\n".join(lines[start:end]), start + 1)
        texts[key] = _collapse_blank_lines(_HEADING_ATTRIBUTES.sub(r"\1", text))
    return title.strip(" :-"), texts


def _remove_discussions(script: Script, lines: list[str], substituter: ProseSubstituter) -> None:
    exempt_indexes = find_exempt_lines(script.document)
    required_statements = substituter.detector.required_statements
    for part_id, indexes in list(find_discussions(script, lines, required_statements)):
        removed = [i for i in indexes if lines[i].strip() and i not in exempt_indexes]
        if removed:
            text = " ".join(lines[index] for index in removed)
            reason = f"follows the answer to part {part_id}"
            substituter.report_omission(script, removed[0] + 1, text, reason)
        for index in removed:
            lines[index] = ""


def _collapse_blank_lines(text: str) -> str:
    return re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", text).strip()


def _remove_seeds(marked_text: str) -> str:
    return "".join(s if isinstance(s, str) else OMISSION for s in create_seeded_text(marked_text))


def _describe_source(script: Script, scripts: Sequence[Script]) -> str:
    languages = [other.document.language for other in scripts]
    is_unique = languages.count(script.document.language) == 1
    return script.dialect.display_name if is_unique else script.document.path.stem


def _list_unstated_seeds(scripts: Sequence[Script], texts: dict[str, str]) -> list[str]:
    """Return a sentence for each source that has seeds which the prose never gives."""
    segments = create_seeded_text("".join(texts.values()))
    stated = {segment.seed for segment in segments if isinstance(segment, SeedReference)}
    sentences = []
    for script in scripts:
        items = [
            f"**{mark_placeholders(SEED_PREFIX + name)}** for `{name}`"
            for name in script.seeds
            if name not in stated
        ]
        if items:
            opening = f"In {_describe_source(script, scripts)}, use" if scripts[1:] else "Use"
            sentences.append(f"{opening} the seed {format_list(items)}.")
    return sentences


def _create_released_code(script: Script, substituter: ProseSubstituter) -> SeededText:
    marked = re.sub(r"#.*", lambda m: substituter.mark_seeds(m[0]), script.released_code)
    return create_seeded_text(_collapse_blank_lines(mark_placeholders(marked)) + "\n")
