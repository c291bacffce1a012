"""In-memory search and pagination for tables on staff pages."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from seedgrade.bulk.importers.students.student_matching import normalize_text

PAGE_SIZE = 50
_MAX_SEARCH_TERMS = 10


@dataclass
class TablePage[Row]:
    """One page of a table. `page_number` and `first_row_number` start at 1."""

    rows: list[Row]
    total_count: int
    page_number: int
    page_count: int
    first_row_number: int


def search_rows[Row](rows: Iterable[Row], get_text: Callable[[Row], str], query: str) -> list[Row]:
    """Return the rows whose text contains every term of `query`, ignoring case and accents."""
    terms = [normalize_text(term) for term in query.split()[:_MAX_SEARCH_TERMS]]
    if not terms:
        return list(rows)
    row_texts = ((row, normalize_text(get_text(row))) for row in rows)
    return [row for row, text in row_texts if all(term in text for term in terms)]


def paginate_rows[Row](rows: list[Row], page_number: int) -> TablePage[Row]:
    """Return one page of `rows`, clamping `page_number` to the valid range."""
    page_count = max(1, math.ceil(len(rows) / PAGE_SIZE))
    page_number = min(max(page_number, 1), page_count)
    start = (page_number - 1) * PAGE_SIZE
    return TablePage(
        rows=rows[start : start + PAGE_SIZE],
        total_count=len(rows),
        page_number=page_number,
        page_count=page_count,
        first_row_number=start + 1,
    )
