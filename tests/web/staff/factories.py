"""Generates a course with synthetic hw1 submissions, for tests and benchmarks."""

import random

from seedgrade.courses import Policy, Principal
from seedgrade.courses.membership.roster_plan import MemberDetails
from tests.support.hw1_answers import ANSWER_KEY, by_model, round_values

ADMIN = Principal.system("admin")

FIRST_NAMES = ("Ada", "Bo", "Chidi", "Dana", "Emre", "Farah", "Gus", "Hana", "Inés", "Jun", "Kofi")
LAST_NAMES = (
    "Abara",
    "Berg",
    "Costa",
    "Diaz",
    "Eze",
    "Fox",
    "Gupta",
    "Holm",
    "Ito",
    "Jones",
    "Núñez",
)
SIGMA_AS_VARIANCE = {
    "d": by_model(3.15384, 3.19439, 3.21606),
    "e": 2.99071,
    "g": by_model(13, 75, 12),
}
SLIP_ANSWERS = (
    SIGMA_AS_VARIANCE,
    {"e": "9.00000"},
    {"e": "9.00000"},
    {"i": by_model(18, 59, 23)},
    {"d": ANSWER_KEY["c"]},
)
PROSE_ANSWERS = (
    "With more noise the linear model wins more often, because the flexible fits chase the noise.\n"
    "With n = 300 every fit is steadier, so the line's bias matters more.",
    "The quadratic is the true form, but on one sample its variance can exceed the line's bias.",
)


def populate_course(services, course_id, student_count, **policy):
    """Create a course in which 90% of students submit a slip, and most then submit a fix."""
    rng = random.Random(student_count)
    services.courses.save_course(ADMIN, course_id, "Statistical Learning", "America/New_York")
    members = [
        MemberDetails(
            f"{number:05}",
            f"{rng.choice(FIRST_NAMES)} {rng.choice(LAST_NAMES)}",
            f"s{number}@example.edu",
        )
        for number in range(student_count)
    ]
    enrolled = services.roster.enrol_members(ADMIN, course_id, members)
    services.offerings.publish_offering(ADMIN, course_id, "hw1", Policy("shared", **policy))
    futures = []
    for index, student in enumerate(enrolled):
        if index % 10 == 9:
            continue
        correct_answers = {
            part: round_values(ANSWER_KEY[part], 7) for part in "abcdefgij"[: rng.randint(5, 14)]
        }
        attempts = [correct_answers | rng.choice(SLIP_ANSWERS)]
        if rng.random() < 0.6:
            attempts.append(correct_answers | {"k": rng.choice(PROSE_ANSWERS)})
        futures += [
            services.submissions.submit_answers(student.token, course_id, "hw1", answers)
            for answers in attempts
        ]
    for future in futures:
        future.result()
