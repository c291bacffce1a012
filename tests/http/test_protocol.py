import asyncio
import contextlib
import socket

import pytest
import uvicorn

from seedgrade.http.protocol import MAX_HEAD_BYTES, MIN_BYTES_PER_TIMEOUT, LimitedHttpProtocol

TIMEOUT_SECONDS = 0.5
POST = b"POST /%s HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"


async def app(scope, receive, send):
    if scope["path"] == "/busy":
        await asyncio.sleep(4 * TIMEOUT_SECONDS)
    while scope["path"] != "/unread" and (await receive()).get("more_body"):
        pass
    await send({"type": "http.response.start", "status": 204})
    await send({"type": "http.response.body"})


@pytest.fixture
def run_client(monkeypatch):
    """Runs a client in the server's own loop, so that a busy machine delays both equally."""
    monkeypatch.setattr("seedgrade.http.protocol.READ_TIMEOUT_SECONDS", TIMEOUT_SECONDS)

    async def run(client):
        config = uvicorn.Config(
            app, http=LimitedHttpProtocol, lifespan="off", log_config=None, timeout_keep_alive=600
        )
        server = uvicorn.Server(config)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            serving = asyncio.create_task(server.serve([listener]))
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            try:
                return await asyncio.wait_for(client(reader, writer), 30)
            finally:
                writer.close()
                server.should_exit = True
                await serving

    return lambda client: asyncio.run(run(client))


@pytest.mark.parametrize(
    ("start", "chunk", "response_count"),
    [
        (b"", b"", 0),
        (b"GET / HTTP/1.1\r\nCookie: ", b"x", 0),
        (POST % (b"", 10**6), b"", 0),
        (POST % (b"", 10**6), b"x", 0),
        (POST % (b"unread", 10**6), b"x", 1),
        (POST % (b"", 0), b"\r\n", 1),
    ],
)
def test_a_stalled_or_slow_request_is_dropped(run_client, start, chunk, response_count):
    async def client(reader, writer):
        writer.write(start)
        received = b""
        with contextlib.suppress(ConnectionError):
            while not reader.at_eof():
                writer.write(chunk)
                with contextlib.suppress(TimeoutError):
                    received += await asyncio.wait_for(reader.read(1000), TIMEOUT_SECONDS / 4)
        return received

    assert run_client(client).count(b" 204 ") == response_count


def test_a_steady_upload_a_busy_server_and_an_idle_connection_are_left_alone(run_client):
    async def client(reader, writer):
        writer.write(POST % (b"", 20 * MIN_BYTES_PER_TIMEOUT))
        for _ in range(20):
            writer.write(b"x" * MIN_BYTES_PER_TIMEOUT)
            await asyncio.sleep(TIMEOUT_SECONDS / 5)
        received = await reader.readuntil(b"\r\n\r\n")
        for size in (1, 10**6):
            await asyncio.sleep(3 * TIMEOUT_SECONDS)
            writer.write(POST % (b"busy", size) + b"x" * size)
            received += await reader.readuntil(b"\r\n\r\n")
        return received

    assert run_client(client).count(b" 204 ") == 3


@pytest.mark.parametrize(("extra_bytes", "status"), [(0, b"204"), (1, b"400"), (5_000, b"400")])
def test_a_head_that_arrives_in_one_read_is_held_to_the_limit(run_client, extra_bytes, status):
    async def client(reader, writer):
        start = b"GET / HTTP/1.1\r\nHost: a\r\nCookie: "
        writer.write(start.ljust(MAX_HEAD_BYTES - 4 + extra_bytes, b"x") + b"\r\n\r\n")
        return await reader.readline()

    assert run_client(client).split()[1] == status
