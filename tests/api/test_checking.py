import json
import re
import shutil
import subprocess

import pytest

from tests.api.course_client import ADMIN_HEADERS, add_staff, assert_problem, create_course
from tests.support.servers import build_auth_headers

CHECK = "/api/v1/assignments/hw1/check"
OFFERING = "/api/v1/courses/stat/assignments/hw1"
CORRECT_SUBMISSION = {"answers": {"d": {"linear": 9.29, "quadratic": 9.58, "cubic": 9.65}}}


@pytest.fixture(scope="module")
def client(server):
    return server.create_client()


def round_to_three_digits(value):
    if isinstance(value, dict):
        return {label: round_to_three_digits(cell) for label, cell in value.items()}
    return float(f"{value:.3g}")


def list_numbers(value):
    return value.values() if isinstance(value, dict) else [value]


def test_the_report_has_the_agreed_shape(client):
    report = client.post(CHECK, json=CORRECT_SUBMISSION).json()
    assert (report["assignment"], report["route"]) == ("hw1", "r")
    assert (report["score"], report["max_score"]) == (3, 14)
    assert report["parts"]["d"].keys() == {"status", "score", "max_score", "feedback", "causes"}
    assert (report["parts"]["d"]["status"], report["parts"]["e"]["status"]) == (
        "correct",
        "missing",
    )


def test_real_r_posts_its_own_solution(rscript, server, hw1):
    code = f"""body <- paste(capture.output({{ {hw1.render_r_solution()} }}), collapse = "\\n")
               handle <- curl::new_handle(postfields = body)
               cat(rawToChar(curl::curl_fetch_memory("{server.url}{CHECK}", handle)$content))"""
    parts = json.loads(rscript(code))["parts"]
    assert [parts[part]["status"] for part in "abcdefghij"] == ["correct"] * 10


def test_every_route_in_full_rounded_and_part_by_part(client, hw1):
    for route in hw1.grader.list_routes():
        key = hw1.grader.compute_answer_key(route=route)
        rounded_key = {part: round_to_three_digits(value) for part, value in key.items()}
        # Alone, only a precise answer is evidence of a route other than the default.
        single_parts = rounded_key if route == "r" else {part: key[part] for part in "abcdef"}
        for answers in (key, rounded_key, *({p: value} for p, value in single_parts.items())):
            parts = client.post(CHECK, json={"answers": answers}).json()["parts"]
            assert {parts[part]["status"] for part in answers} == {"correct"}, (route, answers)


def test_public_responses_do_not_contain_the_key(client, hw1):
    key = hw1.grader.compute_answer_key()
    wrong_seed_key = hw1.grader.compute_answer_key({"train": 611, "test": 611, "replication": 1})
    wrong = [
        {part: wrong_seed_key[part] for part in "defgij"},
        hw1.build_example_answers(),
        dict.fromkeys(key, "?"),
    ]
    texts = [client.post(CHECK, json={"answers": answers}).text for answers in wrong]
    texts += [client.get(path).text for path in ("/api/v1/assignments/hw1", "/openapi.json")]
    secrets = {f"{abs(n):.3g}" for part in "bcdef" for n in list_numbers(key[part])}
    for text in texts:
        assert not secrets & {f"{float(n):.3g}" for n in re.findall(r"\d+\.\d+", text)}


def test_plain_curl_works(server):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    output = subprocess.check_output(
        ["curl", "-s", "-d", json.dumps(CORRECT_SUBMISSION), server.url + CHECK]
    )
    assert json.loads(output)["score"] == 3


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "not valid JSON"),
        ('{"answers": {"d": 1,}}', 400, "line 1, column"),
        (b"\xff\xfa\xfb", 400, "not valid JSON"),
        ("[1]", 422, "JSON object"),
        ('{"d": 1}', 422, '"answers"'),
        ('{"answers": 3}', 422, "must be an object"),
        pytest.param("[" * 500_000, 422, "nested deeper", id="deep"),
        pytest.param(" " * (2**20 + 1), 413, "1 MiB", id="large"),
    ],
)
def test_bad_input_names_its_cause(client, body, status, cause):
    assert cause in assert_problem(client.post(CHECK, content=body), status)


@pytest.mark.parametrize("count", ["64.5", "-1", "true", '"NA"', "NaN", "1e999", "9" * 400])
def test_a_bad_count_invalidates_only_its_part(client, count):
    body = f'{{"answers": {{"a": 0.8, "g": {{"linear": {count}, "quadratic": 65, "cubic": 7}}}}}}'
    parts = client.post(CHECK, content=body).json()["parts"]
    assert (parts["a"]["status"], parts["g"]["status"]) == ("correct", "invalid")


@pytest.mark.parametrize("name", ["hw9", "%2E%2E", "%00", "%ff"])
def test_an_unknown_assignment_is_a_404(client, name):
    assert "no assignment" in assert_problem(client.get(f"/api/v1/assignments/{name}"), 404)
    assert "hw1" in assert_problem(
        client.post(f"/api/v1/assignments/{name}/check", json=CORRECT_SUBMISSION), 404
    )


def test_each_assignment_describes_itself(client):
    summaries = client.get("/api/v1/assignments").json()
    assert "hw1" in [summary["id"] for summary in summaries]
    for summary in summaries:
        detail = client.get(f"/api/v1/assignments/{summary['id']}").json()
        assert sum(part["points"] for part in detail["parts"]) == summary["max_score"]
        assert detail["handout"]["markdown"]


def test_a_broken_assignment_keeps_its_source_to_the_log(make_app, tmp_path, caplog):
    (tmp_path / "own/hw2").mkdir(parents=True)
    (tmp_path / "own/hw2/assignment.py").write_text("raise ValueError('the key is 4.321')")
    client = make_app(assignments=tmp_path / "own")
    assert "4.321" not in assert_problem(
        client.post("/api/v1/assignments/hw2/check", json=CORRECT_SUBMISSION), 503
    )
    assert "4.321" in caplog.text
    assert client.post(CHECK, json=CORRECT_SUBMISSION).is_success


def test_check_is_disabled_while_a_course_grades_on_shared_seeds(make_app):
    client, replica = make_app(), make_app()
    assert replica.post(CHECK, json=CORRECT_SUBMISSION).is_success
    ann = build_auth_headers(create_course(client, "stat")["ann"])
    assert f"{OFFERING}/submissions" in assert_problem(
        replica.post(CHECK, json=CORRECT_SUBMISSION), 403
    )
    assert_problem(replica.post(CHECK, json=CORRECT_SUBMISSION, headers=ann), 403)
    client.put(f"{OFFERING}/release", headers=ADMIN_HEADERS)
    assert replica.post(CHECK, json=CORRECT_SUBMISSION).is_success


def test_check_is_disabled_for_a_copy_under_another_id(make_app, hw1, tmp_path):
    source = shutil.copytree(hw1.directory, tmp_path / "own/last-year") / "assignment.py"
    source.write_text(source.read_text().replace("n=300", "n=200"))
    client = make_app(assignments=tmp_path / "own")
    create_course(client, "stat")
    response = client.post(CHECK.replace("hw1", "last-year"), json=CORRECT_SUBMISSION)
    assert f"{OFFERING}/submissions" in assert_problem(response, 403)
    assert client.post(CHECK.replace("hw1", "overfitting"), json=CORRECT_SUBMISSION).is_success


def test_checking_cannot_be_pointed_at_personal_seeds(make_app, hw1):
    client = make_app()
    ann = build_auth_headers(create_course(client, "stat", seeds="personal")["ann"])
    seeds = client.get(OFFERING, headers=ann).json()["seeds"]
    body = {"answers": {"d": hw1.grader.compute_answer_key(seeds)["d"]}}
    assert client.post(CHECK, json=body, params=seeds, headers=ann).json()["score"] == 0
    assert "seeds" in assert_problem(client.post(CHECK, json=body | {"seeds": seeds}), 422)


def test_practice_tells_a_student_with_personal_seeds_why_it_disagrees(make_app):
    client, wrong = make_app(), {"answers": {"e": 1.23}}
    assert client.post(CHECK, json=wrong).json()["notes"] == []
    create_course(client, "stat", seeds="personal")
    assert "seeds of your own" in client.post(CHECK, json=wrong).json()["notes"][0]
    assert client.post(CHECK, json=CORRECT_SUBMISSION).json()["notes"] == []


def test_practice_locks_a_graded_part_with_a_seed_independent_key(make_app):
    client = make_app()
    create_course(client, "stat", seeds="personal", points={"a": 1})
    correct_report, wrong = (
        client.post(CHECK, json={"answers": {"a": a}}).json() for a in (0.8, 5)
    )
    assert (correct_report, correct_report["parts"]["a"]["status"]) == (wrong, "locked")


def test_bulk_is_forbidden_to_staff_of_another_course(make_app):
    client = make_app()
    client.put(
        "/api/v1/courses/other", json={"title": "O", "timezone": "UTC"}, headers=ADMIN_HEADERS
    )
    outsider = build_auth_headers(add_staff(client, "other", "ta"))

    def upload(headers):
        files = {"file": ("class.csv", "student,e\nbob,1.23\n")}
        return client.post("/api/v1/assignments/hw1/bulk", files=files, headers=headers)

    assert upload(outsider).is_success
    create_course(client, "stat")
    assert "Another course" in assert_problem(upload(outsider), 403)
    assert upload(build_auth_headers(add_staff(client, "stat", "ta"))).is_success
