import shutil
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reference.answer_types import Choice, Number, Numbers
from seedgrade.catalog import Catalog
from seedgrade.catalog.bundled import find_bundled_directory
from seedgrade.courses import ConflictError, Extension, Policy, PracticeDisabledError
from seedgrade.courses.membership.roster_plan import MemberDetails
from tests.courses.course_fixture import ADMIN, CourseFixture, parse_naive

GRADED_IDS = ("bias-variance", "classification", "overfitting", "resampling")
# The parts whose key personal seeds don't protect.
COMMON_PARTS = {
    "bias-variance": "hijk",
    "classification": "abcfhi",
    "overfitting": "fghijkl",
    "resampling": "gik",
}
SEED_EDITS = {"hw1": ("611", "611"), "overfitting": ("146", "946")}
PAST = parse_naive("2026-08-01")


@pytest.fixture(scope="module")
def catalog_with_copies(tmp_path_factory):
    """Adds `hw1-copy`, and `overfitting-copy`, which has another seed and a reworded question."""
    directory = tmp_path_factory.mktemp("copies")
    for assignment_id, (old_seed, new_seed) in SEED_EDITS.items():
        copy = directory / f"{assignment_id}-copy"
        shutil.copytree(find_bundled_directory() / assignment_id, copy)
        source = (copy / "assignment.py").read_text().replace(old_seed, new_seed)
        (copy / "assignment.py").write_text(source.replace("A health board", "A hospital"))
    return Catalog(directory)


def create_course(directory, catalog):
    return CourseFixture(f"sqlite:///{directory / 'test.db'}", catalog)


@pytest.fixture
def course(tmp_path, catalog_with_copies):
    fixture = create_course(tmp_path, catalog_with_copies)
    fixture.services.courses.save_course(ADMIN, "other", "Other", "UTC")
    yield fixture
    fixture.services.close()


@pytest.fixture(scope="module")
def restrictions(tmp_path_factory, catalog):
    """The restrictions by assignment id, while a course grades each on personal seeds."""
    fixture = create_course(tmp_path_factory.mktemp("graded"), catalog)
    with fixture.services as services:
        for assignment_id in GRADED_IDS:
            fixture.publish(assignment_id, seeds="personal")
        return {name: services.practice.require_practice_enabled(name) for name in GRADED_IDS}


def publish_elsewhere(course, assignment_id, seeds, **policy):
    course.services.offerings.publish_offering(
        ADMIN, "other", assignment_id, Policy(seeds, **policy)
    )


def test_exactly_the_unprotected_parts_are_locked(restrictions):
    locked = {name: "".join(sorted(restrictions[name].secrets.parts)) for name in GRADED_IDS}
    assert locked == COMMON_PARTS


@settings(max_examples=60)
@given(st.data())
def test_no_response_depends_on_whether_an_answer_equals_a_locked_key(catalog, restrictions, data):
    assignment_id = data.draw(st.sampled_from(["bias-variance", "classification", "resampling"]))
    loaded = catalog.get(assignment_id)
    parts, key = loaded.assignment.parts, loaded.grader.compute_answer_key()
    locked_ids = COMMON_PARTS[assignment_id]
    secret = key[data.draw(st.sampled_from([p for p in locked_ids if type(key[p]) is float]))]
    transform = data.draw(st.sampled_from([float, float, lambda v: v**0.5, lambda v: 1 - v]))
    digits = data.draw(st.sampled_from([7, 15]))
    targets = [p for p in key if isinstance(parts[p].kind, Number | Numbers)]
    target = parts[data.draw(st.sampled_from(targets))]
    companions = data.draw(st.sets(st.sampled_from(sorted(key)), max_size=3))

    def check_value(value, are_choices_correct):
        answers = {part: key[part] for part in companions}
        for part in locked_ids:
            if isinstance(kind := parts[part].kind, Choice):
                wrong_option = next(option for option in kind.options if option != key[part])
                answers[part] = key[part] if are_choices_correct else wrong_option
        value = float(f"{transform(value):.{digits}g}")
        answers[target.id] = {target.kind.labels[0]: value} if target.kind.labels else value
        return asdict(restrictions[assignment_id].grade_answers(loaded, answers))

    # The offset also gives a short key such as 0.36 all of its digits, which are compared alike.
    near_miss = secret * (1 + 1e-4)
    assert check_value(secret * (1 + 3e-7), True) == check_value(near_miss, False)


@pytest.mark.parametrize(
    ("assignment_id", "answers"),
    [
        ("classification", {"e": 0.637}),
        ("bias-variance", {"e": 0.36}),
        ("resampling", {"h": 0.672}),
    ],
)
def test_rounded_key_sent_for_another_part_is_not_recognized(
    catalog, restrictions, assignment_id, answers
):
    loaded, [part] = catalog.get(assignment_id), answers
    unrestricted_causes = loaded.grader.grade(answers).parts[part].causes
    assert any(cause.id.startswith("part=") for cause in unrestricted_causes)
    causes = restrictions[assignment_id].grade_answers(loaded, answers).parts[part].causes
    assert not any("part=" in cause.id for cause in causes)


def test_graded_copy_locks_the_originals_choices_and_no_other_assignment(course, catalog):
    course.publish("overfitting-copy", seeds="personal")
    practice = course.services.practice
    assert practice.require_practice_enabled("overfitting").secrets.parts == set("fghijkl")
    assert not practice.require_practice_enabled("resampling").secrets.parts


def test_copy_on_shared_seeds_disables_practice_of_the_original(course):
    course.publish("hw1-copy")
    with pytest.raises(PracticeDisabledError):
        course.services.practice.require_practice_enabled("hw1")


@pytest.mark.parametrize(
    ("released_id", "graded_id", "seeds", "is_allowed"),
    [
        ("hw1-copy", "hw1", "shared", False),
        ("hw1", "hw1", "personal", True),
        ("overfitting", "overfitting-copy", "personal", False),
        ("overfitting", "hw1", "shared", True),
    ],
)
def test_release_is_refused_while_its_answers_earn_points_elsewhere(
    course, released_id, graded_id, seeds, is_allowed
):
    publish_elsewhere(course, graded_id, seeds)
    course.publish(released_id)
    if not is_allowed:
        with pytest.raises(ConflictError, match="Another course"):
            course.release_solution()
        publish_elsewhere(course, graded_id, seeds, due=PAST)
    assert course.release_solution().released


def test_release_waits_for_an_extension_in_another_course(course):
    course.publish("hw1", due=PAST)
    course.grant_extension("ann", Extension(days=60))
    publish_elsewhere(course, "hw1-copy", "shared")
    roster, accounts = course.services.roster, course.services.accounts
    [teacher] = roster.enrol_members(ADMIN, "other", [MemberDetails("tia", "Tia")], "staff")
    arguments = accounts.authenticate(teacher.token), "other", "hw1-copy"
    with pytest.raises(ConflictError, match="extensions included"):
        course.services.offerings.release_solution(*arguments)
    course.revoke_extension("ann")
    assert course.services.offerings.release_solution(*arguments).released


@pytest.mark.parametrize("seeds", ["shared", "personal"])
def test_offering_with_a_missing_assignment_still_restricts_its_copies(course, catalog, seeds):
    course.publish("hw1-copy", seeds=seeds)
    course.restart(catalog)
    practice = course.services.practice
    if seeds == "shared":
        with pytest.raises(PracticeDisabledError):
            practice.require_practice_enabled("hw1")
    else:
        assert practice.require_practice_enabled("hw1").secrets.parts >= set("defgij")
    assert not practice.require_practice_enabled("resampling").secrets.parts


COUNTS_SOURCE = '''
import numpy as np

from reference import Assignment, Counts, Draws, Normal

homework = Assignment("Counts", seeds={{"sample": {seed}}})


@homework.data(seed="sample")
def sample(stream: Draws):
    x, y = stream.in_any_order(x=Normal(30), y=Normal(30))
    return {expression}


@homework.part("a", Counts("low", "middle", "high"))
def bins(sample):
    """{prompt}"""
    return np.bincount(np.digitize(sample, [-0.4, 0.4]), minlength=3)
'''


@pytest.mark.parametrize(
    ("seed", "expression", "is_copy"),
    [(77, "x", False), (5, "(x + y) / 1.4", False), (5, "x", True)],
)
def test_equal_counts_disable_practice_only_for_a_copy(tmp_path, seed, expression, is_copy):
    sources = {
        "graded": COUNTS_SOURCE.format(seed=5, expression="x", prompt="Count the draws."),
        "other": COUNTS_SOURCE.format(seed=seed, expression=expression, prompt="Bin the values."),
    }
    for name, source in sources.items():
        (tmp_path / "assignments" / name).mkdir(parents=True)
        (tmp_path / "assignments" / name / "assignment.py").write_text(source)
    catalog = Catalog(tmp_path / "assignments")
    contexts = [catalog.get(name).grader.cache.create_context(None) for name in sources]
    graded_counts, other_counts = (
        {tuple(sorted(key["a"])) for key in context.get_route_keys().answer_keys}
        for context in contexts
    )
    assert graded_counts & other_counts
    course = create_course(tmp_path, catalog)
    with course.services as services:
        course.publish("graded")
        if is_copy:
            with pytest.raises(PracticeDisabledError):
                services.practice.require_practice_enabled("other")
        else:
            assert not services.practice.require_practice_enabled("other").is_offered
