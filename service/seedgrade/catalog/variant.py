"""The definition of a variant: an assignment with another title, other seeds or other settings."""

from dataclasses import dataclass, field

type SettingScalar = bool | int | float | str
type SettingValue = SettingScalar | tuple[SettingValue, ...]


# The field names are stored JSON: see `stored_formats`.
@dataclass(frozen=True)
class Variant:
    """The values that replace those of the assignment `base`.

    A part's own settings, whether the author's or in `part_settings`, override `settings`.
    """

    base: str
    title: str | None = None
    seed_values: dict[str, int] = field(default_factory=dict)
    settings: dict[str, SettingValue] = field(default_factory=dict)
    part_settings: dict[str, dict[str, SettingValue]] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.title, self.format_values()))

    def format_values(self) -> str:
        """Return canonical text of everything that determines the answer key."""
        parts = [(part, sorted(values.items())) for part, values in self.part_settings.items()]
        seeds, settings = sorted(self.seed_values.items()), sorted(self.settings.items())
        return repr((self.base, seeds, settings, sorted(parts)))


def format_setting(value: object) -> str:
    """Format a setting's value as staff type it: `2.5`, or `-1, 0.5, 0.2` for a tuple."""
    if not isinstance(value, tuple):
        return str(value)
    return ", ".join(
        f"({format_setting(item)})" if isinstance(item, tuple) else str(item) for item in value
    )
