import pytest
from fastapi.testclient import TestClient

from seedgrade.rate_limit import RateLimiter, RateLimitError
from tests.api.course_client import assert_problem, create_course
from tests.support.servers import build_auth_headers

CHECK = "/api/v1/assignments/hw1/check"
SUBMIT = "/api/v1/courses/stat/assignments/hw1/submissions"
BODY = {"answers": {"a": 0.8}}


def test_a_minutes_worth_may_be_spent_at_once_and_refills_evenly():
    now = 0
    limiter = RateLimiter(6, "checks", lambda: now)
    for _ in range(6):
        limiter.consume_tokens("hall")
    for now, retry_after in ((0, 10), (7.5, 3)):  # noqa: B007
        with pytest.raises(RateLimitError) as error_info:
            limiter.consume_tokens("hall")
        assert error_info.value.retry_after_seconds == retry_after
    limiter.consume_tokens("elsewhere")
    now = 10.001
    limiter.consume_tokens("hall")


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr("seedgrade.http.app_state.MAX_CHECKS_PER_MINUTE", 1)
    monkeypatch.setattr("seedgrade.http.app_state.MAX_SUBMISSIONS_PER_MINUTE", 1)


def test_checks_are_limited_by_address_and_submissions_by_student(make_app, low_limits):
    client = make_app()
    assert client.post(CHECK, json=BODY).is_success
    assert "1 checks a minute" in assert_problem(client.post(CHECK, json=BODY), 429)
    assert TestClient(client.app, client=("other", 1)).post(CHECK, json=BODY).is_success
    for token in create_course(client, "stat").values():
        assert client.post(SUBMIT, json=BODY, headers=build_auth_headers(token)).is_success
        assert_problem(client.post(SUBMIT, json=BODY, headers=build_auth_headers(token)), 429)


def test_an_oversized_upload_can_be_replaced_at_once(make_app):
    client = make_app()
    ann = build_auth_headers(create_course(client, "stat", seeds="personal")["ann"])
    path = "/api/v1/courses/stat/assignments/hw1/files?part=a_code"
    oversized = {"file": ("a.R", b"#" * (30 * 2**20 + 1))}
    assert "30 MB" in assert_problem(client.post(path, files=oversized, headers=ann), 422)
    assert client.post(path, files={"file": ("a.R", b"x <- 1")}, headers=ann).is_success


def test_off_lifts_both(make_app, low_limits):
    client = make_app(rate_limit="off")
    assert all(client.post(CHECK, json=BODY).is_success for _ in range(3))
    ann = build_auth_headers(create_course(client, "stat")["ann"])
    assert all(client.post(SUBMIT, json=BODY, headers=ann).is_success for _ in range(3))


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_counts_as_many_even_if_it_is_not_json(make_app, monkeypatch, chunked):
    monkeypatch.setattr("seedgrade.http.app_state.MAX_CHECKS_PER_MINUTE", 10)
    monkeypatch.setattr("seedgrade.http.app_state.MAX_SUBMISSIONS_PER_MINUTE", 10)
    client, invalid_body = make_app(), b"?" * 500_000
    ann = build_auth_headers(create_course(client, "stat", seeds="personal")["ann"])
    for path in (CHECK, SUBMIT):
        assert_problem(
            client.post(
                path, content=iter([invalid_body]) if chunked else invalid_body, headers=ann
            ),
            400,
        )
        assert_problem(client.post(path, json=BODY, headers=ann), 429)


@pytest.mark.parametrize(
    ("token", "rate_limit", "status"),
    [("8 or so!", "on", 429), ("8 or so!", "off", 200), ("long-enough-not-to-guess", "on", 200)],
)
def test_a_short_admin_token_is_slow_to_guess(make_app, monkeypatch, token, rate_limit, status):
    monkeypatch.setattr("seedgrade.courses.membership.accounts.MAX_GUESSES_PER_MINUTE", 2)
    client, admin = make_app(admin_token=token, rate_limit=rate_limit), build_auth_headers(token)
    client.put("/api/v1/courses/stat", json={"title": "S", "timezone": "UTC"}, headers=admin)
    roster = {"students": [{"id": "ann"}]}
    (ann,) = client.post("/api/v1/courses/stat/students", json=roster, headers=admin).json()[
        "students"
    ]
    for _ in range(3):
        assert_problem(client.get("/api/v1/me", headers=build_auth_headers("sg" + "0" * 40)), 401)
        assert client.get("/api/v1/me", headers=admin).is_success

    assert_problem(client.get("/api/v1/me", headers=build_auth_headers("password")), 401)
    assert_problem(client.post(SUBMIT, json=BODY, headers=build_auth_headers("letmein1")), 401)
    response = client.get("/api/v1/me", headers=admin)
    assert (response.status_code, "Retry-After" in response.headers) == (status, status == 429)
    assert client.post(SUBMIT, json=BODY, headers=admin).status_code == max(status, 403)
    assert client.get("/api/v1/me", headers=build_auth_headers(ann["token"])).is_success
