"""Checks of the handout, the figures and the authored slips."""

import re

from reference.execution.runner import SolutionRunner
from reference.figures import Figure
from reference.rng.streams.r import MAX_SEED
from seedgrade.authoring.check_result import CheckResult, describe_exception
from seedgrade.catalog import BrokenAssignmentError, ReferenceAssignment
from seedgrade.formatting import format_value
from seedgrade.grading.slips import generate_slips


def check_handout(loaded: ReferenceAssignment) -> CheckResult:
    """Check that the handout renders, shows every seed and has no section for an unknown part."""
    result = CheckResult("The handout gives each student their own seeds")
    seeds = {name: MAX_SEED - index for index, name in enumerate(loaded.assignment.seeds)}
    try:
        text = loaded.render_handout(seeds).markdown
    except BrokenAssignmentError as error:
        line = f", line {error.line}" if error.line else ""
        result.failures.append(f"{error.file.name}{line}: {error.cause}")
        return result
    result.failures = [
        f"It never shows the seed {name}. Write {{{{ seeds.{name} }}}}, not the number."
        for name, seed in seeds.items()
        if str(seed) not in text and format_value(seed) not in text
    ]
    result.warnings = [
        f"It has a section ({part_id}), but there is no part {part_id} to take the answer."
        for part_id in re.findall(r"^## \((\w+)\)", text, re.MULTILINE)
        if part_id not in loaded.assignment.parts
    ]
    return result


def check_slips_and_figures(loaded: ReferenceAssignment) -> CheckResult:
    """Check that authored slips and figures run, and that each slip changes an answer.

    Grading ignores a slip that raises an exception, so only this check reports it.
    """
    result = CheckResult("The author's slips and figures run")
    assignment = loaded.assignment
    runner = SolutionRunner(assignment)
    authored_ids = {authored.name for authored in assignment.slips}
    for slip in generate_slips(assignment):
        if slip.id not in authored_ids:
            continue
        changes_answer, errors = False, []
        for part in filter(slip.affects, assignment.computed_parts):
            try:
                mutated_runner = runner.with_mutations(slip.get_mutations(part))
                if mutated_runner.compute_answer(part) != runner.compute_answer(part):
                    changes_answer = True
            except Exception as error:
                errors.append(
                    f"The slip {slip.id} fails in {part.id}: {describe_exception(loaded, error)}"
                )
        if changes_answer:
            result.warnings += errors  # A student's code may fail in that part too.
        elif errors:
            result.failures.append(errors[0])
        else:
            result.warnings.append(f"The slip {slip.id} changes no answer.")
    for step in assignment.figures:
        try:
            if not isinstance(runner.evaluate_step(step, assignment.settings).value, Figure):
                result.failures.append(f"{step.name} must return a Figure.")
        except Exception as error:
            result.failures.append(
                f"The figure {step.name} fails: {describe_exception(loaded, error)}"
            )
    return result
