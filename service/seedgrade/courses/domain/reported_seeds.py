"""Seeds that a person types: a variant's, and those that a student reports."""

import math
import re
from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

from reference.rng.streams.r import MAX_SEED
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import InvalidValueError
from seedgrade.formatting import quote_value
from seedgrade.grading.parsing.submission_json import decode_json, extract_answers

_MAX_SEED_COUNT = 100


def parse_seed_values(raw_seeds: object) -> dict[str, int]:
    """Return the seeds by name. A value may be text, or a float with no fraction.

    Raises:
        InvalidValueError: `raw_seeds` is not a mapping, or a value is not a valid seed.
    """
    if not isinstance(raw_seeds, Mapping) or len(raw_seeds) > _MAX_SEED_COUNT:
        raise InvalidValueError('"seeds" must give each seed by name, such as {"train": 7}.')
    seeds = {}
    for name, value in raw_seeds.items():
        digits = re.fullmatch(r"([0-9]{1,10})(\.0*|L)?", str(value).strip())
        if digits is None or int(digits[1]) > MAX_SEED:
            raise InvalidValueError(
                f"The seed {quote_value(name)} must be a whole number from 0 to {MAX_SEED}, "
                f"got {quote_value(value)}."
            )
        seeds[name] = int(digits[1])
    return seeds


def decode_seeded_submission(body: bytes | str) -> tuple[dict[str, Any], dict[str, int] | None]:
    """Return the raw answers in a submission's JSON, and its `seeds`, if it has any."""
    document = decode_json(body)
    answers, raw_seeds = extract_answers(document), document.get("seeds")
    return answers, None if raw_seeds is None else parse_seed_values(raw_seeds)


def validate_reported_seeds(
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    state: GradeState,
    seeds: dict[str, int] | None,
    public_seeds: Collection[int],
) -> dict[str, int] | None:
    """Return the seeds of the student's choice on which a submission is graded, if they choose.

    Args:
        loaded_assignment: The offering's assignment.
        config: The offering.
        state: The student's grade state, whose latest seeds apply if `seeds` is None.
        seeds: The seeds that the submission reports.
        public_seeds: The seed values whose answer key the student can get elsewhere.

    Raises:
        InvalidValueError: The seeds are missing, not allowed, or give no answer key.
    """
    current_seeds = config.get_seeds(state)
    default_seeds = loaded_assignment.assignment.seeds
    if not config.has_student_seeds:
        if seeds and seeds != (current_seeds or default_seeds):
            raise InvalidValueError(
                f"{config.assignment} is graded on the seeds in your handout, so you can't report "
                "others. Nothing was submitted."
            )
        return None
    seeds = seeds or current_seeds or {}
    if seeds.keys() != default_seeds.keys():
        example = ", ".join(f"{name} = ..." for name in default_seeds)
        raise InvalidValueError(
            f"In {config.assignment} you choose your own seeds, and must report each one that you "
            f"used: seeds {example}. Nothing was submitted."
        )
    if seeds != current_seeds:
        _require_private_seeds(seeds, public_seeds)
        _require_answer_key(loaded_assignment, seeds)
    return {name: seeds[name] for name in default_seeds}


def _require_private_seeds(seeds: Mapping[str, int], public_seeds: Collection[int]) -> None:
    for name, seed in seeds.items():
        if seed in public_seeds:
            raise InvalidValueError(
                f"The seed {name} can't be {seed}, because a general handout, a practice check or "
                "a released solution covers it. Choose another, such as a random number of six "
                "digits, and run your code again. Nothing was submitted."
            )


def _require_answer_key(loaded_assignment: LoadedAssignment, seeds: Mapping[str, int]) -> None:
    try:
        answer_key = loaded_assignment.grader.cache.create_context(seeds).get_default_key()
    except ArithmeticError, ValueError, LookupError:
        answer_key = None
    if answer_key is None or not all(map(math.isfinite, chain(*answer_key.values()))):
        raise InvalidValueError(
            "The solution has no answer on these seeds. Choose others. Nothing was submitted."
        )
