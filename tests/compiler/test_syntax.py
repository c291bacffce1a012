import pytest

from seedgrade.compiler.syntax.python_parser import parse_python
from seedgrade.compiler.syntax.tree import SourceSyntaxError
from tests.support.compiler import create_parser, create_pool, requires_r, write_source


@pytest.fixture(scope="module")
def parse_r(tmp_path_factory):
    with create_pool(write_source(tmp_path_factory.mktemp("r"), "hw.R", "")) as pool:
        yield create_parser(pool, "r")


def list_nodes(tree, kind):
    return [node.text for node in tree.walk() if node.kind == kind and node is not tree]


@requires_r
@pytest.mark.parametrize(
    ("code", "kind", "expected"),
    [
        ('σ <- "é😀"\t;\ty = f(σ, b = 2L)', "argument", ["σ", "b = 2L"]),
        (
            "x[, 1]; y[[i]][-j, , drop = FALSE]",
            "argument",
            ["", "1", "i", "-j", "", "drop = FALSE"],
        ),
        ("a %>% f(b) |> g()", "pipe", ["a %>% f(b) |> g()", "a %>% f(b)"]),
        ("\\(x, n = 2) x^n", "parameter", ["x", "n = 2"]),
        ("for (i in 1:3) { a; b # c\n}", "name", ["a", "b"]),
        ("lm(y ~ x)$coef; o@slot", "member", ["lm(y ~ x)$coef", "o@slot"]),
        ("1 -> x; y <<- 2; dt[, z := 3]", "assign", ["1 -> x", "y <<- 2"]),
        ('switch(k, a = , "b" = 1, NULL)', "argument", ["k", "a =", '"b" = 1', "NULL"]),
        ("c(T, NA, Inf, 1e-3, 0x1F)", "number", ["1e-3", "0x1F"]),
        (f'f("{"long " * 300}", 1)', "number", ["1"]),
        ("# only a comment", "name", []),
    ],
)
def test_r_nodes_span_their_source_text(parse_r, code, kind, expected):
    assert list_nodes(parse_r(code), kind) == expected


@requires_r
def test_r_syntax_error_has_its_line(parse_r):
    with pytest.raises(SourceSyntaxError, match=r"unexpected '\)'") as caught:
        parse_r("x <- 1\ny <- (2))\n")
    assert caught.value.line == 2


@pytest.mark.parametrize(
    ("code", "kind", "expected"),
    [
        ('σ = "é😀"; y = f(σ, b=(2))', "argument", ["σ", "b=(2)"]),
        ("x = ((a + b)) * f((c))", "group", ["((a + b))", "(a + b)", "(c)"]),
        ("y = (\n  a  # remark\n).b", "group", ["(\n  a  # remark\n)"]),
        ("m[1:, (i)]", "argument", ["1:", "(i)"]),
        ("sum(v for v in x)", "loop", ["(v for v in x)"]),
        ("@cache\ndef f(a, *, b=1): pass", "function", ["@cache\ndef f(a, *, b=1): pass"]),
        ("with a as b:\n    c = 1\n    d = 2", "assign", ["c = 1", "d = 2"]),
    ],
)
def test_python_nodes_span_their_source_text(code, kind, expected):
    assert list_nodes(parse_python(code), kind) == expected
