"""Rendering of handout Markdown."""

from seedgrade.web.markup import render_markdown, render_part_markdown


def test_formulas_become_mathml_but_prices_and_code_do_not():
    html = render_markdown("Fit $y_i * x_i$ to `d$x + d$y`, for $5 or $6.")
    assert html.count("<math") == 1
    assert "<code>d$x + d$y</code>, for $5 or $6." in html


def test_raw_html_is_escaped():
    html = render_markdown(r"<script>1</script> $\text{<script>}$ [a](javascript:1)")
    assert "<script" not in html
    assert "href" not in html


def test_invalid_formula_is_shown_as_source():
    assert "<code>x^</code>" in render_markdown("So $x^$ it is.")


def test_side_by_side_formulas_are_split_unless_grouped():
    assert render_markdown(r"$$a = 1, \qquad b = 2$$").count("<math") == 2
    assert render_markdown(r"$$\left( a \qquad b \right)$$").count("<math") == 1
    assert render_markdown(r"$$\frac{a \qquad b}{2}$$").count("<math") == 1


def test_table_has_no_inline_style():
    html = render_markdown("| a | b |\n|--:|:-:|\n| 1 | 2 |")
    assert '<td class="right">1</td>' in html
    assert "style" not in html


def test_part_title_is_optional():
    assert render_part_markdown("## (a) The *data*\n\nDraw.") == (
        "The <em>data</em>",
        "<p>Draw.</p>\n",
    )
    assert render_part_markdown("## (a)\n\nDraw.") == ("", "<p>Draw.</p>\n")
