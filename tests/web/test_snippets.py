"""The client snippets that the pages display."""

import pytest

from seedgrade.web.snippets import build_client_snippets


@pytest.mark.parametrize("parts", [("d", "e"), ("1a", "in")])
def test_client_snippets_run(server, rscript, parts):
    code = build_client_snippets(server.url, "dict", "hw1", dict.fromkeys(parts, 1))["Python"]
    scope = {f"my_{part}": 1 for part in parts}
    call = code.splitlines()[-1].replace('"hw1", ', "")
    assert eval(call, scope) == dict.fromkeys(parts, 1)
    code = build_client_snippets(
        server.url, "check", "hw1", {**dict.fromkeys(parts[:1], 1), "e": 1}
    )["R"]
    assert "(e) correct" in rscript(f"my_{parts[0]} <- 1; my_e <- 8.9721\n{code}")
