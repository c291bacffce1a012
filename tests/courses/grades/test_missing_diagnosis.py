"""Grades that are computed while a limit has paused the assignment's diagnosis."""

import math
from contextlib import contextmanager

import pytest

from seedgrade.catalog import Catalog
from seedgrade.courses import ConflictError
from tests.courses.course_fixture import CourseFixture
from tests.workers.slow_assignment import ALLOCATE, write_slow_assignment


@contextmanager
def pause_diagnosis(course, version):
    with pytest.MonkeyPatch.context() as patch:
        pool = course.services.regrading._context.workers._pool
        patch.setitem(pool._diagnosis_resumes_at, version, math.inf)
        yield


def test_regrade_restores_follow_through_and_never_removes_it(database_url, tmp_path):
    write_slow_assignment(tmp_path / "assignments", "pass")
    catalog = Catalog(tmp_path / "assignments")
    loaded_assignment = catalog.get("slow")
    answer_key = loaded_assignment.grader.compute_answer_key()
    answers = {part: 4 * value for part, value in answer_key.items()}
    course = CourseFixture(database_url, catalog)
    with course.services:
        course.publish("slow", follow_through=0.5)
        expected_score = course.submit("ann", **answers).grade
        assert expected_score > 0
        with pause_diagnosis(course, loaded_assignment.version):
            course.submit("00429", **answer_key)
            assert not course.get_dashboard().needs_regrade
            assert course.submit("bob", **answers).grade == 0
            dashboard = course.get_dashboard()
            assert dashboard.needs_regrade
            assert "for 1 student," in " ".join(dashboard.grading_problems)
            for regrade in (course.preview_regrade, course.apply_regrade):
                with pytest.raises(ConflictError, match="ann's answers exceeded a limit"):
                    regrade()
        assert course.get_grade("ann").score == expected_score
        course.apply_regrade()
        assert course.get_grade("bob").score == expected_score
        assert not course.get_dashboard().needs_regrade


# One slip can take an eighth of 8 s of CPU time, or half of it in a regrade.
SPIN = "[None for _ in iter(lambda end=time.process_time() + 1.2: time.process_time() > end, True)]"


@pytest.mark.parametrize(("misbehaviour", "is_credited"), [(SPIN, True), (ALLOCATE, False)])
def test_skipped_slip_makes_a_regrade_due_which_tries_it_again(tmp_path, misbehaviour, is_credited):
    # The slip is slow once in each process, unless it is interrupted.
    statement = f"globals().get('is_warm') or {misbehaviour}; globals()['is_warm'] = True"
    write_slow_assignment(tmp_path / "assignments", statement)
    catalog = Catalog(tmp_path / "assignments")
    answer_key = catalog.get("slow").grader.compute_answer_key()
    course = CourseFixture(f"sqlite:///{tmp_path / 'seedgrade.db'}", catalog)
    with course.services:
        course.publish("slow", follow_through=0.5)
        course.submit("00429", **answer_key)
        assert course.submit("ann", **{part: 4 * key for part, key in answer_key.items()}).grade
        assert not course.get_dashboard().needs_regrade
        halved_answers = {part: key / 2 for part, key in answer_key.items()}
        assert course.submit("bob", **halved_answers).grade == 0
        dashboard = course.get_dashboard()
        assert dashboard.needs_regrade
        assert "for 1 student," in " ".join(dashboard.grading_problems)
        course.apply_regrade()
        assert (course.get_grade("bob").score > 0) == is_credited
        assert not course.get_dashboard().needs_regrade
