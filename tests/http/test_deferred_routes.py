"""Endpoints that are installed after start-up behave as if they had always been there."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.servers import ADMIN_TOKEN, build_auth_headers


@pytest.mark.parametrize(
    ("method", "path", "expected_status"),
    [
        ("GET", "/", 200),
        ("GET", "/client.R", 200),
        ("GET", "/lti/jwks", 200),
        ("GET", "/api/v1/courses", 200),
        ("GET", "/api/v1/nothing", 404),
        ("GET", "/api/v1/assignments/hw1/check", 405),
    ],
)
def test_first_request_gets_the_same_status_as_later_ones(make_app, method, path, expected_status):
    client, headers = make_app(), build_auth_headers(ADMIN_TOKEN)
    statuses = [client.request(method, path, headers=headers).status_code for _ in range(2)]
    assert statuses == [expected_status] * 2


def test_openapi_document_is_complete_as_the_first_request(make_app):
    used_client = make_app()
    used_client.get("/")
    document = make_app().get("/openapi.json").json()
    assert "/api/v1/courses/{course}/students" in document["paths"]
    assert document == used_client.get("/openapi.json").json()


def test_concurrent_first_requests_all_succeed(serve):
    client = serve().create_client(ADMIN_TOKEN)
    paths = ["/", "/client.py", "/api/v1/courses", "/assignments/hw1", "/openapi.json"] * 4
    with ThreadPoolExecutor(len(paths)) as executor:
        statuses = [response.status_code for response in executor.map(client.get, paths)]
    assert statuses == [200] * len(paths)


def test_start_up_imports_no_page_or_scipy():
    code = "import sys, seedgrade.app; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"seedgrade.web", "jinja2", "scipy", "pandas", "httpx"}.isdisjoint(modules)
