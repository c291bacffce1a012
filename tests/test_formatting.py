import pytest

from seedgrade.formatting import format_count, format_points, format_quoted_list


@pytest.mark.parametrize(
    ("value", "expected"),
    [(None, "–"), (0, "0"), (7.5, "7.5"), (10.0, "10"), (2 / 3, "0.67"), (1200, "1,200")],
)
def test_format_points(value, expected):
    assert format_points(value) == expected


@pytest.mark.parametrize(
    ("count", "plural", "expected"),
    [(1, None, "1 point"), (0, None, "0 points"), (2.5, None, "2.5 points"), (2, "pts", "2 pts")],
)
def test_format_count(count, plural, expected):
    assert format_count(count, "point", plural) == expected


def test_format_quoted_list_counts_omitted_values():
    assert format_quoted_list(["a", "b"], 2) == '"a" and "b"'
    assert format_quoted_list(["a", "b", "c", "d"], 2) == '"a", "b" and 2 more'
