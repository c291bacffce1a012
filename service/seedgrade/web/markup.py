"""Renders handout Markdown as HTML with MathML formulas, and highlights R code."""

import re
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer
from pygments.lexers.r import SLexer

_PART_HEADING_PATTERN = re.compile(r"## \(\w+\)(.*)\n?")


@lru_cache(maxsize=4096)
def render_markdown(markdown: str) -> Markup:
    """Render `markdown` as HTML, escaping any raw HTML in it."""
    html = _MARKDOWN.render(markdown)
    # The content security policy forbids style attributes. `tabindex` enables keyboard scrolling.
    html = re.sub(r'(<t[dh]) style="text-align:(\w+)"', r'\1 class="\2"', html)
    html = html.replace("<table>", '<table tabindex="0">')
    return Markup(html.replace('<div class="math block">', '<div class="math block" tabindex="0">'))


def render_part_markdown(markdown: str) -> tuple[Markup, Markup]:
    """Return the HTML title and body of a handout part, which starts with `## (id) Title`."""
    _, title, body = _PART_HEADING_PATTERN.split(markdown, maxsplit=1)
    return Markup(_MARKDOWN.renderInline(title.strip())), render_markdown(body)


def highlight_code(code: str, language: str) -> Markup:
    """Return R or Python `code` as HTML, with an `r-` CSS class on each token."""
    lexer = PythonLexer() if language == "python" else SLexer()
    return Markup(highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="r-")))


def _render_formula(latex: str, options: dict[str, Any]) -> str:
    if not options["display_mode"]:
        return _convert_to_mathml(latex, "inline")
    # MathML does not wrap, so split side-by-side formulas to let them wrap on narrow screens.
    formulas = latex.split(r"\qquad")
    if re.search(r"\\(begin|left)", latex) or any(
        formula.count("{") != formula.count("}") for formula in formulas
    ):
        formulas = [latex]
    return "".join(_convert_to_mathml(formula, "block") for formula in formulas if formula.strip())


def _convert_to_mathml(latex: str, display: str) -> str:
    try:
        element = convert_to_element(latex, display=display)
    except Exception:  # latex2mathml's errors share no base class. Show the LaTeX source.
        return str(Markup("<code>{}</code>").format(latex))
    # latex2mathml's `convert` would also unescape the "<" in \text{a<b}, creating a tag.
    mathml = tostring(element, encoding="unicode").replace("&amp;#x", "&#x")
    # Mark function names for CSS padding; browsers render "n log n" without spaces.
    return re.sub(r"<mi>(?=[a-z]{2,}<)", '<mi class="function">', mathml)


_MARKDOWN = MarkdownIt("js-default", {"typographer": True}).disable("replacements")
_MARKDOWN.use(dollarmath_plugin, renderer=_render_formula, allow_space=False, double_inline=True)
