"""Bulk grading gives the same report as a live server for the same answers."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seedgrade.bulk.exporters.reports import render_results
from tests.support.servers import LiveServer

WRONG_SEEDS = {"train": 611, "test": 611, "replication": 613}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), SEEDGRADE_RATE_LIMIT="off") as server:
        yield server.create_client()


def cell_strategy(number):
    typed = st.integers(2, 8).map(lambda digits: f"{number:.{digits}g}")
    other = st.sampled_from(["", "9", "12.5", "-1", "abc", "[1] 9.2938", "1e999"])
    return st.one_of(typed, typed, typed, other)


def answer_strategy(value):
    if isinstance(value, dict):
        right = st.just({label: str(number) for label, number in value.items()})
        return right | st.fixed_dictionaries(
            {label: cell_strategy(n) for label, n in value.items()}
        )
    return cell_strategy(value)


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_every_format_matches_server_report(hw1, client, grade_file, encode_csv, build_xlsx, data):
    route = data.draw(st.sampled_from(hw1.grader.list_routes()[:8:3]))
    key = hw1.grader.compute_answer_key(data.draw(st.sampled_from([None, WRONG_SEEDS])), route)
    parts = {part: answer_strategy(value) for part, value in key.items()}
    typed = data.draw(st.fixed_dictionaries(parts | {"k": st.sampled_from(["", "Noise,\nn."])}))

    row, answers = {"student": "00429"}, {}
    for part, value in typed.items():
        if isinstance(value, dict):
            row |= {f"{part}_{label}": cell for label, cell in value.items()}
            answers[part] = {label: cell for label, cell in value.items() if cell} or None
        else:
            row[part] = answers[part] = value
    expected = client.post("/api/v1/assignments/hw1/check", json={"answers": answers}).json()

    wide = [list(row), list(row.values())]
    long = [["student", "variable", "value"], *(["00429", *pair] for pair in [*row.items()][1:])]
    files = {
        "wide.csv": encode_csv(wide),
        "long.csv": encode_csv(long),
        "class.xlsx": build_xlsx(Sheet1=wide),
        "class.json": json.dumps([{"student": "00429", "answers": answers}]),
    }
    for name, content in files.items():
        [graded_row] = json.loads(render_results(grade_file(content, name), "json"))["results"]
        assert graded_row == {"student": "00429", **expected}
