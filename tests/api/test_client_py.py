import collections
import subprocess
import sys
import types

import numpy as np
import pandas as pd
import pytest

from tests.api.course_client import create_course
from tests.api.flaky_proxy import run_flaky_proxy
from tests.support.servers import find_free_port

MSE = {"linear": 9.2937756423, "quadratic": 9.5831551547, "cubic": 9.6481923533}
VALUES = list(MSE.values())
BEST = ["linear"] * 28 + ["quadratic"] * 65 + ["cubic"] * 7
DEGREES = [1] * 28 + [2] * 65 + [3] * 7
TABLE = np.array([9.3128362553, 9.3010112214, 9.5134633814]) + np.linspace(-1, 1, 100)[:, None]
OBJECTS = {
    "dict": ("d", MSE),
    "list": ("d", VALUES),
    "tuple": ("d", tuple(VALUES)),
    "dict's values": ("d", MSE.values()),
    "named tuple": ("d", collections.namedtuple("Mse", MSE)(**MSE)),
    "Counter": ("g", collections.Counter(BEST)),
    "Counter of NumPy degrees": ("g", collections.Counter(np.array(DEGREES))),
    "NumPy scalar": ("e", np.float64(8.9721194753)),
    "0-d array": ("e", np.array(8.9721194753)),
    "array": ("d", np.array(VALUES)),
    "rounded float32": ("d", np.array([9.29, 9.58, 9.65], dtype=np.float32)),
    "unique": ("g", dict(zip(*np.unique(BEST, return_counts=True), strict=True))),
    "2-d array": ("f", TABLE),
    "Series": ("d", pd.Series(MSE).iloc[::-1]),
    "bare Series": ("d", pd.Series(VALUES)),
    "value_counts": ("g", pd.Series(BEST).value_counts()),
    "value_counts of degrees": ("g", pd.Series(DEGREES).value_counts()),
    "value_counts of argmin": ("g", (pd.Series(DEGREES) - 1).value_counts()),
    "value_counts of a frame": ("g", pd.DataFrame({"best": BEST}).value_counts()),
    "shares": ("g", pd.Series(BEST).value_counts(normalize=True)),
    "DataFrame": ("f", pd.DataFrame(TABLE, columns=list(MSE))),
    "bare DataFrame": ("f", pd.DataFrame(TABLE)),
    "long DataFrame": ("d", pd.DataFrame({"model": list(MSE), "mse": VALUES})),
    "sorted DataFrame": ("d", pd.DataFrame({"model": list(MSE), "mse": VALUES}).iloc[::-1]),
    "indexed DataFrame": ("d", pd.DataFrame({"mse": MSE}).iloc[::-1]),
    "one-row DataFrame": ("d", pd.DataFrame([MSE])),
}


def load_client(server, **variables):
    """As a notebook does it, among the student's own variables."""
    exec(server.create_client().get("/client.py").text, variables)
    return types.SimpleNamespace(**variables)


@pytest.mark.parametrize("function_name", ["check", "submit"])
def test_every_kind_of_object(serve, server, monkeypatch, function_name):
    if function_name == "submit":
        server = serve()
        monkeypatch.setenv("SEEDGRADE_TOKEN", create_course(server.create_client(), "stat")["ann"])
    send = getattr(load_client(server), function_name)
    parts = {name: send("hw1", {p: value})["parts"][p] for name, (p, value) in OBJECTS.items()}
    statuses = {name: part["status"] for name, part in parts.items() if part["status"] != "correct"}
    assert statuses == ({"rounded float32": "invalid"} if function_name == "submit" else {})


def test_it_needs_only_the_standard_library(server):
    code = f"""from urllib.request import urlopen
exec(urlopen("{server.url}/client.py").read())
check("hw1", a=0.8, d={VALUES}, c={VALUES})"""
    output = subprocess.check_output([sys.executable, "-I", "-S", "-c", code], text=True)
    assert "(d) correct, 3 of 3" in output
    assert "(c) incorrect" in output
    assert "Not sent: b, e, f" in output


def test_it_leaves_a_notebooks_variables_alone(server):
    notebook_variables = {"time": 1, "json": 2, "list": 3, "max": 4, "str": 5, "len": 6, "set": 7}
    client = load_client(server, **notebook_variables)
    assert client.check("hw1", d=np.array(VALUES))["parts"]["d"]["status"] == "correct"
    assert notebook_variables.items() <= vars(client).items()


@pytest.mark.parametrize("value", [float("nan"), np.inf, pd.NA])
def test_a_missing_value_invalidates_only_its_part(server, value):
    parts = load_client(server).check("hw1", e=value, d=MSE)["parts"]
    assert (parts["e"]["status"], parts["d"]["status"]) == ("invalid", "correct")


def test_usage_errors_have_clear_messages(server, monkeypatch):
    monkeypatch.delenv("SEEDGRADE_TOKEN", raising=False)
    client = load_client(server)
    for call, expected in [
        (lambda: client.check("hw9", d=MSE), "hw9"),
        (lambda: client.check("hw1"), "Name each answer"),
        (lambda: client.check("hw1", VALUES), "Name each answer"),
        (lambda: client.check("hw1", {"d": 1}, d=2), "given twice"),
        (lambda: client.check("hw1", f=load_client), "Part f can't be sent: it is a function"),
        (lambda: client.submit("hw1", d=MSE), "SEEDGRADE_TOKEN"),
    ]:
        with pytest.raises(client.SeedgradeError, match=expected):
            call()


def test_a_lost_reply_is_retried_and_stored_once(serve, monkeypatch, capsys):
    with run_flaky_proxy() as proxy:
        server = proxy.target = serve(SEEDGRADE_PUBLIC_URL=proxy.url)
        token = create_course(server.create_client(), "stat")["ann"]
        monkeypatch.setenv("SEEDGRADE_TOKEN", f"{proxy.url}/signin#{token}")
        load_client(server).submit("hw1", d=[1.23456, 2.34567, 3.45678])
    assert proxy.posts == 3
    printed = capsys.readouterr().out
    assert "9 attempts left" in printed
    assert token not in printed
    listing = server.create_client(token).get("/api/v1/courses/stat/assignments/hw1/submissions")
    assert len(listing.json()["items"]) == 1


def test_a_submission_that_never_got_through_says_so(server, monkeypatch):
    monkeypatch.setenv("SEEDGRADE_TOKEN", "sg123")
    monkeypatch.setattr("time.sleep", lambda _: None)
    _, submit, error = load_client(server)._create_client(f"http://127.0.0.1:{find_free_port()}")
    with pytest.raises(error, match=r"did not answer.*\nNo submission was confirmed"):
        submit("hw1", d=MSE)
