"""Databases and backups that earlier releases made, with `make_fixture`, must load every value.

A missing JSON field takes its default, so each test asserts values that differ from the defaults.
"""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from seedgrade.catalog.variant import Variant
from seedgrade.courses import Extension, Policy, Principal
from seedgrade.courses.errors import ForbiddenError, UnauthenticatedError
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.courses.jobs.grade_jobs import copy_detection_job, regrade_job
from seedgrade.courses.lms.platforms import Platform
from seedgrade.courses.offerings.config_history import find_past_configs
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.preparation.student_keys import StudentKeys
from seedgrade.courses.services import CourseServices
from seedgrade.lti.token_payloads import (
    DeepLinkState,
    LoginState,
    PickerState,
    RegistrationInvitation,
)
from seedgrade.settings import Settings
from seedgrade.store import grading_incidents, offering_versions
from seedgrade.web.staff.assignment.upload_job import class_upload_job
from tests.courses.course_fixture import ADMIN, parse_utc
from tests.store.make_fixture import (
    DOCUMENT_ID,
    FIXTURES,
    LMS_URL,
    OTHER_VERSION,
    PLOT_ID,
    QUEUE_OFFERING,
    SCORE_SCOPE,
    VARIED_ANSWERS,
)
from tests.support.polling import wait_until

LMS_COURSE = "s2-58cfe8fb"
FIRST_WRONG_ANSWERS = {"0.1.0": 90, "0.2.0": 90.12345}  # From ann, for part e.
ON_TIME, LATE = parse_utc("2026-09-01 12:00"), parse_utc("2026-09-03 12:00")


@pytest.fixture(params=["0.1.0", "0.2.0"])
def version(request):
    return request.param


def get_current_time():
    """Before the shortest-lived one-time token expires."""
    return parse_utc("2026-09-03 12:05")


@pytest.fixture(params=["database", "backup-to-sqlite", "backup-to-postgresql"])
def services(request, version, tmp_path, catalog):
    path = FIXTURES / f"{version}.sqlite"
    database_url = None
    if request.param == "database":
        shutil.copy(path, tmp_path / "seedgrade.db")
    elif request.param == "backup-to-postgresql":
        database_url = request.getfixturevalue("postgres_url")
    settings = Settings(data_dir=tmp_path, database_url=database_url, admin_token=None)
    with CourseServices(settings, catalog, get_current_time) as opened:
        if request.param != "database":
            opened.restore_backup(ADMIN, path)
        yield opened


@pytest.fixture
def credentials(version):
    return json.loads((FIXTURES / f"{version}.json").read_text())


@pytest.fixture
def submit_answers(services, credentials):
    def submit_answers(student, answers, assignment="hw1", idempotency_key=None):
        token = credentials[student]
        future = services.submissions.submit_answers(
            token, "stats", assignment, answers, idempotency_key
        )
        return future.result(60)

    return submit_answers


def test_every_table_has_a_row(version):
    uri = f"{(FIXTURES / f'{version}.sqlite').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        row_counts = {
            name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
            for (name,) in tables.fetchall()
        }
    assert row_counts["standings"] == {"0.1.0": 9, "0.2.0": 15}[version]
    assert [name for name, row_count in row_counts.items() if row_count == 0] == []


def test_grades_load_and_survive_a_regrade(services):
    grades = {
        grade.student: grade
        for grade in services.grades.get_gradebook(ADMIN, "stats", "hw1").grades
    }
    scores = {student: grade.score for student, grade in grades.items()}
    assert scores == {"00429": None, "ann": 6.5, "bob": 2.25, "cy": 1, "dee": 11}
    assert (grades["ann"].submissions, grades["ann"].last_submitted_at) == (2, ON_TIME)
    assert (grades["bob"].days_late, grades["bob"].last_submitted_at) == (1, LATE)
    assert services.student_assignments.get_solution(ADMIN, "stats", "hw1", "bob").route == "numpy"
    assert services.regrading.apply_regrade(ADMIN, "stats", "hw1").changes == []


def test_current_answers_and_causes_load(services):
    parts = services.student_assignments.get_assignment(ADMIN, "stats", "hw1", "ann").parts
    assert parts["k"].answer == "Le bruit l’emporte."
    assert (parts["e"].attempts_used, parts["e"].attempts_left) == (2, 1)
    assert (parts["e"].report.status, parts["e"].report.feedback) == ("correct", "Correct.")
    cause = parts["f"].report.causes[0]
    assert (cause.id, cause.certainty) == ("shared-seeds", "confirmed")
    cause_counts = {
        count.id: count for count in services.dashboards.get_dashboard(ADMIN, "stats", "hw1").causes
    }
    count = cause_counts["shared-seeds"]
    assert (count.parts, count.students, count.summary) == (["f"], 1, cause.summary)


def test_resending_a_tried_answer_costs_no_attempt(submit_answers, version):
    repeated = submit_answers("ann", {"e": FIRST_WRONG_ANSWERS[version]})
    assert (repeated.number, repeated.counted, repeated.attempts_left["e"]) == (3, [], 1)


@pytest.mark.parametrize("version", ["0.1.0"])
def test_answers_with_too_few_digits_stay_tried(services, submit_answers):
    repeated = submit_answers("ann", {"e": 90})
    assert (repeated.id, repeated.number) == (30, 3)
    assert (repeated.counted, repeated.attempts_left["e"]) == ([], 1)
    for assignment, part, answer in VARIED_ANSWERS:
        result = submit_answers("cy", {part: answer}, assignment)
        assert result.parts[part].status not in ("invalid", "locked", "missing"), answer
        assert result.counted == [], answer
    assert (
        services.student_assignments.get_assignment(ADMIN, "stats", "classification", "cy")
        .parts["a"]
        .attempts_used
        == 8
    )
    untried = submit_answers("ann", {"e": 91.23456})
    assert (untried.counted, untried.attempts_left["e"]) == (["e"], 0)


def test_a_replaced_correct_answer_is_credited_on_a_later_route(services, submit_answers, hw1):
    numpy_key = hw1.grader.compute_answer_key(
        services.student_assignments.get_assignment(ADMIN, "stats", "hw1", "cy").seeds, "numpy"
    )
    assert submit_answers("cy", {"d": numpy_key["d"]}).route == "numpy"
    scores = services.grades.get_grade(ADMIN, "stats", "hw1", "cy").parts
    assert (scores["a"], scores["d"]) == (1, 1.5)


def test_marks_and_prose_versions_load(services):
    answers = {
        answer.student: (answer.answer, answer.number, answer.submitted_at, answer.points)
        for answer in services.manual_grading.list_manual_answers(
            ADMIN, "stats", "hw1", include_marked=True
        )
    }
    assert answers == {
        "ann": ("Le bruit l’emporte.", 2, ON_TIME, 1.5),
        "cy": ("First version.", 1, ON_TIME, None),
        "dee": ("Variance grows.", 1, LATE, 2),
    }
    marked = services.manual_grading.list_manual_answers(
        ADMIN, "stats", "hw1", include_marked=True
    )[0]
    assert (marked.student, marked.comment, marked.marked_by) == ("ann", "Bien vu.", "prof")
    assert (
        services.student_assignments.get_assignment(ADMIN, "stats", "hw1", "ann")
        .parts["k"]
        .report.feedback
        == "Bien vu."
    )
    assert (
        services.grades.get_grade(ADMIN, "stats", "hw1", "dee").parts["k"] == 1.5
    )  # One day late.
    services.manual_grading.mark_answer(ADMIN, "stats", "hw1", "cy", "k", 1, number=1)
    (rewritten,) = services.manual_grading.list_manual_answers(ADMIN, "stats", "hw1")
    assert (rewritten.answer, rewritten.submitted_at) == ("Second version.", LATE)


def test_overrides_and_extensions_load(services):
    override = (
        services.student_assignments.get_assignment(ADMIN, "stats", "hw1", "ann")
        .parts["g"]
        .override
    )
    assert (override.points, override.reason, override.by) == (1, "Shown in class.", "prof")
    override = services.student_assignments.get_assignment(ADMIN, "stats", "hw1", "dee").override
    assert (override.points, override.reason, override.by) == (11, "Oral exam.", "prof")
    assert services.extensions.list_extensions(ADMIN, "stats", "hw1") == {
        "bob": Extension(days=1, attempts=2, reason="Ill."),
        "dee": Extension(due=parse_utc("2026-09-02 21:00"), reason="Away."),
    }


def test_personal_seeds_and_their_secret_load(services):
    derived_seeds = services.student_assignments.get_assignment(
        ADMIN, "stats", "hw1", "00429"
    ).seeds
    assert derived_seeds == {"train": 965309741, "test": 1036111966, "replication": 1631650136}
    # With the original secret, seeds that failed to load would be derived again, unnoticed.
    with services.database.write("secrets") as connection:
        connection.execute(text("UPDATE secrets SET value = 'replaced'"))
    stored_seeds = services.student_assignments.get_assignment(ADMIN, "stats", "hw1", "ann").seeds
    assert stored_seeds == {"train": 896080018, "test": 749350169, "replication": 410215465}


def test_policies_and_assignment_snapshots_load(services):
    offerings = {
        offering.id: offering for offering in services.offerings.list_offerings(ADMIN, "stats")
    }
    offering = offerings["overfitting"]
    assert offering.policy == Policy(
        seeds="shared",
        max_attempts=4,
        opens=parse_utc("2026-08-25 13:00"),
        due=parse_utc("2026-08-31 21:00"),
        closes=parse_utc("2026-09-10 21:00"),
        late_penalty=0.1,
        points={"a": 5},
        parts=("a", "c", "h"),
        follow_through=0.25,
        part_attempts={"c": 2},
    )
    assert offering.title == "Fitting and overfitting"
    assert offering.points == {"a": 5, "c": 3, "h": 1}
    assert offering.attempts == {"a": 4, "c": 2, "h": 1}
    assert offerings["hw1"].policy.seeds == "personal"
    assert offerings["classification"].policy.max_attempts is None
    assert offerings["resampling"].state == "released"
    assert offerings["bias-variance"].state == "withdrawn"


def test_submissions_load(services, submit_answers, version):
    first, second = services.submissions.list_submissions(ADMIN, "stats", "hw1", "ann").items
    assert first.answers["e"] == FIRST_WRONG_ANSWERS[version]
    assert (first.counted, first.route) == (["d", "e"], "r")
    assert second.parts["f"].causes[0].id == "shared-seeds"
    assert submit_answers("ann", first.answers, idempotency_key="first") == first
    (recorded,) = services.submissions.list_submissions(ADMIN, "stats", "hw1", "bob").items
    assert (recorded.route, recorded.recorded_by, recorded.submitted_at) == ("numpy", "prof", LATE)
    late = services.submissions.list_submissions(ADMIN, "stats", "overfitting", "ann").items[1]
    statuses = {part: report.status for part, report in late.parts.items()}
    assert statuses == {"a": "correct", "c": "invalid", "h": "locked"}
    assert (late.score, late.max_score, late.grade, late.late_penalty) == (5.0, 9.0, 4.5, 0.1)
    assert late.attempts_left == {"a": 3, "c": 2, "h": 0}
    assert late.notes == ["This is late: new credit loses 10%."]


def test_tokens_and_audit_entries_load(services, credentials):
    principals = {
        name: services.accounts.authenticate(credentials[name])
        for name in ("admin", "prof", "session")
    }
    assert principals == {
        "admin": ADMIN,
        "prof": Principal("staff", "prof", "stats", "Prof"),
        "session": Principal("student", "ann", "stats", "Ann"),
    }
    with pytest.raises(UnauthenticatedError):
        services.accounts.authenticate(credentials["removed"])
    entries = services.courses.list_audit_entries(ADMIN, "stats", "hw1").items
    recorded = entries[0]
    overridden = next(entry for entry in entries if entry.action == "override")
    assert (recorded.action, recorded.actor) == ("record", "prof")
    assert (overridden.student, overridden.before, overridden.after) == ("dee", 1.5, 11)


def test_lti_platforms_links_and_outbox_rows_load(services, credentials):
    expected_platform = Platform(
        name="Our LMS",
        issuer=LMS_URL,
        client_id="tool",
        auth_url=f"{LMS_URL}/auth",
        token_url=f"{LMS_URL}/token",
        keys_url=f"{LMS_URL}/keys",
        audience=f"{LMS_URL}/audience",
        origins=["https://grades.example.edu"],
        deployments=["1"],
        id=1,
    )
    assert services.lms.platforms.list_platforms() == [expected_platform]
    assert services.lms.signing_keys.get_current_key().id == credentials["signing_key_id"]
    assert services.lms.users.get_roster_source(ADMIN, LMS_COURSE)[1] == f"{LMS_URL}/roster"
    (link,) = services.lms.sync_status.get_status(ADMIN, LMS_COURSE).links
    assert (link.id, link.title, link.assignment, link.delivered) == ("7", "Homework", "hw1", 1)
    assert [(row.name, row.score) for row in link.waiting] == [("Ed", 12)]
    (parked,) = link.parked
    assert (parked.name, parked.problem, parked.remedy) == ("Gil", "Edited.", "overwrite")

    services.lms.sync_status.resend_grades(ADMIN, LMS_COURSE, include_delivered=True)
    jobs = {
        job.delivery.subject: job for job in services.lms.deliveries.claim_jobs(1, 10, "worker")
    }
    offered_fractions = {subject: job.delivery.offered for subject, job in jobs.items()}
    assert offered_fractions == {"u2": [], "u3": [12 / 14], "u4": []}
    job = jobs["u2"]
    assert (job.delivery.student, job.family, job.submitted_at) == ("S002", "moodle", LATE)
    assert (job.link.scopes, job.link.line_item) == ([SCORE_SCOPE], f"{LMS_URL}/lineitems/7")


def test_one_time_tokens_load_and_are_single_use(services, credentials):
    one_time_tokens = services.lms.one_time_tokens
    login = one_time_tokens.consume_token(LoginState, credentials["login"])
    assert (login.issuer, login.client_id, login.nonce) == (LMS_URL, "tool", "n0")
    assert (login.cookie_digest, login.retry_url) == ("b0", "/lti/login?iss=x")
    choice = one_time_tokens.consume_token(PickerState, credentials["choice"])
    assert choice.principal == Principal("staff", "u1", LMS_COURSE, "Di")
    assert (choice.lms_urls, choice.link_id, choice.requested_assignment) == ([LMS_URL], "7", "hw1")
    assert choice.deep_link == DeepLinkState(
        issuer=LMS_URL,
        client_id="tool",
        deployment="1",
        family="moodle",
        return_url=f"{LMS_URL}/return",
        data={"opaque": [1, "two"]},
    )
    invitation = one_time_tokens.consume_token(RegistrationInvitation, credentials["invitation"])
    assert (invitation.tool_url, invitation.name) == ("https://tool.example.edu", "New LMS")
    assert invitation.origin == LMS_URL
    with pytest.raises(ForbiddenError):
        one_time_tokens.consume_token(RegistrationInvitation, credentials["invitation"])


@pytest.mark.parametrize("version", ["0.2.0"])
def test_variant_section_seeds_review_and_rubric_load(services):
    offering_key = (ADMIN, "stats", "hw1-spring")
    expected_variant = Variant("hw1", "Spring", {"train": 711}, {"sigma": 2.5}, {"j": {"n": 200}})
    assert services.offerings.find_variant(*offering_key) == expected_variant
    assert services.roster.get_member(ADMIN, "stats", "bob").section == "B"
    policy = services.offerings.get_offering(*offering_key).policy
    assert (policy.seeds, policy.section_due) == ("student", {"B": parse_utc("2026-09-09 21:00")})
    view = services.student_assignments.get_assignment(*offering_key, "bob")
    assert view.seeds == {"train": 40_001, "test": 40_002, "replication": 40_003}
    assert view.parts["d"].report.feedback.endswith("Close.")
    scores = services.grades.get_grade(*offering_key, "bob").parts
    assert (scores["d"], scores["e"], scores["k"]) == (1.5, 1, 0.25)
    lines = services.rubrics.get_rubric(*offering_key, "k").lines
    assert [(line.text, line.points) for line in lines] == [
        ("Names the noise.", 0.5),
        ("Is vague.", -0.25),
    ]
    assert services.regrading.apply_regrade(*offering_key).changes == []


@pytest.mark.parametrize("version", ["0.2.0"])
def test_upload_document_and_ambiguous_answer_load(services):
    offering_key = (ADMIN, "stats", "diabetes")
    assert services.offerings.get_offering(*offering_key).title == "Diabetes"
    assert services.grades.get_grade(*offering_key, "ann").parts["d"] == 1
    (document,) = services.student_files.list_files(*offering_key, "ann")
    assert (document.id, document.name) == (DOCUMENT_ID, "ann.html")
    (ambiguous_answer,) = services.ambiguous_answers.list_answers(*offering_key)
    assert (ambiguous_answer.student, ambiguous_answer.reason) == ("ann", "Two tables.")
    assert services.regrading.apply_regrade(*offering_key).changes == []


@pytest.mark.parametrize("version", ["0.2.0"])
def test_pending_submission_and_unfinished_jobs_complete(services, credentials):
    offering_key = (ADMIN, *QUEUE_OFFERING)
    assert services.dashboards.get_dashboard(*offering_key).ungraded == 1
    assert len(services.jobs.list_unfinished_jobs(*offering_key)) == 2
    services.start_serving()
    regrade = services.jobs.wait_for_result(ADMIN, "stats", credentials["regrade_job"], regrade_job)
    upload = services.jobs.wait_for_result(
        ADMIN, "stats", credentials["upload_job"], class_upload_job
    )
    assert (regrade.applied, regrade.changes) == (True, [])
    assert [(row.change.student, row.change.after) for row in upload.rows] == [("ann", 1)]
    wait_until(lambda: services.submissions.list_submissions(*offering_key, "cy").items)
    (submission,) = services.submissions.list_submissions(*offering_key, "cy").items
    assert (submission.grade, submission.submitted_at) == (3, LATE)
    assert submission.parts["b_plot"].status == "pending"
    files = services.student_files.list_files(*offering_key, "cy")
    assert {file.id: file.role for file in files} == {DOCUMENT_ID: "document", PLOT_ID: "answer"}
    plot = services.student_files.get_file_content(*offering_key, "cy", PLOT_ID, as_image=True)
    assert plot.data == b"image"


@pytest.mark.parametrize("version", ["0.2.0"])
def test_job_results_history_and_prepared_keys_load(services, credentials):
    def get_result(name, job_type):
        return services.jobs.wait_for_result(ADMIN, "stats", credentials[name], job_type)

    (flag,) = get_result("finished_copy_job", copy_detection_job)
    assert (flag.student, flag.classmate, flag.parts) == ("bob", "ann", ["d", "f"])
    assert get_result("finished_regrade_job", regrade_job).students == 1
    assert get_result("finished_upload_job", class_upload_job).rows[0].change.after == 1
    with services.database.read() as connection:
        config = get_offering_config(connection, *QUEUE_OFFERING)
        past_config = find_past_configs(connection, config, [ON_TIME])[ON_TIME]
        states = {
            student: get_grade_record(connection, config, student).state
            for student in ("bob", "cy", "dee")
        }
        prepared = connection.scalar(text("SELECT content FROM prepared_keys"))
        assert offering_versions.list_versions(connection, *QUEUE_OFFERING) == {
            OTHER_VERSION: False
        }
        assert grading_incidents.list_messages(connection, OTHER_VERSION, ON_TIME, 5) == [
            "Too slow."
        ]
    assert (config.policy.due, past_config.policy.due) == (None, parse_utc("2026-09-02 03:59"))
    assert states["bob"].copy_flags == [flag]
    assert [policy.extension for policy, _ in states["dee"].policy_history] == [
        None,
        Extension(days=9),
    ]
    assert StudentKeys.parse(prepared).seeds == states["cy"].seeds
