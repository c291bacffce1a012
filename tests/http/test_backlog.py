import threading

import pytest

from seedgrade.grading.grader import Grader
from seedgrade.http.backlog import Backlog
from seedgrade.http.practice_checks import MAX_INLINE_BYTES
from seedgrade.http.problems import ProblemError
from tests.api.course_client import create_course
from tests.support.servers import build_auth_headers

CHECK = "/api/v1/assignments/hw1/check"


def test_only_new_wrong_answers_need_a_worker(make_app, hw1):
    client = make_app()
    for answers in (hw1.grader.compute_answer_key(), {"e": 1.23}, {"e": 1.23}):
        assert client.post(CHECK, json={"answers": answers}).is_success
    assert "seedgrade_cold_gradings_total 1.0" in client.get("/metrics").text


def test_full_backlog_refuses_and_then_recovers():
    backlog = Backlog(max_pending_tasks=2)
    for _ in range(2):
        with (
            backlog.reserve_slot(),
            backlog.reserve_slot(),
            pytest.raises(ProblemError, match="503"),
        ):
            backlog.reserve_slot().__enter__()


def test_large_answers_are_not_parsed_in_the_server_process(make_app, monkeypatch):
    client, threads, parse_answers = make_app(), set(), Grader.parse_answers
    ann = build_auth_headers(create_course(client, "stat", seeds="personal")["ann"])

    def record_thread(grader, answers):
        threads.add(threading.current_thread().name)
        return parse_answers(grader, answers)

    monkeypatch.setattr(Grader, "parse_answers", record_thread)
    for path in (CHECK, "/api/v1/courses/stat/assignments/hw1/submissions"):
        body = {"answers": {"k": "w" * MAX_INLINE_BYTES}}
        assert client.post(path, json=body, headers=ann).is_success
    assert not threads
