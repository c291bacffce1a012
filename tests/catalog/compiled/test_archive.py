import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.answer_specs import NumberSpec
from seedgrade.catalog.compiled.archive import CompiledArchive, InvalidArchiveError, write_archive
from seedgrade.catalog.compiled.models import CompiledVariant, Manifest, render_text

ANSWER_KEY = {"a": [1.5], "b": [1]}
MANIFEST = {
    "id": "homework",
    "title": "Homework",
    "introduction": ["Use {{ seed }} ", {"seed": "train"}, "."],
    "parts": [
        {"id": part_id, "prompt": "", "points": 1, "answer": answer, "handout": []}
        for part_id, answer in [
            ("a", {"kind": "number"}),
            ("b", {"kind": "choice", "options": ["x", "y"]}),
            ("c", {"kind": "figure", "rubric": [{"text": "A line", "points": 1}]}),
        ]
    ],
    "sources": [{"name": "r", "file_name": "hw.R", "language": "r", "seed_names": [], "code": []}],
    "routes": [{"name": "r", "source": "r", "description": "R", "prior": 1}],
    "seed_sets": [{"train": 1}],
    "slips": [{"id": "slip", "summary": "a slip", "advice": "", "prior": 1}],
    "samples": [ANSWER_KEY] * 8,
    "data_files": ["x.csv"],
}
VARIANT = {
    "answer_keys": {"r": ANSWER_KEY},
    "slip_results": {"r": [{"slip": "slip", "values": {"a": [2.5]}}]},
}
PNG = b"\x89PNG\r\n\x1a\n"
ARCHIVE = write_archive(
    Manifest.model_validate(MANIFEST),
    [CompiledVariant.model_validate(VARIANT)],
    {"x.csv": b"x\n1\n"},
    {(0, "c"): PNG},
)


def replace_member(path, content):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(ARCHIVE.content)) as original,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in original.namelist():
            if name != path or content is not None:
                copy.writestr(name, content if name == path else original.read(name))
    return buffer.getvalue()


def edit_manifest(**fields):
    return "manifest.json", json.dumps(ARCHIVE.manifest.model_dump() | fields)


def edit_variant(**fields):
    return "variants/0.json", json.dumps(VARIANT | fields)


def test_round_trip():
    archive = CompiledArchive(ARCHIVE.content)
    assert render_text(archive.manifest.introduction, {"train": 7}) == "Use {{ seed }} 7."
    assert archive.read_variant(0) == CompiledVariant.model_validate(VARIANT)
    assert archive.read_data_file("x.csv") == b"x\n1\n"
    assert (archive.read_figure(0, "c"), archive.read_figure(0, "a")) == (PNG, None)
    with pytest.raises(KeyError):
        archive.read_data_file("../manifest.json")


@pytest.mark.parametrize(
    ("member", "message"),
    [
        (("manifest.json", None), "has no manifest.json"),
        (("manifest.json", "[" * 100_000), "manifest.json: Invalid JSON"),
        (("manifest.json", " " * (limits.MAX_JSON_BYTES + 1)), "exceeds the limit of 16 MB"),
        (("variants/0.json", "[" + "{}," * 500_000 + "{}]"), "more than 1,000,000 values"),
        (("variants/0.json", None), "variants/0.json is missing"),
        (("data/x.csv", None), "data/x.csv is missing"),
        (("figures/0/c.png", "<svg/>"), "not a PNG image"),
        (edit_manifest(format_version=2, other=1), "format version 2"),
        (edit_manifest(code="print(1)"), "Extra inputs"),
        (edit_manifest(data_files=["../x.csv"]), "data_files.0"),
        (edit_manifest(introduction=[{"seed": "test"}]), "unknown seed 'test'"),
        (edit_manifest(seed_sets=[{"train": 1}, {"train": 1}]), "duplicate seed set"),
        (edit_manifest(samples=[{"a": [1]}] * 8), "no values for part 'b'"),
        (edit_variant(answer_keys={"r": {"a": [1, 2], "b": [0]}}), "must have 1 value"),
        (edit_variant(answer_keys={"r": {"a": [float("nan")], "b": [0]}}), "finite"),
        (edit_variant(answer_keys={"r": {"a": [1], "b": [2]}}), "no option with index 2"),
        (edit_variant(answer_keys={}, slip_results={}), "default route 'r' has no answer key"),
        (edit_variant(slip_results={"r": [{"slip": "x", "values": {}}]}), "unknown slip 'x'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inconsistent_archives_are_rejected(member, message):
    with pytest.raises(InvalidArchiveError, match=message):
        CompiledArchive(replace_member(*member)).validate_members()


def test_validation_stops_at_the_first_invalid_item():
    with pytest.raises(ValidationError) as error:
        CompiledVariant(answer_keys={}, slip_results={"r": [0] * 1000, "python": [0]})
    assert error.value.error_count() == 1


def test_extracted_size_is_limited_before_reading(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXTRACTED_BYTES", limits.MEGABYTE)
    with pytest.raises(InvalidArchiveError, match="extracted content exceeds the limit of 1 MB"):
        CompiledArchive(replace_member("data/x.csv", bytes(limits.MEGABYTE)))


@settings(max_examples=300)
@given(st.integers(0, len(ARCHIVE.content) - 1), st.integers(1, 255))
def test_corrupt_byte_is_rejected_or_harmless(position, mask):
    content = bytearray(ARCHIVE.content)
    content[position] ^= mask
    try:
        archive = CompiledArchive(bytes(content))
        archive.validate_members()
    except InvalidArchiveError:
        return
    assert archive.manifest == ARCHIVE.manifest
    assert archive.read_variant(0) == ARCHIVE.read_variant(0)


@pytest.mark.parametrize("tolerance", ["absolute", "relative"])
def test_a_tolerance_that_would_overflow_is_rejected(tolerance):
    with pytest.raises(ValueError, match="less than"):
        NumberSpec(**{tolerance: 1e308})
