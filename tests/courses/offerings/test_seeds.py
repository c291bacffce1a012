from types import SimpleNamespace

from seedgrade.courses.offerings.seeds import derive_personal_seeds, get_seed_secret
from tests.courses.course_fixture import write_quiz


def derive_seeds(services, hw1, student):
    with services.database.read() as connection:
        return derive_personal_seeds(get_seed_secret(connection), hw1, "stats", student, None)


def test_each_student_has_stable_seeds_and_a_personal_answer_key(course, catalog, hw1, answer_key):
    course.publish(seeds="personal")
    with course.create_replica(catalog) as replica:
        derived_seeds = derive_seeds(replica, hw1, "ann")
    ann, bob = course.get_student_assignment("ann"), course.get_student_assignment("bob")
    assert ann.seeds == derived_seeds == course.get_student_assignment("ann").seeds
    assert list(ann.seeds) == ["train", "test", "replication"]
    assert len({*ann.seeds.values(), *bob.seeds.values()}) == 6
    assert all(str(seed) in ann.handout.markdown for seed in ann.seeds.values())
    assert not hw1.grader.has_near_tie(ann.seeds)
    assert ann.grade.score is None

    personal_key = hw1.grader.compute_answer_key(ann.seeds)
    assert course.submit("ann", **personal_key).grade == 12
    default_seeds_result = course.submit("bob", d=answer_key["d"])
    assert (default_seeds_result.grade, default_seeds_result.parts["d"].causes[0].id) == (
        0,
        "shared-seeds",
    )
    course.release_solution()
    assert course.get_solution("ann").key == personal_key


def test_submitting_before_viewing_derives_the_same_seeds(course, hw1):
    course.publish(seeds="personal")
    seeds = derive_seeds(course.services, hw1, "ann")
    assert course.submit("ann", d=hw1.grader.compute_answer_key(seeds)["d"]).grade == 3
    assert course.get_student_assignment("ann").seeds == seeds


def test_r_reproduces_answers_from_personal_seeds(hw1, r_json):
    seeds = derive_personal_seeds("secret", hw1, "stats", "ann", None)
    mean = r_json(f"set.seed({seeds['train']}); mean(rnorm(100))")
    assert abs(hw1.grader.compute_answer_key(seeds)["b"]["mean_x"] - mean) < 1e-9


def test_near_ties_are_redrawn_and_existing_seeds_are_preserved(tmp_path):
    quiz = write_quiz(tmp_path).get("quiz")
    first_seeds = derive_personal_seeds("secret", quiz, "stats", "ann", None)
    assert first_seeds != derive_personal_seeds("another secret", quiz, "stats", "ann", None)
    assert first_seeds != derive_personal_seeds("secret", quiz, "next-year", "ann", None)

    grader = SimpleNamespace(
        has_near_tie=lambda seeds: seeds == first_seeds, source=quiz.grader.source
    )
    tied_quiz = SimpleNamespace(id="quiz", assignment=quiz.assignment, grader=grader)
    assert derive_personal_seeds("secret", tied_quiz, "stats", "ann", None) != first_seeds
    assert derive_personal_seeds("secret", tied_quiz, "stats", "ann", first_seeds) == first_seeds
