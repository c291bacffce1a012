"""JSON and file download responses."""

from urllib.parse import quote

from fastapi import Response

from seedgrade.bulk.exporters.spreadsheets import MEDIA_TYPES
from seedgrade.json_codec import dump_json


def create_json_response(value: object, status: int = 200) -> Response:
    """Serialize `value` directly, which skips FastAPI's response validation."""
    return Response(dump_json(value), status, media_type="application/json")


def create_download_response(name: str, data: bytes) -> Response:
    """Return `data` as an attachment called `name`, with the media type of its extension."""
    media_type = MEDIA_TYPES.get(name.rpartition(".")[2].lower())
    name = quote(name, safe="")
    headers = {
        "Content-Disposition": f"attachment; filename=\"{name}\"; filename*=UTF-8''{name}",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(data, headers=headers, media_type=media_type or "application/octet-stream")
