import pytest
from httpx import URL
from hypothesis import given
from hypothesis import strategies as st

from seedgrade.courses import InvalidValueError
from seedgrade.courses.lms.platforms import parse_origin


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("HTTPS://LMS.example.edu:443/a?b", "https://lms.example.edu"),
        ("http://localhost:8080/moodle", "http://localhost:8080"),
        ("http://127.0.0.2", "http://127.0.0.2"),
        ("http://[::1]:81/", "http://[::1]:81"),
        ("http://lms.example.edu", None),
        ("http://localhost.example.edu", None),
        ("http://127.0.0.1@lms.example.edu", None),
        ("https://lms.example.edu\\@other.example", None),
        ("https://lms.example.edu:99999", None),
        ("ftp://localhost", None),
        ("lms.example.edu", None),
    ],
)
def test_parse_origin_allows_http_only_on_loopback(url, origin):
    if origin:
        assert parse_origin(url) == origin
    else:
        with pytest.raises(InvalidValueError):
            parse_origin(url)


@given(st.lists(st.sampled_from([*"/\\@:#?.[]% ", "localhost", "a.example", "81"]), max_size=7))
def test_parse_origin_agrees_with_httpx(pieces):
    url = "https://" + "".join(pieces)
    try:
        origin = parse_origin(url)
    except InvalidValueError:
        return
    assert URL(url).netloc == URL(origin).netloc
