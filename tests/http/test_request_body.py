import socket

from tests.api.course_client import ADMIN_HEADERS, assert_problem

CHECK = "/api/v1/assignments/hw1/check"
BULK = "/api/v1/assignments/hw1/bulk"


def get_status_without_sending_body(server, path, length, token=""):
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n"
    head += (
        f"Authorization: Bearer {token}\r\nContent-Type: multipart/form-data; boundary=b\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(head.encode())
        return int(connection.recv(100).split()[1])


def test_a_declared_length_is_refused_unread(server):
    assert get_status_without_sending_body(server, CHECK, 2**20 + 1) == 413
    assert get_status_without_sending_body(server, BULK, 100 * 2**20 + 1, server.admin_token) == 413


def test_authentication_precedes_reading_an_upload(server):
    assert get_status_without_sending_body(server, BULK, 2**20) == 401
    path = "/api/v1/courses/stat/assignments/hw1/bulk/record"
    assert get_status_without_sending_body(server, path, 2**20, "made-up") == 401


def test_a_body_in_chunks_is_cut_off_at_the_limit(server):
    client = server.create_client()
    assert "1 MiB" in assert_problem(client.post(CHECK, content=iter([b" " * 2**16] * 17)), 413)
    body = iter([b" " * 2**16] * 17)
    assert "1 MiB" in assert_problem(
        client.put("/api/v1/courses/c", content=body, headers=ADMIN_HEADERS), 413
    )


def test_a_body_at_the_limit_is_taken(server):
    assert server.create_client().post(CHECK, content='{"answers": {}}'.ljust(2**20)).is_success


def test_an_upload_may_be_larger(server):
    text = "student,e,k\n" + "".join(f"s{n},8.97,{'word ' * 500}\n" for n in range(500))
    response = server.create_client().post(
        BULK, files={"file": ("class.csv", text)}, headers=ADMIN_HEADERS
    )
    assert len(response.json()["results"]) == 500
