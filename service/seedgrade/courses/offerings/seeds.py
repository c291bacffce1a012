"""Derivation of personal seeds from a secret in the database."""

import hmac
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.errors import ConflictError, InvalidValueError
from seedgrade.store import tokens
from seedgrade.store.database import Connection, Database
lazy from seedgrade.catalog.compiled_assignment import CompiledAssignment

# R's seeds must be below 2**31. The margin allows a student to add an offset to a seed.
SEED_RANGE = range(100_000, 2_000_000_000)
MAX_SEED_DRAWS = 50
_SECRET_NAME = "personal seeds"


def ensure_seed_secret(database: Database) -> None:
    """Generate and store the secret for personal seeds, unless it exists."""
    with database.write("secrets") as connection:
        if tokens.get_secret(connection, _SECRET_NAME) is None:
            tokens.insert_secret(connection, _SECRET_NAME, secrets.token_hex(32))


def get_seed_secret(connection: Connection) -> str:
    """Return the secret for personal seeds."""
    secret = tokens.get_secret(connection, _SECRET_NAME)
    assert secret is not None, "ensure_seed_secret must run when the database is opened"
    return secret


def lacks_seeds(loaded_assignment: LoadedAssignment, seeds: Mapping[str, int] | None) -> bool:
    """Return whether `seeds` is None or its names differ from the assignment's seed names."""
    return seeds is None or seeds.keys() != loaded_assignment.assignment.seeds.keys()


def require_personal_seeds(loaded_assignment: LoadedAssignment) -> None:
    """Raise InvalidValueError if the assignment has answer keys only for its handout's seeds."""
    seed_pool = loaded_assignment.grader.source.seed_pool
    if seed_pool is None or seed_pool:
        return
    message = f"{loaded_assignment.id} has no personal seeds. Choose shared seeds"
    if isinstance(loaded_assignment, CompiledAssignment) and loaded_assignment.assignment.seeds:
        command = loaded_assignment.format_build_command()
        raise InvalidValueError(f"{message}, or build it again with a pool of them: {command}")
    raise InvalidValueError(f"{message}, since its solution sets no seed.")


def require_student_seeds(loaded_assignment: LoadedAssignment) -> None:
    """Raise InvalidValueError unless the assignment has an answer key for any seeds."""
    if loaded_assignment.grader.source.seed_pool is not None:
        raise InvalidValueError(
            f"{loaded_assignment.id} is compiled, so it has answer keys only for the seeds that it "
            "was built with. Choose shared or personal seeds."
        )


def list_consistent_seeds(
    loaded_assignment: LoadedAssignment, existing_seeds: Mapping[str, int]
) -> list[Mapping[str, int]]:
    """Return the sets in the assignment's pool that agree with `existing_seeds` on shared names."""
    return [
        seeds
        for seeds in loaded_assignment.grader.source.seed_pool or ()
        if all(existing_seeds.get(name, seed) == seed for name, seed in seeds.items())
    ]


def derive_personal_seeds(
    secret: str,
    loaded_assignment: LoadedAssignment,
    course_id: str,
    student_id: str,
    existing_seeds: Mapping[str, int] | None,
    assigned_seeds: Iterable[Mapping[str, int]] = (),
) -> dict[str, int]:
    """Derive a student's seeds with HMAC, so that every replica derives the same values.

    Seeds that give a near tie are redrawn, for up to MAX_SEED_DRAWS draws. Values in
    `existing_seeds` are preserved, even if the assignment has changed.

    An assignment with a pool gives the set that occurs least often in `assigned_seeds`, the
    classmates' seeds. The HMAC breaks ties.
    """
    existing_seeds = existing_seeds or {}

    def derive_seed(draw_index: int, name: str) -> int:
        message = "\0".join((course_id, loaded_assignment.id, student_id, name, str(draw_index)))
        digest = hmac.digest(secret.encode(), message.encode(), "sha256")
        return SEED_RANGE[int.from_bytes(digest) % len(SEED_RANGE)]

    if loaded_assignment.grader.source.seed_pool is not None:
        require_personal_seeds(loaded_assignment)
        if candidates := list_consistent_seeds(loaded_assignment, existing_seeds):
            use_counts = Counter(frozenset(seeds.items()) for seeds in assigned_seeds)
            shuffled = sorted(candidates, key=lambda seeds: derive_seed(0, str(dict(seeds))))
            return dict(min(shuffled, key=lambda seeds: use_counts[frozenset(seeds.items())]))
        raise ConflictError(
            f"{loaded_assignment.id} was rebuilt without the seeds of {student_id}. Staff must "
            "build it with at least as many --variants as before."
        )

    for draw_index in range(MAX_SEED_DRAWS):
        seeds = {
            name: existing_seeds.get(name) or derive_seed(draw_index, name)
            for name in loaded_assignment.assignment.seeds
        }
        if seeds.keys() <= existing_seeds.keys():
            break
        if not loaded_assignment.grader.has_near_tie(seeds):
            break
    return seeds
