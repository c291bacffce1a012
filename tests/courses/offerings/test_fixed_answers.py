import pytest

from seedgrade.catalog import Catalog
from seedgrade.catalog.variant import Variant
from seedgrade.courses import ConflictError, InvalidValueError, Policy
from tests.courses.course_fixture import CourseFixture

SOURCE = '''
from reference import Assignment, Draws, Normal, Number

homework = Assignment("Means", seeds={"sample": 500}, settings={"mean": 50})


@homework.data(seed="sample")
def sample(stream: Draws, mean):
    (x,) = stream.in_any_order(x=Normal(20, mean=mean))
    return x


@homework.part("a", Number())
def largest(sample):
    """The largest draw."""
    return sample.max()


homework.choice("b", "Is the true mean positive?", ["yes", "no"], answer="yes")
homework.choice(
    "c", "What is {mean} here?", ["parameter", "statistic"], answer="parameter", any_settings=True
)
'''
NEW_SEEDS = {"seed_values": {"sample": 800}}
NEW_VALUES = {**NEW_SEEDS, "settings": {"mean": -5}}


@pytest.fixture
def course(tmp_path):
    directory = tmp_path / "assignments" / "means"
    directory.mkdir(parents=True)
    (directory / "assignment.py").write_text(SOURCE)
    fixture = CourseFixture(f"sqlite:///{tmp_path / 'test.db'}", Catalog(directory.parent))
    yield fixture
    fixture.services.close()


def publish_variant(course, values, seeds="shared", **policy):
    offering, _ = course.services.offerings.publish_offering(
        course.staff, "stats", "spring", Policy(seeds, **policy), variant=Variant("means", **values)
    )
    return offering


@pytest.mark.parametrize(
    "values", [NEW_VALUES, {"part_settings": {"a": {"mean": -5}}}], ids=["general", "part"]
)
def test_other_settings_cannot_grade_a_choice_that_may_depend_on_them(course, values):
    with pytest.raises(InvalidValueError, match="part b may be wrong"):
        publish_variant(course, values)
    assert publish_variant(course, values, parts=("a", "c")).max_score == 2
    with pytest.raises(InvalidValueError, match="part b may be wrong"):
        course.publish("spring")


def test_other_seeds_keep_every_choice(course):
    assert publish_variant(course, NEW_SEEDS).max_score == 3


def test_a_choice_that_a_variant_rewords_is_protected_from_practice_and_release(course):
    course.publish("means", seeds="personal")
    publish_variant(course, NEW_VALUES, parts=("a", "c"))
    with pytest.raises(ConflictError, match="that no seed changes"):
        course.release_solution()
    course.withdraw_offering()
    assert course.services.practice.require_practice_enabled("means").secrets.parts == {"c"}


def test_answers_that_the_course_has_released_cannot_be_published_for_points(course):
    course.publish("means")
    course.release_solution()
    with pytest.raises(ConflictError, match="gives away parts b and c"):
        publish_variant(course, NEW_SEEDS, seeds="personal")
    with pytest.raises(ConflictError, match="gives away part c"):
        publish_variant(course, NEW_VALUES, parts=("a", "c"))
    with pytest.raises(ConflictError, match="gives away part a"):
        publish_variant(course, {"title": "Again"}, parts=("a",))
    assert publish_variant(course, NEW_SEEDS, points={"b": 0, "c": 0}).max_score == 1
