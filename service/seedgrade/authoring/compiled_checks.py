"""Checks of a compiled assignment's archive, variants and handout."""

import re

from seedgrade.authoring.check_result import CheckResult
from seedgrade.catalog.compiled.archive import InvalidArchiveError
from seedgrade.catalog.compiled_assignment import CompiledAssignment
from seedgrade.formatting import format_count


def check_archive(loaded: CompiledAssignment) -> CheckResult:
    """Check that every variant, data file and figure is present and valid."""
    result = CheckResult("The zip is intact")
    try:
        loaded.archive.validate_members()
    except InvalidArchiveError as error:
        result.failures.append(str(error))
    return result


def check_variants(loaded: CompiledAssignment) -> CheckResult:
    """Check that each personal variant's answer key is graded correct, on every route."""
    grader, seed_pool = loaded.grader, loaded.source.seed_pool
    result = CheckResult(
        f"The key earns full marks on {format_count(len(seed_pool), 'personal variant')}"
    )
    if loaded.assignment.seeds and not seed_pool:
        result.warnings.append(f"For personal seeds, run: {loaded.format_build_command()}")
    for index, seeds in enumerate(seed_pool, 1):
        for route_name in grader.list_routes(seeds):
            answers = grader.compute_answer_key(seeds, route_name)
            reports = grader.grade(answers, seeds).parts
            result.failures += [
                f"Part {part_id} is {reports[part_id].status} on variant {index}, {route_name}."
                for part_id in answers
                if reports[part_id].status != "correct"
            ]
    return result


def check_compiled_handout(loaded: CompiledAssignment) -> CheckResult:
    """Check that the handout shows each of a personal variant's seeds."""
    result = CheckResult("The handout gives each student their own seeds")
    for seeds in loaded.source.seed_pool[:1]:
        numbers = set(re.findall(r"\d+", loaded.render_handout(seeds).markdown))
        result.failures = [
            f"It never shows the seed {name}. State its value in the prose, and build again."
            for name, seed in seeds.items()
            if str(seed) not in numbers
        ]
    return result
