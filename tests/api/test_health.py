import json
import os
import pty
import re
import socket
import stat
import subprocess

import httpx

from tests.api.course_client import create_course
from tests.support.servers import LiveServer, build_auth_headers


def test_logs_are_json_lines_without_tokens(serve):
    server = serve()
    client = server.create_client()
    token = create_course(client, "stat")["ann"]
    response = client.get(f"/api/v1/courses/stat?token={token}", headers=build_auth_headers(token))
    for path in (f"/{token}", f"/api/v1/courses/{token}", f"/api/v1/assignments/{token}"):
        client.get(path, headers=build_auth_headers(token))
    metrics = client.get("/metrics").text
    assert server.stop() == 0
    for secret in (token, server.admin_token):
        assert secret not in server.log + metrics
    lines = [json.loads(line) for line in server.log.splitlines()]
    (line,) = [
        record for record in lines if record.get("request_id") == response.headers["x-request-id"]
    ]
    assert (line["route"], line["course"], line["status"]) == (
        "/api/v1/courses/{course}",
        "stat",
        200,
    )


def test_the_first_start_makes_one_admin_token_and_keeps_it_out_of_the_log(serve):
    server = serve(SEEDGRADE_ADMIN_TOKEN=None)
    file = server.data_dir / "admin-token"
    token = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(file) in server.log
    assert token not in server.log
    file.unlink()
    server.stop()
    server.start()
    assert not file.exists()
    assert server.create_client(token).get("/api/v1/me").json()["role"] == "admin"
    new = server.create_client(token).post("/api/v1/admin/token").json()["token"]
    assert server.create_client(token).get("/api/v1/me").status_code == 401
    assert server.create_client(new).get("/api/v1/me").is_success


def test_a_terminal_is_shown_the_admin_token_and_no_file_holds_it(tmp_path):
    server = LiveServer(tmp_path, SEEDGRADE_ADMIN_TOKEN=None)
    primary_fd, secondary_fd = pty.openpty()
    server.process = subprocess.Popen(
        server.command, env=server.environment, stdout=secondary_fd, start_new_session=True
    )
    try:
        server.wait_until_healthy()
        token = os.read(primary_fd, 1000).decode().split()[-1]
        assert httpx.get(f"{server.url}/api/v1/me", headers=build_auth_headers(token)).is_success
    finally:
        server.stop()
        os.close(primary_fd)
        os.close(secondary_fd)
    assert not any(token.encode() in file.read_bytes() for file in server.data_dir.iterdir())


def test_metrics_add_up_over_workers(serve):
    server = serve("--workers", 2)
    client = server.create_client()
    for _ in range(30):
        client.get("/readyz", headers={"Connection": "close"})
    # A worker counts a request just after it answers, so ask until it has.
    pattern = r'seedgrade_requests_total{method="GET",route="/readyz",status="200"} 30\.0'
    assert any(re.search(pattern, client.get("/metrics").text) for _ in range(100))
    assert server.stop() == 0


def test_startup_errors_are_one_line(seedgrade):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        port_result = seedgrade("serve", "--port", occupied_socket.getsockname()[1])
    setting_result = seedgrade("serve", "--port", 0, SEEDGRADE_RATE_LIMIT="maybe")
    for result, cause in (
        (port_result, "already in use"),
        (setting_result, "SEEDGRADE_RATE_LIMIT"),
    ):
        (line,) = result.stderr.splitlines()
        assert result.returncode == 2
        assert cause in line
