"""How the staff pages' response times scale with the class size."""

import argparse
from collections import defaultdict
from statistics import median
from time import perf_counter

import httpx

from benchmarks.serving import print_table, run_seedgrade_server
from seedgrade.catalog import Catalog
from seedgrade.courses import Policy
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from tests.web.sign_in_helpers import sign_in
from tests.web.staff.factories import ADMIN, populate_course

ROUND_COUNT = 5
# Each round starts with a policy change, so these pages' first loads parse every grade record.
UNCACHED_PATHS = {
    "Dashboard, after a policy change": "assignments/hw1",
    "Marking, after a policy change": "assignments/hw1/marking",
}
PATHS = {
    "Dashboard": "assignments/hw1",
    "Marking": "assignments/hw1/marking",
    "Wrong answers": "assignments/hw1/unexplained",
    "Student": "assignments/hw1/student?id=00001",
    "Roster": "roster",
    "Audit trail": "audit",
    "Gradebook export (CSV)": "assignments/hw1/grades?format=csv",
}


def time_page(client: httpx.Client, course_id: str, path: str) -> float:
    """Return the seconds to load the course's staff page at `path`."""
    started_at = perf_counter()
    client.get(f"/courses/{course_id}/staff/{path}").raise_for_status()
    return perf_counter() - started_at


def main() -> None:
    """Print each page's median times for both class sizes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", default="", help="an empty database; SQLite by default")
    parser.add_argument("--students", type=int, default=300, help="the smaller class, over 50")
    arguments = parser.parse_args()
    sizes = (arguments.students, 10 * arguments.students)
    seconds = defaultdict(list)
    with run_seedgrade_server(SEEDGRADE_DATABASE_URL=arguments.database_url) as server:
        settings = Settings.model_validate(
            {"data_dir": server.data_dir, "database_url": arguments.database_url or None}
        )
        client = server.create_client()
        sign_in(client, server.admin_token)
        with CourseServices(settings, Catalog()) as services:
            for size in sizes:
                populate_course(services, f"of-{size}", size)
                dashboard = client.get(f"/courses/of-{size}/staff/assignments/hw1")
                assert f"of {size:,} students" in dashboard.text
            # Interleaved, so that background load affects both sizes equally.
            for round_index in range(ROUND_COUNT):
                for size in sizes:
                    policy = Policy("shared", max_attempts=11 + round_index)
                    services.offerings.publish_offering(ADMIN, f"of-{size}", "hw1", policy)
                    for name, path in (UNCACHED_PATHS | PATHS).items():
                        seconds[name, size].append(time_page(client, f"of-{size}", path))
    rows = []
    for name in PATHS | UNCACHED_PATHS:
        small, large = (1000 * median(seconds[name, size]) for size in sizes)
        rows.append((name, f"{small:.0f} ms", f"{large:.0f} ms", f"{large / small:.1f}"))
    print_table(("Page", *(f"{size:,} students" for size in sizes), "Growth (linear is 10)"), rows)


if __name__ == "__main__":
    main()
