"""The grader of one assignment, which turns raw answers into a scored report."""

import copy
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from reference.answer_types import Counts, ManualType, UploadType
from reference.execution.routes import Route
from reference.execution.runner import AnswerKey
from reference.figures import Figure
from reference.steps import Part
from seedgrade.errors import UserError
from seedgrade.formatting import format_list, quote_value
from seedgrade.grading.cache import GradingCache
from seedgrade.grading.diagnosis.feedback import (
    GradingResult,
    compute_credit_fraction,
)
from seedgrade.grading.diagnosis.ranking import SlipMatch
from seedgrade.grading.evaluation import (
    EvaluationOptions,
    are_all_correct,
    create_weigher,
    evaluate_answers,
)
from seedgrade.grading.evidence import EvidenceRule
from seedgrade.grading.guessing import Guessability
from seedgrade.grading.key_secrets import KeySecrets
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.parsing.labels import match_part
from seedgrade.grading.parsing.parsed_submission import ParsedSubmission, parse_submission
from seedgrade.grading.report import PartReport, Report, Status
from seedgrade.grading.routes import compute_route_weights
from seedgrade.grading.sources.protocol import AnswerSource
from seedgrade.scores import scale_points, sum_points

Seeds = Mapping[str, int] | None  # `None` selects the assignment's default seeds.


@dataclass(frozen=True)
class ScoringOptions:
    """An instructor's overrides of the author's scoring.

    Attributes:
        points: The maximum score by part id, where it differs from the author's.
        follow_through: The fraction of its points that a part earns when an earlier part's slip
            explains it, or `None` for the author's value.
        parts: The ids of the parts to report and score, or `None` for all.
        evidence: The evidence that a route other than the default needs.
        secrets: The answer keys that no cause may depend on.
    """

    points: Mapping[str, float] = field(default_factory=dict)
    follow_through: float | None = None
    parts: frozenset[str] | None = None
    evidence: EvidenceRule = field(default_factory=EvidenceRule)
    secrets: KeySecrets = field(default_factory=KeySecrets)


_DEFAULT_SCORING = ScoringOptions()


class Grader:
    """Grades submissions to one assignment. Deterministic and thread-safe."""

    def __init__(self, id: str, source: AnswerSource) -> None:
        self.id = id
        self.source = source
        self.assignment = source.assignment
        self.cache = GradingCache(source)
        self._computed_parts = self.cache.parts
        self._diagnose = self._screen_slips = True
        answer_key = self.cache.create_context(None).get_default_key()
        self._count_totals = {
            part.id: sum(answer_key[part.id])
            for part in self._computed_parts
            if isinstance(part.kind, Counts)
        }

    def parse_answers(self, answers: Mapping[str, Any]) -> ParsedSubmission:
        """Parse raw `answers`, keyed by part name. The result is independent of the seeds."""
        return parse_submission(
            answers, self.assignment.parts, self._count_totals, self._has_fixed_total
        )

    def sample_unrelated_keys(self) -> list[AnswerKey]:
        """Return answer keys on seeds that are no student's, which show how each answer varies."""
        return self.source.sampled_keys

    def find_part_id(self, name: str) -> str | None:
        """Return the id of the part that `name` refers to, or `None`."""
        return match_part(name, self.assignment.parts)

    def grade(
        self,
        answers: Mapping[str, Any] | ParsedSubmission,
        seeds: Seeds = None,
        scoring: ScoringOptions = _DEFAULT_SCORING,
    ) -> Report:
        """Grade one submission.

        By default the report omits an unanswered plot or file that is worth nothing.

        Args:
            answers: Raw answers by part name, or the result of `parse_answers`.
            seeds: The student's seeds by name, or `None` for the default seeds.
            scoring: Overrides of the author's scoring.
        """
        submission = self.ensure_parsed(answers)
        result = evaluate_answers(
            self.cache.create_context(seeds),
            self._select_computed_answers(submission),
            self._resolve_options(scoring),
        )
        part_reports = {}
        for part_id, part in self.assignment.parts.items():
            if scoring.parts is not None and part_id not in scoring.parts:
                continue
            points = scoring.points.get(part_id, part.points)
            is_unused = not points and isinstance(part.kind, UploadType)
            if is_unused and scoring.parts is None and part_id not in submission.raw:
                continue
            part_reports[part_id] = _build_part_report(part, points, submission, result)
        score = sum_points([report.score for report in part_reports.values()])
        max_score = sum_points([report.max_score for report in part_reports.values()])
        notes = submission.notes.copy()
        return Report(self.id, result.route, score, max_score, part_reports, notes)

    def has_computed_answers(
        self, submission: ParsedSubmission, seeds: Seeds, scoring: ScoringOptions
    ) -> bool:
        """Return whether the correct answers and confirmed slips are too precise to be guesses."""
        context = self.cache.create_context(seeds)
        answers = self._select_computed_answers(submission)
        options = self._resolve_options(scoring)
        result = evaluate_answers(context, answers, options)
        answer_key = context.get_default_key()
        if result.route != self.source.default_route.name:
            answer_key = context.get_route_keys().by_route[self.get_route(result.route, seeds)]
        weigher = create_weigher(context, answers, options)
        return weigher.has_computed_answers(answer_key, result.confirmed_matches)

    def list_confirmed_matches(
        self, submission: ParsedSubmission, seeds: Seeds
    ) -> tuple[SlipMatch, ...]:
        """Return the confirmed slips, with their results. Students must not see these."""
        context = self.cache.create_context(seeds)
        answers = self._select_computed_answers(submission)
        result = evaluate_answers(context, answers, self._resolve_options(_DEFAULT_SCORING))
        return result.confirmed_matches

    def get_guessability(self) -> dict[str, Guessability]:
        """Return the guessability of each part that depends on the seeds, by part id."""
        return self.cache.guessability

    def matches_default_key(
        self, submission: ParsedSubmission, ignored_parts: Collection[str] = ()
    ) -> bool:
        """Return whether `submission` is correct on the default seeds and route.

        Grading it on those seeds then runs none of the author's code.
        """
        answers = {
            part: answer
            for part, answer in self._select_computed_answers(submission).items()
            if part.id not in ignored_parts
        }
        return are_all_correct(answers, self.cache.create_context(None).get_default_key())

    def without_diagnosis(self) -> Grader:
        """Return a grader that shares this one's caches, and never searches for slips."""
        grader = copy.copy(self)
        grader._diagnose = False
        return grader

    def without_screening(self) -> Grader:
        """Return a grader that shares this one's caches, and tries every slip on any seeds.

        For a few sets of seeds, that costs less than sampling the slips' distributions.
        """
        grader = copy.copy(self)
        grader._screen_slips = False
        return grader

    def list_diagnosis_notes(self, report: Report) -> list[str]:
        """Return a note if `report` has a wrong part whose cause this grader didn't search for."""
        if self._diagnose or all(
            part.status not in ("incorrect", "partial") for part in report.parts.values()
        ):
            return []
        return ["Your answers were checked, but the search for a cause took too long and stopped."]

    def compute_answer_key(self, seeds: Seeds = None, route: str | None = None) -> dict[str, Any]:
        """Return the correct answers by part id, in the form in which a student submits them.

        Raises:
            UserError: `route` is not the name of a route for `seeds`.
        """
        solution = self.cache.create_context(seeds).solution
        answer_key = solution.compute_answer_key(self.get_route(route, seeds))
        return {
            part.id: part.kind.format_answer(answer_key[part.id]) for part in self._computed_parts
        }

    def list_routes(self, seeds: Seeds = None) -> list[str]:
        """Return the names of the routes for `seeds`, the default route first."""
        return [route.name for route in self.cache.create_context(seeds).get_route_keys().routes]

    def get_route(self, name: str | None, seeds: Seeds = None) -> Route:
        """Return the route called `name`, or the default route for `None`.

        Raises:
            UserError: `name` is not the name of a route for `seeds`.
        """
        if name is None or name == self.source.default_route.name:
            return self.source.default_route
        routes = self.cache.create_context(seeds).get_route_keys().routes
        for route in routes:
            if route.name == name:
                return route
        names = format_list(route.name for route in routes)
        raise UserError(f"There is no route {quote_value(name)}. The routes are {names}.")

    def compute_route_keys(
        self, seeds: Seeds = None, route_names: Collection[str] = ()
    ) -> list[AnswerKey]:
        """Return the answer keys on the named routes or, if none is named, on all routes."""
        solution = self.cache.create_context(seeds).solution
        if not route_names:
            return list(solution.compute_route_keys().values())
        return [solution.compute_answer_key(Route.from_name(name)) for name in route_names]

    def compute_figures(self, seeds: Seeds = None, route: str | None = None) -> list[Figure]:
        """Return the solution's figures.

        Raises:
            UserError: `route` is not the name of a route for `seeds`.
        """
        solution = self.cache.create_context(seeds).solution
        return solution.compute_figures(self.get_route(route, seeds))

    def compute_credit_by_route(self, part: str, raw: Any, seeds: Seeds = None) -> dict[str, float]:
        """Return the credit fraction of `raw`, a raw or parsed answer, by route; 0 is omitted.

        The result reveals information about the answer key, so students must not see it.
        """
        is_parsed = isinstance(raw, ParsedAnswer)
        submission = ParsedSubmission({part: raw}) if is_parsed else self.parse_answers({part: raw})
        answers = self._select_computed_answers(submission)
        if not answers:
            return {}
        ((answered_part, answer),) = answers.items()
        route_keys = self.cache.create_context(seeds).get_route_keys()
        return {
            route.name: fraction
            for route, key in route_keys.by_route.items()
            if (fraction := compute_credit_fraction(answered_part, answer, key[answered_part.id]))
        }

    def has_near_tie(self, seeds: Seeds) -> bool:
        """Return whether `seeds` give a near tie, or make the solution fail.

        Parts that also have a near tie with the default seeds are ignored.
        """
        context = self.cache.create_context(seeds)
        if context.solution.has_near_tie():
            return True
        context.get_default_key()  # Cache the computed key: these seeds are about to be assigned.
        return False

    def compute_chance_match_probability(
        self, answers: Mapping[str, Any] | ParsedSubmission, seeds: Seeds
    ) -> float:
        """Estimate the probability of unrelated work matching as closely as `answers` do.

        The match is against the answer key for `seeds`, on any route.
        """
        computed_answers = self._select_computed_answers(self.ensure_parsed(answers))
        context = self.cache.create_context(seeds)
        route_keys = context.get_route_keys()
        matches = route_keys.match_routes(computed_answers)
        if not matches:
            return 1.0
        chance_model = self.cache.chance_model
        weights = compute_route_weights(route_keys, computed_answers, matches, chance_model)
        return min(1.0, len(matches) * sum(route_keys.priors) * math.exp(-max(weights)))

    def _has_fixed_total(self, part_id: str) -> bool:
        totals = {sum(answer_key[part_id]) for answer_key in self.sample_unrelated_keys()}
        return totals == {self._count_totals[part_id]}

    def ensure_parsed(self, answers: Mapping[str, Any] | ParsedSubmission) -> ParsedSubmission:
        """Parse `answers`, unless they are the result of `parse_answers`."""
        return answers if isinstance(answers, ParsedSubmission) else self.parse_answers(answers)

    def _select_computed_answers(self, submission: ParsedSubmission) -> dict[Part, ParsedAnswer]:
        answers = submission.answers
        return {part: answers[part.id] for part in self._computed_parts if part.id in answers}

    def _resolve_options(self, scoring: ScoringOptions) -> EvaluationOptions:
        follow_through = scoring.follow_through
        if follow_through is None:
            follow_through = self.assignment.follow_through
        return EvaluationOptions(
            self._diagnose,
            self._screen_slips,
            follow_through,
            scoring.parts,
            scoring.evidence,
            scoring.secrets,
        )


def _build_part_report(
    part: Part, points: float, submission: ParsedSubmission, result: GradingResult
) -> PartReport:
    if part.id in submission.invalid:
        return PartReport("invalid", 0.0, points, submission.invalid[part.id])
    if part.id not in submission.answers:
        note = "No answer yet." if points else "No answer; this checkpoint is optional."
        return PartReport("missing", 0.0, points, note)
    if isinstance(part.kind, ManualType):
        return PartReport("pending", 0.0, points, "A person will mark this.")
    if part.id not in result.part_results:
        return PartReport("correct", points, points, "Correct.")
    fraction, feedback, causes = result.part_results[part.id]
    status: Status = "partial" if fraction else "incorrect"
    return PartReport(status, scale_points(points, fraction), points, feedback, causes.copy())
