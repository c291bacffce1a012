import random
import re
import sys
import venv

import pytest

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.models import render_text
from seedgrade.compiler.summary import format_summary
from seedgrade.errors import UserError
from tests.support.compiler import build_sources, requires_r, write_source

SOURCE = """
    # %% [markdown]
    # Use the seed 12.

    # %%
    import random
    random.seed(12)
    x = random.gauss(0, 1)
    noise = random.gauss(0, 3)
    y = random.gauss(x + noise, 1)
    # answer: a
    x + noise + y
    best = 7
    # answer: b
    best
    """


def list_keys(archive):
    return [archive.read_variant(i).answer_keys for i in range(len(archive.manifest.seed_sets))]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source"), "hw.py", SOURCE)


@pytest.fixture(scope="module")
def result(source):
    return build_sources(source, variant_count=3, max_mutant_count=1000)


def test_build_is_reproducible_on_any_number_of_workers(source, result):
    rebuilt = build_sources(source, variant_count=3, max_mutant_count=1000, job_count=2)
    assert rebuilt.archive.content == result.archive.content


def test_larger_pool_extends_the_smaller_one(source, result):
    seed_sets = build_sources(source, variant_count=5).archive.manifest.seed_sets
    assert seed_sets[:4] == result.archive.manifest.seed_sets
    assert len({seeds["x"] for seeds in seed_sets}) == 6


def test_only_independent_draws_give_a_route(result):
    routes = result.archive.manifest.routes
    assert [route.description for route in routes] == [
        "Python",
        "Python, with `noise` drawn before `x`",
    ]
    assert all(
        keys["python"]["a"] != keys["python/swap-1"]["a"] for keys in list_keys(result.archive)
    )


def test_slips_do_not_quote_a_hard_coded_answer(result):
    manifest = result.archive.manifest
    assert len(manifest.slips) > 20
    assert not [slip for slip in manifest.slips if re.search(r"best=7", slip.summary + slip.advice)]


def test_every_variant_has_its_own_slip_results(result):
    results = [result.archive.read_variant(index).slip_results["python"] for index in range(4)]
    assert len({str(variant_results[0].values) for variant_results in results}) == 4


def test_summary_names_parts_slips_and_guesses(result):
    summary = format_summary(result)
    assert re.search(r"a  1 point, number\n +\d+ slips; at three digits, \d+ can be told", summary)
    assert "Seeds: x = 12; 3 sets of personal seeds." in summary
    assert "b: the answer does not depend on the seeds." in summary


def test_budget_skips_slow_statements_with_a_note(tmp_path):
    path = write_source(tmp_path, "hw.py", "n = 20000\n# answer: a\nsum(range(n)) / 2")
    result = build_sources(path, max_mutant_count=5, budget_seconds=0)
    assert not result.archive.manifest.slips
    assert "5 less likely mutants" in result.notes[-1]


def test_seeds_without_a_key_are_replaced(tmp_path):
    source = "import random\nrandom.seed(1)\n# answer: a\n1 / random.choice([1.5, 2.5, 0])"
    result = build_sources(write_source(tmp_path, "hw.py", source), variant_count=8)
    assert len(list_keys(result.archive)) == 9
    assert "gave no usable key" in result.notes[-1]


def test_data_files_are_served_only_when_given(tmp_path):
    (tmp_path / "data").mkdir()
    served = write_source(tmp_path / "data", "x.txt", "1.5")
    write_source(tmp_path, "private.txt", "2")
    (tmp_path / "code").mkdir()
    source = '# answer: a\nfloat(open("x.txt").read()) * int(open("../private.txt").read())'
    result = build_sources(write_source(tmp_path / "code", "hw.py", source), data_files=(served,))
    assert result.archive.manifest.data_files == ("x.txt",)
    assert result.archive.read_data_file("x.txt") == b"1.5"
    assert list_keys(result.archive) == [{"python": {"a": (3.0,)}}]
    assert "uses ../private.txt, which students can't download" in result.notes[-1]


def test_python_figure_is_drawn_on_each_variant(tmp_path):
    source = """
        import random
        import matplotlib.pyplot as plt
        random.seed(1)
        # answer: a, kind: figure, rubric: [A line]
        plt.plot([0, random.random()])
        plt.show()
        """
    archive = build_sources(write_source(tmp_path, "hw.py", source), variant_count=2).archive
    assert len({archive.read_figure(index, "a") for index in range(3)} - {None}) == 3


@requires_r
def test_sources_are_routes_with_their_own_seeds_and_aligned_labels(tmp_path):
    r_source = "#' Use seed 5.\nset.seed(5)\n# answer: a\nc(`(Intercept)` = runif(1), x = 2)"
    python_source = """
        import random
        random.seed(6)
        # answer: a
        fit = {"x": 2.0, "const": random.random()}
        """
    paths = write_source(tmp_path, "hw.R", r_source), write_source(tmp_path, "hw.py", python_source)
    archive = build_sources(*paths).archive
    manifest = archive.manifest
    assert manifest.seed_sets == ({"seed": 5, "python_fit": 6},)
    assert render_text(manifest.introduction, manifest.seed_sets[0]) == (
        "Use seed 5.\n\nIn Python, use the seed **6** for `python_fit`."
    )
    assert list_keys(archive) == [
        {"r": {"a": pytest.approx((0.2002145, 2))}, "python": {"a": pytest.approx((0.79334, 2))}}
    ]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import absent_package\n# answer: a\n1", ":1: the Python module absent_package is not"),
        ("x = 1\nif x:\n    y = 2\n    1 / 0\n# answer: a\nx", ":4: ZeroDivisionError"),
        ("import random\n# answer: a\nrandom.random()", ":2: part a changes from run to run"),
        ("import random\n# answer: a\nrandom.random() < 0.8", ":2: part a changes from run"),
        ("import time\n# answer: a\ntime.perf_counter_ns()", ":2: part a changes from run"),
        ("# answer: a\nfloat('nan')", ":1: part a gives a missing or infinite value"),
        ("# answer: a\n'cubic'", ":1: part a gives 'cubic'; list the choices"),
        ("# answer: a, options: [x, y]\n'z'", ":1: part a gives 'z', which is not among x, y"),
        ("# answer: a\nobject()", ":1: part a gives an object of type object"),
        ("# answer: a\n[0.5] * 500", ":1: part a gives 500 values; the limit is 400"),
        ("# answer: a, labels: [x, y]\n1.5", ":1: part a has 2 labels for 1 value"),
        ("# answer: a, kind: matrix\n1.5", ":1: part a has kind: matrix, but its value is of"),
        ("# answer: a, kind: range\n1.5", ":1: part a is the same on every run"),
    ],
)
def test_python_errors_give_the_file_the_line_and_the_cause(tmp_path, code, message):
    with pytest.raises(UserError, match=rf"hw\.py{message}"):
        build_sources(write_source(tmp_path, "hw.py", code))


@requires_r
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("library(absent)", ":4: the R package absent is not installed; run install.packages"),
        ('x <- 1\nread.csv("absent.csv")', ":5: cannot open the connection.*'absent.csv'"),
        ("x <- runif(1)", ":5: part a changes from run to run"),
    ],
)
def test_r_errors_give_the_file_the_line_and_the_cause(tmp_path, code, message):
    path = write_source(tmp_path, "hw.Rmd", f"Prose.\n\n```{{r}}\n{code}\n# answer: a\nx\n```\n")
    with pytest.raises(UserError, match=rf"hw\.Rmd{message}"):
        build_sources(path)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        pytest.param(
            "".join(f"# answer: a{i}\n1\n" for i in range(100)), "101 answers", id="parts"
        ),
        pytest.param("".join(f"seed({i})\n" for i in range(101)), "101 different", id="seeds"),
        pytest.param("# %% [markdown]\n" + "# Some words\n" * 50_000, "its prose", id="prose"),
        pytest.param("+".join("1" * 900), "nested too deeply", id="expression"),
        pytest.param("# answer: b, options: " + "[" * 2000, "nested too deeply", id="comment"),
        pytest.param("# answer: b, prompt: " + "x" * 2001, "at most 2000 char", id="prompt"),
    ],
)
def test_source_over_a_limit_is_refused_before_it_runs(tmp_path, code, message):
    path = write_source(tmp_path, "hw.py", f"1 / 0\n{code}\n# %%\n# answer: a\n1")
    with pytest.raises(UserError, match=message) as error:
        build_sources(path)
    assert len(str(error.value)) < len(str(path)) + 200


def test_data_that_cannot_fit_in_the_zip_is_refused(source, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 1000)
    path = tmp_path / "noise.bin"
    path.write_bytes(random.Random(0).randbytes(1001))
    with pytest.raises(UserError, match="when compressed"):
        build_sources(source, data_files=(path,))


def test_solution_can_print_any_character_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    path = write_source(tmp_path, "hw.py", '# answer: a\nprint(f"σ = {3 / 2}")')
    assert list_keys(build_sources(path).archive) == [{"python": {"a": (1.5,)}}]


def test_sources_must_compute_the_same_parts(source, tmp_path):
    other = write_source(tmp_path, "other.py", "# answer: a\n1.5")
    with pytest.raises(
        UserError, match=r"other\.py: it does not compute part b, which hw\.py does"
    ):
        build_sources(source, other)


def test_variants_need_a_seed(tmp_path):
    with pytest.raises(UserError, match="--variants needs a literal seed"):
        build_sources(write_source(tmp_path, "hw.py", "# answer: a\n1.5"), variant_count=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assignment_id": "home work"}, "assignment's id"),
        ({"variant_count": 501}, "--variants must be from 1 to 500"),
        ({"max_mutant_count": 10_001}, "--max-mutants must be at most 10,000"),
        ({"python": "absent-python"}, "--python must be a Python interpreter"),
    ],
)
def test_unusable_options_are_rejected(source, options, message):
    with pytest.raises(UserError, match=message):
        build_sources(source, **options)


@pytest.mark.parametrize(("name", "text"), [("copy.txt", SOURCE), ("hw.html", "<p>7</p>")])
def test_solution_is_never_served_as_data(source, tmp_path, name, text):
    with pytest.raises(UserError, match="this is a solution or its output"):
        build_sources(source, data_files=(write_source(tmp_path, name, text),))


@requires_r
def test_answer_copied_into_later_code_reaches_no_student(tmp_path):
    source = """
        ---
        params:
          expected: 0.266
        ---
        ## (a)
        Use seed 1. A check: `r params$expected`.
        ```{r}
        set.seed(1)
        # answer: a
        x <- runif(1)
        ```
        ## (b)
        Multiply 0.2655 by a further draw.
        ```{r}
        weight <- 0.2655
        # answer: b
        weight * runif(1)
        ```
        """
    path = write_source(tmp_path, "hw.Rmd", source)
    manifest = build_sources(path, variant_count=2, max_mutant_count=100).archive.manifest
    assert manifest.slips
    assert "0.26" not in manifest.model_dump_json(include={"introduction", "parts", "slips"})


def test_python_option_selects_the_interpreter(tmp_path):
    venv.create(tmp_path / "environment", symlinks=sys.platform != "win32")
    (python,) = (tmp_path / "environment").glob("[bS]*/python" + ".exe" * (sys.platform == "win32"))
    path = write_source(tmp_path, "hw.py", "import numpy\n# answer: a\n1.5")
    with pytest.raises(UserError, match=r"module numpy is not installed for .*environment"):
        build_sources(path, python=str(python))
