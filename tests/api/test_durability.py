"""Live servers that are killed, lose their database, or share it."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.api.course_client import assert_problem, create_course, list_all_submissions
from tests.support.servers import build_auth_headers

SUBMISSIONS = "/api/v1/courses/stat/assignments/hw1/submissions"


def submit_number(client, token, number):
    headers = build_auth_headers(token) | {"Idempotency-Key": str(number)}
    return client.post(SUBMISSIONS, json={"answers": {"e": number + 0.123456}}, headers=headers)


@pytest.mark.parametrize("stop_method", ["kill", "stop"])
def test_what_was_acknowledged_survives_and_retries_are_stored_once(
    serve, database_url, stop_method
):
    server = serve(SEEDGRADE_DATABASE_URL=database_url, SEEDGRADE_RATE_LIMIT="off")
    client = server.create_client()
    tokens = create_course(client, "stat", [f"s{n}" for n in range(16)], max_attempts=None)
    numbers, acknowledged, enough_acknowledged = itertools.count(100), {}, threading.Event()

    def submit_until_disconnected(token):
        while True:
            number = next(numbers)
            try:
                acknowledged[number] = (
                    submit_number(client, token, number).raise_for_status().json()["id"]
                )
            except httpx.TransportError:
                return token, number
            if len(acknowledged) >= 200:
                enough_acknowledged.set()

    with ThreadPoolExecutor(len(tokens)) as pool:
        interrupted = pool.map(submit_until_disconnected, tokens.values())
        enough_acknowledged.wait(120)
        status = getattr(server, stop_method)()
    assert enough_acknowledged.is_set()
    assert stop_method == "kill" or status == 0

    server.start()
    stored = {int(item["answers"]["e"]): item["id"] for item in list_all_submissions(client)}
    assert acknowledged.items() <= stored.items()
    for token, number in interrupted:
        first, again = submit_number(client, token, number), submit_number(client, token, number)
        assert (first.status_code, first.json()) == (201, again.json())
        acknowledged[number] = first.json()["id"]
    assert sorted(item["id"] for item in list_all_submissions(client)) == sorted(
        acknowledged.values()
    )


def test_it_answers_503_while_the_database_is_down_and_recovers(serve, postgres, postgres_url):
    client = serve(SEEDGRADE_DATABASE_URL=postgres_url).create_client()
    ann = create_course(client, "stat")["ann"]
    assert submit_number(client, ann, 1).status_code == 201
    postgres.stop()
    try:
        check = client.post("/api/v1/assignments/hw1/check", json={"answers": {}})
        me = client.get("/api/v1/me", headers=build_auth_headers(ann))
        for response in (submit_number(client, ann, 2), client.get("/readyz"), me, check):
            assert "database" in assert_problem(response, 503)
            assert response.headers["retry-after"]
        assert client.get("/healthz").is_success
    finally:
        postgres.start()
    assert submit_number(client, ann, 2).status_code == 201
    assert client.get("/readyz").is_success
    assert len(list_all_submissions(client)) == 2


def test_two_replicas_never_exceed_an_attempt_limit(serve, database_url):
    with ThreadPoolExecutor(20) as pool:
        starting = [pool.submit(serve, SEEDGRADE_DATABASE_URL=database_url) for _ in range(2)]
        clients = [server.result().create_client() for server in starting]
        tokens = create_course(clients[0], "stat", [f"s{n}" for n in range(5)], max_attempts=2)
        for token in tokens.values():
            assert submit_number(clients[0], token, 99).json()["attempts_left"]["e"] == 1
            responses = pool.map(
                submit_number, itertools.cycle(clients), [token] * 20, range(100, 120)
            )
            assert sorted(response.status_code for response in responses) == [201] + [409] * 19
    assert len(list_all_submissions(clients[1])) == 2 * len(tokens)
