"""The baseline for the HTTP benchmarks. It imports nothing but FastAPI."""

from typing import Any

from fastapi import FastAPI

app = FastAPI()


@app.post("/echo")
async def echo_body(body: dict[str, Any]) -> dict[str, Any]:
    """Return the request body."""
    return body


@app.get("/healthz")
async def get_health() -> None:
    """Respond with status 200."""
    pass
