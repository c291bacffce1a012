"""The table of offerings that the `seedgrade assignment` commands print."""

from seedgrade.cli.context import print_table
lazy from seedgrade.courses import Offering


def print_offerings(offerings: list[Offering]) -> None:
    """Print one row for each offering, with its state and policy."""
    header = [
        "assignment",
        "state",
        "seeds",
        "points",
        "attempts",
        "opens",
        "due",
        "closes",
        "late",
    ]
    rows = [
        (
            offering.id,
            offering.state,
            offering.policy.seeds,
            offering.max_score,
            offering.max_attempts or "unlimited",
            offering.opens,
            offering.due,
            offering.closes,
            f"{offering.policy.late_penalty * 100:g}% a day"
            if offering.policy.late_penalty
            else None,
        )
        for offering in offerings
    ]
    print_table(header, rows, "Nothing is published.")
