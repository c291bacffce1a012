"""The server's public URL."""

import re
from urllib.parse import quote

from fastapi import Request

from seedgrade.http.app_state import get_app_state
from seedgrade.http.problems import ProblemError

_HOST = re.compile(r"([A-Za-z0-9._-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(:[0-9]{1,5})?")


def get_public_url(request: Request) -> str:
    """Return the server's base URL, with no trailing slash.

    Raises:
        ProblemError: The Host header is malformed. The URL is embedded in code and links.
    """
    if configured_url := get_app_state(request).settings.public_url:
        return quote(configured_url, safe=":/[]%")
    host = request.headers.get("host", "")
    if not _HOST.fullmatch(host):
        raise ProblemError(400, "The Host header is not a host name.")
    return f"{'https' if request.scope['scheme'] == 'https' else 'http'}://{host}"
