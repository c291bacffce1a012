"""Renders an assignment's handout with its settings and a student's seeds."""

import re
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

lazy from jinja2 import Environment, StrictUndefined

from reference.assignment import Assignment
from reference.rng.streams.r import MAX_SEED
from seedgrade.catalog.errors import BrokenAssignmentError
from seedgrade.formatting import format_value

_PART_HEADING = re.compile(r"^## \((\w+)\).*\n", re.MULTILINE)
_DEFAULT_TEMPLATE = (
    "{% for name, seed in seeds.items() %}The {{ name }} seed is {{ seed }}. {% endfor %}"
)


@dataclass(frozen=True)
class Handout:
    """A rendered handout, in Markdown with LaTeX between dollar signs.

    Attributes:
        markdown: The whole text.
        intro: The text before the first part.
        parts: Each part's section, including its heading, by part id.
        data_files: The names of the files to download from the assignment's `data/NAME`.
    """

    markdown: str
    intro: str
    parts: dict[str, str]
    data_files: tuple[str, ...]

    @classmethod
    def from_sections(
        cls, intro: str, parts: dict[str, str], data_files: tuple[str, ...]
    ) -> Handout:
        """Join the introduction and the parts' sections."""
        return cls("\n\n".join([intro, *parts.values()]).strip() + "\n", intro, parts, data_files)


def render_with_seed_names(
    render_handout: Callable[[Mapping[str, int]], Handout], seed_names: Iterable[str]
) -> Handout:
    """Render a handout for a student who has yet to choose seeds, naming each one instead."""
    placeholders = {name: MAX_SEED - index for index, name in enumerate(seed_names)}
    handout = render_handout(placeholders)

    def insert_names(text: str) -> str:
        for name, seed in placeholders.items():
            for seed_text in (str(seed), format_value(seed)):
                text = text.replace(seed_text, f"your {name} seed")
        return text

    parts = {part_id: insert_names(text) for part_id, text in handout.parts.items()}
    return Handout.from_sections(insert_names(handout.intro), parts, handout.data_files)


class HandoutTemplate:
    """An assignment's compiled Jinja template.

    Args:
        path: The template's file, which error messages name.
        source: The template's text, or None for a default that only lists the seeds.
        assignment: Supplies the settings and the parts.

    Raises:
        BrokenAssignmentError: If `source` doesn't compile.
    """

    def __init__(self, path: Path, source: str | None, assignment: Assignment) -> None:
        self._path, self._assignment = path, assignment
        # LaTeX often contains "{#", which is Jinja's default comment delimiter.
        environment = Environment(
            undefined=StrictUndefined, comment_start_string="<!--", comment_end_string="-->"
        )
        environment.filters |= {"commas": format_value, "polynomial": _format_polynomial}
        try:
            self._template = environment.from_string(
                _DEFAULT_TEMPLATE if source is None else source
            )
        except Exception as error:
            raise self._convert_error(error) from error

    def render_handout(self, seeds: Mapping[str, int]) -> Handout:
        """Render the template for `seeds`. A part without a section gets its prompt as one.

        Raises:
            BrokenAssignmentError: If rendering fails, as on an undefined variable.
        """
        assignment = self._assignment
        part_settings = {part_id: part.settings for part_id, part in assignment.parts.items()}
        try:
            text = self._template.render(assignment.settings, seeds=seeds, parts=part_settings)
        except Exception as error:
            raise self._convert_error(error) from error

        headings = [match for match in _PART_HEADING.finditer(text) if match[1] in assignment.parts]
        boundaries = [*(heading.start() for heading in headings), len(text)]
        sections = {
            heading[1]: text[heading.start() : end]
            for heading, end in zip(headings, boundaries[1:], strict=True)
        }
        parts = {
            part_id: sections.get(part_id, f"## ({part_id})\n\n{part.prompt}").strip()
            for part_id, part in assignment.parts.items()
        }
        return Handout.from_sections(text[: boundaries[0]].strip(), parts, assignment.data_files)

    def _convert_error(self, error: Exception) -> BrokenAssignmentError:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((frame.lineno for frame in frames if frame.filename == "<template>"), None)
        line = getattr(error, "lineno", line)
        return BrokenAssignmentError(self._path.parent.name, self._path, line, str(error))


def _format_polynomial(coefficients: Sequence[float], variable: str = "x") -> str:
    """Format c₀ + c₁x + c₂x² + … as LaTeX, omitting zero terms and unit coefficients."""
    terms = []
    for degree, coefficient in enumerate(coefficients):
        if coefficient == 0:
            continue
        term = f"{abs(coefficient):.15g}"
        if degree > 0:
            power = variable if degree == 1 else f"{variable}^{{{degree}}}"
            term = power if abs(coefficient) == 1 else term + power
        terms.append(f"{'-' if coefficient < 0 else '+'} {term}")
    return re.sub(r"^\+ |(?<=^-) ", "", " ".join(terms)) or "0"
