"""Ways of printing, and of printing too much, that could be taken for another answer."""

import pytest

from seedgrade.bulk.importers.class_file import read_class
from tests.support.documents import MODELS, build_cell, build_page

TEST_MSE = dict(zip(MODELS, ["9.29", "9.58", "9.65"], strict=True))
COUNTS = dict(zip(MODELS, ["19", "71", "10"], strict=True))
REPLICATION_LOOP = "for (run in 1:100) {\n  errors[run, ] <- colMeans((y - fitted)^2)\n}\n"


def format_vector(*values):
    return "   linear quadratic     cubic\n" + " ".join(f"{value:>9}" for value in values)


EARLIER_PARTS = {
    "d": build_cell("mse", "[1] 9.29 9.58 9.65"),
    "g": build_cell("wins", format_vector(28, 65, 7)),
}


def read_part(reader, part_id, content):
    sections = dict(sorted((EARLIER_PARTS | {part_id: content}).items()))
    return reader.read("hw1.html", build_page(**sections)).parts[part_id]


@pytest.mark.parametrize(
    "content",
    [
        build_cell("err_c\nerr_l\nerr_q", "[1] 9.65\n[1] 9.29\n[1] 9.58"),
        build_cell("show()", "Linear MSE: 9.29Quadratic MSE: 9.58Cubic MSE: 9.65"),
        build_cell(
            "show()", "MSE (degree = 3): 9.65\nMSE (degree = 1): 9.29\nMSE (degree=2): 9.58"
        ),
        "<table><tr><td>Cubic<td>9.65<tr><td>Linear<td>9.29<tr><td>Quadratic<td>9.58</table>",
    ],
)
def test_labelled_errors(reader, content):
    assert read_part(reader, "d", content).answer == TEST_MSE


@pytest.mark.parametrize(
    "content",
    [
        build_cell("table(best)", "best\n C  L  Q \n10 19 71 "),
        build_cell("show()", "\n".join(f"{m} (sigma = 2): {n}" for m, n in COUNTS.items())),
        build_cell("show()", "\n".join(f"{m} won {n} of 100 runs" for m, n in COUNTS.items())),
        build_cell("wins", "[1] 19 71 10") + "<p>Linear won 19, quadratic 71 and cubic 10.</p>",
        EARLIER_PARTS["g"] + build_cell("new_wins", format_vector(19, 71, 10)),
    ],
)
def test_counts(reader, content):
    assert read_part(reader, "i", content).answer == COUNTS


def test_counts_may_recur_in_a_required_part_but_not_in_a_checkpoint(reader):
    assert read_part(reader, "i", EARLIER_PARTS["g"]).answer["linear"] == "28"
    assert read_part(reader, "h", EARLIER_PARTS["g"]).answer is None


@pytest.mark.parametrize(
    ("part_id", "content"),
    [
        ("e", build_cell("lowest_mse", "[1] 9.29") + "<p>The optimum is the noise variance.</p>"),
        ("e", "<p>The optimum is the noise variance, 9. My best MSE was 9.29.</p>"),
        ("f", build_cell("test_mse", format_vector(9.29, 9.58, 9.65))),
        ("f", build_cell(REPLICATION_LOOP + "last_run", format_vector(9.21, 9.06, 9.07))),
        ("f", build_cell("errors[1, ]", format_vector(9.44, 9.19, 9.35))),
        ("f", "<table><tr><td>9.44<td>9.19<td>9.35" + "<tr><td>9.22<td>9.33<td>9.67" * 5),
    ],
)
def test_an_earlier_answer_or_a_single_replication_is_left_to_a_person(reader, part_id, content):
    part = read_part(reader, part_id, content)
    assert part.answer is None
    assert part.ambiguity


def test_means_after_a_loop_are_read(reader):
    cell = build_cell(REPLICATION_LOOP + "x <- colMeans(errors)\nx", format_vector(9.31, 9.3, 9.51))
    assert read_part(reader, "f", cell).answer["cubic"] == "9.51"


def test_a_stray_printout_in_few_documents_adds_no_part_to_the_total(hw1):
    preview = build_page(d=EARLIER_PARTS["d"], f=build_cell("dim(errors)", "[1] 100   3"))
    plain = build_page(d=EARLIER_PARTS["d"], f=build_cell("plot(errors)"))
    documents = [("ann.html", preview), ("bob.html", plain), ("cat.html", plain)]
    assert read_class(hw1, documents).parts == ["d"]
    assert read_class(hw1, documents[:1]).parts == ["d", "f"]


def test_a_wrapped_heading_in_a_pdf_names_one_part(reader, new_page):
    page = new_page(offline=True)
    page.set_content(
        "<h2>g. Counts</h2><p>Count how often each of the three models has the lowest error.</p>"
        "<h2>i. Halve the noise, and then repeat the work of part<br>f. Report the counts</h2>"
        "<p>Use a new test set, which has as many rows as the test set had before.</p>"
        f"<pre>{format_vector(19, 71, 10)}</pre>"
    )
    assert reader.read("hw1.pdf", page.pdf()).answers == {"i": COUNTS}
