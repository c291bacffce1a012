"""Summarizes a build for its author: the parts, the slips, and what can be guessed."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from seedgrade.catalog.compiled.answer_specs import (
    AnswerSpec,
    ChoiceSpec,
    CountsSpec,
    ManualSpec,
    MatrixSpec,
    NumbersSpec,
    RangeSpec,
    ToleranceSpec,
)
from seedgrade.catalog.compiled.models import CompiledPart, CompiledVariant, Manifest
from seedgrade.compiler.build import BuildResult
from seedgrade.formatting import format_count, format_list, format_value

_MAX_LISTED_SLIPS = 5
_MIN_GUESS_FREQUENCY = 0.25
_MAX_LABELS_LENGTH = 60


def format_summary(result: BuildResult) -> str:
    """Return the text that `seedgrade build` ends with."""
    manifest = result.archive.manifest
    variant = result.archive.read_variant(0)
    points = format_count(sum(part.points for part in manifest.parts), "point")
    lines = [f"{manifest.title}: {format_count(len(manifest.parts), 'part')}, {points}."]
    width = max(len(part.id) for part in manifest.parts)
    for part in manifest.parts:
        description = f"{format_count(part.points, 'point')}, {_describe_answer(part.answer)}"
        details = [description, *_describe_slips(part, variant, result)]
        lines.append(f"  {part.id:<{width}}  " + f"\n  {'':<{width}}  ".join(details))
    lines.append(
        f"Slips: {len(manifest.slips):,} change an answer, from {result.mutant_count:,} mutants."
    )
    lines.append("Routes:")
    lines += [f"  {route.name}: {route.description}" for route in manifest.routes]
    seeds = ", ".join(f"{name} = {value}" for name, value in manifest.seed_sets[0].items())
    pool_size = len(manifest.seed_sets) - 1
    pool = (
        f"{pool_size} sets of personal seeds" if pool_size else "--variants N adds personal seeds"
    )
    lines.append(f"Seeds: {seeds}; {pool}." if seeds else "Seeds: none.")
    guesses = [
        f"  {p.id}: {guess}" for p in manifest.parts if (guess := _describe_guess(p, manifest))
    ]
    lines += (
        ["What can be guessed or copied:", *guesses] if guesses else ["No part can be guessed."]
    )
    lines += [f"Note: {note}" for note in result.notes]
    return "\n".join(lines)


def _describe_answer(spec: AnswerSpec) -> str:
    text: str = spec.kind
    if isinstance(spec, ManualSpec):
        return f"{text}, graded by a person"
    if isinstance(spec, RangeSpec):
        bounds = zip(spec.low, spec.high, strict=True)
        return f"range {format_list(f'{format_value(a)} to {format_value(b)}' for a, b in bounds)}"
    if isinstance(spec, MatrixSpec):
        text = f"{len(spec.rows)} × {len(spec.columns)} matrix"
    elif isinstance(spec, NumbersSpec | CountsSpec | ChoiceSpec):
        labels = ", ".join(spec.options if isinstance(spec, ChoiceSpec) else spec.labels)
        text += f" ({textwrap.shorten(labels, _MAX_LABELS_LENGTH, placeholder=' …')})"
    if isinstance(spec, ToleranceSpec) and spec.absolute:
        text += f", within {format_value(spec.absolute)}"
    elif isinstance(spec, ToleranceSpec) and spec.relative:
        text += f", within {format_value(100 * spec.relative)}%"
    return text


def _round_values(spec: AnswerSpec, values: tuple[float, ...]) -> tuple[object, ...]:
    """Round to the coarsest precision at which a student can be graded."""
    if isinstance(spec, ToleranceSpec) and spec.absolute:
        return tuple(round(value / (2 * spec.absolute)) for value in values)
    return tuple(value if value.is_integer() else f"{value:.3g}" for value in values)


def _describe_slips(
    part: CompiledPart, variant: CompiledVariant, result: BuildResult
) -> Iterator[str]:
    if isinstance(part.answer, RangeSpec):
        uncaught = result.uncaught_slips.get(part.id, [])
        yield f"slips that the range can't catch: {len(uncaught)}"
        yield from (f"  {summary.rstrip(',')}" for summary in uncaught[:_MAX_LISTED_SLIPS])
        if uncaught[_MAX_LISTED_SLIPS:]:
            yield f"  and {len(uncaught) - _MAX_LISTED_SLIPS} more"
    elif not isinstance(part.answer, ManualSpec):
        route = result.archive.manifest.routes[0].name
        key = _round_values(part.answer, variant.answer_keys[route][part.id])
        slips_by_values: dict[object, set[str]] = {key: set()}
        for slip in variant.slip_results[route]:
            if part.id in slip.values:
                rounded = _round_values(part.answer, slip.values[part.id])
                slips_by_values.setdefault(rounded, set()).add(slip.slip)
        total = len(set().union(*slips_by_values.values()))
        undetected = slips_by_values.pop(key)
        distinct = {min(ids) for ids in slips_by_values.values() if len(ids) == 1}
        text = f"{format_count(total, 'slip')}; at three digits, {len(distinct)} can be told apart"
        if total:
            yield f"{text}, and {len(undetected)} would pass" if undetected else text


def _describe_guess(part: CompiledPart, manifest: Manifest) -> str:
    spec = part.answer
    if isinstance(spec, ManualSpec):
        return ""
    if isinstance(spec, RangeSpec):
        return "any correct student's value is right for every student."
    clauses = []
    if isinstance(spec, ChoiceSpec):
        clauses.append(f"a guess is right one time in {len(spec.options)}")
    counts = Counter(_round_values(spec, sample[part.id]) for sample in manifest.samples)
    frequency = max(counts.values()) / len(manifest.samples)
    if not part.seeded:
        clauses.append("the answer does not depend on the seeds")
    elif frequency >= _MIN_GUESS_FREQUENCY:
        clauses.append(f"one answer is right on {frequency:.0%} of seeds")
    return f"{format_list(clauses)}." if clauses else ""
