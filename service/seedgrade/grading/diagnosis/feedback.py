"""Construction of each wrong part's credit, feedback text and causes from the slip matches."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from reference.answer_types import AnswerValues, Choice, Counts, Numbers, NumericType
from reference.execution.routes import Route
from reference.steps import Part
from seedgrade.formatting import capitalize_sentence, format_list
from seedgrade.grading.diagnosis.chance_model import SIGNIFICANT_SURPRISAL, ChanceModel
from seedgrade.grading.diagnosis.hints import (
    SubmissionOverview,
    build_confirmation_hint,
    build_label_hint,
    build_location_hint,
    describe_anomaly,
    is_truncated_answer_key,
    needs_more_digits,
)
from seedgrade.grading.diagnosis.ranking import SlipMatch, has_same_values
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.report import Cause
from seedgrade.grading.routes import RouteKeys
from seedgrade.grading.slips.slip import Slip

_MAX_CAUSES = 3
# A slip with the same values as a confirmed one is named if it has these odds relative to it.
_MIN_ALTERNATIVE_LOG_RATIO = math.log(0.1)
_PHRASES_BY_ANSWER_TYPE = {
    "number": "this value",
    "numbers": "these values",
    "counts": "these counts",
    "matrix": "this matrix",
    "choice": "this choice",
}


def compute_credit_fraction(part: Part, answer: ParsedAnswer, expected: AnswerValues) -> float:
    """Return the fraction of correct labels for a `Numbers` part, and 0 or 1 for other types."""
    if isinstance(part.kind, Numbers):
        return answer.compare_values(expected).count(True) / len(expected)
    return 1.0 if answer.matches_key(expected) else 0.0


class PartResult(NamedTuple):
    """The credit, feedback and causes for a part that is not entirely correct."""

    credit_fraction: float
    feedback: str
    causes: list[Cause]


class GradingResult(NamedTuple):
    """The name of a submission's route and its results by part id, before points are applied.

    A submitted part with no entry in `part_results` is correct. `confirmed_matches` are the
    confirmed slips.
    """

    route: str
    part_results: dict[str, PartResult]
    confirmed_matches: tuple[SlipMatch, ...] = ()


class FeedbackBuilder:
    """Builds the results of the wrong or incomplete parts of one submission."""

    def __init__(
        self,
        parts: tuple[Part, ...],
        answers: Mapping[Part, ParsedAnswer],
        route_keys: RouteKeys,
        route_index: int,
        matches: list[SlipMatch],
        follow_through: float,
        chance_model: ChanceModel,
    ) -> None:
        self._chance_model = chance_model
        self._answers = answers
        self._matches = matches
        self._routes = route_keys.routes
        self._route_index = route_index
        self._answer_key = answer_key = route_keys.answer_keys[route_index]
        self._follow_through = follow_through
        self._wrong_parts = frozenset(
            [
                part
                for part, answer in answers.items()
                if not answer.matches_key(answer_key[part.id])
            ]
        )
        correct_parts = frozenset(answers.keys() - self._wrong_parts)
        self._overview = SubmissionOverview(parts, correct_parts, self._wrong_parts)
        self._first_part_by_slip: dict[str, str] = {}
        self._penalized_slip_ids: set[str] = set()

    def build_part_results(self) -> dict[str, PartResult]:
        """Return the results by part id. A slip is explained in the first part that it affects."""
        return {
            part.id: self._build_part_result(part)
            for part, answer in self._answers.items()
            if part in self._wrong_parts or None in answer.values
        }

    def _build_part_result(self, part: Part) -> PartResult:
        answer, expected = self._answers[part], self._answer_key[part.id]
        fraction = 0.0
        if isinstance(part.kind, Numbers):
            fraction = compute_credit_fraction(part, answer, expected)
        sentences = _describe_comparison(part, answer, expected, fraction)
        matches = self._select_matches(part)
        best = matches[0] if matches else None
        if best and best.slip.credit and (credited := self._find_on_graded_route(best, part)):
            # The author assigned credit to this exact answer, so it needs no confirmation.
            feedback = f"This earns {best.slip.credit:.0%}. {best.slip.get_advice(part)}"
            cause = self._build_cause(credited, part, include_advice=False)
            return PartResult(max(fraction, best.slip.credit), feedback.rstrip(), [cause])

        if best and best.confirmed:
            causes = [self._build_cause(best, part)]
            causes += [self._build_alternative_cause(match, part) for match in matches[1:]]
            slip_ids = [slip.id for slip in best.slip.components or [best.slip]]
            if self._penalized_slip_ids.issuperset(slip_ids) and self._follow_through > fraction:
                fraction = self._follow_through
                sentences.append(
                    f"It follows from an earlier slip, so it still earns {fraction:.0%}."
                )
            else:
                sentences.append("Fix the cause, and send this part again.")
            if part.points and best.slip.follows_through:
                self._penalized_slip_ids.update(slip_ids)
            return PartResult(fraction, " ".join(sentences), causes)

        if is_truncated_answer_key(part, answer, expected):
            matches = []  # Any slip that matches does so by chance.
        causes = [self._build_cause(match, part) for match in matches]
        if isinstance(part.kind, Choice) and not part.step.seeded:
            sentences.append("Read the question again, and check your reasoning.")
        elif part in self._wrong_parts:
            if needs_more_digits(part, answer, expected):
                sentences.append("Give at least three significant digits.")
            sentences.append(describe_anomaly(part, answer, sum(expected)))
            if self._has_verifying_labels(part):
                sentences.append(build_label_hint(part, answer, expected))
            else:
                sentences.append(build_location_hint(part, self._overview, not matches))
            if matches:
                slip = matches[0].slip
                sentences.append(build_confirmation_hint(slip, part, answer, self._overview))
        return PartResult(fraction, " ".join(filter(None, sentences)), causes)

    def _find_on_graded_route(self, match: SlipMatch, part: Part) -> SlipMatch | None:
        """Return the match of the same slip on the graded route, which may rank below `match`."""
        for other in self._matches:
            is_same_slip = other.slip.id == match.slip.id and part in other.values
            if is_same_slip and other.route_index == self._route_index:
                return other
        return None

    def _select_matches(self, part: Part) -> list[SlipMatch]:
        """Return the confirmed match for `part` and its alternatives, or else the best matches."""
        selected: list[SlipMatch] = []
        for match in self._matches:
            if part not in match.values:
                continue
            if match.confirmed and not selected:
                return [match, *self._select_alternatives(match, part)][:_MAX_CAUSES]
            if not any(_is_duplicate(match, other, part) for other in selected):
                selected.append(match)
        return selected[:_MAX_CAUSES]

    def _select_alternatives(self, confirmed: SlipMatch, part: Part) -> list[SlipMatch]:
        """Return the other plausible mistakes that give the same values as `confirmed`."""
        selected = [confirmed]
        if self._first_part_by_slip.get(confirmed.slip.id, part.id) != part.id:
            return []  # They are named in the first part.
        for match in self._matches:
            if match.log_odds < confirmed.log_odds + _MIN_ALTERNATIVE_LOG_RATIO:
                break
            if (
                match.route_index == confirmed.route_index
                and has_same_values(match, confirmed)
                and not any(_is_duplicate(match, other, part) for other in selected)
            ):
                selected.append(match)
        return selected[1:]

    def _has_verifying_labels(self, part: Part) -> bool:
        """Return whether the correct labels of `part` match too closely for wrong seeds."""
        if not isinstance(part.kind, Numbers) or not part.step.seeded:
            return False
        model, expected = self._chance_model, self._answer_key[part.id]
        columns = model.match_columns(part, self._answers[part], expected)
        return model.compute_surprisal(columns) > SIGNIFICANT_SURPRISAL + math.log(len(expected))

    def _build_alternative_cause(self, match: SlipMatch, part: Part) -> Cause:
        summary = capitalize_sentence(match.slip.summary)
        message = f"{summary} gives the same result, so check for that too."
        message = f"{message} {match.slip.get_advice(part)}".rstrip()
        return Cause(match.slip.id, "possible", summary.rstrip(","), message)

    def _build_cause(self, match: SlipMatch, part: Part, include_advice: bool = True) -> Cause:
        first_part_id = other_route = None
        if match.confirmed:
            first_part_id = self._first_part_by_slip.setdefault(match.slip.id, part.id)
        if match.route_index != self._route_index:
            other_route = self._routes[match.route_index]
        is_exact = _matches_every_digit(part, self._answers[part], match.values[part])
        return _format_cause(match.slip, part, first_part_id, other_route, include_advice, is_exact)


@lru_cache(maxsize=4096)
def _format_cause(
    slip: Slip,
    part: Part,
    first_part_id: str | None,
    other_route: Route | None,
    include_advice: bool,
    is_exact: bool,
) -> Cause:
    """Build a cause. `first_part_id` is the first part that `slip` explains, if it is confirmed."""
    summary = slip.summary.rstrip(",")
    values_phrase = _PHRASES_BY_ANSWER_TYPE[part.kind.name]
    result = f"exactly {values_phrase}" if is_exact else f"{values_phrase}, within the tolerance"
    message = f"{capitalize_sentence(slip.summary)} gives {result}"
    message += f" (with {other_route.description})." if other_route else "."
    if first_part_id is None:
        message += " That is possible, but the match could be luck."
    if first_part_id not in (None, part.id):
        message = f"The same slip as in part {first_part_id}: {summary}."
    elif include_advice:
        message = f"{message} {slip.get_advice(part)}".rstrip()
    return Cause(
        slip.id, "confirmed" if first_part_id else "possible", capitalize_sentence(summary), message
    )


def _matches_every_digit(part: Part, answer: ParsedAnswer, values: AnswerValues) -> bool:
    """Return whether `answer`, which matches `values`, does so without the part's tolerance."""
    if not isinstance(part.kind, NumericType) or not part.kind.has_tolerance:
        return True
    return all(
        math.isclose(submitted, value, abs_tol=unit)
        for submitted, unit, value in zip(answer.values, answer.units, values, strict=True)
        if isinstance(submitted, float)
    )


def _is_duplicate(match: SlipMatch, other: SlipMatch, part: Part) -> bool:
    """Return whether `match` is only another description of the mistake in `other`."""
    slip, other_slip = match.slip, other.slip
    if slip.id == other_slip.id or slip.summary == other_slip.summary:
        return True
    if not has_same_values(other, match):
        return False
    if slip.components or other_slip.components:  # A pair's second slip may change nothing.
        return True
    return slip.subject == other_slip.subject and slip.subject in part.settings


def _describe_comparison(
    part: Part, answer: ParsedAnswer, expected: AnswerValues, credit_fraction: float
) -> list[str]:
    """Return sentences that say which values match, without revealing `expected`."""
    if isinstance(part.kind, Counts):
        return ["These counts don't match."]
    if isinstance(part.kind, Choice):
        return ["That is not the right option."]
    if not isinstance(part.kind, Numbers):
        return ["This value doesn't match."]
    if not credit_fraction and None not in answer.values:
        return ["These values don't match."]
    correct, wrong, missing = [], [], []
    for label, submitted, is_correct in zip(
        part.kind.labels, answer.values, answer.compare_values(expected), strict=True
    ):
        if is_correct:
            correct.append(label)
        elif submitted is None:
            missing.append(label)
        else:
            wrong.append(label)
    groups = (("Right for", correct), ("No match for", wrong), ("Still to send:", missing))
    return [f"{prefix} {format_list(labels)}." for prefix, labels in groups if labels]
