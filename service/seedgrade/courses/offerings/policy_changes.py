"""The description of a policy change, and of its consequences that staff should confirm."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from seedgrade.catalog.variant import Variant, format_setting
from seedgrade.courses.domain.datetimes import format_datetime
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import Offering, OfferingConfig
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.formatting import format_list
from seedgrade.store.audit import FieldChange


@dataclass
class PolicyChange:
    """The effect of saving a policy.

    Attributes:
        changes: The settings that differ.
        score_changes: The enrolled students whose scores change.
        warnings: Other consequences that may be unintended, as sentences.
    """

    offering: Offering
    created: bool
    changes: list[FieldChange]
    score_changes: list[ScoreChange]
    warnings: list[str]

    @property
    def lowered_scores(self) -> list[ScoreChange]:
        """The score changes that are decreases."""
        return [change for change in self.score_changes if change.is_decrease]


def describe_offering(config: OfferingConfig | None) -> dict[str, str]:
    """Return the displayed value of each setting, by label. None is an unpublished offering."""
    if config is None:
        return {}
    policy = config.policy
    fields = {
        "Assignment": "withdrawn" if config.withdrawn else "published",
        "Solution": "released" if config.released else "hidden",
        "Seeds": policy.seeds,
        "Attempts at each part": str(policy.max_attempts or "unlimited"),
        "Late penalty": f"{policy.late_penalty * 100:.12g}% a day" if policy.late_penalty else "",
        "Graded parts": ", ".join(config.points),
    }
    if config.variant:
        fields |= _describe_variant(config.variant)
    for label, time in _list_times(config).items():
        fields[label] = format_datetime(time)
    if policy.follow_through is not None:
        fields["Credit after an earlier slip"] = f"{policy.follow_through * 100:.12g}%"
    for part, points in (config.snapshot.points | policy.points).items():
        fields[f"Points for part {part}"] = f"{points:.12g}"
    for part, attempts in policy.part_attempts.items():
        fields[f"Attempts at part {part}"] = str(attempts)
    return fields


def list_policy_warnings(
    old_config: OfferingConfig | None,
    config: OfferingConfig,
    states: Mapping[str, GradeState],
    now: datetime,
) -> list[str]:
    """Describe the consequences of a change other than new scores.

    Args:
        old_config: The offering before the change, or None if it is new.
        config: The offering after the change.
        states: The enrolled students' grade states, by id.
        now: The time of the change.
    """
    old_times = _list_times(old_config) if old_config else {}
    warnings = [
        f"{label}: {format_datetime(time)} is in the past."
        for label, time in _list_times(config).items()
        if label != "Opens" and time < now and time != old_times.get(label)
    ]
    if old_config is None:
        return warnings
    if old_config.policy.seeds != config.policy.seeds:
        warnings.append(
            f"The seeds change from {old_config.policy.seeds} to {config.policy.seeds}. "
            "Answers that students have already computed may no longer be right."
        )
    if config.variant and config.variant.format_values() != (
        old_config.variant and old_config.variant.format_values()
    ):
        warnings.append(
            "The answer key changes. Answers that students have already computed may no longer "
            "be right."
        )
    superseded_ids = [
        student_id
        for student_id, state in states.items()
        if old_config.has_extra_time(state) and not config.has_extra_time(state)
    ]
    if superseded_ids:
        warnings.append(
            "With this deadline, an extension no longer gives extra time to "
            f"{format_list(superseded_ids)}."
        )
    return warnings


def _describe_variant(variant: Variant) -> dict[str, str]:
    fields = {"Variant of": variant.base, "Title": variant.title or ""}
    fields |= {f"Seed {name}": str(seed) for name, seed in variant.seed_values.items()}
    fields |= {f"Setting {name}": format_setting(value) for name, value in variant.settings.items()}
    for part, settings in variant.part_settings.items():
        for name, value in settings.items():
            fields[f"Setting {name} in part {part}"] = format_setting(value)
    return fields


def _list_times(config: OfferingConfig) -> dict[str, datetime]:
    policy = config.policy
    times = {"Opens": policy.opens, "Due": policy.due, "Closes": policy.closes}
    times |= {f"Due for section {section}": due for section, due in policy.section_due.items()}
    return {label: time for label, time in times.items() if time}
