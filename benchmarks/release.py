"""The command-line options that locate release 0.1.0, for benchmarks that run beside it."""

import argparse
from typing import NamedTuple


class Release(NamedTuple):
    """An interpreter that can import release 0.1.0, given `python_path` as PYTHONPATH."""

    python: str
    python_path: str


def parse_release_arguments(description: str | None) -> Release | None:
    """Parse the command line, and return the release that it names, if any."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter with release 0.1.0")
    parser.add_argument("--release-path", default="", metavar="PYTHONPATH")
    arguments = parser.parse_args()
    return Release(arguments.release, arguments.release_path) if arguments.release else None
