import pytest

from tests.api.course_client import assert_problem


@pytest.mark.parametrize("client_file", ["/client.R", "/client.py"])
def test_a_host_header_never_becomes_code(make_app, client_file):
    client = make_app()
    for host in ('x"; print(1); "', "x\\", "x/y", "a b", "me@x", "x:80#", "{x}", "`x`", ""):
        assert "Host" in assert_problem(client.get(client_file, headers={"Host": host}), 400)
    for host in ("grades.example.edu", "[::1]:8000", "my_box:80"):
        reply = client.get(client_file, headers={"Host": host})
        assert f'"http://{host}"' in reply.text
        assert reply.headers["cache-control"] == "no-store"


def test_the_configured_address_wins(make_app):
    client = make_app(public_url='https://example.edu/a"b/')
    assert '"https://example.edu/a%22b"' in client.get("/client.R", headers={"Host": "x"}).text
