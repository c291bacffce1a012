"""`seedgrade bulk` on a Canvas zip of 2.5 MB pages, beside unzipping and parsing them alone.

`python -m benchmarks.documents 3000` also grades that many, which takes minutes and 3 GB of disk.
"""

import csv
import random
import sys
import tempfile
import zipfile
from pathlib import Path
from statistics import median

from benchmarks.bulk import ResourceUsage, measure_command
from benchmarks.serving import print_table

CLASS_SIZE = 300
PAGE_BYTES = 2_500_000
ROUNDS = 3
QUARTO_PAGE = Path(__file__).parents[1] / "tests/bulk/documents/fixtures/quarto.html"
_NAME_PREFIX = "student_100"
_PARSE_SCRIPT = """
import sys, zipfile
from selectolax.lexbor import LexborHTMLParser
for path in sys.argv[1:]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            LexborHTMLParser(archive.read(name))
"""


def generate_assets(size: int) -> str:
    """Return scripts and styles that compress about threefold, as those of a real page do."""
    rng = random.Random(0)
    words = [rng.randbytes(rng.randint(1, 5)).hex() for _ in range(3_000)]
    words += ["function(", "return ", "){", "};", "this.", "=>", " < ", "%2D", "%3B"] * 200
    text = "".join(rng.choices(words, k=size // 4))[:size]
    middle = size // 3
    return f'<script>{text[:middle]}</script><link href="data:text/css,{text[middle:]}">'


def write_class_zip(path: Path) -> None:
    """Write `CLASS_SIZE` pages with distinct numbers; every third has a wrong test MSE."""
    page = QUARTO_PAGE.read_text(encoding="utf-8")
    page = page.replace("</head>", generate_assets(PAGE_BYTES - len(page)) + "</head>")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for index in range(CLASS_SIZE):
            text = page.replace("[1] 8.972119", f"[1] 8.972119{index:03}")
            if index % 3 == 2:
                text = text.replace(" 9.58", f" {9.7 + index / 300:.2f}")
            archive.writestr(f"{_NAME_PREFIX}{index:03}_9{index:03}_hw1.html", text)


def copy_class_zip(path: Path, number: int) -> Path:
    """Copy the zip with other user ids in its names, which saves compressing the pages again."""
    copy = path.with_stem(f"copy{number}")
    prefix = f"student_{100 + number}"
    copy.write_bytes(path.read_bytes().replace(_NAME_PREFIX.encode(), prefix.encode()))
    return copy


def measure_bulk(directory: Path, paths: list[Path]) -> ResourceUsage:
    """Grade the zips, and check that two students in three have every computed part right."""
    output_path = directory / "grades.csv"
    program = Path(sys.executable).with_name("seedgrade")
    usage = measure_command(program, "bulk", "hw1", *paths, "-o", output_path)
    with output_path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    correct_count = sum(all(row[f"{p}_status"] == "correct" for p in "defgij") for row in rows)
    assert (len(rows), correct_count) == (CLASS_SIZE * len(paths), CLASS_SIZE * len(paths) * 2 // 3)
    return usage


def main() -> None:
    """Print the time and memory of grading, and its ratio to unzipping and parsing."""
    copy_count = int(sys.argv[1]) // CLASS_SIZE if len(sys.argv) > 1 else 1
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        paths = [directory / "submissions.zip"]
        write_class_zip(paths[0])
        paths += [copy_class_zip(paths[0], number) for number in range(1, copy_count)]
        runs = {CLASS_SIZE: [paths[:1]] * ROUNDS} | (
            {CLASS_SIZE * copy_count: [paths]} if paths[1:] else {}
        )
        # Interleaved, so that background load affects both commands equally.
        usages = {
            size: [
                (
                    measure_bulk(directory, zips),
                    measure_command(sys.executable, "-c", _PARSE_SCRIPT, *zips),
                )
                for zips in rounds
            ]
            for size, rounds in runs.items()
        }
    print_table(
        ("Documents", "Seconds", "CPU seconds", "CPU seconds to parse", "Times that", "Peak MB"),
        [
            (
                f"{size:,}",
                f"{median(bulk.seconds for bulk, _ in pairs):.1f}",
                f"{median(bulk.cpu_seconds for bulk, _ in pairs):.1f}",
                f"{median(parse.cpu_seconds for _, parse in pairs):.1f}",
                f"{median(bulk.cpu_seconds / parse.cpu_seconds for bulk, parse in pairs):.2f}",
                f"{max(bulk.megabytes for bulk, _ in pairs):.0f}",
            )
            for size, pairs in usages.items()
        ],
    )


if __name__ == "__main__":
    main()
