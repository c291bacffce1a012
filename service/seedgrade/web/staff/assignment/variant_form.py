"""The fields of a variant on the settings page."""

from dataclasses import dataclass
from typing import Any

from seedgrade.catalog import LoadedAssignment, ReferenceAssignment
from seedgrade.catalog.variant import Variant, format_setting
from seedgrade.courses.offerings.variant_values import list_fixed_settings
from seedgrade.web.staff.forms import FormState


@dataclass(frozen=True)
class VariantField:
    """A text field. An empty one keeps the value that `default` describes."""

    name: str
    label: str
    value: str
    default: str


class VariantForm:
    """The seeds, settings and parts' settings of `base`, with the values of `variant`."""

    def __init__(self, base: LoadedAssignment, variant: Variant) -> None:
        self.base, self.variant = base, variant
        self.seeds: list[VariantField] = []
        self.settings: list[VariantField] = []
        self.parts: dict[str, list[VariantField]] = {}
        if not isinstance(base, ReferenceAssignment):
            return
        assignment, fixed_names = base.assignment, list_fixed_settings(base.assignment)
        self.seeds = [
            _build_field("seed", name, variant.seed_values, str(seed))
            for name, seed in assignment.seeds.items()
        ]
        self.settings = [
            _build_field("setting", name, variant.settings, format_setting(value))
            for name, value in assignment.settings.items()
            if name not in fixed_names
        ]
        for part in assignment.computed_parts:
            own_settings = assignment.get_part_overrides(part.id)
            fields = [
                _build_field(
                    f"part.{part.id}",
                    name,
                    variant.part_settings.get(part.id, {}),
                    format_setting(own_settings.get(name, "as above")),
                )
                for name in part.step.settings
                if name not in fixed_names
            ]
            if fields:
                self.parts[part.id] = fields

    def parse_variant(self, form: FormState) -> Variant:
        """Return the submitted variant, with its values as text."""
        return Variant(
            base=self.base.id,
            title=form.get_text("title"),
            seed_values=_read_values(form, self.seeds),
            settings=_read_values(form, self.settings),
            part_settings={
                part_id: values
                for part_id, fields in self.parts.items()
                if (values := _read_values(form, fields))
            },
        )


def _build_field(prefix: str, name: str, values: dict[str, Any], default: str) -> VariantField:
    return VariantField(f"{prefix}.{name}", name, format_setting(values.get(name, "")), default)


def _read_values(form: FormState, fields: list[VariantField]) -> dict[str, Any]:
    return {field.label: text for field in fields if (text := form.get_text(field.name).strip())}
