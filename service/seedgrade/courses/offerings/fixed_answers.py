"""Checks that an offering grades no answer that is wrong for it or that its students have seen."""

from contextlib import suppress

from seedgrade.catalog import LoadedAssignment, ReferenceAssignment
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import ConflictError, InvalidValueError
from seedgrade.courses.offerings.course_catalog import CourseCatalog
from seedgrade.courses.offerings.key_overlap import find_disclosed_parts, list_parts_with_points
from seedgrade.courses.offerings.queries import list_offering_configs
from seedgrade.errors import UserError
from seedgrade.formatting import format_list
from seedgrade.store.database import Connection


def require_valid_choices(loaded_assignment: LoadedAssignment, config: OfferingConfig) -> None:
    """Check that a variant with other settings grades no choice written for its base's settings.

    Raises:
        InvalidValueError: It grades a fixed choice that lacks `any_settings=True`.
    """
    variant = config.variant
    if variant is None or not (variant.settings or variant.part_settings):
        return
    if not isinstance(loaded_assignment, ReferenceAssignment):
        return
    dependent_ids = loaded_assignment.assignment.setting_dependent_choices
    if part_ids := [part_id for part_id in config.points if part_id in dependent_ids]:
        raise InvalidValueError(
            f"The multiple-choice answer to {_format_parts(part_ids)} may be wrong with other "
            f"settings than those of {variant.base}. Leave it out of the graded parts or, if it "
            "holds for any settings, have the author add any_settings=True to it."
        )


def require_unreleased_answers(
    connection: Connection,
    assignments: CourseCatalog,
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
) -> None:
    """Check that no solution that the course has released shows an answer that earns points.

    Raises:
        ConflictError: One does.
    """
    for other in list_offering_configs(connection, config.course):
        if not other.released or other.assignment == config.assignment:
            continue
        disclosed_ids: frozenset[str] = frozenset()
        with suppress(UserError):  # An assignment that can't be loaded shows no solution.
            released = assignments.get_offered(other)
            disclosed_ids = find_disclosed_parts(
                loaded_assignment, released, has_default_seeds=config.has_shared_seeds
            )
        if part_ids := [part for part in list_parts_with_points(config) if part in disclosed_ids]:
            raise ConflictError(
                f"The released solution of {other.assignment} gives away {_format_parts(part_ids)}."
                " Use other seeds, and give 0 points to each part that no seed changes."
            )


def _format_parts(part_ids: list[str]) -> str:
    return f"{'part' if len(part_ids) == 1 else 'parts'} {format_list(part_ids)}"
