"""Endpoints that serve the single-file clients, with this server's URL substituted."""

from importlib.resources import files

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from seedgrade.http.urls import get_public_url

router = APIRouter(tags=["Clients"], default_response_class=PlainTextResponse)


def _render_client(name: str, request: Request) -> PlainTextResponse:
    source = files(__name__).joinpath(name).read_text(encoding="utf-8")
    return PlainTextResponse(
        source.replace("SERVER_ADDRESS", get_public_url(request)),
        # The URL may come from the Host header, so the response must not be cached.
        headers={"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"},
    )


@router.get("/client.R", name="r_client")
def get_r_client(request: Request) -> PlainTextResponse:
    """Return the R client. Load it with `source()`; it defines `check()` and `submit()`."""
    return _render_client("client.R", request)


@router.get("/client.py", name="python_client")
def get_python_client(request: Request) -> PlainTextResponse:
    """Return the Python client, to `exec()` or import. It defines `check()` and `submit()`."""
    return _render_client("client.py", request)
