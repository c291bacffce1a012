import json

import pytest

from tests.api.course_client import ADMIN_HEADERS, assert_problem, create_course
from tests.support.servers import build_auth_headers

HW1 = "/api/v1/courses/stat/assignments/hw1"
FIRST_SEEDS = {"train": 7, "test": 8, "replication": 9}
OTHER_SEEDS = {"train": 70, "test": 80, "replication": 90}


class SeedCourse:
    def __init__(self, client, seeds="student"):
        self.client = client
        self.tokens = create_course(client, "stat", ("ann", "bob", "cy"), seeds=seeds)

    def submit(self, student, seeds, headers=None, **answers):
        headers = build_auth_headers(self.tokens[student]) | (headers or {})
        body = {"answers": answers, "seeds": seeds}
        return self.client.post(f"{HW1}/submissions", json=body, headers=headers)

    def get(self, path):
        return self.client.get(HW1 + path, headers=ADMIN_HEADERS).raise_for_status().json()


@pytest.fixture
def seed_course(make_app):
    return SeedCourse(make_app())


def test_a_student_is_graded_on_the_seeds_that_they_report(seed_course, hw1):
    first_key, other_key = map(hw1.grader.compute_answer_key, (FIRST_SEEDS, OTHER_SEEDS))
    view = seed_course.get("?student=ann")
    assert view["seeds"] == {}
    assert "**your train seed**" in view["handout"]["markdown"]

    result = seed_course.submit("ann", FIRST_SEEDS, d=first_key["d"], e=other_key["e"]).json()
    assert (result["grade"], result["seeds"]) == (3, FIRST_SEEDS)
    assert seed_course.submit("ann", None, f=first_key["f"]).json()["grade"] == 5
    assert seed_course.get("/solution?student=ann")["key"] == first_key

    # New seeds neither regrade a stored answer nor make its repetition free.
    result = seed_course.submit("ann", OTHER_SEEDS, g=other_key["g"]).json()
    assert (result["grade"], result["counted"]) == (7, ["g"])
    assert [result["parts"][part]["status"] for part in "de"] == ["correct", "incorrect"]
    result = seed_course.submit("ann", OTHER_SEEDS, e=other_key["e"]).json()
    assert (result["grade"], result["counted"], result["attempts_left"]["e"]) == (8, ["e"], 8)
    assert seed_course.submit("ann", OTHER_SEEDS, e=other_key["e"]).json()["counted"] == []

    before = seed_course.get("?student=ann")
    seed_course.client.post(f"{HW1}/regrade", json={}, headers=ADMIN_HEADERS).raise_for_status()
    assert seed_course.get("?student=ann") == before

    seed_course.submit("bob", {name: str(seed) for name, seed in FIRST_SEEDS.items()}, e=1.234567)
    seed_course.submit("cy", {**FIRST_SEEDS, "train": 0}, e=1.234567).raise_for_status()
    assert seed_course.get("/seed-groups") == [
        {"seeds": FIRST_SEEDS, "students": ["ann", "bob"], "former_students": ["ann"]}
    ]


def test_unusable_seeds_are_refused_and_cost_nothing(seed_course):
    for seeds, reason in [
        (None, "must report"),
        ({"train": 7}, "must report"),
        ({**FIRST_SEEDS, "extra": 1}, "must report"),
        ([7, 8, 9], "by name"),
        ({**FIRST_SEEDS, "test": 612}, "general handout"),
        *(({**FIRST_SEEDS, "test": seed}, "whole number") for seed in (-1, 1.5, True, 2**31, "")),
    ]:
        assert reason in assert_problem(seed_course.submit("ann", seeds, e=1.234567), 422)
    assert seed_course.get("/submissions")["items"] == []

    headers = {"Idempotency-Key": "one"}
    seed_course.submit("ann", FIRST_SEEDS, headers, e=1.234567).raise_for_status()
    assert_problem(seed_course.submit("ann", OTHER_SEEDS, headers, e=1.234567), 409)


def test_seeds_cannot_be_chosen_in_practice_or_with_assigned_seeds(make_app):
    seed_course = SeedCourse(make_app(), seeds="personal")
    response = seed_course.submit("ann", FIRST_SEEDS, e=1.234567)
    assert "in your handout" in assert_problem(response, 422)
    for padding in ("", "x" * 200_000):
        body = {"answers": {"e": 1.23, "k": padding}, "seeds": FIRST_SEEDS}
        response = seed_course.client.post("/api/v1/assignments/hw1/check", json=body)
        assert "personal answer key" in assert_problem(response, 422)


def test_commands_try_answers_and_list_seed_groups(seed_course, seedgrade, hw1, tmp_path):
    for student in ("ann", "bob"):
        seed_course.submit(student, FIRST_SEEDS, e=1.234567).raise_for_status()
    assert "ann bob" in seedgrade("assignment", "seed-groups", "stat", "hw1").stdout
    answers = {"answers": hw1.grader.compute_answer_key(FIRST_SEEDS)}
    (tmp_path / "trial.json").write_text(json.dumps(answers))
    result = seedgrade("assignment", "try", "stat", "hw1", "trial.json", "--student=ann", "--json")
    assert json.loads(result.stdout)["grade"] == 12, result.stderr
    assert seed_course.get("?student=ann")["grade"]["score"] == 0
