"""Requests per second on `/check`, beside a bare FastAPI endpoint that echoes the same body."""

import argparse
import random
from functools import cache
from statistics import median
from typing import Any

from benchmarks.serving import (
    HttpRequest,
    print_table,
    run_echo_server,
    run_seedgrade_server,
    run_wrk,
)
from seedgrade.catalog import Catalog, LoadedAssignment

PATH = "/api/v1/assignments/hw1/check"
SECONDS = 2
DISTINCT_BODY_COUNT = 3000  # More than the grader's result cache holds.


@cache
def load_hw1() -> LoadedAssignment:
    """Return the bundled assignment hw1."""
    return Catalog().get("hw1")


def build_submission(seeds: dict[str, int] | None = None) -> dict[str, dict[str, Any]]:
    """Return a request body with five parts of hw1, computed with `seeds`."""
    answer_key = load_hw1().grader.compute_answer_key(seeds)
    return {"answers": {part: answer_key[part] for part in "degij"}}


def round_randomly(
    body: dict[str, Any], rng: random.Random, min_decimals: int = 2
) -> dict[str, Any]:
    """Round each number of `body` to a random precision, to produce distinct bodies."""
    return {
        name: round_randomly(value, rng, min_decimals)
        if isinstance(value, dict)
        else round(value, rng.randint(min_decimals, 14))
        for name, value in body.items()
    }


def build_distinct_bodies(
    bodies: list[dict[str, Any]], rng: random.Random, min_decimals: int
) -> list[dict[str, Any]]:
    """Return DISTINCT_BODY_COUNT different roundings of `bodies`."""
    distinct_bodies: dict[str, dict[str, Any]] = {}
    while len(distinct_bodies) < DISTINCT_BODY_COUNT:
        body = round_randomly(rng.choice(bodies), rng, min_decimals)
        distinct_bodies[repr(body)] = body
    return list(distinct_bodies.values())


def main() -> None:
    """Print the throughput of each case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options, rng = parser.parse_args(), random.Random(0)
    correct_body = build_submission()
    slip_body = build_submission({"train": 611, "test": 611, "replication": 613})
    # Too many for the server's cache of reports, and precise enough to be correct.
    correct_bodies = build_distinct_bodies([correct_body], rng, min_decimals=6)
    slip_bodies = build_distinct_bodies([slip_body], rng, min_decimals=2)
    unrelated = [
        build_submission({"train": seed, "test": seed + 1, "replication": seed + 2})
        for seed in range(10_000, 10_900, 3)
    ]
    unrelated_bodies = build_distinct_bodies(unrelated, rng, min_decimals=6)
    with run_echo_server() as echo, run_seedgrade_server() as server:
        cases = {
            "Bare FastAPI echo": (echo, [HttpRequest("/echo", correct_body)]),
            "`/check`, five correct parts, repeated": (server, [HttpRequest(PATH, correct_body)]),
            "`/check`, those parts rounded 3,000 ways": (
                server,
                [HttpRequest(PATH, body) for body in correct_bodies],
            ),
            "`/check`, one slip, repeated": (server, [HttpRequest(PATH, slip_body)]),
            "`/check`, that slip rounded 3,000 ways": (
                server,
                [HttpRequest(PATH, body) for body in slip_bodies],
            ),
            "`/check`, 3,000 unexplained wrong ones": (
                server,
                [HttpRequest(PATH, body) for body in unrelated_bodies],
            ),
        }
        client = server.create_client()
        reports = [
            client.post(PATH, json=body).json() for body in (correct_bodies[0], slip_bodies[0])
        ]
        for target, requests in cases.values():  # Warms every worker.
            run_wrk(target, requests, SECONDS)
        assert all(reports[0]["parts"][part]["status"] == "correct" for part in "degij")
        assert reports[1]["parts"]["d"]["causes"]
        # Interleaved, so that background load affects every case equally.
        rounds = [
            [run_wrk(target, requests, SECONDS) for target, requests in cases.values()]
            for _ in range(options.rounds)
        ]
    rates = [[result.requests_per_second for result in results] for results in rounds]
    rows = [
        (
            name,
            f"{median(rate[index] for rate in rates):,.0f}",
            f"{median(rate[index] / rate[0] for rate in rates):.0%}",
            f"{median(rate[index] / rate[1] for rate in rates):.0%}" if index > 0 else "",
            sum(results[index].errors for results in rounds),
        )
        for index, name in enumerate(cases)
    ]
    header = ("Endpoint", "Requests per second", "Of the echo", "Of correct answers", "Errors")
    print_table(header, rows)


if __name__ == "__main__":
    main()
