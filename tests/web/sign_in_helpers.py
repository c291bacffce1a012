"""Sign-in helpers for an HTTP client and for a real browser."""

import re

HTML_HEADERS = {"Accept": "text/html"}


def sign_in(client, token):
    """Start a session on an httpx client, and return the CSRF field for its forms."""
    assert client.post("/signin", data={"token": token}, follow_redirects=False).status_code == 303
    return {"csrf": re.search(r'name="csrf" value="(\w+)"', client.get("/signin").text)[1]}


def follow_sign_in_link(page, base_url, token):
    """Sign a browser in by opening the sign-in link for `token`."""
    page.goto(f"{base_url}/signin#{token}")
    page.wait_for_url(lambda current_url: "/signin" not in current_url)
