"""Builds assignments from source text, and runs sources as a student would."""

import json
import shutil
import textwrap
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from seedgrade.compiler.build import build_assignment
from seedgrade.compiler.execution.environment import create_worker_config
from seedgrade.compiler.execution.pool import InterpreterPool
from seedgrade.compiler.options import BuildOptions
from seedgrade.compiler.script import create_script
from seedgrade.compiler.solution import load_solution
from seedgrade.compiler.sources.documents import read_document
from seedgrade.compiler.syntax.python_parser import parse_python
from seedgrade.compiler.syntax.r_parser import parse_r

EXAMPLES = Path(__file__).parents[2] / "examples"

requires_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def write_source(directory, name, text):
    path = directory / name
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def build_sources(*paths, **options):
    """Build with one worker, and with no mutants unless `max_mutant_count` is given."""
    defaults = {"assignment_id": "homework", "job_count": 1, "max_mutant_count": 0}
    return build_assignment(BuildOptions(sources=paths, **defaults | options))


def create_python_script(path, earlier_seeds=None):
    """Instrument a Python source without running it."""
    return create_script("python", read_document(path), parse_python, earlier_seeds or {})


def create_pool(path, data_files=()):
    return InterpreterPool(create_worker_config(read_document(path), data_files, None), 1)


def create_parser(pool, language):
    def get_parse_data(code):
        return json.loads(pool.run_task(lambda w: w.send_request("parse", 600, code=code)))

    return parse_python if language == "python" else partial(parse_r, get_parse_data=get_parse_data)


@contextmanager
def open_solution(path):
    document = read_document(path)
    with create_pool(path) as pool:
        yield load_solution(document.language, document, pool, {})
