"""The JSON API."""

DESCRIPTION = """Grades seeded statistics homework, and names the slip behind a wrong number.

Checking needs no account and stores nothing. Its examples are well formed, but are not the key.
Everything about a course needs a token: press **Authorize**."""
