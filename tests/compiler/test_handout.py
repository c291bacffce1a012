import random
import re

import pytest

from seedgrade.catalog.compiled.answer_specs import ChoiceSpec, NumberSpec, RangeSpec
from seedgrade.catalog.compiled.models import render_text
from seedgrade.compiler.handout.disclosures import DisclosureDetector
from seedgrade.compiler.handout.sections import derive_handout
from tests.support.compiler import create_python_script, write_source

PERSONAL_SEED = 987654


def create_chunk(code):
    return f"```{{python}}\n{code}\n```\n"


def derive(directory, text, answer_values=(), spec=None):
    """Derive a handout in which part a has `answer_values`, and depends on every statement."""
    script = create_python_script(write_source(directory, "hw.qmd", text))
    specs = {"a": spec or NumberSpec()} if answer_values else {}
    key = {"a": tuple(map(float, answer_values))}
    handout = derive_handout(
        [script], DisclosureDetector([script], specs, [key], script.statements)
    )
    seeds = dict.fromkeys(script.seeds, PERSONAL_SEED)
    texts = {"": handout.introduction, **handout.sections}
    return handout, {key: render_text(text, seeds) for key, text in texts.items()}


@pytest.mark.parametrize(
    ("seed", "prose"),
    [
        (1, "Problem 1. Use `set.seed(@)` and 1 replicate."),
        (1, "Set the seed to **@**. Then see Figure 1, and let $x = 1$."),
        (1, "Use a random seed of @, with `random_state=@`."),
        (1, "Take @ as your seed, for 1 run of size 1,000 and a rate of 0.1."),
        (1, "Call `set.seed(@L)`, or `default_rng(@)`."),
        (2, "The seed for the test set is @; fit 2 models."),
        (100, "With seed @, draw 100 rows."),
        (100, "With seed @, 100 times, draw a row."),
        (42, "Seed the generator, using @ throughout."),
        (611, "STAT 611: use @ for the training set, and _@_ again."),
        (2024, "Fall 2024. The seed is @."),
        (7, "Set the seed\nto @."),
    ],
)
def test_only_the_seed_is_replaced_in_prose(tmp_path, seed, prose):
    code = create_chunk(f"random.seed({seed})\n# answer: a\nx = draw(100, 1)")
    _, texts = derive(tmp_path, prose.replace("@", str(seed)) + "\n\n" + code)
    assert texts[""] == prose.replace("@L", "@").replace("@", str(PERSONAL_SEED))


def test_seed_that_the_prose_omits_is_stated(tmp_path):
    _, texts = derive(tmp_path, "Draw.\n" + create_chunk("random.seed(5)\n# answer: a\nx = f()"))
    assert texts[""] == f"Draw.\n\nUse the seed **{PERSONAL_SEED}** for `x`."


@pytest.mark.parametrize(
    "block",
    [
        "::: {.solution}\nSECRET\n\n::: {.callout-note}\nSECRET\n:::\nSECRET\n:::",
        "::: solution\nSECRET\n:::",
        '::: {.callout-tip title="Solution" collapse="true"}\nSECRET\n:::',
        "::: {.callout-tip}\n## Answer\nSECRET\n:::",
        '::: {.content-visible when-meta="key"}\nSECRET\n:::',
        "::: {.content-hidden}\nSECRET\n:::",
        "<!-- BEGIN SOLUTION -->\nSECRET\n<!-- END SOLUTION -->",
        "<!--\nSECRET\n-->",
        '<div class="solution">\n<div>SECRET</div>\nSECRET\n</div>',
        "<details>\n<summary>Show the answer</summary>\nSECRET\n</details>",
        "\\begin{solution}\nSECRET\n\\end{solution}",
        "```{solution}\nSECRET\n```",
        "```{r, echo=FALSE}\nSECRET\n```",
        "[SECRET]{.answer}",
        "### Solution\nSECRET\n#### Details\nSECRET\n### Hints",
        "**Solution:** SECRET\n\nSECRET\n\n### Hints",
        "> Answer: SECRET\n\n### Hints",
        "*Solution.* SECRET\n\n### Hints",
    ],
)
def test_solution_blocks_are_removed(tmp_path, block):
    code = create_chunk("# SECRET\n# answer: a\nx = 1")
    _, texts = derive(tmp_path, f"## (a)\nAnswer the question.\n\n{block}\n\nPublic.\n{code}")
    assert "SECRET" not in texts["a"] + texts[""]
    assert texts["a"].startswith("## (a)\n\nAnswer the question.")
    assert texts["a"].endswith("Public.")


def test_labelled_solution_ends_at_the_next_part(tmp_path):
    first, second = create_chunk("# answer: a\n1"), create_chunk("# answer: b\n2")
    text = f"(a) First.\n\n**Solution**\n{first}SECRET\n\n(b) Second.\n{second}"
    _, texts = derive(tmp_path, text)
    assert texts == {"": "", "a": "## (a)\n\n(a) First.", "b": "## (b)\n\n(b) Second."}


def test_sections_follow_the_headings(tmp_path):
    first, second = create_chunk("# answer: a\n1"), create_chunk("# answer: b\n2")
    text = f"# Homework 3 solutions\nIntro.\n## a. Fit {{#fit}}\nOne.\n{first}## Test\n{second}"
    handout, texts = derive(tmp_path, text)
    assert texts == {"": "Intro.", "a": "## a. Fit\n\nOne.", "b": "## Test"}
    assert (handout.title, handout.prompts) == ("Homework 3", {"a": "Fit", "b": "Test"})


def test_computed_numbers_are_omitted_with_a_note(tmp_path):
    code = create_chunk("n = 125\nseed = 3\nrandom.seed(seed)\n# answer: a\nmse = f(n)")
    prose = (
        "Draw `{python} n` rows from `{python} seed`: `{python} mse` is 9.29, or 31.2%, not 9.5."
    )
    handout, texts = derive(tmp_path, f"{prose}\n{code}", answer_values=[9.2937, 0.3121, 125])
    assert texts[""] == f"Draw 125 rows from {PERSONAL_SEED}: … is …, or …, not 9.5."
    assert [note.partition(":1: ")[2] for note in handout.notes[:-1]] == [
        "the handout omits `mse`, which the solution computes.",
        'the handout omits "9.29", which gives away part a.',
        'the handout omits "31.2%", which gives away part a.',
    ]


@pytest.mark.parametrize(
    ("answers", "prose"),
    [
        ([9.2937], "The MSE is <9.29>, <9.3>, <9.2>, <9.2941>, _<9.29>_, <9,29> or about <9>."),
        ([9.2937], "It lies between <9.2> and <9.3>, and its root is <3.05>."),
        ([1.0213, -2.3149], "The line is $y = <1.02> - <2.31>x$."),
        ([0.2143], "The error is <21%>, <21.4\\%> or <.214>, and the accuracy is <0.79>."),
        ([0.000312], "We get <3.1e-04>, or $<3.12 \\times 10^{-4}>$, and p = <0.0003>."),
        ([12345.6], "It costs <12,346>, $<12{,}346>$, <12.3>k or about <12,000>."),
        ([18, 59, 3], "| linear | quadratic | cubic |\n|--|--|--|\n| <18> | <59> | <3> |"),
        ([7], "The number of clusters is <seven>: k = <7>."),
        ([9.2937], "![A test MSE of <9.29>](plots/9.29.png)"),
        ([9.2937], "```\n## [1] <9.293712>\n```"),
        ([9.2937], "Fit it. <The test MSE is 9.29, so the linear model wins.> Plot it."),
        ([3], "- <The best degree is 3.>\n- Use 3 degrees."),
        ([12.49], "The true mean is 12.5."),
        ([0.948, 0.052], "Use a 95% interval, at $\\alpha = 0.05$."),
        ([4.03, 0.7012], "The mean is 4. Train on 70% of the rows."),
        ([2, 10, 5], "Question 2 (10 points). See Section 5, $x^2$ and $\\beta_2$."),
        ([5.3, 6.11], "STAT 611: let $x = 5$."),
    ],
)
def test_answers_are_omitted_at_any_rounding_and_inputs_are_kept(tmp_path, answers, prose):
    code = create_chunk("# answer: a\nf(mean=12.5, rate=0.25, test_size=0.3, degree=3)")
    _, texts = derive(tmp_path, f"{re.sub('[<>]', '', prose)}\n\n{code}", answers)
    assert texts[""] == re.sub("<.*?>", "…", prose)


def test_no_rounding_of_a_random_answer_is_published(tmp_path):
    rng = random.Random(0)
    for _ in range(100):
        value = rng.choice([-1, 1]) * 10 ** rng.uniform(0.1, 4) / rng.choice([1, 10**6])
        prose = f"It is {value:.{rng.randint(3, 12)}{rng.choice('ge')}} here."
        _, texts = derive(tmp_path, f"{prose}\n{create_chunk('# answer: a\nf()')}", [value])
        assert texts[""] in ("It is … here.", "It is -… here."), prose


@pytest.mark.parametrize(
    ("spec", "value", "prose"),
    [
        (NumberSpec(absolute=0.5), 9.2937, "Theory gives <9.6>, not 9.9."),
        (RangeSpec(low=(3.1,), high=(3.8,)), 3.62, "The true median is <3.47>."),
        (ChoiceSpec(options=("linear", "cubic")), 0, "Fit them. <Linear beats cubic here.>"),
        (ChoiceSpec(options=("linear", "cubic")), 0, "<The linear model has a lower error.>"),
        (ChoiceSpec(options=("linear", "cubic")), 0, "Fit a linear model. Is linear the best?"),
        (ChoiceSpec(options=("linear", "cubic")), 0, "Say which is better, linear or cubic."),
    ],
)
def test_whatever_a_part_accepts_is_omitted(tmp_path, spec, value, prose):
    text = f"{re.sub('[<>]', '', prose)}\n{create_chunk('# answer: a\nf()')}"
    assert derive(tmp_path, text, [value], spec)[1][""] == re.sub("<.*?>", "…", prose)


def test_answers_are_omitted_from_titles_headings_and_prompts(tmp_path):
    code = create_chunk("# answer: a, prompt: Confirm 9.29\nf()")
    text = f"---\ntitle: Why 9.29\n---\n## (a) An MSE of 9.29\n{code}"
    handout, texts = derive(tmp_path, text, [9.2937])
    assert (handout.title, handout.prompts) == ("Why …", {"a": "Confirm …"})
    assert texts["a"] == "## (a) An MSE of …\n\nConfirm …"


@pytest.mark.parametrize("label", ["## Next", "(b)", "b.", "**Problem 2.**", "Question 2:"])
def test_discussion_ends_at_the_next_question(tmp_path, label):
    first, second = create_chunk("# answer: a\n1"), create_chunk("# answer: b\n2")
    text = (
        f"(a) First.\n{first}SECRET\n\n### Discussion\n1. SECRET\n\nPart (a) shows a SECRET.\n\n"
        f"{label}\nSecond.\n{second}SECRET\n\n## Conclusions\nSECRET\n## Submitting\nBy Friday."
    )
    handout, texts = derive(tmp_path, text)
    assert texts["a"] == "## (a)\n\n(a) First."
    assert texts["b"].endswith("Second.\n\n## Submitting\nBy Friday.")
    assert ':6: the handout omits "SECRET ### Discussion' in handout.notes[0]


def test_subheading_after_an_answer_is_discussion(tmp_path):
    first, second = create_chunk("# answer: a\n1"), create_chunk("# answer: b\n2")
    text = f"## One (5 points)\n{first}### Why?\nSECRET\n## Two\nText.\n### Task\n{second}"
    handout, texts = derive(tmp_path, text)
    assert texts == {"": "", "a": "## One (5 points)", "b": "## Two\n\nText.\n### Task"}
    assert handout.prompts == {"a": "One", "b": "Two"}


def test_instruction_between_answers_is_kept(tmp_path):
    first, second = create_chunk("# answer: a\n1"), create_chunk("# answer: b\nn")
    text = f"First.\n{first}Now let n be 9.\n{create_chunk('n = 9')}## (b)\nSecond.\n{second}"
    assert derive(tmp_path, text)[1]["a"].endswith("Now let n be 9.")
    assert derive(tmp_path, f"First.\n{first}Second.\n{second}")[1]["b"].endswith("Second.")


def test_labelled_solution_ends_at_a_worded_label(tmp_path):
    first, second = create_chunk("# answer: mse\n1"), create_chunk("# answer: q2\n2")
    text = f"**Problem 1.** One.\n\n**Solution**\n{first}\n**Problem 2.** Two.\n{second}"
    assert derive(tmp_path, text)[1]["q2"] == "## (q2)\n\n**Problem 2.** Two."


def test_public_paragraph_is_published_unchanged(tmp_path):
    text = create_chunk("# answer: a\nf()") + "Check: 9.29. <!-- public -->\n\nSECRET"
    assert derive(tmp_path, text, [9.2937])[1]["a"] == "## (a)\n\nCheck: 9.29."


def test_released_code_has_the_students_seeds(tmp_path):
    code = "random.seed(5)  # The seed is 5.\n# answer: a\nx = f(5)"
    handout, _ = derive(tmp_path, create_chunk(code))
    released = render_text(handout.codes["python"], {"x": 77})
    assert released == "random.seed(77)  # The seed is 77.\n# answer: a\nx = f(5)\n"
