from tests.api.course_client import assert_problem


def test_routing_errors_are_problem_documents(make_app):
    client = make_app()
    assert "/docs" in assert_problem(client.get("/api/v1/nothing"), 404)
    wrong_method = client.delete("/api/v1/assignments/hw1/check")
    assert_problem(wrong_method, 405)
    assert wrong_method.headers["allow"] == "POST"
    assert client.get("/api/v1/me").headers["www-authenticate"] == "Bearer"


def test_a_crash_gives_a_request_id_and_keeps_its_cause_for_the_log(make_app, caplog):
    client = make_app()
    client.app.get("/api/crash")(lambda: 1 / 0)
    response = client.get("/api/crash")
    assert response.headers["x-request-id"] in assert_problem(response, 500)
    assert "division" not in response.text
    assert "division by zero" in caplog.text


def test_a_browser_gets_a_page_but_not_from_the_api(make_app):
    client = make_app()
    browser = {"Accept": "text/html"}
    page = client.get("/no/such/page", headers=browser)
    assert page.status_code == 404
    assert "<h1>Page not found</h1>" in page.text
    assert_problem(client.get("/api/nothing", headers=browser), 404)
