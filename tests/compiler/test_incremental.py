"""An incremental run must give what running the whole mutant gives."""

import pytest

from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.execution.runs import run_script
from tests.support.compiler import open_solution, requires_r, write_source

R_SOURCE = """
    rm(list = ls())
    seed_a <- 1
    shift <- function(x) x + offset
    offset <- 2
    set.seed(seed_a)
    x <- rnorm(12, sd = 2)
    count <- 0
    tick <- function() count <<- count + 1
    plot(x)
    # answer: a
    mean(shift(x))
    offset <- 2
    for (i in 1:3) { tick(); x[i] <- x[i] * get("offset") }
    draw <- function(n) { set.seed(4); runif(n) }
    u <- draw(5)
    v <- draw(5)
    attach(list(weight = 3))
    # answer: b
    c(sum(x) + count * weight, sum(u, v), rexp(1))
    rm(x)
    # answer: c
    length(ls()) * sd(u)
    """
PYTHON_SOURCE = """
    import random
    import numpy as np

    class Scaler:
        factor = 1
        def fit(self, x):
            self.factor = np.std(x) + offset

    offset = 2
    rng = np.random.default_rng(3)
    x = rng.normal(0, 2, 12)
    scaler = Scaler()
    steps = [scaler]
    steps[0].fit(x)
    # answer: a
    scaler.factor
    history = []
    def record(n):
        global offset
        offset += 1
        history.append(rng.uniform(size=n).sum())
    for i in range(3):
        record(i + 1)
    x -= offset
    np.random.seed(4)
    random.seed(5)
    # answer: b
    sum(history), x.mean(), np.random.rand() + random.random()
    del x
    # answer: c
    offset *= rng.random()
    """


def run_whole(worker, script, mutant):
    try:
        return run_script(worker, script, script.seeds, edits=mutant.edits).answers
    except BuildError:
        return None


@pytest.mark.parametrize(
    ("name", "source"),
    [pytest.param("hw.R", R_SOURCE, marks=requires_r), ("hw.py", PYTHON_SOURCE)],
    ids=["r", "python"],
)
def test_every_mutant_gives_what_its_whole_script_gives(tmp_path, name, source):
    with open_solution(write_source(tmp_path, name, source)) as solution:
        script, baseline = solution.script, solution.baseline
        assert baseline.is_incremental

        def run_incrementally(worker, mutant):
            codes = script.render_statements(script.seeds, mutant.edits)
            return baseline.run_changed(worker, codes).answers

        actual = list(solution.pool.map_tasks(run_incrementally, solution.mutants))
        expected = list(
            solution.pool.map_tasks(lambda w, m: run_whole(w, script, m), solution.mutants)
        )
    compared = [
        (mutant.summary, solution.answers | answers, whole)
        for mutant, answers, whole in zip(solution.mutants, actual, expected, strict=True)
        if whole is not None
    ]
    assert len(compared) > 80
    assert [summary for summary, answers, whole in compared if answers != whole] == []


def test_statements_that_a_change_cannot_affect_are_skipped(tmp_path):
    source = """
        import random
        scale = 2
        random.seed(1)
        # answer: a
        random.random() * scale
        # answer: b
        random.random()
        # answer: c
        sign = scale > 0
        # answer: d
        int(sign)
        """
    with open_solution(write_source(tmp_path, "hw.py", source)) as solution:
        codes = [code.replace("scale = 2", "scale = 3") for code in solution.baseline.codes]
        run = solution.pool.run_task(lambda worker: solution.baseline.run_changed(worker, codes))
    assert list(run.answers) == ["a", "c"]


def test_state_in_a_file_turns_incremental_execution_off(tmp_path):
    source = """
        import pathlib, random
        random.seed(1)
        pathlib.Path("draw.txt").write_text(str(random.random()))
        # answer: a
        float(pathlib.Path("draw.txt").read_text())
        """
    with open_solution(write_source(tmp_path, "hw.py", source)) as solution:
        assert not solution.baseline.is_incremental
        codes = solution.script.render_statements(dict.fromkeys(solution.script.seeds, 9))
        run = solution.pool.run_task(lambda worker: solution.baseline.run_changed(worker, codes))
    assert run.answers["a"] != solution.answers["a"]
    assert not (tmp_path / "draw.txt").exists()


@pytest.mark.parametrize(
    ("name", "source", "failures"),
    [
        pytest.param("hw.R", "x <- 1", ["repeat {}", "quit()"], marks=requires_r),
        ("hw.py", "x = 1", ["while True: pass", "import os; os._exit(1)"]),
    ],
    ids=["r", "python"],
)
def test_worker_recovers_from_an_endless_loop_and_an_exit(tmp_path, name, source, failures):
    path = write_source(tmp_path, name, f"{source}\n# answer: a\nx + 1")
    with open_solution(path) as solution:
        baseline = solution.baseline
        runs = solution.pool.map_tasks(
            lambda worker, code: baseline.run_changed(worker, [code, baseline.codes[1]]),
            [*failures, "x = 5"],
        )
        assert [run.answers and run.answers["a"].columns for run in runs] == [{}, {}, [[6]]]
