"""Property tests: for any content and dialect, reading preserves every cell and row."""

import csv
import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seedgrade.bulk.importers.class_file import read_class
from seedgrade.bulk.importers.tables.reader import read_tables

property_settings = settings(
    max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)

HEADER = ["student", "e", "k"]
cells = st.text('ab 19.,;\t|"\\\n=é€', max_size=8).map(str.strip)
rows = st.lists(st.tuples(cells, cells), min_size=1, max_size=6).map(
    lambda pairs: [[f"{number:05}", *pair] for number, pair in enumerate(pairs)]
)


def read_table(data):
    issues = []
    [table] = read_tables("class.csv", data, HEADER.__contains__, issues)
    return table, [cells for _, cells in table.rows], issues


@property_settings
@given(
    rows,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_text_is_read_and_written_back_unchanged(
    encode_csv, rows, delimiter, line_ending, quoting, encoding
):
    dialect = {"delimiter": delimiter, "lineterminator": line_ending, "quoting": quoting}
    data = encode_csv([HEADER, *rows], encoding, **dialect)
    table, parsed_rows, issues = read_table(data)
    assert (table.header, parsed_rows) == (HEADER, rows)
    assert all("runs on into" in issue.message for issue in issues)
    assert table.dialect.encode_rows([table.header, *parsed_rows]) == data


@settings(property_settings, max_examples=40)
@given(rows)
def test_workbook_is_read_unchanged(build_xlsx, rows):
    assert read_table(build_xlsx(Sheet1=[HEADER, *rows]))[1:] == (rows, [])


@property_settings
@given(st.lists(st.text('a9.,;" ', max_size=8), min_size=1, max_size=6))
def test_every_line_is_graded_or_reported(hw1, suffixes):
    lines = [
        "student,e,a",
        "first,1,2",
        *(f"s{n},{suffix.lstrip()}" for n, suffix in enumerate(suffixes, 3)),
    ]
    class_file = read_class(hw1, [("class.csv", "\n".join(lines).encode())])
    graded_ids = {submission.student.id for submission in class_file.submissions}
    messages = " ".join(f"{issue.where} {issue.message}" for issue in class_file.issues)
    if (
        "runs on into" in messages
    ):  # Later rows are numbered as a spreadsheet shows them, one fewer.
        return
    for number in range(3, 3 + len(suffixes)):
        assert f"s{number}" in graded_ids or re.search(rf"row {number}\b", messages)
