"""Submissions with random slips, and a grader that searches for slips without shortcuts."""

from reference.execution.runner import SolutionRunner
from seedgrade.grading.diagnosis.slip_tables import compute_slip_rows
from seedgrade.grading.grader import Grader
from seedgrade.grading.sources.reference_source import ReferenceSource
from tests.support.hw1_answers import round_values


def create_exhaustive_grader(grader):
    """Return a grader of the same assignment that runs every slip on every wrong part."""
    source = ReferenceSource(grader.assignment)
    source.slip_samples = None
    return Grader(grader.id, source)


def generate_mistaken_answers(grader, seeds, route, rng):
    """Yield answers with one slip, or sometimes two, in all or some of the parts.

    Half of the slips are drawn by their prior and half uniformly, so that rare ones are covered.
    """
    runner = SolutionRunner(grader.assignment, seeds, route)
    slips, parts = grader.source.get_slips(), grader.assignment.computed_parts
    answer_key = {part: runner.compute_answer(part) for part in parts}
    while True:
        weights = rng.choice([None, [slip.prior for slip in slips]])
        slip, second = rng.choices(slips, weights, k=2)
        jobs = [(slip, parts)]
        if rng.random() < 0.15 and slip.can_combine_with(second):
            jobs += [(second, parts), (slip.combine_with(second), parts)]
        rows, _ = compute_slip_rows(runner, jobs, 1_000_000)
        sent = [part for part in parts if part.points or rng.random() < 0.3]
        if rng.random() < 0.3:
            sent = rng.sample(sent, rng.randint(1, len(sent)))
        values = {part: rows[part][-1][1] if part in rows else answer_key[part] for part in sent}
        if any(values[part] != answer_key[part] for part in sent):
            answers = {part.id: part.kind.format_answer(values[part]) for part in sent}
            yield round_values(answers, rng.choice([3, 4, 7, 17]))


def get_first_cause(report):
    """Return the part id and the id of the report's first cause, or `None` if it has none."""
    causes = ((part_id, part.causes[0].id) for part_id, part in report.parts.items() if part.causes)
    return next(causes, None)
