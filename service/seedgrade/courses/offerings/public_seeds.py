"""The seeds that a student may not choose, because their answer key is available elsewhere."""

from collections.abc import Collection

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.grades.grade_records import GradeRecord
from seedgrade.courses.grades.queries import get_all_grade_records
from seedgrade.courses.offerings.key_overlap import has_common_prompt
from seedgrade.courses.offerings.outlines import OutlinedAssignment
from seedgrade.courses.offerings.queries import list_all_offering_configs
from seedgrade.grading.slips.seeds import list_nearby_seeds
from seedgrade.store import grade_records
from seedgrade.store.database import Connection


def find_public_seeds(
    connection: Connection,
    context: ServiceContext,
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    student_ids: Collection[str],
) -> dict[str, frozenset[int]]:
    """Return the seed values that each of `student_ids` may not report in the offering `config`.

    For the assignment and each copy, these are the seeds that a practice check grades and
    their neighbours, a variant's or an upload's handout seeds, and those of the student's own
    released solutions. Each set is empty unless students choose their seeds.
    """
    if not config.has_student_seeds:
        return dict.fromkeys(student_ids, frozenset())
    common_seeds = set(loaded_assignment.assignment.seeds.values())
    installed_ids = set()
    for installed in context.catalog.list_assignments():
        if installed.id == config.base_id or has_common_prompt(installed, loaded_assignment):
            installed_ids.add(installed.id)
            common_seeds.update(list_nearby_seeds(installed.assignment.seeds.values()))
    own_seeds: dict[str, set[int]] = {student_id: set() for student_id in student_ids}
    for other in list_all_offering_configs(connection):
        if other.upload:
            outline = OutlinedAssignment(connection, other)
            if not has_common_prompt(outline, loaded_assignment):
                continue
            common_seeds.update(outline.assignment.seeds.values())
        elif other.base_id not in installed_ids:
            continue
        if other.variant:
            common_seeds.update(other.variant.seed_values.values())
        if other.released and not other.has_shared_seeds:
            for student_id, seeds in _get_own_seeds(connection, other, student_ids).items():
                own_seeds[student_id].update(seeds)
    return {student_id: frozenset(common_seeds | seeds) for student_id, seeds in own_seeds.items()}


def discloses_chosen_seeds(
    connection: Connection,
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    other: OfferingConfig,
) -> bool:
    """Return whether releasing `config` would show a student the key of their seeds in `other`."""
    if not other.has_student_seeds:
        return False
    is_same_base = other.base_id == config.base_id
    if not (
        is_same_base or has_common_prompt(OutlinedAssignment(connection, other), loaded_assignment)
    ):
        return False
    records = get_all_grade_records(connection, other)
    own_seeds = _get_own_seeds(connection, config, records)
    default_seeds = set(loaded_assignment.assignment.seeds.values())
    for student_id, record in records.items():
        chosen_seeds = (other.get_seeds(record.state) or {}).values()
        if not default_seeds.union(own_seeds.get(student_id, ())).isdisjoint(chosen_seeds):
            return True
    return False


def _get_own_seeds(
    connection: Connection, config: OfferingConfig, student_ids: Collection[str]
) -> dict[str, set[int]]:
    """Return the assigned or reported seed values of those `student_ids` who have any."""
    rows = grade_records.select_records(connection, config.course, config.assignment, student_ids)
    return {
        student_id: set(seeds.values())
        for student_id, row in rows.items()
        if (seeds := config.get_seeds(GradeRecord.from_row(student_id, row).state))
    }
