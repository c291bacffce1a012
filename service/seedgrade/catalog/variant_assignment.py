"""Loads a variant of an assignment."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reference.assignment import Assignment
from seedgrade.catalog.errors import BrokenAssignmentError
from seedgrade.catalog.handout import Handout, HandoutTemplate
from seedgrade.catalog.loaded_assignment import AssignmentLocator, LoadedAssignment
from seedgrade.catalog.reference_assignment import ReferenceAssignment, rewrite_r_solution
from seedgrade.catalog.variant import Variant, format_setting
from seedgrade.formatting import format_list
lazy from seedgrade.catalog.compiled_assignment import CompiledAssignment


@dataclass(frozen=True)
class VariantLocator:
    """Locates a variant by the locator of its base."""

    base_locator: AssignmentLocator
    assignment_id: str
    variant: Variant

    def load(self) -> LoadedAssignment:
        """Load the base, and apply the variant."""
        return load_variant(self.base_locator.load(), self.assignment_id, self.variant)


def load_variant(base: LoadedAssignment, assignment_id: str, variant: Variant) -> LoadedAssignment:
    """Return `base` with the values of `variant`. Only the title of a compiled base changes.

    This computes an answer key with no limit on its cost, so verify new values first.

    Raises:
        BrokenAssignmentError: The solution fails on the values, as it can after an edit of `base`.
    """
    if isinstance(base, ReferenceAssignment):
        try:
            return VariantAssignment(base, assignment_id, variant)
        except Exception as error:
            cause = f"the variant's values fail with {error!r}"
            raise BrokenAssignmentError(assignment_id, base.directory, None, cause) from error
    assert isinstance(base, CompiledAssignment)
    loaded = CompiledAssignment(assignment_id, base.archive, base.path)
    loaded.source.assignment.title = variant.title or base.assignment.title
    return loaded


class VariantAssignment(ReferenceAssignment):
    """A variant of an assignment that is written with `reference`.

    The handout and the R solution state every changed setting, even if the author's files have no
    variable for it.
    """

    def __init__(self, base: ReferenceAssignment, assignment_id: str, variant: Variant) -> None:
        self._base, self._variant = base, variant
        digest = hashlib.sha256(f"{base.version} {variant.format_values()}".encode())
        super().__init__(
            directory=base.directory,
            assignment=apply_variant(base, variant),
            version=digest.hexdigest()[:16],
            read_file=base.read_file,
            locator=VariantLocator(base.locator, assignment_id, variant),
            assignment_id=assignment_id,
        )

    def render_handout(self, seeds: Mapping[str, int] | None = None) -> Handout:
        """Render the base's handout, with a sentence for each setting that it doesn't show."""
        handout, unshown = super().render_handout(seeds), self._unshown_settings
        intro, parts = handout.intro, dict(handout.parts)
        for part_id, settings in unshown.items():
            if part_id is None:
                intro += f"\n\nUse {_format_settings(settings)}, unless a part says otherwise."
            else:
                parts[part_id] += f"\n\n**For this part only, use {_format_settings(settings)}.**"
        return Handout.from_sections(intro.strip(), parts, handout.data_files)

    def render_r_solution(self, seeds: Mapping[str, int] | None = None) -> str:
        """Return `solution.R`, and a second run for each part whose settings it can't express."""
        code, seeds = super().render_r_solution(seeds), seeds or self.assignment.seeds
        if not code:
            return code
        for part_id, settings in self._unassigned_settings.items():
            description = _format_settings(settings)
            if part_id is None:
                code = f"# The answer key uses {description}. Change the code to match.\n{code}"
                continue
            part_values = dict(self.assignment.parts[part_id].settings)
            code += f"\n# Part {part_id} uses {description}. Take its answer from this run.\n"
            code += self._render_plain_solution(replace(self._variant, settings=part_values), seeds)
        return code

    @cached_property
    def _unshown_settings(self) -> dict[str | None, dict[str, Any]]:
        return self._find_ignored_settings(self._render_plain_handout)

    @cached_property
    def _unassigned_settings(self) -> dict[str | None, dict[str, Any]]:
        return self._find_ignored_settings(self._render_plain_solution)

    def _find_ignored_settings(
        self, render: Callable[[Variant], str]
    ) -> dict[str | None, dict[str, Any]]:
        """Return the changed settings that don't affect `render`, by part id or None for all."""
        variant = self._variant
        text = render(variant)
        ignored: dict[str | None, dict[str, Any]] = {}
        for part_id, settings in [(None, variant.settings), *variant.part_settings.items()]:
            for name, value in settings.items():
                others = {other: settings[other] for other in settings if other != name}
                if part_id is None:
                    reverted = replace(variant, settings=others)
                else:
                    part_settings = variant.part_settings | {part_id: others}
                    reverted = replace(variant, part_settings=part_settings)
                if render(reverted) == text:
                    ignored.setdefault(part_id, {})[name] = value
        return ignored

    def _render_plain_handout(self, variant: Variant) -> str:
        assignment, path = apply_variant(self._base, variant), self.directory / "handout.md"
        template = HandoutTemplate(path, self.read_file(path.name), assignment)
        return template.render_handout(assignment.seeds).markdown

    def _render_plain_solution(
        self, variant: Variant, seeds: Mapping[str, int] | None = None
    ) -> str:
        assignment, source = apply_variant(self._base, variant), self.read_file("solution.R") or ""
        return rewrite_r_solution(source, assignment, seeds or assignment.seeds)


def apply_variant(base: ReferenceAssignment, variant: Variant) -> Assignment:
    """Return the definition of `base` with the values of `variant`, without running it."""
    return base.assignment.replace_values(
        variant.title, variant.seed_values, variant.settings, variant.part_settings
    )


def _format_settings(settings: Mapping[str, Any]) -> str:
    return format_list(f"`{name}` = {format_setting(value)}" for name, value in settings.items())
