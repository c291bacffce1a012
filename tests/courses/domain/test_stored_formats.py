import json
import math
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from seedgrade.courses.domain import stored_formats
from seedgrade.courses.domain.grade_state import GradeState, PartState
from seedgrade.courses.domain.stored_formats import GRADE_STATE_FORMAT, StoredFormatError
from seedgrade.grading.report import PartReport

RELEASED_DATABASE = Path(__file__).parents[2] / "store" / "fixtures" / "0.1.0.sqlite"
FORMATS_BY_COLUMN = {
    "offerings.policy": stored_formats.POLICY_FORMAT,
    "offerings.outline": stored_formats.ASSIGNMENT_SNAPSHOT_FORMAT,
    "standings.work": stored_formats.GRADE_STATE_FORMAT,
    "submissions.outcome": stored_formats.SUBMISSION_RESULT_FORMAT,
}
# Renaming or removing one of these fields requires a new format version and a conversion.
VERSION_1_FIELDS = {
    "StoredPolicy": "seeds max_attempts opens due closes late_penalty points parts "
    "follow_through part_attempts format_version",
    "StoredAssignmentSnapshot": "title points options follow_through parts format_version",
    "StoredGradeState": "seeds submissions last_at routes parts marks overrides total_override "
    "extension format_version",
    "StoredSubmissionResult": "assignment route score max_score parts notes grade counted "
    "attempts_left late_penalty format_version",
    "PartState": "answer number sent_at report tried credits unrouted causes drafts",
    "ProseVersion": "answer number sent_at",
    "ManualScore": "number share sent_at comment by",
    "Override": "points reason by",
    "Extension": "days due attempts reason",
    "PartReport": "status score max_score feedback causes",
    "Cause": "id certainty summary message",
}


def read_released_documents(column):
    table = column.partition(".")[0]
    uri = f"{RELEASED_DATABASE.as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        documents = [text for (text,) in connection.execute(f"SELECT {column} FROM {table}")]
    assert documents
    return documents


def test_version_1_fields_are_still_stored():
    models = (
        stored_formats.StoredPolicy
        | stored_formats.StoredAssignmentSnapshot
        | stored_formats.StoredGradeState
        | stored_formats.StoredSubmissionResult
    )
    schemas = TypeAdapter(models).json_schema()["$defs"]
    for name, fields in VERSION_1_FIELDS.items():
        assert set(fields.split()) <= schemas[name]["properties"].keys()


def assert_contains(document, original):
    """Assert that `document` equals `original`, apart from fields that were added since."""
    if isinstance(original, dict):
        for name, value in original.items():
            assert_contains(document[name], value)
    elif isinstance(original, list):
        for item, original_item in zip(document, original, strict=True):
            assert_contains(item, original_item)
    else:
        assert document == original


@pytest.mark.parametrize("column", FORMATS_BY_COLUMN)
def test_unversioned_documents_round_trip_without_loss(column):
    json_format = FORMATS_BY_COLUMN[column]
    for text in read_released_documents(column):
        value = json_format.load(text)
        versioned_text = json_format.dump(value)
        assert_contains(json.loads(versioned_text), json.loads(text) | {"format_version": 1})
        assert json_format.load(versioned_text) == value


@pytest.mark.parametrize("column", FORMATS_BY_COLUMN)
@pytest.mark.parametrize("field", ["format_version", "unknown_field"])
def test_unknown_version_or_field_is_rejected(column, field):
    document = json.loads(read_released_documents(column)[0]) | {field: 2}
    with pytest.raises(StoredFormatError, match=field):
        FORMATS_BY_COLUMN[column].load(json.dumps(document))


@pytest.mark.parametrize("field", ["tried", "drafts", "certainty", "share", "attempts", "reason"])
def test_renamed_nested_field_is_rejected_without_quoting_values(field):
    text = next(text for text in read_released_documents("standings.work") if f'"{field}":' in text)
    with pytest.raises(StoredFormatError, match=rf"\.renamed_{field}: ") as raised:
        GRADE_STATE_FORMAT.load(text.replace(f'"{field}":', f'"renamed_{field}":'))
    assert "{" not in str(raised.value)


def test_non_finite_answer_values_are_stored_as_null():
    report = PartReport("incorrect", 0.0, 1.0, "")
    state = GradeState(parts={"a": PartState([math.nan, math.inf, 1.5], 1, None, report)})
    document = json.loads(GRADE_STATE_FORMAT.dump(state))
    assert document["parts"]["a"]["answer"] == [None, None, 1.5]
