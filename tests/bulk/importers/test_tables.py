import io

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seedgrade.bulk.import_errors import FileTooLargeError, InvalidFileError
from seedgrade.errors import UserError


def use_decimal_commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


def test_clean_file(get_scores, clean_rows, encode_csv):
    assert get_scores(encode_csv(clean_rows)) == {"00429": 6, "00430": 3, "01207": 3}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(assert_matches_clean, clean_rows, encode_csv, encoding, newline):
    assert_matches_clean(encode_csv(clean_rows, encoding, lineterminator=newline))


@pytest.mark.parametrize("name", ["Ñ", "σ²", "王伟", "Søren Å", "O’Neil", "😀", "Алексей"])
def test_utf8_is_never_misdetected(grade_file, name):
    assert grade_file(f"id,name,e\n1,{name},5\n").rows[0].student.name == name


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_delimiters_with_either_decimal_mark(
    assert_matches_clean, clean_rows, encode_csv, delimiter
):
    assert_matches_clean(encode_csv(clean_rows, delimiter=delimiter))
    assert_matches_clean(encode_csv(use_decimal_commas(clean_rows), delimiter=delimiter))


def test_three_decimals_after_a_comma_need_evidence(get_scores, grade_file):
    assert get_scores("student;e\n1;8,972\n") == {"1": 1}
    results = grade_file('student,e\n1,"8,972"\n2,8.972\n')
    assert [graded_row.report.parts["e"].status for graded_row in results.rows] == [
        "invalid",
        "correct",
    ]
    assert results.issues[0].where == 'class.csv, row 2, column "e"'


@pytest.mark.parametrize(
    "reshape",
    [
        lambda rows: [["Homework 1, spring; all sections"], [], *rows],
        lambda rows: [["sep=,"], *rows],
        lambda rows: [rows[0], [], [""] * 9, *rows[1:], [], [" "]],
        lambda rows: [[str(n or ""), *row] for n, row in enumerate(rows)],
        lambda rows: [[heading.upper() for heading in rows[0]], *rows[1:]],
        lambda rows: [[f" {cell} " for cell in row] for row in rows],
        lambda rows: [["", *row, "", ""] for row in rows],
        lambda rows: [rows[0], *([*row, ""] for row in rows[1:])],
        lambda rows: [row[::-1] for row in rows],
        lambda rows: [*rows[:2], rows[0], *rows[2:]],
        lambda rows: [
            ["student", "name", "d", "", "", "e", "g", "g", "g"],
            ["", "", "Linear", "Quadratic", "Cubic", "", "linear", "quadratic", "cubic"],
            *rows[1:],
        ],
    ],
)
def test_layouts(assert_matches_clean, clean_rows, encode_csv, build_xlsx, reshape):
    assert_matches_clean(encode_csv(reshape(clean_rows)))
    assert_matches_clean(build_xlsx(Sheet1=reshape(clean_rows)), "class.xlsx")


def test_files_that_r_writes(assert_matches_clean, clean_rows, encode_csv, rscript, tmp_path):
    (tmp_path / "clean.csv").write_bytes(encode_csv(clean_rows))
    rscript(
        f"""setwd("{tmp_path}")
        x <- read.csv("clean.csv", colClasses = c(student = "character"))
        write.csv(x, "r1.csv"); write.csv2(x, "r2.csv"); write.csv(x, "r3.csv", row.names = FALSE)
        write.table(x, "r4.tsv", sep = "\\t"); write.csv2(x, "r5.csv", fileEncoding = "CP1252")
        jsonlite::write_json(x, "r6.json", digits = NA)
        jsonlite::stream_out(x, file("r7.jsonl"), digits = NA, verbose = FALSE)
        write.table(x, "r8.txt"); jsonlite::write_json(as.list(x), "r9.json", digits = NA)
        rownames(x) <- x$student; x$student <- NULL
        write.csv(x, "r10.csv"); write.table(x, "r11.tsv", sep = "\\t")"""
    )
    written = sorted(tmp_path.glob("r*"))
    assert len(written) == 11
    for path in written:
        assert_matches_clean(path)


def test_row_names_that_jsonlite_writes(get_scores, rscript):
    frame = 'data.frame(e = c(8.972, 5), row.names = c("ab1", "cd2"))'
    assert get_scores(rscript(f"cat(jsonlite::toJSON({frame}))"), "class.json") == {
        "ab1": 1,
        "cd2": 0,
    }


def test_files_that_pandas_writes(assert_matches_clean, clean_rows, encode_csv):
    frame = pd.read_csv(io.BytesIO(encode_csv(clean_rows)), dtype={"student": str})
    assert_matches_clean(frame.to_csv())
    assert_matches_clean(frame.to_csv(sep=";", decimal=",", index=False))
    assert_matches_clean(frame.set_index("student").to_csv(sep="\t", na_rep="NaN"))
    assert_matches_clean(frame.melt(["student", "name"]).to_csv())
    assert_matches_clean(frame.to_json(orient="records"), "class.json")
    assert_matches_clean(frame.to_json(orient="records", lines=True), "class.jsonl")
    for orient in "columns", "index", "split", "table":
        for indexed in frame, frame.set_index("student"), frame.set_axis([3, 8, 21]):
            assert_matches_clean(indexed.to_json(orient=orient), "class.json")
    assert_matches_clean(frame.set_index("student").rename_axis(None).to_csv())
    assert_matches_clean(frame.set_axis([3, 8, 21]).to_csv())
    assert_matches_clean(frame.melt(["student", "name"]).to_json(orient="records"), "class.json")
    workbook = io.BytesIO()
    frame.to_excel(workbook, engine="xlsxwriter")
    assert_matches_clean(workbook.getvalue(), "class.xlsx")


def test_pandas_frame_with_two_rows_of_headings(get_scores, clean_rows, encode_csv):
    frame = pd.read_csv(
        io.BytesIO(encode_csv(clean_rows)), dtype={"student": str}, index_col="student"
    )
    frame = frame.drop(columns="name")
    frame.columns = pd.MultiIndex.from_tuples([name.partition("_")[::2] for name in frame])
    workbook = io.BytesIO()
    frame.to_excel(workbook, engine="xlsxwriter")
    for data in frame.to_csv(), workbook.getvalue():
        assert get_scores(data) == get_scores(encode_csv(clean_rows))


@pytest.mark.parametrize("offset", [{}, {"startrow": 3, "startcol": 2}])
def test_cells_that_are_merged_downwards(get_scores, clean_rows, encode_csv, offset):
    frame = pd.read_csv(io.BytesIO(encode_csv(clean_rows)), dtype={"student": str}).drop(
        columns="name"
    )
    long = frame.melt("student")
    long[["part", "label"]] = long.pop("variable").str.split("_", expand=True)
    workbook = io.BytesIO()
    long = long.set_index(["student", "part", "label"]).sort_index()
    long.to_excel(workbook, engine="xlsxwriter", **offset)
    assert get_scores(workbook.getvalue()) == get_scores(encode_csv(clean_rows))


def test_heading_merged_over_both_rows_of_headings(get_scores):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        for cells, text in ("A1:A2", "student"), ("B1:B2", "e"), ("C1:E1", "g"):
            sheet.merge_range(cells, text)
        sheet.write_row("C2", ["linear", "quadratic", "cubic"])
        sheet.write_row("A3", ["007", 8.972, 28, 65, 7])
    assert get_scores(stream.getvalue()) == {"007": 3}


def test_unquoted_space_delimited_file(get_scores):
    assert get_scores("student e\n007 8.972\n008 5\n") == {"007": 1, "008": 0}
    assert get_scores("  student     e\n1     007 8.972\n2     008 5.000\n") == {"007": 1, "008": 0}


def test_concatenated_files_with_reordered_columns(assert_matches_clean, clean_rows, encode_csv):
    header, first, second, third = clean_rows
    uppercase_header = [heading.upper() for heading in header]
    assert_matches_clean(
        encode_csv([header, first, uppercase_header[::-1], second[::-1], header, third])
    )


def test_second_table_with_different_columns_is_rejected(grade_file):
    with pytest.raises(InvalidFileError, match="row 4: Another table starts here"):
        grade_file("student,e\n007,8.972\n\nstudent,a\n007,0.8\n")


def test_prose_that_write_table_escapes_with_backslashes(grade_file):
    results = grade_file('"student" "k"\n"1" "07" "A \\"fit\\",\nor two"\n"2" "08" "C:\\x"\n')
    answers = {
        graded_row.student.id: graded_row.submission.answers["k"] for graded_row in results.rows
    }
    assert (answers, results.issues) == ({"07": 'A "fit",\nor two', "08": "C:\\x"}, [])


def test_unquoted_decimal_commas_are_not_read_as_row_names(grade_file):
    with pytest.raises(InvalidFileError, match="3 cells and the header has 2"):
        grade_file("student,e\n1,8,972\n2,9,5\n")


def test_workbook_renamed_csv(assert_matches_clean, clean_rows, build_xlsx):
    assert_matches_clean(build_xlsx(Sheet1=clean_rows), "class.csv")


def test_every_sheet_is_read_or_reported(grade_file, clean_rows, build_xlsx):
    book = build_xlsx(
        Notes=[["Due on Friday"]], A=clean_rows[:2], B=[clean_rows[0], *clean_rows[2:]], Empty=[]
    )
    results = grade_file(book, "class.xlsx")
    assert len(results.rows) == 3
    assert [issue.where for issue in results.issues] == ['class.xlsx, sheet "Notes"']


def test_oversized_sheet_is_rejected_before_loading(grade_file):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["student", "e"])
        sheet.write("XFD1048576", 1)
    with pytest.raises(FileTooLargeError, match="stray cell"):
        grade_file(stream.getvalue(), "class.xlsx")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('2,"8.972', "never closed"),
        ("2,8,972", "3 cells and the header has 2"),
        (",8.972", "names no student"),
        ("Average,8.972", "a note or a total"),
        ("Exported on Friday,", "a note or a total"),
        ("2," + "9" * 200_000, "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_row_does_not_affect_others(grade_file, row, cause):
    results = grade_file(f'student,e\n1,8.972\n{row}\n3,8.972\n"4",8.972\n')
    assert {graded_row.student.id: graded_row.report.score for graded_row in results.rows} == {
        "1": 1,
        "3": 1,
        "4": 1,
    }
    [issue] = results.issues
    assert issue.where.startswith("class.csv, row 3")
    assert cause in issue.message


def test_row_between_two_stray_quotes_is_reported(grade_file):
    results = grade_file(
        'student,e,k\n01,8.972,"Noise\n02,8.972,A 3.5"\n03,8.972,"So,\n9.29, I think"\n'
    )
    [issue] = results.issues
    assert issue.where == "class.csv, row 2"
    assert "02,8.972" in issue.message


@pytest.mark.parametrize(
    ("start", "piece", "times", "limit"),
    [
        ("student,e\n", "\n", 1_000_000, "1,000,000 rows"),
        ("student,e\n1", ",", 10_000_000, "10,000,000 values"),
        ("student,e", ",x", 1_999, "2,000 columns"),
        ("", "{}\n", 1_000_002, "1,000,000 rows"),
        ("[", "[],", 5_000_000, "10,000,000 values"),
    ],
)
def test_input_just_over_limit_is_rejected(grade_file, start, piece, times, limit):
    with pytest.raises(FileTooLargeError, match=limit):
        grade_file(start + piece * times)


@pytest.mark.parametrize("rows", [1, 90_000])
def test_open_document_sheet_is_measured_with_its_repeats(get_scores, build_zip, rows):
    def row(times, *cells):
        edge = '<table:table-cell table:number-columns-repeated="1000"/>'
        body = "".join(
            f'<table:table-cell table:number-columns-repeated="{n}" office:string-value="{text}"/>'
            for text, n in cells
        )
        return (
            f'<table:table-row table:number-rows-repeated="{times}">{body}{edge}</table:table-row>'
        )

    table = row(1, ("id", 1), ("e", 1)) + row(rows, ("07", 1), ("8.972", rows)) + row(900_000)
    book = build_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="a">{table}</table:table>',
        }
    )
    if rows == 1:
        assert get_scores(book, "class.ods") == {"07": 1}
    else:
        with pytest.raises(FileTooLargeError, match="10,000,000 cells"):
            get_scores(book, "class.ods")


def test_markdown_fence(get_scores):
    assert get_scores("```csv\nstudent,e\n1,8.972\n```\n") == {"1": 1}
    assert get_scores('```json\n{"student": "1", "e": 8.972}\n```', "class.json") == {"1": 1}


def test_na_among_a_parts_values_is_reported(grade_file):
    results = grade_file("student,d_linear,d_quadratic,d_cubic\n1,9.294,NaN,9.648\n2,NA,NA,NA\n")
    assert [issue.where for issue in results.issues] == ['class.csv, row 2, column "d_quadratic"']


def test_na_in_long_table_is_reported(grade_file):
    results = grade_file("student,variable,value\n1,d_linear,9.294\n1,d_cubic,NaN\n1,e,NA\n")
    assert [issue.where for issue in results.issues] == ["class.csv, row 3"]


def test_short_row_is_graded_and_reported(grade_file):
    results = grade_file("student,e,a\n1,8.972\n")
    assert results.rows[0].report.score == 1
    assert "2 cells" in results.issues[0].message


def test_prose_keeps_its_lines_and_commas(grade_file):
    results = grade_file('student;k;e\n1;"1,5\nis ""more""";8,972\n2;;x\n')
    assert results.rows[0].submission.answers == {"k": '1,5\nis "more"', "e": "8.972"}
    assert results.issues[0].where == 'class.csv, row 3, column "e"'


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"student,e\n", "no students"),
        (b"%PDF-1.7 and so on", "PDF is damaged"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x81\x8d", "neither text nor a workbook"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b"e,a\n8.97,0.8\n8.97,0.8\n", "=student"),
    ],
)
def test_unusable_file_reports_cause(grade_file, data, cause):
    with pytest.raises(InvalidFileError, match=cause):
        grade_file(data)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["", "student,e,d_linear,time\n", "id,part,value\n", '[{"student":"1",', "{"]),
    st.lists(
        st.sampled_from([*',,;\t\n\n"{}[]:', "1", "8.97", "d", "e", '"e"', "é", "²", "1/2/2027"]),
        max_size=25,
    ),
)
def test_any_text_is_graded_or_rejected_in_one_line(grade_file, start, pieces):
    try:
        assert grade_file(start + "".join(pieces)).rows
    except UserError as error:
        assert "\n" not in str(error)
