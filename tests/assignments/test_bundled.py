import hashlib
import json
import random
import re
import shutil
from pathlib import Path

import pytest

import seedgrade
from reference.execution.runner import SolutionRunner, compute_route_answer_keys
from seedgrade.authoring.verify import verify_assignment
from seedgrade.grading.sources.reference_source import sample_seeds

# Every answer on every route, to eight digits. If one changes, so do students' grades:
# replace it only after a deliberate change to the assignment, never after a library's upgrade.
FINGERPRINTS = {
    "bias-variance": "6ccc31f60ead8d58",
    "classification": "611014e4c5a997bf",
    "hw1": "c3c327c93fa72d0f",
    "overfitting": "e151b899f11ca3c9",
    "resampling": "06e01ab598d751d0",
}


def compute_fingerprint(assignment):
    lines = [
        f"{route.name} {part_id} {' '.join(f'{value:.8g}' for value in values)}"
        for route, answer_key in compute_route_answer_keys(SolutionRunner(assignment)).items()
        for part_id, values in answer_key.items()
    ]
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()[:16]


def find_incorrect_parts(report, answers):
    return {
        part_id: report.parts[part_id]
        for part_id in answers
        if report.parts[part_id].status != "correct"
    }


def test_answer_key_fingerprint_is_unchanged(bundled):
    assert compute_fingerprint(bundled.assignment) == FINGERPRINTS[bundled.id]


def test_every_bundled_assignment_loads_and_has_a_fingerprint(catalog):
    assert not catalog.list_load_errors()
    assert {loaded.id for loaded in catalog.list_assignments()} == FINGERPRINTS.keys()


def test_assignment_verifies_against_r(bundled, rscript):
    results = list(verify_assignment(bundled, other_seeds=12))
    assert [result for result in results if result.failures or result.skipped] == []
    assert results[-1].subject.endswith("on the handout's seeds and on others")


def test_solution_r_on_disk_has_the_assignments_seeds_and_settings(bundled):
    assert bundled.render_r_solution() == (bundled.directory / "solution.R").read_text()


def test_the_handout_has_a_section_for_each_part_and_names_its_labels(bundled):
    source = (bundled.directory / "handout.md").read_text()
    assert re.findall(r"^## \((\w+)\)", source, re.MULTILINE) == list(bundled.assignment.parts)
    text = bundled.render_handout().markdown
    for part in bundled.assignment.parts.values():
        assert all(f"`{label}`" in text for label in part.kind.labels)


def test_no_code_in_the_service_names_an_assignment(bundled):
    id_pattern = re.compile(rf"""["']{bundled.id}["']""")
    sources = Path(seedgrade.__file__).parent.rglob("*.py")
    assert [
        path
        for path in sources
        if "clients" not in path.parts and id_pattern.search(path.read_text())
    ] == []


@pytest.mark.parametrize(
    "assignment_id", ["overfitting", "bias-variance", "classification", "resampling"]
)
def test_examples_are_correct_or_have_a_confirmed_cause(catalog, assignment_id):
    loaded = catalog.get(assignment_id)
    correct_answers, wrong_answers = (
        json.loads((loaded.directory / "examples" / f"{name}.json").read_text())["answers"]
        for name in ("right", "wrong")
    )
    assert not find_incorrect_parts(loaded.grader.grade(correct_answers), correct_answers)
    incorrect_parts = find_incorrect_parts(loaded.grader.grade(wrong_answers), wrong_answers)
    assert any(
        part.causes[0].certainty == "confirmed" for part in incorrect_parts.values() if part.causes
    )


def sample_seed_sets(loaded, count):
    rng = random.Random(0)
    return [sample_seeds(loaded.assignment, rng) for _ in range(count)]


def grade_r_solutions(loaded, seed_sets, solve_in_r):
    for seeds, answers in zip(
        seed_sets, solve_in_r(*map(loaded.render_r_solution, seed_sets)), strict=True
    ):
        report = loaded.grader.grade(answers, seeds)
        assert not find_incorrect_parts(report, answers), seeds
        yield report.route


def test_r_is_correct_on_random_seeds_despite_ill_conditioned_fits(catalog, solve_in_r):
    loaded = catalog.get("overfitting")
    assert set(grade_r_solutions(loaded, sample_seed_sets(loaded, 60), solve_in_r)) == {"r"}


def test_r_is_correct_for_either_outcome_of_a_tied_vote(catalog, solve_in_r):
    loaded = catalog.get("classification")
    tied_seed_sets = [
        seeds
        for seeds in sample_seed_sets(loaded, 200)
        if "tied" in "".join(loaded.grader.list_routes(seeds))
    ]
    routes = grade_r_solutions(loaded, tied_seed_sets, solve_in_r)
    assert {"tied" in route for route in routes} == {True, False}


def test_old_r_sampler_with_a_loop_and_manual_folds_is_correct(catalog, solve_in_r):
    loaded = catalog.get("resampling")
    script = loaded.render_r_solution().split("# (c)")[0].replace("# (a)", "RNGversion('3.5.0')\n#")
    (answers,) = solve_in_r(f"""{script}
        set.seed(seed_folds)
        folds <- sample(rep(1:k, length.out = n))
        d <- lapply(formulas, function(formula) mean(sapply(1:k, function(fold) {{
          fit <- lm(formula, data[folds != fold, ])
          mean((y - predict(fit, data))[folds == fold]^2)
        }})))
        set.seed(seed_bootstrap)
        h <- sd(replicate(resamples, coef(lm(y ~ x, data[sample(n, replace = TRUE), ]))[2]))
        cat(jsonlite::toJSON(list(answers = list(b = validation, d = d, h = h)), digits = NA))""")
    report = loaded.grader.grade(answers)
    assert not find_incorrect_parts(report, answers)
    assert report.route == "r/sampler-before-3.6"


def test_the_key_the_handout_and_r_follow_a_one_line_edit(catalog, solve_in_r, tmp_path):
    original = catalog.get("classification")
    source = shutil.copytree(original.directory, tmp_path / "next-year") / "assignment.py"
    source.write_text(source.read_text().replace("Setting(2000,", "Setting(1500,"))
    loaded = catalog.open_assignment(str(source.parent))
    (answers,) = solve_in_r(loaded.render_r_solution())
    assert "1,500 rows" in loaded.render_handout().parts["e"]
    assert not find_incorrect_parts(loaded.grader.grade(answers), answers)
    assert find_incorrect_parts(original.grader.grade(answers), answers)


def test_answer_keys_demonstrate_the_intended_concepts(catalog):
    answer_key = catalog.get("overfitting").grader.compute_answer_key()
    assert (answer_key["f"], answer_key["g"]) == ("15", "5")
    answer_key = catalog.get("bias-variance").grader.compute_answer_key()
    assert answer_key["h"] == "3"
    assert list(answer_key["d"].values()) == sorted(answer_key["d"].values())
    assert answer_key["g"] == pytest.approx(answer_key["f"], rel=0.06)
    answer_key = catalog.get("classification").grader.compute_answer_key()
    assert answer_key["f"]["k_1"] == 0
    assert answer_key["h"] == "25"
    answer_key = catalog.get("resampling").grader.compute_answer_key()
    assert (
        {min(answer_key[part_id], key=answer_key[part_id].get) for part_id in "bcde"}
        == {answer_key["g"]}
        == {"quadratic"}
    )
    assert answer_key["j"]["before"] < 0.1 < 0.35 < answer_key["j"]["inside"]
