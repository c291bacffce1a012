"""Builds every example with real R and scikit-learn, and replays students' scripts against it."""

import random
import re
import tomllib
from pathlib import Path

import pytest

from seedgrade.catalog.compiled.models import render_text
from seedgrade.catalog.compiled_assignment import CompiledAssignment
from seedgrade.compiler.answers.encoding import (
    encode_usable_answers,
)
from seedgrade.compiler.execution.runs import run_script
from seedgrade.compiler.script import create_script
from seedgrade.compiler.sources.documents import read_document
from seedgrade.grading.sources.reference_source import sample_seeds
from tests.support.compiler import EXAMPLES, build_sources, create_parser, create_pool, requires_r

pytestmark = requires_r

MISTAKES = tomllib.loads(Path(__file__).with_name("mistakes.toml").read_text(encoding="utf-8"))
UNRELATED_RUN_COUNT = 10


def list_files(name):
    """Return an example's sources and its data files."""
    paths = sorted(path for path in (EXAMPLES / name).iterdir() if path.is_file())
    return [p for p in paths if p.suffix != ".csv"], tuple(p for p in paths if p.suffix == ".csv")


def run_student_code(pool, path, code, specs):
    document = read_document(path)
    document.code_lines = code.split("\n")
    script = create_script("student", document, create_parser(pool, document.language), {})
    run = pool.run_task(lambda worker: run_script(worker, script, script.seeds, random_seed=99))
    return encode_usable_answers(script, specs, run.answers)


def format_answers(loaded, values_by_part):
    parts = loaded.assignment.parts
    return {part: parts[part].kind.format_answer(values) for part, values in values_by_part.items()}


def get_first_cause(report):
    """Return the summary of the first cause of the first wrong part, or ""."""
    for part in report.parts.values():
        if part.status in ("incorrect", "partial", "invalid"):
            return part.causes[0].summary if part.causes else ""
    return ""


def has_confirmed_cause(report):
    causes = [cause for part in report.parts.values() for cause in part.causes]
    return any(cause.certainty == "confirmed" for cause in causes)


def apply_edits(code, edits):
    for old, new in edits:
        assert old in code
        code = code.replace(old, new)
    return code


@pytest.mark.parametrize("name", MISTAKES)
def test_correct_runs_earn_full_marks_and_mistakes_are_named(name):
    sources, data_files = list_files(name)
    archive = build_sources(*sources, data_files=data_files, max_mutant_count=1000).archive
    pooled = archive if data_files else build_sources(*sources, variant_count=2).archive
    loaded, personal = CompiledAssignment(name, archive), CompiledAssignment(name, pooled)
    specs, rng, missed = archive.manifest.computed_specs, random.Random(0), []
    for path, source in zip(sources, pooled.manifest.sources, strict=True):
        with create_pool(path, data_files) as pool:

            def run_code(code, path=path, pool=pool):
                return format_answers(loaded, run_student_code(pool, path, code, specs))

            for seeds in pooled.manifest.seed_sets:
                handout = personal.render_handout(seeds).markdown
                assert all(str(seed) in handout for seed in seeds.values())
                report = personal.grader.grade(run_code(render_text(source.code, seeds)), seeds)
                assert {report.parts[part].status for part in specs} == {"correct"}
            for mistake in MISTAKES[name]:
                if mistake.get("source", sources[0].name) == path.name:
                    answers = run_code(apply_edits(read_document(path).code, mistake["edits"]))
                    summary = get_first_cause(loaded.grader.grade(answers))
                    if not re.search(mistake["cause"], summary, re.IGNORECASE):
                        missed.append((mistake["what"], summary))
            for _ in range(UNRELATED_RUN_COUNT if source.seed_names else 0):
                code = render_text(source.code, sample_seeds(loaded.assignment, rng))
                assert not has_confirmed_cause(loaded.grader.grade(run_code(code)))
    assert len(missed) <= 0.2 * len(MISTAKES[name]), missed


def test_hw1_as_a_plain_script_names_ten_of_twelve_mistakes(hw1):
    # The 100 likeliest mutants, of over 700, keep the build short.
    archive = build_sources(EXAMPLES / "hw1/hw1.R", max_mutant_count=100).archive
    grader = CompiledAssignment("hw1", archive).grader
    answer_key = {part: hw1.grader.compute_answer_key()[part] for part in "defgij"}
    assert {part.status for part in grader.grade(answer_key).parts.values()} == {"correct"}
    text = Path(__file__).with_name("hw1_mistakes.toml").read_text(encoding="utf-8")
    missed = []
    for mistake in tomllib.loads(text)["mistakes"]:
        summary = get_first_cause(grader.grade(answer_key | mistake["answers"]))
        if not re.search(mistake["cause"], summary, re.IGNORECASE):
            missed.append((mistake["what"], summary))
    assert len(missed) <= 2, missed
