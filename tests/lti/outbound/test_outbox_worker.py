"""Grade delivery with a failing LMS, a killed service and concurrent workers."""

import contextlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.courses.course_fixture import ADMIN
from tests.lti.live_platform import open_live_lti_fixture
from tests.lti.lti_fixture import NRPS_CLAIM, wait_until
from tests.support.servers import LiveServer

STUDENTS = [f"s{n}" for n in range(200)]


@pytest.mark.parametrize(("family", "replicas"), [("moodle", 1), ("canvas", 2)])
def test_final_grades_are_delivered_despite_failures_and_restart(
    request, tmp_path, create_lms, answer_key, family, replicas
):
    """Half of the LMS's responses fail, and the service is killed with undelivered grades."""
    url = request.getfixturevalue("postgres_url") if replicas > 1 else None
    lms = create_lms(family)
    lms.rosters["2"] = [{"user_id": student, "roles": ["Learner"]} for student in STUDENTS]
    servers = [LiveServer(tmp_path / str(n), SEEDGRADE_DATABASE_URL=url) for n in range(replicas)]
    with contextlib.ExitStack() as stack:
        for server in servers:
            stack.enter_context(server)
        lti = stack.enter_context(open_live_lti_fixture(servers[0], lms, url)).register_platform()
        lti.open_course(
            changes={
                NRPS_CLAIM: {"context_memberships_url": lms.build_service_url("/2/memberships")}
            }
        )
        wait_until(lambda: len(lti.list_member_ids("student")) == 200)
        policy = {"seeds": "shared", "requires_launch": False}
        lti.call_api("PUT", "/assignments/hw1", json=policy).raise_for_status()
        for student in STUDENTS:
            lti.tokens[student] = lti.services.accounts.reissue_member_token(
                ADMIN, lti.course, student
            )
        lms.failure_rate = 0.5

        def submit_for_all_students(**answers):
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda student: lti.submit_answers(student, **answers), STUDENTS))

        def list_stale_grades():
            grades = lti.services.grades.get_gradebook(ADMIN, lti.course, "hw1").grades
            lms_scores = {student: lti.get_grade(student).score for student in STUDENTS}
            return [
                grade for grade in grades if lms_scores[grade.student] != pytest.approx(grade.score)
            ]

        submit_for_all_students(d=answer_key["d"])
        wait_until(lambda: len(lms.list_requests("scores")) > 40)
        submit_for_all_students(e=answer_key["e"])
        for server in servers:
            server.kill()
        assert 0 < len(list_stale_grades()) <= 200
        rng = random.Random(1)
        for student in rng.sample(STUDENTS, 50):
            points = rng.randrange(15)
            lti.services.manual_grading.set_override(ADMIN, lti.course, "hw1", student, points)
        for server in servers:
            server.start()

        wait_until(lambda: not lti.list_deliveries("waiting"), 300)
        assert list_stale_grades() == []
        assert lti.get_status()["links"][0]["delivered"] == 200
        failed = [sent.status for sent in lms.list_requests("scores") if sent.status != 200]
        assert len(failed) > 100
        assert "Traceback" not in "".join(server.log for server in servers)
