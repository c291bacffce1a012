import pytest

from seedgrade.catalog import Catalog
from seedgrade.catalog.variant import Variant
from seedgrade.courses import ConflictError, InvalidValueError, Policy
from seedgrade.courses.offerings.trial_task import TrialSubmission
from tests.courses.course_fixture import ADMIN, CourseFixture, parse_naive, write_quiz

ANSWERS = {"b": 51.23456}


@pytest.fixture
def course(tmp_path):
    """A course whose catalog has `quiz` (seed 500), `copy` (600) and `unrelated` (700)."""
    directory = tmp_path / "assignments"
    source = (write_quiz(directory, points=0).get("quiz").path / "assignment.py").read_text()
    for name, seed in (("quiz", 500), ("copy", 600), ("unrelated", 700)):
        text = source.replace('"sample": 1', f'"sample": {seed}')
        if name == "unrelated":
            text = text.replace('"""A', '"""One').replace('"""The', '"""Its').replace("Why", "How")
        (directory / name).mkdir(exist_ok=True)
        (directory / name / "assignment.py").write_text(text)
    fixture = CourseFixture(f"sqlite:///{tmp_path / 'test.db'}", Catalog(directory))
    yield fixture
    fixture.services.close()


def submit_on_seed(course, seed, student="ann", assignment_id="quiz"):
    return course.services.submissions.submit_answers(
        course.tokens[student], "stats", assignment_id, ANSWERS, seeds={"sample": seed}
    ).result(60)


def publish_variant(course, seeds, **seed_values):
    variant = Variant("quiz", seed_values=seed_values)
    course.services.offerings.publish_offering(
        ADMIN, "stats", "spring", Policy(seeds), variant=variant
    )


def release_variant(course):
    return course.services.offerings.release_solution(course.staff, "stats", "spring")


def test_seeds_whose_key_a_practice_check_recognizes_are_refused(course):
    course.publish("quiz", seeds="student")
    recognized_seeds = set()
    for assignment_id in ("quiz", "copy"):
        loaded = course.services.assignments.get_assignment("stats", assignment_id)
        restrictions = course.services.practice.require_practice_enabled(assignment_id)
        for seed in (*range(3), 42, 123, *range(498, 503), *range(598, 603), 700):
            answer = loaded.grader.compute_answer_key({"sample": seed})["b"]
            part = restrictions.grade_answers(loaded, {"b": answer}).parts["b"]
            if part.status == "correct" or part.causes:
                recognized_seeds.add(seed)
    assert recognized_seeds == {499, 500, 501, 599, 600, 601}
    for seed in recognized_seeds:
        with pytest.raises(InvalidValueError, match="Choose"):
            submit_on_seed(course, seed)
    assert course.list_submissions() == []
    assert submit_on_seed(course, 700).counted == ["b"]


@pytest.mark.parametrize("seed", [1, 42, 123])
def test_a_common_seed_is_graded_and_only_unrelated_practice_names_it(course, seed):
    def list_practice_causes(assignment_id):
        loaded = course.services.assignments.get_assignment("stats", assignment_id)
        answers = {"b": loaded.grader.compute_answer_key({"sample": seed})["b"]}
        restrictions = course.services.practice.require_practice_enabled(assignment_id)
        return restrictions.grade_answers(loaded, answers).parts["b"].causes

    assert list_practice_causes("quiz")
    course.publish("quiz", seeds="student")
    assert submit_on_seed(course, seed).counted == ["b"]
    assert list_practice_causes("quiz") == list_practice_causes("copy") == []
    assert list_practice_causes("unrelated")


def test_a_trial_refuses_the_same_seeds_as_a_submission(course):
    course.publish("quiz", seeds="student")
    trials = [TrialSubmission(ANSWERS, {"sample": 600})]
    with pytest.raises(InvalidValueError, match="Choose"):
        course.services.student_assignments.preview_assignment(
            course.staff, "stats", "quiz", "ann", trials
        )


@pytest.mark.parametrize("seeds", ["shared", "personal"])
def test_seeds_that_a_released_solution_shows_are_refused(course, seeds):
    publish_variant(course, seeds, sample=800)
    release_variant(course)
    course.assignment = "spring"
    shown_seed = course.get_solution("ann").seeds["sample"]
    course.publish("quiz", seeds="student")
    with pytest.raises(InvalidValueError, match="Choose"):
        submit_on_seed(course, shown_seed)


@pytest.mark.parametrize("seeds", ["shared", "student"])
def test_release_waits_while_a_student_is_graded_on_the_seeds_that_it_shows(course, seeds):
    course.publish("quiz", seeds="student")
    submit_on_seed(course, 800)
    if seeds == "shared":
        publish_variant(course, seeds, sample=800)
    else:
        publish_variant(course, seeds, sample=900)
        submit_on_seed(course, 800, assignment_id="spring")
    with pytest.raises(ConflictError, match="on seeds that a student chose"):
        release_variant(course)
    course.publish(seeds="student", due=parse_naive("2026-08-01"))
    assert release_variant(course).released
