"""A student whose submissions are graded by the attempt rules alone, with no database."""

import random

from seedgrade.courses import Policy
from seedgrade.courses.domain.answer_admission import AttemptDecision
from seedgrade.courses.domain.attempts import apply_submission
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import compute_score
from seedgrade.courses.domain.submission_result import SubmissionResult


def draw_seeds(loaded, rng):
    return {name: rng.randrange(100_000, 2_000_000_000) for name in loaded.assignment.seeds}


class Student:
    """Has personal seeds drawn with `seed`, or the shared seeds if it is None."""

    def __init__(self, loaded, seed=None, **policy):
        self.loaded = loaded
        seeds_mode = "shared" if seed is None else "personal"
        self.config = OfferingConfig.from_assignment(loaded, Policy(seeds_mode, **policy))
        self.seeds = None if seed is None else draw_seeds(loaded, random.Random(seed))
        self.state = GradeState(seeds=self.seeds)

    def compute_key(self, route=None):
        return self.loaded.grader.compute_answer_key(self.seeds, route)

    def submit(self, rules="course", sent_at=None, **answers):
        decision = AttemptDecision(rules)
        config, state = self.config, self.state
        attempt = apply_submission(self.loaded, config, state, answers, sent_at, decision=decision)
        summary = compute_score(config, state)
        return SubmissionResult.from_attempt(config, state, attempt, summary, sent_at)

    def get_scores(self):
        return compute_score(self.config, self.state).parts
