"""`seedgrade assignment publish`, and the parsing of its options."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from seedgrade.cli.commands.offering_table import print_offerings
from seedgrade.cli.context import (
    AssignmentId,
    CourseId,
    open_services,
    print_lines,
    print_score_changes,
)
from seedgrade.errors import UserError
lazy from seedgrade.catalog.variant import Variant
lazy from seedgrade.courses import Policy, PolicyInput

commands = typer.Typer()


def _create_option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@commands.command("publish")
def publish_offering(
    course: CourseId,
    assignment: AssignmentId,
    seeds: Annotated[
        str | None, _create_option("shared|personal|student", "Needed the first time.")
    ] = None,
    attempts: Annotated[str | None, _create_option("N", "For each part; 10 at first.")] = None,
    part_attempts: Annotated[list[str] | None, _create_option("PART=N", "Repeatable.")] = None,
    opens: Annotated[str | None, _create_option("TIME", "Such as '2027-01-25 09:00'.")] = None,
    due: Annotated[
        str | None, _create_option("TIME", "A bare date means the end of that day.")
    ] = None,
    closes: Annotated[str | None, _create_option("TIME", "The last time for late work.")] = None,
    late_penalty: Annotated[
        str | None, _create_option("FRACTION", "Lost for each day, such as 10%.")
    ] = None,
    points: Annotated[list[str] | None, _create_option("PART=POINTS", "Repeatable.")] = None,
    parts: Annotated[str | None, _create_option("d,e,g", "Grade only these parts.")] = None,
    follow_through: Annotated[
        str | None, _create_option("FRACTION", "Kept after an earlier slip.")
    ] = None,
    section_due: Annotated[
        list[str] | None, _create_option("SECTION=TIME", "A section's own deadline. Repeatable.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
    requires_launch: Annotated[
        bool | None,
        typer.Option(help="Hide it from each student until they open it from the LMS."),
    ] = None,
    base: Annotated[
        str | None, _create_option("ASSIGNMENT", "Publish a variant of it, under a new id.")
    ] = None,
    title: Annotated[str | None, _create_option("TEXT", "A variant's title.")] = None,
    seed_value: Annotated[
        list[str] | None, _create_option("NAME=N", "A variant's seed. Repeatable.")
    ] = None,
    setting: Annotated[
        list[str] | None, _create_option("NAME=VALUE", "A variant's setting. Repeatable.")
    ] = None,
    part_setting: Annotated[
        list[str] | None, _create_option("PART.NAME=VALUE", "Such as j.n=200. Repeatable.")
    ] = None,
) -> None:
    """Publish an assignment, or change the options given. The value "none" clears an option."""
    parsers: dict[str, tuple[str | None, Any]] = {
        "seeds": (seeds, str),
        "max_attempts": (attempts, int),
        "opens": (opens, str),
        "due": (due, str),
        "closes": (closes, str),
        "late_penalty": (late_penalty, _parse_fraction),
        "parts": (parts, lambda text: tuple(text.replace(",", " ").split())),
        "follow_through": (follow_through, _parse_fraction),
    }
    changes = {
        name: _parse_option(text, parse)
        for name, (text, parse) in parsers.items()
        if text is not None
    }
    if requires_launch is not None:
        changes["requires_launch"] = requires_launch
    if "late_penalty" in changes:
        changes["late_penalty"] = changes["late_penalty"] or 0.0
    with open_services() as (services, principal):
        version = services.courses.get_version(principal, course)
        policies = {
            existing.id: existing.policy
            for existing in services.offerings.list_offerings(principal, course)
        }
        if assignment not in policies and seeds is None:
            raise UserError("Choose --seeds shared or --seeds personal.")
        current_policy = policies.get(assignment, Policy("shared"))
        changes["points"] = _merge_named_values("--points", current_policy.points, points, float)
        changes["part_attempts"] = _merge_named_values(
            "--part-attempts", current_policy.part_attempts, part_attempts, int
        )
        changes["section_due"] = _merge_named_values(
            "--section-due", current_policy.section_due, section_due, str, "SECTION=TIME"
        )
        variant = None
        if base or title or seed_value or setting or part_setting:
            variant = services.offerings.find_variant(principal, course, assignment)
            if base and (variant is None or variant.base != base):
                variant = Variant(base)
            if variant is None:
                raise UserError("A variant needs a new id, and --base ASSIGNMENT.")
            variant = _update_variant(variant, title, seed_value, setting, part_setting)
        policy = PolicyInput.from_fields(**vars(current_policy) | changes).to_policy()
        change = services.offerings.change_policy(
            principal,
            course,
            assignment,
            policy,
            expected_version=version,
            dry_run=dry_run,
            variant=variant,
        )
    print_offerings([change.offering])
    if not change.created:
        print_lines(*map(str, change.changes))
    print_lines(*change.warnings)
    print_score_changes(assignment, change.score_changes)
    if dry_run:
        print_lines("Nothing was stored.")


def _parse_option(text: str, parse: Any) -> Any:
    if text.strip().lower() in ("none", "unlimited"):
        return None
    try:
        return parse(text)
    except ValueError:
        expected = "whole number" if parse is int else "number"
        raise UserError(f"{text!r} is not a {expected}.") from None


def _merge_named_values(
    option: str,
    current_values: dict[str, Any],
    pairs: list[str] | None,
    parse: Any,
    syntax: str = "PART=NUMBER, such as d=4",
) -> dict[str, Any]:
    """Apply `NAME=VALUE` pairs to `current_values`. The value "none" removes a name."""
    values = dict(current_values)
    for pair in pairs or ():
        part, _, value = pair.partition("=")
        if not value:
            raise UserError(f"Write {option} as {syntax}, not {pair!r}.")
        values[part.strip()] = _parse_option(value, parse)
    return {part: value for part, value in values.items() if value is not None}


def _update_variant(
    variant: Variant,
    title: str | None,
    seed_pairs: list[str] | None,
    setting_pairs: list[str] | None,
    part_setting_pairs: list[str] | None,
) -> Variant:
    values_by_path = {
        f"{part}.{name}": value
        for part, settings in variant.part_settings.items()
        for name, value in settings.items()
    }
    part_settings: dict[str, dict[str, Any]] = {}
    for path, value in _merge_named_values(
        "--part-setting",
        values_by_path,
        part_setting_pairs,
        str,
        "PART.NAME=VALUE, such as j.n=200",
    ).items():
        part, _, name = path.partition(".")
        part_settings.setdefault(part, {})[name] = value
    return replace(
        variant,
        title=variant.title if title is None else _parse_option(title, str),
        seed_values=_merge_named_values(
            "--seed-value", variant.seed_values, seed_pairs, int, "NAME=N, such as train=711"
        ),
        settings=_merge_named_values(
            "--setting", variant.settings, setting_pairs, str, "NAME=VALUE, such as sigma=2.5"
        ),
        part_settings=part_settings,
    )


def _parse_fraction(text: str) -> float:
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
