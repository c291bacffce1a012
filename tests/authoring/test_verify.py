"""Each test injects one defect into a new assignment that otherwise verifies."""

import pytest

from seedgrade.authoring.verify import verify_assignment
from seedgrade.catalog.loading import load_assignment
from seedgrade.grading.parsing import answers

MEAN_EXPRESSION = "sample.y.mean()"


def test_the_template_has_nothing_to_report(assignment_directory, rscript):
    assert {
        result.status for result in verify_assignment(load_assignment(assignment_directory), 30)
    } == {"ok"}


@pytest.mark.parametrize(
    ("preamble", "value"),
    [
        ("import random", "random.random()"),
        ("import random; SHIFT = random.random()", "SHIFT"),
        ("import itertools; calls = itertools.count()", "next(calls)"),
    ],
)
def test_nondeterministic_answer_key(edit_file, collect_messages, preamble, value):
    edit_file("settings = {", f"{preamble}\nsettings = {{")
    edit_file(MEAN_EXPRESSION, f"{MEAN_EXPRESSION} + {value}")
    assert collect_messages().startswith("Part a changes from run to run")


def test_a_part_that_changes_the_data_in_place(edit_file, collect_messages):
    edit_file(f"return {MEAN_EXPRESSION}", f"sample.y.sort(); return {MEAN_EXPRESSION}")
    assert "Part b depends on which parts run first" in collect_messages()


def test_handout_section_for_an_unknown_part(edit_file, collect_messages):
    edit_file("", "\n## (z) One more\n\nSend the median.\n", "handout.md")
    assert "no part z" in collect_messages("warnings")


def test_solution_that_raises_on_another_route(edit_file, collect_messages):
    edit_file("    return Data(", "    assert stream.generator == 'r', 'only R'\n    return Data(")
    assert collect_messages() == "assignment.py, line 10: AssertionError: only R"


def test_a_key_that_does_not_earn_full_marks(edit_file, collect_messages):
    edit_file("Number, Numbers,", "Counts, Number, Numbers,")
    edit_file('Numbers("intercept", "slope")', 'Counts("intercept", "slope")')
    assert "Part b, in full, is " in collect_messages()


def test_a_near_miss_that_passes(collect_messages, monkeypatch):
    compute_exact_range = answers.compute_accepted_range

    def compute_wider_range(kind, number):
        low, high = compute_exact_range(kind, number)
        return low - 1e-4, high + 1e-4

    monkeypatch.setattr(answers, "compute_accepted_range", compute_wider_range)
    assert "Part a accepts" in collect_messages()


@pytest.mark.parametrize(
    ("tolerance", "fails"), [("relative=0.05", True), ("absolute=1e-6", False)]
)
def test_tolerance_too_wide_to_distinguish_models(edit_file, collect_messages, tolerance, fails):
    edit_file('"c", Number()', f'"c", Numbers("linear", "quadratic", {tolerance})')
    edit_file("[1])", "[1, 2])")
    assert ("passes for linear's" in collect_messages()) == fails
    assert bool(collect_messages()) == fails


def test_tolerance_too_wide_to_distinguish_parts(edit_file, collect_messages):
    edit_file('"a", Number()', '"a", Number(absolute=10)')
    assert "In part a, part c's" in collect_messages()
    assert "Part a passes for 100% of unrelated seeds" in collect_messages("warnings")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("float('nan')", "Part a is not a finite number, for "),
        ("1 / 0", "assignment.py, line 16: ZeroDivisionError"),
    ],
)
def test_failure_on_other_seeds(edit_file, collect_messages, value, message):
    edit_file(MEAN_EXPRESSION, f"{value} if sample.x.max() > 2.8 else {MEAN_EXPRESSION}")
    edit_file('"sample": 42', '"sample": 5')
    assert message in collect_messages()
    assert "such as sample = " in collect_messages()


def test_a_near_tie(edit_file, collect_messages):
    edit_file("fit_line(sample)", "[sample.y.mean(), sample.y.mean() * 1.00001]")
    assert "in part b, one label's value passes for another's" in collect_messages("warnings")


@pytest.mark.parametrize(
    ("replacement", "message"),
    [("42", "never shows the seed sample"), ("{{ seeds.smaple }}", "handout.md, line 1: ")],
)
def test_a_handout_without_its_seed(edit_file, collect_messages, replacement, message):
    edit_file("{{ seeds.sample }}", replacement, "handout.md")
    assert message in collect_messages()


SLIP_TEMPLATE = (
    '\n@homework.slip(mean_response)\ndef of_x(sample):\n    """Taking x."""\n    return {}\n'
)


def test_a_slip_that_raises(edit_file, collect_messages):
    edit_file("", SLIP_TEMPLATE.format("sample.z"))
    assert "The slip of-x fails in a: assignment.py, line 33: AttributeError" in collect_messages()


def test_slip_that_changes_no_answer(edit_file, collect_messages):
    edit_file("", SLIP_TEMPLATE.format(MEAN_EXPRESSION))
    assert collect_messages("warnings") == "The slip of-x changes no answer."


@pytest.mark.parametrize(("body", "message"), [("1", "must return a Figure"), ("1 / 0", "fails")])
def test_invalid_figure(edit_file, collect_messages, body, message):
    edit_file("", f"\n@homework.figure\ndef plot(sample):\n    return {body}\n")
    assert f"plot {message}" in collect_messages()


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        (
            "sd = sigma",
            "sd = sqrt(sigma)",
            "In the handout, sigma is a standard deviation, not a variance",
        ),
        ("a = mean(y),", "", "It gives no answer to part a."),
        ("a = mean(y)", "a = NA", "part a"),
        ("set.seed(seed_sample)", "set.seed(42)", "On other seeds: In part a, R gives"),
        ("lm(y ~ x)", "lm(y ~ z)", "R stopped: "),
        ("answers = answers", "results = answers", "must end by printing"),
    ],
)
def test_a_solution_in_r_that_disagrees(
    edit_file, collect_messages, rscript, original, replacement, message
):
    edit_file(original, replacement, "solution.R")
    assert message in collect_messages(with_r=True)


def test_a_solution_in_r_reads_data_beside_it(
    assignment_directory, edit_file, collect_messages, rscript
):
    (assignment_directory / "shift.txt").write_text("100\n")
    edit_file("settings = {", "from pathlib import Path\nsettings = {")
    edit_file(
        MEAN_EXPRESSION,
        f"{MEAN_EXPRESSION} + float(Path(__file__).with_name('shift.txt').read_text())",
    )
    edit_file("mean(y)", "mean(y) + scan('shift.txt')", "solution.R")
    assert collect_messages(with_r=True) == ""


def test_without_r_the_comparison_is_skipped_and_not_passed(assignment_directory, monkeypatch):
    monkeypatch.setenv("PATH", "")
    *_, r_result = verify_assignment(load_assignment(assignment_directory), 3)
    assert (r_result.status, r_result.skipped) == ("skipped", "R is not installed.")
