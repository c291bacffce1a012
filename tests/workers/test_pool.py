import os
import time
from pathlib import Path

import pytest

from seedgrade.catalog import Catalog
from seedgrade.courses import ConflictError
from seedgrade.workers.execution import TaskCall, TaskFailedError
from seedgrade.workers.limits import WorkerLimits
from seedgrade.workers.pool import Priority, WorkerPool
from tests.courses.course_fixture import write_quiz
from tests.support.polling import wait_until
from tests.workers import slow_assignment


def grade_answers(loaded_assignment, answers):
    return loaded_assignment.grader.grade(answers)


def wait_for_file(loaded_assignment, directory):
    Path(directory, f"started-{os.getpid()}").touch()
    while not Path(directory, "finish").exists():
        time.sleep(0.01)


def return_or_raise(loaded_assignment, value):
    if isinstance(value, BaseException):
        raise value
    return value


def end_process(loaded_assignment):
    os._exit(1)


class PoolFixture:
    def __init__(self, size, task_cpu_seconds):
        self.pool = WorkerPool(size, WorkerLimits(task_cpu_seconds, 1024))
        self.incidents = []

    def submit(self, loaded_assignment, function, *arguments, priority=Priority.SUBMISSION):
        calls = [TaskCall(function, arguments)]
        return self.pool.submit_calls(loaded_assignment, calls, priority, self.add_incident)[0]

    def add_incident(self, loaded_assignment, message):
        self.incidents.append(message)


@pytest.fixture
def create_pool():
    fixtures = []

    def create_fixture(size=2, task_cpu_seconds=8):
        fixtures.append(PoolFixture(size, task_cpu_seconds))
        return fixtures[-1]

    yield create_fixture
    for fixture in fixtures:
        fixture.pool.close()


@pytest.fixture
def quiz(tmp_path):
    return write_quiz(tmp_path / "quiz").get("quiz")


def load_slow_assignment(directory, misbehaviour):
    slow_assignment.write_slow_assignment(directory, misbehaviour)
    return Catalog(directory).get("slow")


@pytest.mark.parametrize(
    ("misbehaviour", "limit"),
    [(slow_assignment.LOOP, "s of CPU time"), (slow_assignment.ALLOCATE, "MB of memory")],
)
def test_slip_over_a_limit_is_dropped_and_others_are_found(
    create_pool, tmp_path, misbehaviour, limit
):
    pool, slow = create_pool(), load_slow_assignment(tmp_path, misbehaviour)
    answers = {part: 4 * value for part, value in slow.grader.compute_answer_key().items()}
    report = pool.submit(slow, grade_answers, answers).result(120)
    assert report.parts["a"].causes[0].id == "bound=16"
    assert any("bound=2 " in incident and limit in incident for incident in pool.incidents)


@pytest.mark.parametrize("misbehaviour", [slow_assignment.SLEEP, slow_assignment.CRASH])
def test_verdicts_arrive_when_a_diagnosis_hangs_or_crashes(create_pool, tmp_path, misbehaviour):
    pool, slow = create_pool(task_cpu_seconds=2), load_slow_assignment(tmp_path, misbehaviour)
    correct_answer = slow.grader.compute_answer_key()["b"]
    futures = [
        pool.submit(slow, grade_answers, {"a": 1.234 + index, "b": correct_answer})
        for index in range(3)
    ]
    for future in futures:
        parts = future.result(120).parts
        assert (parts["a"].status, parts["b"].status) == ("incorrect", "correct")
    assert pool.incidents


@pytest.mark.parametrize("priority", [Priority.SUBMISSION, Priority.PRACTICE])
def test_one_assignment_cannot_take_every_worker(create_pool, quiz, hw1, tmp_path, priority):
    pool = create_pool(task_cpu_seconds=100)
    blocked = [pool.submit(hw1, wait_for_file, tmp_path, priority=priority) for _ in range(5)]
    wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 2)
    report = pool.submit(quiz, grade_answers, {"a": 222}, priority=priority).result(60)
    assert report.parts["a"].status == "incorrect"
    assert not any(future.done() for future in blocked)
    (tmp_path / "finish").touch()
    assert [future.result(60) for future in blocked] == [None] * 5


def test_practice_checks_cannot_take_every_worker(create_pool, tmp_path):
    pool = create_pool(size=1, task_cpu_seconds=100)
    *others, quiz = [write_quiz(tmp_path / str(key), key).get("quiz") for key in range(4)]
    blocked = [
        pool.submit(assignment, wait_for_file, tmp_path, priority=Priority.PRACTICE)
        for assignment in others
    ]
    assert pool.submit(quiz, return_or_raise, 7).result(60) == 7
    (tmp_path / "finish").touch()
    assert [future.result(60) for future in blocked] == [None] * 3


def test_each_task_in_a_batch_has_its_own_result(create_pool, quiz):
    pool = create_pool(size=1)
    values = [*range(40), ConflictError("No."), SystemExit(), *range(40)]
    futures = [pool.submit(quiz, return_or_raise, value) for value in values]
    crashing = pool.submit(quiz, end_process)
    last = pool.submit(quiz, return_or_raise, "last")
    assert [future.result(60) for future in futures[:40] + futures[42:]] == [*range(40)] * 2
    assert repr(futures[40].exception()) == "ConflictError('No.')"
    assert isinstance(futures[41].exception(), TaskFailedError)
    assert isinstance(crashing.exception(60), TaskFailedError)
    assert last.result(60) == "last"


def append_line(loaded_assignment, path):
    with path.open("a") as file:
        print(os.getpid(), file=file)


def test_setup_call_runs_once_in_each_process(create_pool, quiz, tmp_path):
    pool, path = create_pool(size=1), tmp_path / "calls"
    pool.pool.set_setup_call(quiz.version, TaskCall(append_line, (path,)))
    assert [pool.submit(quiz, return_or_raise, value).result(60) for value in "ab"] == ["a", "b"]
    assert len(path.read_text().split()) == 1
    assert pool.submit(quiz, end_process, priority=Priority.PREPARATION).exception(60)
    assert pool.submit(quiz, return_or_raise, "c").result(60) == "c"
    assert len(set(path.read_text().split())) == 2
