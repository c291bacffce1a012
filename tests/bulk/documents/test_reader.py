"""Answers are chosen by heading, name and plausibility, and never by the answer key."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedgrade.bulk.documents import DocumentError, DocumentReader, NoHeadingError
from seedgrade.bulk.documents.sections import match_heading
from tests.support.documents import build_cell, build_page

TEST_MSE = build_cell("mse", "[1] 9.293776 9.583155 9.648192")


def read_part(reader, part_id, content):
    return reader.read("hw1.html", build_page(**{"d": TEST_MSE} | {part_id: content})).parts[
        part_id
    ]


def test_a_comment_in_a_table_row_is_ignored(reader):
    table = (
        "<table><thead><tr><!-- generated --><th>linear<th>quadratic<th>cubic</thead>"
        "<tr><td>9.29</td><!-- x --><td>9.58<td>9.65</table>"
    )
    assert "9.58" in str(read_part(reader, "d", table).answer)


@pytest.mark.parametrize(
    "heading",
    ["d. Predictive performance", "(d)", "Problem 1d", "1.4 d. Test", "Part D", "D) Test", "d",
     "1(d) Test", "Question 1.d: Test", "Part d Test error", "d – Test", "Problem 1, part (d)"],
)  # fmt: skip
def test_headings_that_name_a_part(heading):
    assert match_heading(heading, list("abcdefghijk")) == "d"


@pytest.mark.parametrize(
    "heading",
    ["A simulation", "Problem 1: A regression model", "K nearest neighbours", "F-test",
     "1.2 A plot",     "e.g. this", "I used R", "Compared with (d)", "f(x) is known"],
)  # fmt: skip
def test_headings_that_name_no_part(heading):
    assert match_heading(heading, list("abcdefghijk")) is None


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("x\ny", "[1] 0.3216562\n[1] 8.972119"),
        ("x\ny", "[1] 9.293776\n[1] 8.972119"),
        ("show()", "Best model: 9.293776\nTrue f: 8.972119\nDifference: 0.32"),
        ("x\nround(x, 2)", "[1] 8.972119\n[1] 8.97"),
        ("head(test, 2)\nx", "     x    y\n1 0.31 9.12\n2 1.20 0.25\n[1] 8.972119"),
        ("x", "Warning in f(x): 9.5 rows dropped\n[1] 8.972119"),
    ],
)
def test_extra_output_is_passed_over(reader, code, output):
    assert read_part(reader, "e", build_cell(code, output)).answer == "8.972119"


@pytest.mark.parametrize("values", [("8.972119", "9.05"), ("9.05", "8.972119"), ("9.11", "9.05")])
def test_plausible_rivals_are_left_to_a_person_even_if_one_is_right(reader, values):
    part = read_part(reader, "e", build_cell("x\ny", "[1] {}\n[1] {}".format(*values)))
    assert part.answer is None
    assert part.ambiguity
    assert tuple(candidate.answer for candidate in part.candidates) == values


def test_a_named_wrong_answer_is_not_replaced_by_an_unnamed_right_one(reader):
    part = read_part(reader, "e", build_cell("show()", "Optimal MSE: 9.05\nOther: 8.972119"))
    assert part.answer == "9.05"


def test_a_constant_answer_is_not_recognized_by_its_value(reader):
    part = read_part(reader, "a", build_cell("x\ny", "[1] 0.8\n[1] 800"))
    assert len(part.candidates) == 2


@pytest.mark.parametrize(
    ("part_id", "code", "output"),
    [
        ("e", "min(mse) - optimum", "[1] 0.3216562"),
        ("e", "x", "[1] 9.293776"),
        ("d", "train_mse", "[1] 11.29 11.22 11.19"),
        ("d", "x", "linear 9.29\ncubic 9.65"),
        ("d", "sort(x)", "[1] 9.29 9.58 9.65"),
        ("f", "apply(errors, 2, median)", "linear quadratic cubic\n  9.19      9.18  9.34"),
        ("f", "head(x, 10)", "linear quadratic cubic\n" + "  9.19      9.18  9.34\n" * 10),
        ("d", "x", "model metric value\nlinear rmse 3.05\nquadratic rmse 3.10\ncubic rmse 3.11"),
        ("g", "x", "In 100 runs linear won 28 and 65 went to 2, leaving 7"),
        ("g", "counts", "linear quadratic cubic\n    28        65    17"),
    ],
)
def test_another_quantity_is_not_taken_for_the_answer(reader, part_id, code, output):
    part = read_part(reader, part_id, build_cell(code, output))
    assert part.answer is None
    assert part.ambiguity


@pytest.mark.parametrize(
    "build_step",
    [
        lambda label, value: f"<h3>{label} model</h3>" + build_cell("mse", f"[1] {value}"),
        lambda label, value: f"<p>Now the {label}:</p>" + build_cell("show()", f"MSE: {value}"),
        lambda label, value: build_cell(f"# {label}\nmse", f"[1] {value}"),
        lambda label, value: build_cell(f"mse <- score(fit_{label})\nmse", f"[1] {value}"),
    ],
)
def test_bare_numbers_take_their_labels_from_captions_and_code(reader, build_step):
    values = {"cubic": "9.65", "linear": "9.29", "quadratic": "9.58"}
    assert (
        read_part(
            reader, "d", "".join(map(build_step, values, values.values(), strict=True))
        ).answer
        == values
    )


def test_unlabelled_counts_offer_both_orders(reader):
    part = read_part(reader, "g", build_cell("counts", "[1]  7 28 65"))
    assert [candidate.describe_values() for candidate in part.candidates] == [
        "in the handout's order: linear 7, quadratic 28, cubic 65",
        "in alphabetical order: linear 28, quadratic 65, cubic 7",
    ]


def test_an_answer_in_a_sentence_is_read_if_nothing_was_printed(reader):
    assert (
        read_part(reader, "e", "<p>Use 10,000 rows. The optimal MSE is 8.97.</p>").answer == "8.97"
    )
    assert read_part(reader, "e", "<p>I got 8.97 against 9.11, I think.</p>").ambiguity


def test_a_section_with_no_numbers_is_missing_and_not_ambiguous(reader):
    part = read_part(reader, "f", "<p>Repeat 100 times.</p>" + build_cell("plot(errors)"))
    assert (part.answer, part.ambiguity, part.code) == (None, "", "plot(errors)")


def test_prose_leaves_out_the_question_and_may_be_in_comments(reader):
    def build_callout(content):
        return f'<p>Why?</p><div class="callout"><div class="callout-body">{content}</div></div>'

    assert read_part(reader, "k", build_callout("<p>Variance.</p>")).answer == "Variance."
    assert read_part(reader, "k", build_callout(build_cell("# Variance."))).answer == "Variance."
    assert read_part(reader, "k", build_callout("<p>Add solution here</p>")).answer is None


def test_sub_items_and_a_second_problem_do_not_take_a_part(reader):
    counts = build_cell("x", "linear quadratic cubic\n    19        71    10")
    page = build_page(
        d=TEST_MSE + "<h3>i. Plot</h3>" + build_cell("x"),
        e=build_cell("x", "8.97"),
        g=counts,
        i=counts + "<h1>Problem 2</h1><h2>d. Other</h2>" + counts,
    )
    answers = reader.read("hw1.html", page).answers
    assert (answers["d"]["linear"], answers["i"]["linear"]) == ("9.293776", "19")


def test_two_problems_with_the_same_letters_are_ambiguous(reader):
    problem = f"<h2>(d)</h2>{TEST_MSE}<h2>(e)</h2>{build_cell('x', '[1] 8.97')}"
    content = reader.read("hw1.html", (problem * 2).encode())
    assert (content.answers, list(content.ambiguous)) == ({}, ["d", "e"])


@pytest.mark.parametrize(
    "body",
    ['<ol type="a" start="5"><li>Optimum</li></ol>' + build_cell("x", "[1] 8.97"),
     "<p><strong>Part e.</strong> Optimum</p>" + build_cell("x", "[1] 8.97"),
     build_cell("# (e) Optimum ----\nx", "[1] 8.97")],
)  # fmt: skip
def test_lists_paragraphs_and_comments_serve_as_headings(reader, body):
    content = reader.read("hw1.html", body.encode())
    assert content.answers == {"e": "8.97"}
    assert content.notes == ["No heading was found for parts d, f, g, i, j and k."]


def test_a_paragraph_serves_as_one_missing_heading(reader):
    optimum = "<p><b>(e)</b></p>" + build_cell("x", "[1] 8.97")
    page = build_page(**dict.fromkeys("abcfghijk", "") | {"d": TEST_MSE + optimum})
    assert list(reader.read("hw1.html", page).answers) == ["d", "e"]


def test_a_document_without_headings_is_refused(reader):
    with pytest.raises(NoHeadingError, match="No heading names a part"):
        reader.read("hw1.html", TEST_MSE.encode())


@pytest.mark.parametrize(
    ("part_id", "content", "expected"),
    [
        ("g", build_cell("degrees[which.min(mse)]", "[1] 5"), "5"),
        ("g", build_cell("which.min(mse)", "degree_5 \n       2 "), "5"),
        ("g", build_cell("which.min(mse)", "[1] 1"), None),
        ("g", build_cell("show()", "Best degree: 15"), "15"),
        ("h", "<p>Answer: inference.</p><p>The board does not need a prediction.</p>", "inference"),
        ("h", "<p>It is not prediction, so it must be the other one.</p>", None),
    ],
)
def test_choices(catalog, part_id, content, expected):
    page = build_page(a=build_cell("x", "[1] 1.03 1.94"), **{part_id: content})
    part = DocumentReader(catalog.get("overfitting")).read("a.html", page).parts[part_id]
    assert part.answer == expected
    assert bool(part.candidates) == (expected is None)


FRAGMENTS = [
    *[
        "[1] 9.29\n",
        "linear",
        " quadratic ",
        "cubic",
        "\n",
        " 9.58",
        " 28",
        ": ",
        "NA",
        "$x\n",
        "[]",
    ],
    *[
        "{'a': {}}",
        "{'linear': [1, 2], 'cubic': None}",
        "[[1, 2], [3]]",
        "[{'a': 1}, 2]",
        "|",
        ", ",
    ],
    *[
        "  degree  mse\n1      1 9.29\n2      2 9.58\n",
        "[None, None, None]",
        "['a', 'b', 'c']",
        "[[]]",
    ],
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), st.sampled_from("bdefg"))
def test_any_output_is_read_or_left_to_a_person(hw1, reader, output, part_id):
    try:
        content = reader.read("hw1.html", build_page(**{part_id: build_cell("f(x)", output)}))
    except DocumentError:
        assert not output.strip()
    else:
        assert not hw1.grader.parse_answers(content.answers).invalid
        assert all(each.describe_values() for each in content.parts[part_id].candidates)
