import csv
import io
import json

import pytest

from seedgrade.bulk.course_files import CourseFileService
from seedgrade.bulk.course_recording import RecordingOptions
from seedgrade.bulk.exporters.reports import render_results
from seedgrade.courses import ForbiddenError, Policy, Principal, parse_datetime
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings

ROSTER = ("roster.csv", b"id,name,email\n00429,Ada Vale,ada@example.org\n00430,=Wei,\n,,\n")


@pytest.fixture
def file_service(tmp_path, catalog):
    with CourseServices(Settings(data_dir=tmp_path), catalog) as services:
        admin = Principal.system("tests")
        services.courses.save_course(admin, "stats", "Statistics", "America/New_York")
        yield CourseFileService(services, admin, "stats")


def publish_hw1(file_service, seeds="shared", **policy):
    roster_result, _ = file_service.import_roster(ROSTER)
    file_service.services.offerings.publish_offering(
        file_service.principal, "stats", "hw1", Policy(seeds, **policy)
    )
    return roster_result.students


def parse_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_exported_tokens_authenticate_students(file_service):
    ada, wei = parse_csv(
        file_service.export_tokens(publish_hw1(file_service), "csv", "https://grader.example")
    )
    student = file_service.services.accounts.authenticate(ada["token"])
    assert (student.id, wei["name"]) == ("00429", "'=Wei")
    assert ada["sign_in_link"].endswith(ada["token"])
    with pytest.raises(ForbiddenError):
        CourseFileService(file_service.services, student, "stats").record_submissions(
            "hw1", [("class.csv", b"")]
        )


def test_preview_uses_personal_seeds_and_stores_nothing(file_service, hw1):
    publish_hw1(file_service, "personal")
    seeds = file_service.services.student_assignments.get_assignment(
        file_service.principal, "stats", "hw1", "00429"
    ).seeds
    answer = hw1.grader.compute_answer_key(seeds)["e"]
    data = f"student,e\n00429,{answer}\n00430,{answer}\n429,1\n".encode()
    results = file_service.record_submissions(
        "hw1", [("class.csv", data)], RecordingOptions(dry_run=True)
    )
    assert [graded_row.report.score for graded_row in results.rows] == [1, 0]
    assert "likely match is 00429" in results.issues[0].message
    assert [row["score"] for row in parse_csv(file_service.export_grades("hw1", "csv"))] == ["", ""]


def test_recording_applies_late_penalty_and_fills_gradebook(file_service):
    publish_hw1(file_service, due=parse_datetime("2026-02-01"), late_penalty=0.5)
    data = b"email,time,e\nada@example.org,2026-02-02 09:00,8.972\n"
    other = b"student,time,e\n00430,01/02/2026,8.972\n"
    results = file_service.record_submissions("hw1", [("a.csv", data), ("b.csv", other)])
    assert "ambiguous" in results.issues[0].message
    [graded_row] = json.loads(render_results(results, "json"))["results"]
    assert (graded_row["student"], graded_row["parts"]["e"]["status"]) == ("00429", "correct")
    assert parse_csv(render_results(results, "csv"))[0]["score"] == "0.5"
    assert all(render_results(results, format) for format in ("csv", "xlsx", "html"))

    ada, wei = parse_csv(file_service.export_grades("hw1", "csv"))
    assert (ada["score"], ada["days_late"], wei["score"]) == ("0.5", "1", "")
    gradebook = file_service.export_gradebook(
        "hw1", ("export.csv", b"id,Homework 1\n00429,\n00430,7\n"), out_of=28
    )
    assert gradebook.data == b"id,Homework 1\n00429,1\n00430,7\n"
