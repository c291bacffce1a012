"""Which answers of a submission are graded, and which use an attempt. No answer key is read."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from reference.answer_types import AnswerType, Numbers, NumericType
from seedgrade.courses.domain.grade_state import GradeState, PartState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.grading.grader import Grader
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.parsing.parsed_submission import ParsedSubmission
from seedgrade.grading.precision import count_digits, describe_missing_digits, narrow_ranges
from seedgrade.json_codec import dump_json

# "course" applies every limit on guessing. "one-shot", for a file that staff record, accepts three
# digits and withholds nothing. "0.1", for submissions stored by that release, also accepts any
# route without evidence.
GradingRules = Literal["course", "one-shot", "0.1"]


@dataclass(frozen=True)
class AttemptDecision:
    """How a submission is to be treated or, for a stored one, how it was treated on arrival.

    Attributes:
        rules: The rules that apply.
        counted: The parts that used an attempt. They are graded whatever the current limit.
        locked: The parts that had no attempts left. They stay ungraded.
        accepted: The parts that had enough digits. They are graded whatever is now required.
    """

    rules: GradingRules = "course"
    counted: Collection[str] = ()
    locked: Collection[str] = ()
    accepted: Collection[str] = ()


@dataclass
class AdmittedAnswer:
    """An answer that is passed to the grader.

    Attributes:
        raw: The answer to store, including labels that were kept from the previous answer.
        parsed: The answer, compared at `digits`.
        digits: For each value, the minimum digits at which it is compared. Empty means three.
        completes: The fingerprint of an earlier answer whose missing labels this one supplies,
            and whose attempt it shares, or None.
    """

    raw: Any
    parsed: ParsedAnswer
    digits: list[int] = field(default_factory=list)
    completes: str | None = None

    @cached_property
    def fingerprint(self) -> str:
        """The fingerprint of `parsed`, which must not change afterwards."""
        return compute_fingerprint(self.parsed)


@dataclass
class Admission:
    """The treatment of each submitted part.

    Attributes:
        answers: The answers to grade, by part.
        counted: Those of them that use an attempt.
        locked: The parts that have no attempts left.
        invalid: The error message for each part that is unreadable or has too few digits.
    """

    answers: dict[str, AdmittedAnswer] = field(default_factory=dict)
    counted: list[str] = field(default_factory=list)
    locked: list[str] = field(default_factory=list)
    invalid: dict[str, str] = field(default_factory=dict)


def compute_fingerprint(answer: ParsedAnswer) -> str:
    """Hash an answer's values and accepted ranges, to detect a repeated answer.

    Fingerprints are equal only if every answer key grades both answers identically, so 9.29 and
    9.2901 differ. With 128 bits, a student cannot construct a collision.
    """
    content = dump_json((answer.values, answer.ranges))
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def parse_stored_answers(
    grader: Grader, part_states: Mapping[str, PartState]
) -> dict[str, AdmittedAnswer]:
    """Parse current answers at the digits at which they were accepted, omitting unreadable ones."""
    parsed = grader.parse_answers({part: state.answer for part, state in part_states.items()})
    answers = {}
    for part, answer in parsed.answers.items():
        digits = part_states[part].digits
        answer = _narrow_answer(grader.assignment.parts[part].kind, answer, digits)
        answers[part] = AdmittedAnswer(parsed.raw[part], answer, digits)
    return answers


def admit_answers(
    grader: Grader,
    config: OfferingConfig,
    state: GradeState,
    submission: ParsedSubmission,
    decision: AttemptDecision,
) -> Admission:
    """Apply the required digits and the attempt limits to each graded part of `submission`."""
    admission = Admission()
    attempts_left = config.get_attempts_left(state)
    for part in config.points:
        if part not in submission.answers and part not in submission.invalid:
            continue
        tried = state.parts[part].tried if part in state.parts else {}
        answer, message = None, submission.invalid.get(part, "")
        if part in submission.answers:
            answer = AdmittedAnswer(submission.raw[part], submission.answers[part])
            if decision.rules == "course" and config.limits[part].digits:
                message = _require_digits(grader, config, part, answer)
            if message and (part in decision.accepted or answer.fingerprint in tried):
                message = ""
            if part in state.parts and answer.fingerprint not in tried:
                answer = _keep_omitted_labels(grader, part, answer, state.parts[part])
        is_free = not message and answer and (answer.completes or answer.fingerprint in tried)
        is_allowed = attempts_left[part] != 0 or is_free or part in decision.counted
        if part in decision.locked or not is_allowed:
            admission.locked.append(part)
        elif message or answer is None:
            admission.invalid[part] = message
        else:
            admission.answers[part] = answer
            if not is_free:
                admission.counted.append(part)
    return admission


def _require_digits(
    grader: Grader, config: OfferingConfig, part: str, answer: AdmittedAnswer
) -> str:
    """Return a request for more digits, or narrow `answer` to the required digits and return ""."""
    answer_type = grader.assignment.parts[part].kind
    digits = config.get_digits_by_value(part)
    # After the assignment is edited, the offering describes the old part until a regrade.
    if not isinstance(answer_type, NumericType) or len(digits) != len(answer.parsed.values):
        return ""
    if message := describe_missing_digits(answer_type, answer.parsed, digits):
        return message
    answer.digits = digits
    answer.parsed = narrow_ranges(answer_type, answer.parsed, digits)
    return ""


def _keep_omitted_labels(
    grader: Grader,
    part: str,
    answer: AdmittedAnswer,
    part_state: PartState,
) -> AdmittedAnswer:
    """Fill the labels that `answer` omits from the current answer, and detect a mere completion."""
    answer_type = grader.assignment.parts[part].kind
    if not isinstance(answer_type, Numbers) or part_state.has_old_seeds:
        return answer
    previous = parse_stored_answers(grader, {part: part_state}).get(part)
    if previous is None:
        return answer
    if None in answer.parsed.values:
        cells, digits = {}, []
        for index, label in enumerate(answer_type.labels):
            source = previous if answer.parsed.values[index] is None else answer
            digits.append(source.digits[index] if index < len(source.digits) else 0)
            if (value := source.parsed.values[index]) is not None:
                cells[label] = float(f"{value:.{count_digits(source.parsed)[index]}g}")
        if parsed := grader.parse_answers({part: cells}).answers.get(part):
            answer = AdmittedAnswer(cells, _narrow_answer(answer_type, parsed, digits), digits)
    old, new = previous.parsed, answer.parsed
    changes_no_value = all(
        value is None or np.allclose(old_range, new_range, rtol=1e-12, atol=0)
        for value, old_range, new_range in zip(old.values, old.ranges, new.ranges, strict=True)
    )
    if None in old.values and changes_no_value and previous.fingerprint in part_state.tried:
        answer.completes = previous.fingerprint
    return answer


def _narrow_answer(
    answer_type: AnswerType, answer: ParsedAnswer, digits: list[int]
) -> ParsedAnswer:
    if digits and isinstance(answer_type, NumericType):
        return narrow_ranges(answer_type, answer, digits)
    return answer
