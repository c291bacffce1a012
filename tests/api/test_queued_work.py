"""Live servers that are killed or stopped while submissions wait for a worker."""

import json
import socket
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from http.client import HTTPResponse

import pytest

from seedgrade.store import pending_submissions
from seedgrade.store.database import Database
from tests.api.course_client import ADMIN_HEADERS, create_course, list_all_submissions
from tests.support.polling import wait_until
from tests.support.servers import build_auth_headers

OFFERING = "/api/v1/courses/stat/assignments/hw1"
SOURCE = '''
import os
import time

from reference import Assignment, Normal, Number

homework = Assignment("Blocked", seeds={"sample": 1})


@homework.data(seed="sample")
def sample(stream):
    while os.path.exists(os.environ["BLOCK_FILE"]):
        time.sleep(0.05)
    (x,) = stream.in_any_order(x=Normal(5))
    return x


@homework.part("a", Number())
def largest(sample):
    """The largest draw."""
    return sample.max()
'''


@pytest.fixture
def settings(tmp_path, database_url):
    """Replace hw1 with an assignment whose solution doesn't return while BLOCK_FILE exists."""
    directory = tmp_path / "assignments/hw1"
    directory.mkdir(parents=True)
    (directory / "assignment.py").write_text(SOURCE)
    (directory / "handout.md").write_text("Use the seed {{ seeds.sample }}.\n")
    return {
        "SEEDGRADE_DATABASE_URL": database_url,
        "SEEDGRADE_ASSIGNMENTS": directory.parent,
        "SEEDGRADE_GRADING_SECONDS": 100,
        "BLOCK_FILE": tmp_path / "block",
    }


def build_body(index):
    return {"answers": {"a": 100.001234 + index}}


def send_without_waiting(server, token, index):
    body = json.dumps(build_body(index))
    connection = socket.create_connection(("127.0.0.1", server.port))
    connection.sendall(
        f"POST {OFFERING}/submissions HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {token}\r\nIdempotency-Key: {index}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    return connection


def wait_until_pending(settings, count):
    with closing(Database(settings["SEEDGRADE_DATABASE_URL"])) as database, database.read() as db:
        wait_until(lambda: pending_submissions.count_rows(db, "stat", "hw1")[0] == count, 120)


def test_kill_across_a_deadline_loses_nothing(serve, settings):
    is_sqlite = settings["SEEDGRADE_DATABASE_URL"].startswith("sqlite")
    servers = [serve(**settings) for _ in range(1 if is_sqlite else 2)]
    client = servers[-1].create_client()
    tokens = create_course(client, "stat", [f"s{n}" for n in range(50)], max_attempts=None)
    senders = list(tokens.values()) * 4
    settings["BLOCK_FILE"].touch()
    with ExitStack() as connections:
        for index, token in enumerate(senders):
            server = servers[index % 3 % len(servers)]
            connections.enter_context(send_without_waiting(server, token, index))
            if (index + 1) % len(tokens) == 0:
                wait_until_pending(settings, index + 1)
        servers[0].kill()
    settings["BLOCK_FILE"].unlink()
    policy = {"seeds": "shared", "max_attempts": None, "due": datetime.now(UTC).isoformat()}
    if is_sqlite:
        servers[0].start()
    client.put(OFFERING, json=policy, headers=ADMIN_HEADERS).raise_for_status()

    wait_until_pending(settings, 0)
    stored = list_all_submissions(client)
    assert len(stored) == len(senders)
    by_index = {round(item["answers"]["a"] - 100): item for item in stored}
    for index, item in by_index.items():
        assert (item["student"], item["number"]) == (f"s{index % 50}", index // 50 + 1)
        assert (item["parts"]["a"]["status"], item["late_penalty"]) == ("incorrect", 0)
    for key, status_code in [("7", 201), ("new", 409)]:
        headers = build_auth_headers(senders[7]) | {"Idempotency-Key": key}
        response = client.post(f"{OFFERING}/submissions", json=build_body(7), headers=headers)
        assert response.status_code == status_code
        assert status_code == 409 or response.json() == by_index[7]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_sigterm_answers_503_and_the_next_start_grades(serve, settings):
    server = serve(**settings)
    client = server.create_client()
    ann = create_course(client, "stat")["ann"]
    settings["BLOCK_FILE"].touch()
    with send_without_waiting(server, ann, 1) as connection:
        wait_until_pending(settings, 1)
        assert server.stop() == 0
        with HTTPResponse(connection) as response:
            response.begin()
            assert (response.status, json.load(response)["status"]) == (503, 503)
    assert all(json.loads(line) for line in server.log.splitlines())
    assert "Traceback" not in server.log
    settings["BLOCK_FILE"].unlink()
    server.start()
    wait_until(lambda: list_all_submissions(client))
