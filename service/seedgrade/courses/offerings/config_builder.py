"""Construction of the config that publishing stores, from a policy and the previous config."""

from dataclasses import replace

from seedgrade.catalog import LoadedAssignment
from seedgrade.catalog.variant import Variant
from seedgrade.courses.domain.datetimes import get_time_zone
from seedgrade.courses.domain.offering_config import AssignmentSnapshot, OfferingConfig
from seedgrade.courses.domain.policy import Policy
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.offerings.course_catalog import CourseCatalog
from seedgrade.courses.offerings.outlines import OutlinedAssignment, save_outline
from seedgrade.courses.offerings.seeds import require_personal_seeds, require_student_seeds
from seedgrade.courses.queries import get_course, require_section
from seedgrade.store import compiled_uploads, submissions
from seedgrade.store.database import Connection


def build_offering_config(
    connection: Connection,
    assignments: CourseCatalog,
    course_id: str,
    assignment_id: str,
    policy: Policy,
    variant: Variant | None,
    old_config: OfferingConfig | None,
) -> tuple[OfferingConfig, LoadedAssignment]:
    """Validate `policy`, and return the offering's new config with the assignment that it offers.

    A `variant` of None keeps that of `old_config`.

    Raises:
        ConflictError: The seeds mode or the variant's values change after a submission.
        InvalidValueError: `policy` or `variant` is invalid for the assignment.
    """
    if old_config and variant in (None, old_config.variant):
        variant, upload = old_config.variant, old_config.upload
        loaded_assignment = assignments.get_offered_or_outline(old_config)
    else:
        base_id = variant.base if variant else assignment_id
        upload = compiled_uploads.get_current_versions(connection, course_id).get(base_id)
        base = assignments.get_version(course_id, base_id, upload)
        loaded_assignment = assignments.get_variant(base, assignment_id, variant)
    if policy.seeds == "personal":
        require_personal_seeds(loaded_assignment)
    elif policy.seeds == "student":
        require_student_seeds(loaded_assignment)
    zone = get_time_zone(get_course(connection, course_id).timezone)
    policy = policy.localize_times(zone)
    policy.validate(loaded_assignment.assignment.parts)
    config = OfferingConfig(
        course=course_id,
        assignment=loaded_assignment.id,
        zone=zone,
        policy=policy,
        version=loaded_assignment.version,
        snapshot=_take_snapshot(connection, loaded_assignment, policy, old_config),
        upload=upload,
        variant=variant,
    )
    if old_config:
        config = _merge_configs(connection, old_config, config)
    return config, loaded_assignment


def require_known_sections(
    connection: Connection, old_config: OfferingConfig | None, config: OfferingConfig
) -> None:
    """Reject a new deadline for a section with no students, which is probably misspelt."""
    for section in config.policy.section_due:
        if old_config is None or section not in old_config.policy.section_due:
            try:
                require_section(connection, config.course, section)
            except NotFoundError as error:
                raise InvalidValueError(str(error)) from None


def _take_snapshot(
    connection: Connection,
    loaded_assignment: LoadedAssignment,
    policy: Policy,
    old_config: OfferingConfig | None,
) -> AssignmentSnapshot:
    """Return a new snapshot and store the outline or, if the assignment is broken, the old one."""
    if old_config and isinstance(loaded_assignment, OutlinedAssignment):
        return old_config.snapshot
    save_outline(connection, loaded_assignment)
    return AssignmentSnapshot.from_assignment(loaded_assignment, policy)


def _merge_configs(
    connection: Connection, old_config: OfferingConfig, new_config: OfferingConfig
) -> OfferingConfig:
    """Keep the release flag and, if any submission exists, the version and snapshot."""
    merged_config = replace(new_config, released=old_config.released)
    old_variant, variant = old_config.variant, new_config.variant
    changes_key = old_variant and variant and old_variant.format_values() != variant.format_values()
    if changes_key and old_config.released:
        raise ConflictError("The solution is released, so the variant's values must stay.")
    if not submissions.has_submissions(connection, old_config.course, old_config.assignment):
        return merged_config
    if new_config.policy.seeds != old_config.policy.seeds:
        raise ConflictError(
            f"Students have submitted with {old_config.policy.seeds} seeds, so those must stay."
        )
    if changes_key:
        raise ConflictError(
            "Students have submitted answers for this variant's seeds and settings, so those must "
            "stay. Publish the new values under another id."
        )
    snapshot = old_config.snapshot
    if variant != old_variant:
        snapshot = replace(snapshot, title=new_config.snapshot.title)
    return replace(merged_config, version=old_config.version, snapshot=snapshot)
