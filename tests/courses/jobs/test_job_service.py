import threading
from dataclasses import dataclass

import pytest

from seedgrade.courses import ConflictError, NotFoundError
from seedgrade.courses.jobs.grade_jobs import RegradeRequest, regrade_job
from seedgrade.courses.jobs.job_types import JobRun, define_job
from seedgrade.store.database import UnavailableError
from tests.courses.course_fixture import ADMIN, write_quiz
from tests.support.polling import wait_until

may_finish = threading.Event()


@dataclass
class Upload:
    data: bytes


@define_job("test-reverse", "Reversing")
def reverse_job(run: JobRun, arguments: Upload) -> bytes:
    while not may_finish.wait(0.01):
        run.report_progress(1, 3)
    if not arguments.data:
        raise ValueError("a secret")
    return arguments.data[::-1]


def start_reversing(quiz, data):
    return quiz.services.jobs.start_job(quiz.staff, "stats", "quiz", reverse_job, Upload(data))


def test_job_reports_progress_and_survives_a_restart(quiz):
    may_finish.clear()
    job = start_reversing(quiz, b"\xff\x00a")
    assert start_reversing(quiz, b"\xff\x00a").id == job.id
    wait_until(lambda: quiz.services.jobs.get_job(ADMIN, "stats", job.id).total)
    (running,) = quiz.services.jobs.list_unfinished_jobs(ADMIN, "stats", "quiz")
    assert (running.title, running.state, running.done) == ("Reversing", "running", 1)
    old_threads = [thread for thread in threading.enumerate() if thread.name == "test-reverse"]
    quiz.restart(quiz.services.catalog)
    for thread in old_threads:
        thread.join(60)
    may_finish.set()
    quiz.services.start_serving()
    assert quiz.services.jobs.wait_for_result(ADMIN, "stats", job.id, reverse_job) == b"a\x00\xff"
    assert quiz.services.jobs.list_unfinished_jobs(ADMIN, "stats", "quiz") == []


def test_regrade_job_returns_its_result_or_its_error(quiz, tmp_path):
    quiz.submit("ann", a=222)
    quiz.restart(write_quiz(tmp_path / "assignments", key=222))

    def run_regrade(request):
        return quiz.services.jobs.run_job(quiz.staff, "stats", "quiz", regrade_job, request)

    assert run_regrade(RegradeRequest(apply=False)) == quiz.preview_regrade()
    with pytest.raises(ConflictError, match="since the preview"):
        run_regrade(RegradeRequest(apply=True, version="older"))
    assert run_regrade(RegradeRequest(apply=True)).applied
    assert quiz.get_grade("ann").score == 2
    assert {entry.actor for entry in quiz.list_audit_entries("regrade")} == {"prof"}


def test_job_is_private_to_its_course_and_hides_an_internal_error(quiz):
    may_finish.set()
    job = start_reversing(quiz, b"")
    with pytest.raises(UnavailableError, match=f"^This failed.*{job.id}.$"):
        quiz.services.jobs.wait_for_result(ADMIN, "stats", job.id, reverse_job)
    quiz.services.courses.save_course(ADMIN, "other", "Other", "UTC")
    with pytest.raises(NotFoundError):
        quiz.services.jobs.get_job(ADMIN, "other", job.id)
