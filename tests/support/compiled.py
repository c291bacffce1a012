"""A small compiled assignment, written directly in the format, so that it needs no R."""

import random

from seedgrade.catalog.compiled.archive import write_archive
from seedgrade.catalog.compiled.models import CompiledVariant, Manifest
from seedgrade.catalog.compiled_assignment import CompiledAssignment

DATA = b"area,rent\n50,700\n"
RENT = 13.296498
RENT_WITHOUT_FILTER = 14.871203
ANSWER_SPECS = {
    "a": {"kind": "numbers", "labels": ["(Intercept)", "x", "I(x^2)"]},
    "b": {
        "kind": "matrix",
        "rows": ["No", "Yes"],
        "columns": ["No", "Yes"],
        "row_title": "predicted",
        "column_title": "truth",
        "counts": True,
    },
    "c": {"kind": "number"},
    "d": {"kind": "number"},
    "e": {"kind": "range", "low": [3.05], "high": [3.25]},
    "f": {"kind": "prose", "rubric": [{"text": "Names the trade-off."}]},
}


def compute_values(seed, run="r"):
    """Return the values of one run: a route, or a slip. Part d is on supplied data."""
    rng = random.Random(f"{seed} {run}")
    counts = [rng.randint(150, 400), rng.randint(100, 149), rng.randint(20, 99)]
    return {
        "a": [rng.gauss(mean, 1) for mean in (-8, 3, 6)],
        "b": [*counts, 1000 - sum(counts)],
        "c": [rng.uniform(0.1, 0.4)],
        "d": [RENT],
        "e": [rng.uniform(3.1, 3.2)],
    }


def build_variant(seed, rent):
    slip_values = compute_values(seed, "link")
    return CompiledVariant(
        answer_keys={
            route: compute_values(seed, route) | {"d": [rent]} for route in ("r", "python")
        },
        slip_results={
            "r": [
                {"slip": "link", "values": {part: slip_values[part] for part in "bc"}},
                {"slip": "filter", "values": {"d": [RENT_WITHOUT_FILTER]}},
            ]
        },
    )


def build_archive(variant_count=3, rent=RENT, title="Diabetes", seed_name="rows"):
    seed = {"seed": seed_name}
    seeds = [1, *range(100_001, 100_001 + variant_count)]
    manifest = Manifest(
        id="diabetes",
        title=title,
        introduction=["Use `set.seed(", seed, ")`. {{ 7 * 7 }} <script>alert(1)</script>"],
        parts=[
            {
                "id": part_id,
                "prompt": f"Question {part_id}",
                "points": 1,
                "answer": spec,
                "handout": [f"## ({part_id}) Question {part_id}\n\nSend it."],
                "seeded": part_id in "abc",
                "depends_on": ["a"] if part_id in "bc" else [],
            }
            for part_id, spec in ANSWER_SPECS.items()
        ],
        sources=[
            {
                "name": language,
                "file_name": file_name,
                "language": language,
                "seed_names": [seed_name],
                "code": [call, seed, ")"],
            }
            for language, file_name, call in [
                ("r", "diabetes.qmd", "set.seed("),
                ("python", "diabetes.py", "default_rng("),
            ]
        ],
        routes=[
            {"name": "r", "source": "r", "description": "R", "prior": 1},
            {"name": "python", "source": "python", "description": "Python", "prior": 0.5},
        ],
        seed_sets=[{seed_name: value} for value in seeds],
        slips=[
            {"id": "link", "summary": "leaving out `type`", "advice": "Add it.", "prior": 2},
            {"id": "filter", "summary": "leaving out `filter()`", "advice": "Add it.", "prior": 2},
        ],
        samples=[compute_values(value) | {"d": [rent]} for value in range(500, 524)],
        data_files=["rents 2026.csv"],
    )
    variants = [build_variant(value, rent) for value in seeds]
    return write_archive(manifest, variants, {"rents 2026.csv": DATA}, {})


def load_compiled(**options):
    return CompiledAssignment("diabetes", build_archive(**options))
