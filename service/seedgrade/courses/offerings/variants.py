"""The checks that precede publishing a variant."""

from functools import lru_cache

from seedgrade.catalog import LoadedAssignment, ReferenceAssignment
from seedgrade.catalog.loading import is_valid_assignment_id
from seedgrade.catalog.variant import Variant
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.policy import SeedsMode
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.offerings.queries import find_offering_config
from seedgrade.courses.offerings.variant_task import build_cost_error, verify_variant
from seedgrade.courses.offerings.variant_values import normalize_variant
from seedgrade.courses.queries import get_course
from seedgrade.courses.worker_client import WorkerClient
from seedgrade.formatting import quote_value
from seedgrade.store import compiled_uploads
from seedgrade.workers.execution import TaskFailedError
from seedgrade.workers.pool import Priority


def prepare_variant(
    context: ServiceContext,
    course_id: str,
    assignment_id: str,
    variant: Variant | None,
    seeds_mode: SeedsMode,
) -> Variant | None:
    """Return `variant` in its normal form, once a worker has verified it.

    For None, an offering's stored variant is verified if `seeds_mode` is new to it.

    Raises:
        ConflictError: `assignment_id` names another assignment.
        InvalidValueError: A value is invalid or too costly, or gives no answer key.
    """
    assignments = context.assignments
    with context.database.read() as connection:
        get_course(connection, course_id)
        config = find_offering_config(connection, course_id, assignment_id)
        uploads = compiled_uploads.get_current_versions(connection, course_id)
        base_ids = assignments.list_base_ids(connection, course_id)
    stored_variant = config.variant if config else None
    requested_variant = variant or stored_variant
    has_same_mode = config is not None and config.policy.seeds == seeds_mode
    if requested_variant is None or (variant is None and has_same_mode):
        assignments.get_assignment_or_outline(course_id, assignment_id)
        return None
    if not is_valid_assignment_id(assignment_id):
        raise InvalidValueError(
            f"An id has up to 64 letters, digits, - and _, got {quote_value(assignment_id)}."
        )
    if stored_variant is None and (config or assignment_id in base_ids):
        raise ConflictError(f"{assignment_id} is an assignment. Give the variant a new id.")
    base_id = requested_variant.base
    try:
        base = assignments.get_version(course_id, base_id, uploads.get(base_id))
    except NotFoundError as error:
        raise InvalidValueError(f"base must be an assignment, not a variant. {error}") from None
    if variant:
        variant = requested_variant = normalize_variant(base, variant)
    is_verified = has_same_mode and requested_variant == stored_variant
    if isinstance(base, ReferenceAssignment) and not is_verified:
        _verify_in_worker(context.workers, base, requested_variant, seeds_mode != "shared")
    # The snapshot needs this while the course is locked.
    assignments.get_variant(base, assignment_id, requested_variant).grader.get_guessability()
    return variant


@lru_cache(maxsize=8)  # A page previews a change, and then applies it.
def _verify_in_worker(
    workers: WorkerClient, base: LoadedAssignment, variant: Variant, needs_other_seeds: bool
) -> None:
    future = workers.submit(
        base, verify_variant, variant, needs_other_seeds, priority=Priority.PRACTICE
    )
    try:
        future.result()
    except TaskFailedError:
        raise build_cost_error("the answer key exceeds a worker's time or memory limit") from None
