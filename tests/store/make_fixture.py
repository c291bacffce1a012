"""Generates this version's database fixture: `python -m tests.store.make_fixture`.

Run it once for each release that changes what is stored, with that release's code. Never
regenerate a fixture with later code: it represents the databases that users already have.
A backup is a SQLite database with the same schema, so one file covers both formats.
"""

import json
import tempfile
import tomllib
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from seedgrade.bulk.course_recording import RecordingOptions
from seedgrade.catalog import Catalog
from seedgrade.catalog.variant import Variant
from seedgrade.courses import Extension, Policy
from seedgrade.courses.domain.grade_state import AmbiguousAnswer, AnswerOption
from seedgrade.courses.domain.rubric import RubricLineInput
from seedgrade.courses.jobs.grade_jobs import RegradeRequest, copy_detection_job, regrade_job
from seedgrade.courses.jobs.job_runner import JobRunner
from seedgrade.courses.lms.launches import Launch, ResourceLink
from seedgrade.courses.lms.platforms import Platform
from seedgrade.courses.lms.users import LmsUserProfile
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.preparation.student_keys import compute_student_keys, get_preparation_version
from seedgrade.courses.student_files import NewFile
from seedgrade.courses.submissions import offering_queue
from seedgrade.courses.submissions.submission_service import ClassFileRow
from seedgrade.lti.token_payloads import (
    DeepLinkState,
    LoginState,
    PickerState,
    RegistrationInvitation,
    StoredPrincipal,
)
from seedgrade.store import grading_incidents, offering_versions, prepared_keys
from seedgrade.web.staff.assignment.upload_job import ClassUploadRequest, class_upload_job
from tests.courses.course_fixture import ADMIN, CourseFixture, parse_naive
from tests.support.compiled import RENT, build_archive
from tests.support.polling import wait_until

FIXTURES = Path(__file__).with_name("fixtures")
PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"
DOCUMENT_ID = "d0" * 32
PLOT_ID = "f1" * 32
OTHER_VERSION = "0" * 16
QUEUE_OFFERING = ("stats", "hw1-queue")
LMS_URL = "https://lms.example.edu"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
SEED_SECRET = "5eed" * 16

# (assignment, part, answer). The student `cy` submits each. In 0.1.0, each spent an attempt.
VARIED_ANSWERS = [
    ("classification", "a", 1e-7),
    ("classification", "a", 1e-5),
    ("classification", "a", 1e16),
    ("classification", "a", -2.5e22),
    ("classification", "a", 5e-324),
    ("classification", "a", 0),
    ("classification", "a", 0.1 + 0.2),
    ("classification", "a", "12.5%"),
    ("classification", "b", 1e-7),
    ("classification", "b", 1e16),
    # An omitted label has the range (-inf, inf).
    ("classification", "d", {"mean_x": -1e-7}),
    ("classification", "f", {"k_1": 1e16, "k_9": 0.125}),
    ("classification", "h", 9),
    ("classification", "i", "variance"),
    ("classification", "j", 'Le "bruit" l’emporte.\n\tσ² \\ \x1f\x7f\u2028 🎲'),
    ("hw1", "g", {"linear": 44, "quadratic": 40, "cubic": 16}),
    ("hw1", "g", {"quadratic": 100}),
]


def submit_on_time(course):
    """Stores personal seeds, attempts, a cause, a mark, a part override and both extensions."""
    grader = course.services.catalog.get("hw1").grader
    course.publish(
        seeds="personal",
        due=parse_naive("2026-09-01 23:59"),
        late_penalty=0.25,
        points={"a": 1},
        part_attempts={"e": 3},
    )
    ann_key = grader.compute_answer_key(course.get_student_assignment("ann").seeds)
    course.submit_async("ann", {"d": ann_key["d"], "e": 90.12345}, "first").result()
    course.submit(
        "ann", e=ann_key["e"], f=grader.compute_answer_key()["f"], k="Le bruit l’emporte."
    )
    course.mark_answer("ann", "k", 1.5, "Bien vu.")
    course.set_override("ann", 1, "g", "Shown in class.")
    course.grant_extension("bob", Extension(days=1, attempts=2, reason="Ill."))
    course.grant_extension("dee", Extension(due=parse_naive("2026-09-02 17:00"), reason="Away."))
    # The correct answer is replaced, so only `unrouted` can credit it on another route.
    course.submit("cy", a=0.8, k="First version.")
    course.submit("cy", a=0.123456)


def submit_varied_answers(course):
    """Stores the fingerprints of `VARIED_ANSWERS`."""
    course.publish("classification", max_attempts=None)
    for assignment, part, answer in VARIED_ANSWERS:
        course.assignment = assignment
        course.submit_async("cy", {part: answer}).result()


def publish_custom_policy(course):
    """Stores a policy with no default value, and locked, invalid and late results."""
    course.publish(
        "overfitting",
        max_attempts=4,
        opens=parse_naive("2026-08-25 09:00"),
        due=parse_naive("2026-08-31 17:00"),
        closes=parse_naive("2026-09-10 17:00"),
        late_penalty=0.1,
        points={"a": 5},
        parts=("a", "c", "h"),
        follow_through=0.25,
        part_attempts={"c": 2},
    )
    answer_key = course.services.catalog.get("overfitting").grader.compute_answer_key()
    course.submit("ann", a=answer_key["a"], h="prediction")
    course.submit("ann", c="many", h="inference")


def release_and_withdraw(course):
    """Stores a released offering and a withdrawn one."""
    course.publish("resampling")
    course.release_solution()
    course.publish("bias-variance")
    course.withdraw_offering()


def submit_late(course):
    """Stores a second prose version, a late mark, a total override and a recorded submission."""
    grader = course.services.catalog.get("hw1").grader
    course.assignment = "hw1"
    course.now += timedelta(days=2)
    course.submit("cy", k="Second version.")
    course.submit("dee", k="Variance grows.")
    course.mark_answer("dee", "k", 2, "Complete.")
    course.set_override("dee", 11, reason="Oral exam.")
    numpy_key = grader.compute_answer_key(course.get_student_assignment("bob").seeds, "numpy")
    late_row = ClassFileRow("bob", {"d": numpy_key["d"]}, course.now)
    course.record_class_file([late_row])


def publish_variant(course):
    """Stores a variant, a section's deadline, reported seeds, a review and a rubric with ticks."""
    services, course.assignment = course.services, "hw1-spring"
    offering_key = (course.staff, "stats", course.assignment)
    services.roster.enrol_members(course.staff, "stats", [MemberDetails("bob", section="B")])
    variant = Variant("hw1", "Spring", {"train": 711}, {"sigma": 2.5}, {"j": {"n": 200}})
    policy = Policy(
        "student",
        due=parse_naive("2026-09-02 17:00"),
        section_due={"B": parse_naive("2026-09-09 17:00")},
    )
    course.publish_offering(policy, variant=variant)
    seeds = {"train": 40_001, "test": 40_002, "replication": 40_003}
    answer_key = services.assignments.get_assignment(*offering_key[1:]).grader.compute_answer_key(
        seeds
    )
    answers = {"d": [12.3457, 23.4568, 34.5679], "e": answer_key["e"], "k": "Noise."}
    services.submissions.submit_answers(
        course.tokens["bob"], *offering_key[1:], answers, seeds=seeds
    ).result()
    services.wrong_answers.review_answers(*offering_key, "d", {"bob": 1}, 1.5, "Close.")
    lines = [RubricLineInput("Names the noise.", 0.5, 1), RubricLineInput("Is vague.", -0.25, 2)]
    services.rubrics.save_rubric(*offering_key, "k", lines)
    course.mark_answer("bob", "k", ticks=[1, 2])


def upload_compiled_assignment(course):
    """Stores an upload, a student's document and an ambiguous answer from it."""
    services = course.services
    services.compiled_uploads.upload_assignment(
        course.staff, "stats", None, build_archive().content
    )
    course.publish("diabetes", seeds="personal")
    course.submit("ann", d=RENT)
    student_key = (course.staff, "stats", "diabetes", "ann")
    document = NewFile(DOCUMENT_ID, "document", "ann.html", b"<h1>(a)</h1>")
    services.student_files.store_files(*student_key, [document])
    options = [AnswerOption("First table", [1.5, 2.5])]
    services.ambiguous_answers.add_answers(
        *student_key, [AmbiguousAnswer("a", DOCUMENT_ID, "Two tables.", "1.5 2.5", options)]
    )


def launch_from_an_lms(services):
    """Stores a platform, a link, and a delivered, a parked and a waiting outbox row.

    Returns the principal of the course's staff member.
    """
    platform = Platform(
        "Our LMS",
        LMS_URL,
        "tool",
        f"{LMS_URL}/auth",
        f"{LMS_URL}/token",
        f"{LMS_URL}/keys",
        audience=f"{LMS_URL}/audience",
        origins=["https://grades.example.edu"],
        deployments=["1"],
    )
    platform = services.lms.platforms.save_platform(ADMIN, platform)
    line_items = f"{LMS_URL}/lineitems"
    link = ResourceLink(
        "7", "Homework", "hw1", "personal", [SCORE_SCOPE], line_items, f"{line_items}/7"
    )

    def launch_as(person):
        roster_url = f"{LMS_URL}/roster"
        launch = Launch(
            platform.id, "1", "moodle", person, "2", "Stats", "s2", "UTC", roster_url, link
        )
        return services.lms.launches.process_launch(launch).principal

    def submit_answer_key(person):
        principal = launch_as(person)
        seeds = services.student_assignments.get_assignment(
            principal, principal.course, "hw1"
        ).seeds
        answers = services.catalog.get("hw1").grader.compute_answer_key(seeds)
        services.submissions.submit_answers(principal, principal.course, "hw1", answers).result()

    staff = launch_as(LmsUserProfile("u1", "staff", "Di"))
    deliveries = services.lms.deliveries
    submit_answer_key(LmsUserProfile("u3", "student", "Flo"))
    deliveries.mark_delivered(deliveries.claim_jobs(platform.id, 1, "worker")[0].delivery)
    submit_answer_key(LmsUserProfile("u4", "student", "Gil"))
    deliveries.park_delivery(
        deliveries.claim_jobs(platform.id, 1, "worker")[0].delivery, "Edited.", "overwrite"
    )
    submit_answer_key(LmsUserProfile("u2", "student", "Ed", "ed@example.edu", "S002"))
    return staff


def issue_one_time_tokens(services, staff):
    """Returns one token of each kind, by name."""
    deep_link = DeepLinkState(
        issuer=LMS_URL,
        client_id="tool",
        deployment="1",
        family="moodle",
        return_url=f"{LMS_URL}/return",
        data={"opaque": [1, "two"]},
    )
    payloads = {
        "login": LoginState(
            issuer=LMS_URL,
            client_id="tool",
            nonce="n0",
            cookie_digest="b0",
            retry_url="/lti/login?iss=x",
        ),
        "choice": PickerState(
            user=StoredPrincipal.from_principal(staff),
            lms_urls=[LMS_URL],
            link_id="7",
            requested_assignment="hw1",
            deep_link=deep_link,
        ),
        "invitation": RegistrationInvitation(
            tool_url="https://tool.example.edu", name="New LMS", origin=LMS_URL
        ),
    }
    return {
        name: services.lms.one_time_tokens.issue_token(payload)
        for name, payload in payloads.items()
    }


def publish_queue_offering(course):
    """Stores a policy history, a copy flag, a plot, prepared keys, an incident and two versions."""
    services, course.assignment = course.services, QUEUE_OFFERING[1]
    policy = Policy("personal", points={"b_plot": 1}, due=parse_naive("2026-09-01 23:59"))
    course.publish_offering(policy, variant=Variant("hw1", "Queued"))
    course.grant_extension("dee", Extension(days=9))
    course.revoke_extension("dee")
    course.publish_offering(replace(policy, due=None))
    loaded_assignment = services.assignments.get_assignment(*QUEUE_OFFERING)
    keys = {
        student: loaded_assignment.grader.compute_answer_key(
            course.get_student_assignment(student).seeds
        )
        for student in ("ann", "cy")
    }
    course.submit("bob", d=keys["ann"]["d"], f=keys["ann"]["f"])
    plot = NewFile(PLOT_ID, "answer", "plot.png", b"original", b"image")
    preview = NewFile(DOCUMENT_ID, "preview", "cy.html", b"<h1>(d)</h1>")
    services.student_files.store_files(
        course.get_principal("cy"), *QUEUE_OFFERING, None, [plot, preview]
    )
    content = compute_student_keys(loaded_assignment, SEED_SECRET, "stats", "cy", None)
    with services.database.write("fixture") as connection:
        version = get_preparation_version(loaded_assignment)
        prepared_keys.save_contents(connection, *QUEUE_OFFERING, version, {"cy": content})
        offering_versions.add_version(connection, *QUEUE_OFFERING, OTHER_VERSION)
        grading_incidents.save_incident(connection, OTHER_VERSION, "Too slow.", course.now)
    return keys


def leave_work_unfinished(course, keys):
    """Stores a finished job of each kind, two unfinished jobs and a pending submission.

    Returns the jobs' ids, by name.
    """
    services = course.services

    def start_job(job_type, arguments):
        return services.jobs.start_job(course.staff, *QUEUE_OFFERING, job_type, arguments).id

    def build_upload(dry_run):
        files = [("class.csv", f"student,e\nann,{keys['ann']['e']}\n".encode())]
        return ClassUploadRequest(files, RecordingOptions(dry_run=dry_run), {})

    job_ids = {
        "finished_copy_job": start_job(copy_detection_job, None),
        "finished_regrade_job": start_job(regrade_job, RegradeRequest(apply=False)),
        "finished_upload_job": start_job(class_upload_job, build_upload(dry_run=True)),
    }
    for job_id in job_ids.values():
        assert services.jobs.wait_for_job(ADMIN, "stats", job_id).state == "done"
    with patch.object(JobRunner, "request_job"):
        job_ids["regrade_job"] = start_job(regrade_job, RegradeRequest(apply=True))
        job_ids["upload_job"] = start_job(class_upload_job, build_upload(dry_run=False))
    services.submissions.submit_answers(
        course.tokens["cy"],
        *QUEUE_OFFERING,
        {"d": keys["cy"]["d"], "b_plot": {"file": PLOT_ID, "name": "plot.png"}},
        "pending",
        seeds=course.get_student_assignment("cy").seeds,
        document_id=DOCUMENT_ID,
    )
    wait_until(lambda: course.get_dashboard().ungraded)
    return job_ids


def main():
    path = FIXTURES / f"{tomllib.loads(PYPROJECT.read_text())['project']['version']}.sqlite"
    with tempfile.TemporaryDirectory() as data_directory:
        # A constant secret makes the personal seeds reproducible.
        with patch("seedgrade.courses.offerings.seeds.secrets") as secrets:
            secrets.token_hex.return_value = SEED_SECRET
            course = CourseFixture(f"sqlite:///{data_directory}/seedgrade.db", Catalog())
        with course.services as services:
            course.enrol("cy", "dee", "removed")
            services.roster.remove_member(ADMIN, "stats", "removed")
            submit_on_time(course)
            submit_varied_answers(course)
            publish_custom_policy(course)
            release_and_withdraw(course)
            submit_late(course)
            publish_variant(course)
            upload_compiled_assignment(course)
            staff = launch_from_an_lms(services)
            credentials = course.tokens | issue_one_time_tokens(services, staff)
            credentials["admin"] = services.accounts.create_first_admin_token()
            credentials["session"] = services.accounts.start_session(
                course.get_principal("ann")
            ).token
            credentials["signing_key_id"] = services.lms.signing_keys.get_current_key().id
            keys = publish_queue_offering(course)
            with patch.object(offering_queue, "MAX_CLAIMED_SUBMISSIONS", 0):
                credentials |= leave_work_unfinished(course, keys)
                path.unlink(missing_ok=True)
                services.create_backup(ADMIN, path)
    path.with_suffix(".json").write_text(json.dumps(credentials, indent=2) + "\n")


if __name__ == "__main__":
    main()
