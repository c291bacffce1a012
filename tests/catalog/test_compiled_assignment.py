"""Compiled assignments go through the same grader as those written with `reference`."""

import pickle

import pytest

from seedgrade.authoring.verify import verify_assignment
from seedgrade.catalog import BrokenAssignmentError, Catalog
from seedgrade.catalog.locators import load_located
from seedgrade.grading.sources.protocol import UnknownSeedsError
from tests.support import compiled

PERSONAL_SEEDS = {"rows": 100_002}


@pytest.fixture(scope="module")
def loaded():
    return compiled.load_compiled()


def format_answers(loaded, values, part_ids):
    parts = loaded.assignment.parts
    return {part: parts[part].kind.format_answer(tuple(values[part])) for part in part_ids}


def get_causes(report, part_id):
    return [(cause.id, cause.certainty) for cause in report.parts[part_id].causes]


@pytest.mark.parametrize("route", ["r", "python"])
@pytest.mark.parametrize("seeds", [{"rows": 1}, PERSONAL_SEEDS])
def test_each_route_is_correct_on_each_variant(loaded, seeds, route):
    answers = format_answers(loaded, compiled.compute_values(seeds["rows"], route), "acde")
    report = loaded.grader.grade(answers, seeds)
    assert (report.route, report.score) == (route, 4)


def test_a_recorded_slip_is_confirmed(loaded):
    answers = format_answers(loaded, compiled.compute_values(100_002, "link"), "c")
    report = loaded.grader.grade(answers, PERSONAL_SEEDS)
    assert get_causes(report, "c") == [("link", "confirmed")]
    assert report.parts["c"].causes[0].message == (
        "Leaving out `type` gives exactly this value. Add it."
    )


def test_a_slip_is_confirmed_in_a_part_that_no_seed_changes(loaded):
    report = loaded.grader.grade({"d": compiled.RENT_WITHOUT_FILTER})
    assert get_causes(report, "d") == [("filter", "confirmed")]


@pytest.mark.parametrize(
    ("run_seed", "transform", "cause_id"),
    [
        (100_002, lambda value: value**0.5, "result=root"),
        (100_002, lambda value: 1 - value, "result=complement"),
        (100_002, lambda _: compiled.RENT, "part=d"),
        (1, lambda value: value, "shared-seeds"),
    ],
)
def test_slips_are_derived_from_the_keys(loaded, run_seed, transform, cause_id):
    (value,) = compiled.compute_values(run_seed)["c"]
    report = loaded.grader.grade({"c": transform(value)}, PERSONAL_SEEDS)
    assert get_causes(report, "c") == [(cause_id, "confirmed")]


def test_unrelated_seeds_get_no_confirmed_cause(loaded):
    for seed in range(2000, 2100):
        report = loaded.grader.grade(format_answers(loaded, compiled.compute_values(seed), "ac"))
        assert all(
            certainty != "confirmed" for part in "ac" for _, certainty in get_causes(report, part)
        )


def test_seeds_outside_the_pool_are_refused(loaded):
    with pytest.raises(UnknownSeedsError, match="not built for the seeds rows = 5"):
        loaded.grader.grade({"c": 0.5}, {"rows": 5})


def test_the_handout_has_the_seeds_and_is_no_template(loaded):
    assert loaded.render_handout(PERSONAL_SEEDS).intro.startswith(
        "Use `set.seed(100002)`. {{ 7 * 7 }}"
    )


def test_the_solution_is_in_the_language_of_the_route(loaded):
    assert loaded.render_solution(PERSONAL_SEEDS) == ("set.seed(100002)", "r", True)
    assert loaded.render_solution(None, "python") == ("default_rng(1)", "python", True)


def test_it_verifies(loaded):
    results = list(verify_assignment(loaded, other_seeds=1))
    assert [failure for result in results for failure in result.failures] == []
    assert "The key earns full marks on 3 personal variants" in [r.subject for r in results]


def test_the_catalog_finds_zips_and_reports_broken_ones(tmp_path, loaded):
    (tmp_path / "week3.zip").write_bytes(loaded.archive.content)
    (tmp_path / "cut.zip").write_bytes(loaded.archive.content[:500])
    catalog = Catalog(tmp_path)
    assert catalog.get("week3").grader.grade({"d": compiled.RENT}).assignment == "week3"
    assert Catalog().open_assignment(str(tmp_path / "week3.zip")).version == loaded.version
    with pytest.raises(BrokenAssignmentError, match="not a zip file, or it is truncated"):
        catalog.get("cut")


def test_a_locator_loads_the_same_version_after_the_file_changes(tmp_path, loaded):
    (tmp_path / "week3.zip").write_bytes(loaded.archive.content)
    (tmp_path / "week4").mkdir()
    (tmp_path / "week4/assignment.py").write_text(
        "from reference import *\nhw = Assignment('T', seeds={})\n"
        "hw.choice('a', 'Which?', ['x', 'y'], answer='x')\n"
    )
    catalog = Catalog(tmp_path)
    originals = [catalog.get("week3"), catalog.get("week4")]
    (tmp_path / "week3.zip").write_bytes(b"")
    (tmp_path / "week4/assignment.py").write_text("")
    for original in originals:
        copy = load_located(pickle.loads(pickle.dumps(original.locator)))
        assert (copy.id, copy.version) == (original.id, original.version)
