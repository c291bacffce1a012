import shutil

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.api.course_client import ADMIN_HEADERS, create_course
from tests.support.servers import build_auth_headers

CHECK = "/api/v1/assignments/{assignment}/check"
TIMEOUT_SECONDS = 120  # The first wrong answer starts the workers and samples the slips.


def test_the_examples_run_and_are_not_the_key(server):
    client = server.create_client()
    operation = client.get("/openapi.json").json()["paths"][CHECK]["post"]
    examples = operation["requestBody"]["content"]["application/json"]["examples"]
    assert list(examples) == list(operation["parameters"][0]["examples"])
    for name, example in examples.items():
        report = client.post(CHECK.format(assignment=name), json=example["value"]).json()
        assert not {part["status"] for part in report["parts"].values()} & {"invalid", "missing"}
        assert report["score"] < report["max_score"] / 2


def test_no_endpoint_documents_a_download_as_untyped_json(server):
    untyped = [
        (method, path)
        for path, operations in server.create_client().get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        for response in operation["responses"].values()
        if response.get("content") == {"application/json": {"schema": {}}}
    ]
    assert untyped == []


def test_the_page_runs_an_example_and_loads_nothing_from_elsewhere(server):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        external_requests = []
        page.route(lambda url: not url.startswith(server.url), external_requests.append)
        page.goto(f"{server.url}/docs#/Checking/check")
        with page.expect_response("**/check") as response_info:
            page.get_by_role("button", name="Execute").click()
        assert response_info.value.json()["parts"]
        assert external_requests == []


def test_no_request_breaks_the_server_or_the_document(serve):
    server = serve()
    document = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    checks = [
        not_a_server_error,
        status_code_conformance,
        content_type_conformance,
        response_schema_conformance,
    ]
    client = server.create_client()
    ann = build_auth_headers(create_course(client, "stat101", seeds="personal")["ann"])
    existing_ids = {"course": "stat101", "assignment": "hw1", "student": "ann"}
    operations = [result.ok() for result in document.get_all_operations()]
    assert len(operations) > 40
    # Last, those that take away what the others need.
    operations.sort(
        key=lambda operation: operation.method.upper() == "DELETE" or "/release" in operation.path
    )

    for operation in operations:
        submitting = operation.label.startswith("POST") and operation.path.endswith("/submissions")

        @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(case=operation.as_strategy(), headers=st.just(ann if submitting else ADMIN_HEADERS))
        def fuzz(case, headers):
            case.call_and_validate(headers=headers, checks=checks, timeout=TIMEOUT_SECONDS)
            # Made-up ids stop nearly every request at a 404, so send it with real ones too.
            if id_names := existing_ids.keys() & case.path_parameters.keys():
                case.path_parameters.update({name: existing_ids[name] for name in id_names})
                case.call_and_validate(headers=headers, checks=checks, timeout=TIMEOUT_SECONDS)

        fuzz()
