"""The fraction of the seeded points that guessing earns, with diagnosis, on personal seeds."""

import argparse
from statistics import fmean, stdev

from seedgrade.catalog import Catalog
from tests.support.guesser import Guesser


def main() -> None:
    """Print the mean and its standard error for each bundled assignment."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=5)
    student_count = parser.parse_args().students
    print("| Assignment | Students | Seeded points earned | Standard error |")
    print("| --- | --- | --- | --- |")
    for loaded in Catalog().list_assignments():
        guesser = Guesser(loaded)
        fractions = [guesser.play(seed) for seed in range(student_count)]
        error = stdev(fractions) / student_count**0.5
        print(f"| {loaded.id} | {student_count} | {fmean(fractions):.1%} | {error:.1%} |")


if __name__ == "__main__":
    main()
