"""A course from start to end, over HTTP, on each database."""

import base64
import csv
import io

import pytest

from tests.api.course_client import (
    ADMIN_HEADERS,
    assert_problem,
    create_course,
    list_all_submissions,
)
from tests.support.servers import build_auth_headers

COURSE_PATH = "/api/v1/courses/stat"
OFFERING_PATH = f"{COURSE_PATH}/assignments/hw1"
CORRECT_D = {"d": [9.29378, 9.58316, 9.64819]}


@pytest.fixture
def client(make_app, database_url):
    client = make_app(database_url=database_url)
    client.headers.update(ADMIN_HEADERS)
    return client


def submit_answers(client, token, answers, **headers):
    return client.post(
        f"{OFFERING_PATH}/submissions",
        json={"answers": answers},
        headers=build_auth_headers(token) | headers,
    )


def get_scores(client):
    return {
        item["student"]: item["score"]
        for item in client.get(f"{OFFERING_PATH}/grades").json()["grades"]
    }


def upload_file(client, path, text, **params):
    return client.post(path, files={"file": ("file.csv", text)}, params=params)


def test_attempts_retries_and_history(client):
    tokens = create_course(client, "stat", max_attempts=2)
    first = submit_answers(client, tokens["ann"], CORRECT_D, **{"Idempotency-Key": "one"})
    assert (first.status_code, first.json()["score"]) == (201, 3)
    assert (
        submit_answers(client, tokens["ann"], CORRECT_D, **{"Idempotency-Key": "one"}).json()
        == first.json()
    )
    assert (
        submit_answers(client, tokens["ann"], {"d": [1.23456] * 3}).json()["attempts_left"]["d"]
        == 0
    )
    assert_problem(submit_answers(client, tokens["ann"], {"d": [4, 5, 6]}), 409)
    assert get_scores(client) == {"ann": 3, "bob": None}

    submit_answers(client, tokens["bob"], CORRECT_D)
    page = client.get(f"{OFFERING_PATH}/submissions?limit=2").json()
    rest = client.get(f"{OFFERING_PATH}/submissions", params={"cursor": page["next"]}).json()
    assert [item["student"] for item in page["items"] + rest["items"]] == ["ann", "ann", "bob"]
    assert (page["items"][0], rest["next"]) == (first.json(), None)
    own = client.get(
        f"{OFFERING_PATH}/submissions", headers=build_auth_headers(tokens["bob"])
    ).json()
    assert [item["student"] for item in own["items"]] == ["bob"]


def test_personal_seeds_and_release(client, hw1):
    tokens = create_course(client, "stat", seeds="personal")
    ann, bob = (
        client.get(OFFERING_PATH, headers=build_auth_headers(token)).json()
        for token in tokens.values()
    )
    assert ann["seeds"].keys() == {"train", "test", "replication"}
    assert ann["seeds"] != bob["seeds"]
    assert str(ann["seeds"]["train"]) in ann["handout"]["markdown"]
    key = hw1.grader.compute_answer_key(ann["seeds"])
    assert submit_answers(client, tokens["ann"], key).json()["score"] == 12
    assert submit_answers(client, tokens["bob"], key).json()["score"] == 0
    assert [
        (f["student"], f["classmate"]) for f in client.get(f"{OFFERING_PATH}/flags").json()
    ] == [("bob", "ann")]

    assert_problem(
        client.get(f"{OFFERING_PATH}/solution", headers=build_auth_headers(tokens["ann"])), 403
    )
    client.put(f"{OFFERING_PATH}/release")
    assert (
        client.get(f"{OFFERING_PATH}/solution", headers=build_auth_headers(tokens["ann"])).json()[
            "key"
        ]
        == key
    )
    assert_problem(submit_answers(client, tokens["bob"], CORRECT_D), 409)


def test_deadlines_marks_overrides_and_the_audit_trail(client):
    name = "cs/ann é"
    token = create_course(client, "stat", [name], due="2020-02-01 23:59")[name]
    assert client.get(OFFERING_PATH).json()["offering"]["due"] == "2020-02-01T23:59:00-05:00"
    assert_problem(submit_answers(client, token, CORRECT_D), 409)
    client.put(OFFERING_PATH, json={"seeds": "shared", "due": "2999-01-01"})
    client.put(f"{OFFERING_PATH}/extensions/{name}", json={"days": 2}).raise_for_status()
    assert (
        client.get(OFFERING_PATH, headers=build_auth_headers(token))
        .json()["offering"]["due"]
        .startswith("2999-01-03")
    )

    submit_answers(client, token, CORRECT_D | {"k": "More noise favours the line."})
    (prose_answer,) = client.get(f"{OFFERING_PATH}/marks").json()
    assert prose_answer["rubric"]
    mark = {"part": "k", "points": 1.5, "comment": "Good.", "number": prose_answer["number"]}
    assert client.put(f"{OFFERING_PATH}/marks/{name}", json=mark).json()["score"] == 4.5
    assert (
        client.put(f"{OFFERING_PATH}/overrides/{name}", json={"part": "e", "points": 1}).json()[
            "score"
        ]
        == 5.5
    )
    assert client.get(f"{OFFERING_PATH}/regrade").json()["changes"] == []
    assert client.post(f"{OFFERING_PATH}/regrade").json()["applied"]
    assert client.delete(f"{OFFERING_PATH}/overrides/{name}?part=e").json()["score"] == 4.5
    audit_entries = client.get(f"{COURSE_PATH}/audit", params={"student": name}).json()["items"]
    assert [entry["action"] for entry in audit_entries] == [
        "override",
        "override",
        "mark",
        "extend",
        "enrol",
    ]


def test_reissuing_and_removing_end_access(client):
    tokens = create_course(client, "stat")
    new = client.post(f"{COURSE_PATH}/tokens/ann").json()
    assert new["link"] == f"http://testserver/signin#{new['token']}"
    assert (
        client.get("/api/v1/me", headers=build_auth_headers(new["token"])).json()["course"]
        == "stat"
    )
    client.delete(f"{COURSE_PATH}/members/bob")
    for token in tokens.values():
        assert_problem(submit_answers(client, token, CORRECT_D), 401)


def test_files_in_and_gradebooks_out(client):
    create_course(client, "stat", [])
    added = upload_file(client, f"{COURSE_PATH}/roster", "id,name\n00429,=Ann\n00430,Bob\n").json()[
        "students"
    ]
    assert [(item["id"], bool(item["token"])) for item in added] == [
        ("00429", True),
        ("00430", True),
    ]

    text = "student;MSE\n00429;8,972\n430;8,972\n"
    checked = upload_file(client, f"{OFFERING_PATH}/bulk/check", text, map="MSE=e").json()
    assert [(item["student"], item["score"]) for item in checked["results"]] == [("00429", 1)]
    assert "00430" in checked["problems"][0]["message"]
    assert list_all_submissions(client) == []
    for _ in range(2):
        recorded = upload_file(
            client, f"{OFFERING_PATH}/bulk/record", text, map="MSE=e", format="csv"
        )
        assert recorded.headers["seedgrade-problems"] == "1"
    assert len(list_all_submissions(client)) == 1

    sheet = client.get(f"{OFFERING_PATH}/grades?format=csv").content.decode("utf-8-sig")
    rows = [(r["student"], r["name"], r["score"]) for r in csv.DictReader(io.StringIO(sheet))]
    assert rows == [("00429", "'=Ann", "1.0"), ("00430", "Bob", "")]
    assert client.get(f"{OFFERING_PATH}/grades?format=xlsx").content.startswith(b"PK")

    export = "student,Homework 1\n00429,\n00430,\n"
    filled = upload_file(client, f"{OFFERING_PATH}/gradebook", export, out_of=28)
    assert "00429,2" in filled.text
    gradebook = upload_file(
        client, f"{OFFERING_PATH}/gradebook", export, out_of=28, format="json"
    ).json()
    assert base64.b64decode(gradebook["data"]) == filled.content
    assert "00429" in assert_problem(
        upload_file(client, f"{OFFERING_PATH}/gradebook", "student,hw1\n00430,\n", out_of=14), 409
    )


def test_bad_requests_name_their_cause(client):
    create_course(client, "stat")
    for body, cause in [
        ({}, "seeds"),
        ({"seeds": "mine"}, "'shared', 'personal' or 'student'"),
        ({"seeds": "shared", "max_attempt": 3}, "max_attempt: There is no such field"),
        ({"seeds": "shared", "max_attempts": True}, "max_attempts"),
        ({"seeds": "shared", "max_attempts": 0}, "attempts"),
        ({"seeds": "shared", "due": "Friday"}, "not a time"),
        ({"seeds": "shared", "points": {"z": 1}}, "no part 'z'"),
        ([], "JSON object"),
    ]:
        assert cause in assert_problem(client.put(OFFERING_PATH, json=body), 422)
    assert "line 1" in assert_problem(client.put(OFFERING_PATH, content="{"), 400)
    assert "nested" in assert_problem(client.put(OFFERING_PATH, content="[" * 99 + "]" * 99), 422)
    assert "time zone" in assert_problem(
        client.put(COURSE_PATH, json={"title": "T", "timezone": "Mars"}), 422
    )
    assert "cursor" in assert_problem(client.get(f"{OFFERING_PATH}/submissions?cursor=x"), 422)
    assert "curl -F" in assert_problem(
        client.post(f"{OFFERING_PATH}/bulk/check", content="student,e"), 422
    )
    assert "file.csv" in assert_problem(
        upload_file(client, f"{OFFERING_PATH}/bulk/check", b"\0\1\2"), 422
    )
    assert "no course" in assert_problem(client.get("/api/v1/courses/none/assignments"), 404)


def test_json_needs_no_content_type_and_null_lifts_the_limit(client):
    create_course(client, "stat")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    body = '{"seeds": "shared", "max_attempts": null}'
    assert client.put(OFFERING_PATH, content=body, headers=form).json()["max_attempts"] is None
    assert client.put(OFFERING_PATH, content='{"seeds": "shared"}').json()["max_attempts"] == 10
