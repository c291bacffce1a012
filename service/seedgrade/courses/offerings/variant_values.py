"""Parsing and validation of a variant's values against its base. Nothing here runs a solution."""

import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from reference import Assignment, Choice
from seedgrade.catalog import LoadedAssignment, ReferenceAssignment
from seedgrade.catalog.variant import SettingValue, Variant, format_setting
from seedgrade.courses.domain.reported_seeds import parse_seed_values
from seedgrade.courses.errors import InvalidValueError
from seedgrade.formatting import format_list, quote_value
from seedgrade.grading.parsing.numbers import AnswerParseError, parse_number

MAX_TEXT_LENGTH = 200
_MAX_MAGNITUDE = 1e15


def normalize_variant(base: LoadedAssignment, variant: Variant) -> Variant:
    """Return `variant` with each value in its setting's type, omitting those that change nothing.

    A setting's value may be text, as from a form or a command line.

    Raises:
        InvalidValueError: A name is unknown, or a value is invalid or can't be changed.
    """
    title = " ".join((variant.title or "").split()) or None
    if title and (len(title) > MAX_TEXT_LENGTH or not title.isprintable()):
        raise InvalidValueError(f"A title has at most {MAX_TEXT_LENGTH} printable characters.")
    if not isinstance(base, ReferenceAssignment):
        if variant.seed_values or variant.settings or variant.part_settings:
            raise InvalidValueError(
                f"{base.id} is compiled, so a variant can change only its title. For other seeds "
                "or settings, edit its source and build it again."
            )
        return Variant(base.id, title)
    assignment = base.assignment
    _require_known_names(base.id, "seed", variant.seed_values, assignment.seeds)
    seed_values = {
        name: seed
        for name, seed in parse_seed_values(variant.seed_values).items()
        if seed != assignment.seeds[name]
    }
    _require_known_names(base.id, "setting", variant.settings, assignment.settings)
    settings = _convert_settings(assignment, variant.settings, assignment.settings)
    computed_ids = [part.id for part in assignment.computed_parts]
    _require_known_names(base.id, "computed part", variant.part_settings, computed_ids)
    parts = assignment.replace_values(settings=settings).parts
    part_settings = {}
    for part_id, values in variant.part_settings.items():
        part = parts[part_id]
        _require_known_names(f"Part {part_id}", "setting", values, part.step.settings)
        if converted := _convert_settings(assignment, values, part.settings):
            part_settings[part_id] = converted
    return Variant(base.id, title, seed_values, settings, part_settings)


def list_fixed_settings(assignment: Assignment) -> list[str]:
    """Return the tuple settings whose items name an answer's values, as degrees name models."""
    fixed_names = []
    for part in assignment.computed_parts:
        labels = part.kind.options if isinstance(part.kind, Choice) else part.kind.labels
        for name in part.step.settings:
            items = part.settings[name]
            if isinstance(items, tuple) and len(items) == len(labels):
                pairs = zip(items, labels, strict=True)
                if all(str(item) in (label, *re.split(r"[_ =]", label)) for item, label in pairs):
                    fixed_names.append(name)
    return list(dict.fromkeys(fixed_names))


def _require_known_names(
    owner: str, noun: str, names: Collection[str], known_names: Collection[str]
) -> None:
    for name in names:
        if name not in known_names:
            raise InvalidValueError(
                f"{owner} has no {noun} {quote_value(name)}. "
                f"It has {format_list(known_names) if known_names else 'none'}."
            )


def _convert_settings(
    assignment: Assignment, values: Mapping[str, Any], defaults: Mapping[str, Any]
) -> dict[str, SettingValue]:
    changed_values = {}
    for name, raw_value in values.items():
        value = _convert_value(name, raw_value, defaults[name])
        if value == defaults[name]:
            continue
        if name in list_fixed_settings(assignment):
            raise InvalidValueError(f"{name} can't change, because the answers are named after it.")
        changed_values[name] = value
    return changed_values


def _convert_value(name: str, value: Any, default: Any) -> SettingValue:
    """Convert `value` to the type and shape of `default`."""
    original_value = value
    if isinstance(default, tuple):
        if isinstance(value, str):
            value = _split_items(value)
        if isinstance(value, list | tuple) and len(value) == len(default):
            return tuple(_convert_value(name, *pair) for pair in zip(value, default, strict=True))
        expected = f"{len(default)} values"
    elif isinstance(default, bool):
        if str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
        expected = "true or false"
    elif isinstance(default, str):
        if isinstance(value, str) and len(value) <= MAX_TEXT_LENGTH and value.isprintable():
            return value
        expected = f"text of at most {MAX_TEXT_LENGTH} characters"
    else:
        if isinstance(value, str):
            with suppress(AnswerParseError):
                value = parse_number(value).value
        if type(value) in (int, float) and abs(value) < _MAX_MAGNITUDE:
            is_integer = isinstance(default, int) and value == math.floor(value)
            return int(value) if is_integer else float(value)
        expected = "a number"
    raise InvalidValueError(
        f"{name} must be {expected}, such as {format_setting(default)}; "
        f"got {quote_value(format_setting(original_value))}."
    )


def _split_items(text: str) -> list[str]:
    """Split `1, 2`, `c(1, 2)` or `(1, 2), (3, 4)` at the outermost commas."""
    text = text.strip()
    if enclosed := re.fullmatch(r"c?[(\[]([^()\[\]]*)[)\]]", text):
        text = enclosed[1]
    return [item.strip() for item in re.split(r",(?![^()]*\))", text)]
