"""Cursor pagination. A cursor is the row id of the last item on the previous page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from seedgrade.courses.domain.policy import check_range
from seedgrade.courses.errors import InvalidValueError

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
MAX_PAGE_BYTES = 8 * 1024 * 1024
_MAX_CURSOR_DIGITS = 18  # Fits a signed 64-bit row id.


@dataclass
class Page[Item]:
    """One page of a list. `next` is the cursor of the next page, or null on the last page."""

    items: list[Item]
    next: str | None


def parse_cursor(cursor: str | None, limit: int) -> int | None:
    """Return the row id in `cursor`, or None for the first page.

    Raises:
        InvalidValueError: `cursor` is malformed, or `limit` is not from 1 to MAX_PAGE_SIZE.
    """
    check_range("The size of a page", limit, 1, MAX_PAGE_SIZE)
    if not cursor:
        return None
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= _MAX_CURSOR_DIGITS):
        raise InvalidValueError("That cursor is not one that this list returned.")
    return int(cursor)


def build_page[Item](rows: Sequence[tuple[int, Item]], limit: int) -> Page[Item]:
    """Build a page from the first `limit` (row id, item) pairs.

    Pass up to `limit + 1` rows: the extra row indicates that a next page exists.
    """
    next_cursor = str(rows[limit - 1][0]) if len(rows) > limit else None
    return Page([item for _, item in rows[:limit]], next_cursor)


def fetch_all_items[Item](fetch_page: Callable[[str | None], Page[Item]]) -> list[Item]:
    """Call `fetch_page` with each successive cursor, and return the items of all pages."""
    page = fetch_page(None)
    items = page.items
    while page.next:
        page = fetch_page(page.next)
        items += page.items
    return items
