"""`ETag` and `If-Match`, previews and section filters."""

import pytest

from tests.support.servers import ADMIN_TOKEN, build_auth_headers

COURSE = "/api/v1/courses/stat"
HW1 = f"{COURSE}/assignments/hw1"
ROSTER = "id,name,section\nann,Ann Lee,A\nbo,Bo Diaz,B\n"


@pytest.fixture
def client(make_app):
    client = make_app()
    client.headers.update(build_auth_headers(ADMIN_TOKEN))
    client.put(COURSE, json={"title": "Statistics", "timezone": "UTC"})
    client.post(f"{COURSE}/roster", files={"file": ("roster.csv", ROSTER)})
    client.put(HW1, json={"seeds": "shared"})
    return client


def test_stale_write_gets_412_and_names_the_change(client):
    for read_path, method, write_path, body, change in [
        (COURSE, "PUT", COURSE, {"title": "T", "timezone": "UTC"}, "Title: Statistics -> T"),
        (HW1, "PUT", HW1, {"seeds": "shared", "points": {"d": 4}}, "Points for part d: 3 -> 4"),
        (f"{HW1}/extensions", "PUT", f"{HW1}/extensions/ann", {"attempts": 2}, "none -> 2"),
        (f"{HW1}/grades", "PUT", f"{HW1}/overrides/ann", {"points": 2}, "total: none -> 2"),
        (f"{COURSE}/students", "PATCH", f"{COURSE}/members/bo", {"name": "Bo"}, "Bo Diaz -> Bo"),
        (HW1, "PUT", f"{HW1}/release", None, "hidden -> released"),
        (HW1, "DELETE", HW1, None, "published -> withdrawn"),
    ]:
        headers = {"If-Match": client.get(read_path).headers["ETag"]}
        assert client.request(method, write_path, json=body, headers=headers).is_success
        response = client.request(method, write_path, json=body, headers=headers)
        assert response.status_code == 412
        assert change in response.json()["detail"]


def test_if_match_syntax_and_unrelated_changes(client):
    etag = client.get(HW1).headers["ETag"]
    client.put(f"{HW1}/extensions/ann", json={"attempts": 2})
    assert client.get(HW1).headers["ETag"] == etag
    for header, status in [
        (etag, 200),
        (f'"1", W/{etag}', 200),
        ("*", 200),
        ('"0"', 412),
        ('"999999"', 412),
        ('"other"', 412),
        ("9" * 5000, 412),
    ]:
        response = client.put(HW1, json={"seeds": "shared"}, headers={"If-Match": header})
        assert response.status_code == status, header


def test_roster_dry_run_then_apply(client):
    files = {"file": ("roster.csv", "id,name\nann,Ann Fox\ncy,Cy Roe\nANN2,Bo Diaz\n")}
    preview = client.post(f"{COURSE}/roster?dry_run=true", files=files)
    assert [(row["status"], row["applied"]) for row in preview.json()["rows"]] == [
        ("changed", True),
        ("new", True),
        ("duplicate", False),
    ]
    assert "ANN2 is probably bo" in preview.json()["problems"][0]["message"]
    headers = {"If-Match": preview.headers["ETag"]}
    applied = client.post(f"{COURSE}/roster", files=files, headers=headers).json()
    assert applied["rows"] == preview.json()["rows"]
    assert [bool(student["token"]) for student in applied["students"]] == [False, True]
    assert client.post(f"{COURSE}/roster", files=files, headers=headers).status_code == 412


def test_lists_are_filtered_by_section(client):
    for student in ("ann", "bo"):
        client.put(f"{HW1}/extensions/{student}", json={"attempts": 1})
    for path in (f"{COURSE}/students", f"{COURSE}/audit", f"{HW1}/grades", f"{HW1}/dashboard"):
        text = client.get(path, params={"section": "B"}).text
        assert '"bo"' in text
        assert '"ann"' not in text
        assert client.get(path, params={"section": "C\0"}).status_code == 404
    assert list(client.get(f"{HW1}/extensions?section=A").json()) == ["ann"]
    assert "ann" not in client.get(f"{HW1}/grades?section=B&format=csv").text


def test_policy_preview_stores_nothing(client):
    body = {"seeds": "personal", "section_due": {"A": "2001-01-01"}}
    assert len(client.post(f"{HW1}/policy-preview", json=body).json()["warnings"]) == 2
    assert client.get(HW1).json()["offering"]["policy"]["seeds"] == "shared"
