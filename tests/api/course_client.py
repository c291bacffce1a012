"""Setting up a course over HTTP."""

from tests.support.servers import ADMIN_TOKEN, build_auth_headers

ADMIN_HEADERS = build_auth_headers(ADMIN_TOKEN)


def create_course(client, course, students=("ann", "bob"), **policy):
    """Makes a course that grades hw1, and returns each student's token."""
    path = f"/api/v1/courses/{course}"
    body = {"title": "Statistics", "timezone": "America/New_York"}
    client.put(path, json=body, headers=ADMIN_HEADERS).raise_for_status()
    roster = {"students": [{"id": student} for student in students]}
    response = client.post(
        f"{path}/students", json=roster, headers=ADMIN_HEADERS
    ).raise_for_status()
    policy = {"seeds": "shared", **policy}
    client.put(f"{path}/assignments/hw1", json=policy, headers=ADMIN_HEADERS).raise_for_status()
    return {student["id"]: student["token"] for student in response.json()["students"]}


def add_staff(client, course, name):
    body = {"staff": [{"id": name}]}
    response = client.post(f"/api/v1/courses/{course}/staff", json=body, headers=ADMIN_HEADERS)
    return response.json()["staff"][0]["token"]


def list_all_submissions(client, course="stat"):
    items, cursor = [], ""
    while cursor is not None:
        path = f"/api/v1/courses/{course}/assignments/hw1/submissions"
        page = (
            client.get(path, params={"cursor": cursor}, headers=ADMIN_HEADERS)
            .raise_for_status()
            .json()
        )
        items, cursor = items + page["items"], page["next"]
    return items


def assert_problem(response, status):
    """Checks that it is a problem document, and returns its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    document = response.json()
    assert document.keys() == {"type", "title", "status", "detail"}
    assert document["status"] == status
    return document["detail"]
