"""Each stated limit, from just over it, on a live server whose memory is capped."""

import contextlib
import io
import json
import resource
import socket
import zipfile

import pytest

from seedgrade.api.dependencies import MAX_UPLOAD_COUNT
from seedgrade.bulk.importers.sources import MAX_FILE_BYTES, MAX_TOTAL_BYTES
from seedgrade.bulk.importers.tables.reader import MAX_COLUMNS
from seedgrade.courses.domain.deadlines import MAX_DAYS
from seedgrade.courses.domain.policy import MAX_ATTEMPTS, MAX_POINTS
from seedgrade.courses.membership.validation import MAX_ENROLMENT_SIZE
from seedgrade.courses.pagination import MAX_PAGE_SIZE
from seedgrade.courses.validation import MAX_COMMENT_LENGTH, MAX_NAME_LENGTH
from seedgrade.grading.parsing.answers import MAX_PROSE_LENGTH
from seedgrade.grading.parsing.submission_json import MAX_BYTES, MAX_DEPTH, MAX_VALUES
from tests.api.course_client import assert_problem, create_course

COURSE_PATH = "/api/v1/courses/stat"
OFFERING_PATH = f"{COURSE_PATH}/assignments/hw1"
CHECK, SUBMIT = "/api/v1/assignments/hw1/check", f"{OFFERING_PATH}/submissions"
MEMORY_LIMIT_BYTES, TIMEOUT_SECONDS = 768 * 2**20, 60
LONG_NAME = "n" * (MAX_NAME_LENGTH + 1)


@pytest.fixture(scope="module")
def tokens(server):
    if not hasattr(resource, "prlimit"):
        pytest.skip("Only Linux can cap another process's memory")
    resource.prlimit(
        server.process.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES)
    )
    yield create_course(
        server.create_client(), "stat", [f"s{n}" for n in range(20)], seeds="personal"
    )
    assert "Traceback" not in server.log


@pytest.fixture
def send_request(server, tokens):
    """Each test has a student of its own, whose rate limit is fresh."""
    student = next(iter(tokens))
    tokens[student] = token = tokens.pop(student)

    def request(method, path, headers=(), **body):
        client = server.create_client(token if path == SUBMIT else server.admin_token)
        return client.request(method, path, headers=headers, timeout=TIMEOUT_SECONDS, **body)

    yield request
    assert request("GET", "/readyz").is_success


def build_nested_body(depth):
    return '{"answers": {"e": ' + "[" * (depth - 2) + "1" + "]" * (depth - 2) + "}}"


def build_body_with_values(count):
    return json.dumps({"answers": {"e": [1] * (count - 2)}})


def build_body_of_size(size):
    return '{"answers": {}}'.ljust(size)


@pytest.mark.parametrize("path", [CHECK, SUBMIT])
@pytest.mark.parametrize(
    ("body", "limit", "status", "cause"),
    [
        (build_body_of_size, MAX_BYTES, 413, "1 MiB"),
        (build_nested_body, MAX_DEPTH, 422, f"{MAX_DEPTH} levels"),
        (build_body_with_values, MAX_VALUES, 413, f"{MAX_VALUES:,} values"),
    ],
)
def test_a_submission_is_taken_at_a_limit_and_refused_over_it(
    send_request, path, body, limit, status, cause
):
    assert send_request("POST", path, content=body(limit)).is_success
    assert cause in assert_problem(send_request("POST", path, content=body(limit + 1)), status)


def test_prose_over_its_limit_is_invalid_but_kept(send_request):
    for length, status in ((MAX_PROSE_LENGTH + 1, "invalid"), (MAX_PROSE_LENGTH, "pending")):
        stored = send_request("POST", SUBMIT, json={"answers": {"k": "w" * length}}).json()
        assert (stored["parts"]["k"]["status"], len(stored["answers"]["k"])) == (status, length)


@pytest.mark.parametrize(
    "answers",
    [
        lambda: {f"part {n}": n for n in range(MAX_VALUES - 2)},
        lambda: {"d": {f"label {n}": n for n in range(MAX_VALUES - 3)}},
        lambda: {"g": [{"best": f"m{n}", "Freq": n} for n in range(MAX_VALUES // 3 - 2)]},
        lambda: {"f": [[n + 0.5, 2.5, 3.5] for n in range(MAX_VALUES // 4 - 2)]},
        lambda: dict.fromkeys("abcdefghij", "1 " * 49_000),
        lambda: dict.fromkeys("abcdefghij", "(" * 99_000),
        lambda: {"d": "linear=" * 100_000},
    ],
)
def test_maximal_submissions_are_graded(send_request, answers):
    assert send_request("POST", SUBMIT, json={"answers": answers()}).status_code == 201


@pytest.mark.parametrize(
    ("method", "path", "body", "cause"),
    [
        ("PUT", f"/api/v1/courses/{'c' * 101}", {"title": "T", "timezone": "UTC"}, 100),
        ("PUT", COURSE_PATH, {"title": LONG_NAME, "timezone": "UTC"}, MAX_NAME_LENGTH),
        ("POST", f"{COURSE_PATH}/students", {"students": [{"id": LONG_NAME}]}, MAX_NAME_LENGTH),
        (
            "POST",
            f"{COURSE_PATH}/students",
            {"students": [{"id": "a", "name": LONG_NAME}]},
            MAX_NAME_LENGTH,
        ),
        (
            "PUT",
            OFFERING_PATH,
            {"seeds": "personal", "max_attempts": MAX_ATTEMPTS + 1},
            MAX_ATTEMPTS,
        ),
        (
            "PUT",
            OFFERING_PATH,
            {"seeds": "personal", "part_attempts": {"d": MAX_ATTEMPTS + 1}},
            MAX_ATTEMPTS,
        ),
        ("PUT", OFFERING_PATH, {"seeds": "personal", "points": {"d": MAX_POINTS + 1}}, MAX_POINTS),
        ("PUT", OFFERING_PATH, {"seeds": "personal", "due": "9000-01-01"}, 8999),
        ("PUT", f"{OFFERING_PATH}/extensions/s0", {"days": MAX_DAYS + 1}, MAX_DAYS),
        (
            "PUT",
            f"{OFFERING_PATH}/overrides/s0",
            {"points": 1, "reason": "r" * (MAX_COMMENT_LENGTH + 1)},
            MAX_COMMENT_LENGTH,
        ),
        ("GET", f"{SUBMIT}?limit={MAX_PAGE_SIZE + 1}", None, MAX_PAGE_SIZE),
    ],
)
def test_staff_are_told_the_limit_that_they_passed(send_request, method, path, body, cause):
    assert str(cause) in assert_problem(send_request(method, path, json=body), 422).replace(",", "")


def test_a_long_idempotency_key_is_refused(send_request):
    response = send_request("POST", SUBMIT, {"Idempotency-Key": LONG_NAME}, json={"answers": {}})
    assert str(MAX_NAME_LENGTH) in assert_problem(response, 422)


def build_zip_bomb():
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("class.csv", "w") as member,
    ):
        for _ in range(MAX_TOTAL_BYTES // 2**20 + 1):
            member.write(b"0" * 2**20)
    return [("class.zip", buffer.getvalue())]


@pytest.mark.parametrize(
    ("path", "files", "cause"),
    [
        (f"{OFFERING_PATH}/bulk/check", lambda: [("big.csv", bytes(MAX_FILE_BYTES))], "100 MiB"),
        (
            f"{OFFERING_PATH}/bulk/check",
            lambda: [("s0.json", b"{}")] * (MAX_UPLOAD_COUNT + 1),
            "1000",
        ),
        (
            f"{OFFERING_PATH}/bulk/check",
            lambda: [("wide.csv", b"student" + b",e" * MAX_COLUMNS)],
            "2,000",
        ),
        (f"{OFFERING_PATH}/bulk/check", build_zip_bomb, "MB|MiB"),
        (
            f"{COURSE_PATH}/roster",
            lambda: [
                ("all.csv", "id\n" + "\n".join(f"p{n}" for n in range(MAX_ENROLMENT_SIZE + 1)))
            ],
            f"{MAX_ENROLMENT_SIZE:,}",
        ),
    ],
)
def test_an_upload_over_a_limit_is_refused(send_request, path, files, cause):
    response = send_request("POST", path, files=[("file", file) for file in files()])
    assert response.status_code in (400, 413, 422), response.text
    assert any(word in response.json()["detail"] for word in cause.split("|"))


@pytest.mark.parametrize("start", [b"GET /", b"GET /healthz HTTP/1.1\r\nCookie: "])
def test_a_request_whose_head_never_ends_is_dropped(server, send_request, start):
    sent = 0
    with (
        socket.create_connection(("127.0.0.1", server.port), TIMEOUT_SECONDS) as connection,
        contextlib.suppress(ConnectionError),
    ):
        connection.sendall(start)
        while sent < 64:
            connection.sendall(b"x" * 2**20)
            sent += 1
    assert sent < 64
