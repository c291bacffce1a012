"""Defines the answer types of an assignment's parts, and encodes runs with them."""

import contextlib
import math
from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from seedgrade.catalog.compiled.answer_specs import ComputedSpec, RangeSpec
from seedgrade.catalog.compiled.fields import ValuesByPart
from seedgrade.compiler.answers.inference import infer_spec
from seedgrade.compiler.answers.tables import AnswerValueError, create_table, encode_table
from seedgrade.compiler.execution.runs import RawAnswers
from seedgrade.compiler.script import Script
from seedgrade.compiler.sources.captures import list_rounding_digits

type SpecsByPart = Mapping[str, ComputedSpec]

RELATIVE_TOLERANCE = 1e-9  # Values this close are equal but for floating-point error.


def infer_specs(
    script: Script, answers: RawAnswers, other_runs: Sequence[RawAnswers]
) -> dict[str, ComputedSpec]:
    """Return each computed part's type, from `answers` and from runs on other seeds.

    Raises:
        BuildError: A value in `answers` can't be an answer of its part's kind.
    """
    specs = {}
    for part_id, raw in answers.items():
        try:
            tables = [create_table(script, part_id, raw)]
            for run in other_runs:
                with contextlib.suppress(AnswerValueError, KeyError):
                    tables.append(create_table(script, part_id, run[part_id]))
            options = script.get_comment(part_id).options
            digits = script.captures[part_id].rounding_digits
            input_digits = list_rounding_digits(script.get_answer_node(part_id), script.statements)
            specs[part_id] = infer_spec(options, tables, digits, input_digits)
        except AnswerValueError as error:
            raise script.create_part_error(part_id, str(error)) from error
        except ValidationError as error:
            cause = f"has unusable labels: {error.errors()[0]['msg']}"
            raise script.create_part_error(part_id, cause) from error
    return specs


def encode_answer_key(script: Script, specs: SpecsByPart, answers: RawAnswers) -> ValuesByPart:
    """Encode a correct run.

    Raises:
        BuildError: A value does not fit its part's type.
    """
    answer_key = {}
    for part_id, spec in specs.items():
        try:
            table = create_table(script, part_id, answers[part_id])
            answer_key[part_id] = encode_table(spec, table, is_strict=True)
        except AnswerValueError as error:
            raise script.create_part_error(part_id, str(error)) from error
    return answer_key


def encode_usable_answers(script: Script, specs: SpecsByPart, answers: RawAnswers) -> ValuesByPart:
    """Encode the values of a mutant or a sample that a student could send, and omit the others."""
    encoded = {}
    for part_id, raw in answers.items():
        with contextlib.suppress(AnswerValueError):
            table = create_table(script, part_id, raw)
            encoded[part_id] = encode_table(specs[part_id], table, is_strict=False)
    return encoded


def are_values_close(left: Sequence[float], right: Sequence[float]) -> bool:
    """Return whether two values of one part are equal but for floating-point error."""
    return all(
        math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE) for a, b in zip(left, right, strict=True)
    )


def is_within_range(spec: RangeSpec, values: Sequence[float]) -> bool:
    """Return whether a range part accepts `values`."""
    bounds = zip(spec.low, values, spec.high, strict=True)
    return all(low <= value <= high for low, value, high in bounds)
