import re
from pathlib import Path

from seedgrade.catalog.compiled.archive import CompiledArchive
from tests.support.compiler import requires_r, write_source

ROOT = Path(__file__).parents[2]


def extract_first_r_block(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.search(r"^```r\n(.*?)^```", text, re.DOTALL | re.MULTILINE)[1]


@requires_r
def test_readme_solution_builds(seedgrade, tmp_path):
    write_source(tmp_path, "hw3.R", extract_first_r_block("README.md"))
    result = seedgrade("build", "hw3.R", "-o", "hw3.zip", "--variants", 30)
    assert (result.returncode, result.stderr) == (0, "")
    assert "30 sets of personal seeds" in result.stdout
    assert result.stdout.endswith("Wrote hw3.zip.\n")


@requires_r
def test_authoring_solution_has_the_documented_slip(seedgrade, tmp_path):
    write_source(tmp_path, "hw3.R", extract_first_r_block("docs/authoring.md"))
    seedgrade("build", "hw3.R", "-o", "hw3.zip", "--max-mutants", 10, "--python", "ignored")
    slips = CompiledArchive((tmp_path / "hw3.zip").read_bytes()).manifest.slips
    assert 'leaving out `type = "response"` in `predict()`' in [slip.summary for slip in slips]


def test_failed_build_prints_one_line_and_keeps_the_earlier_output(seedgrade, tmp_path):
    write_source(tmp_path, "hw3.py", "# answer: a\n1 / 0")
    write_source(tmp_path, "hw3.zip", "earlier")
    result = seedgrade("build", "hw3.py", "-o", "hw3.zip")
    assert result.returncode == 2
    assert result.stderr == "seedgrade: hw3.py:2: ZeroDivisionError: division by zero\n"
    assert (tmp_path / "hw3.zip").read_text() == "earlier"


def test_output_must_be_a_zip(seedgrade, tmp_path):
    source = write_source(tmp_path, "hw3.py", "# answer: a\n1")
    result = seedgrade("build", "hw3.py", "-o", "hw3.py")
    assert (result.returncode, source.read_text()) == (2, "# answer: a\n1")
    assert "must end in .zip" in result.stderr
