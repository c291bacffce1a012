"""A course created by LMS launches, with a test-controlled clock and no outbox worker."""

from datetime import timedelta

from seedgrade.courses.lms.launches import Launch, ResourceLink
from seedgrade.courses.lms.platforms import Platform
from seedgrade.courses.lms.users import LmsUserProfile
from tests.courses.course_fixture import ADMIN, CourseFixture

LMS_URL = "https://lms.example.edu"


class LmsCourseFixture(CourseFixture):
    """Adds an LMS course with the assignment `quiz` and one student. `stats` has no LMS."""

    def __init__(self, database_url, catalog):
        super().__init__(database_url, catalog)
        platform = Platform(
            "LMS", "lms", "tool", auth_url=LMS_URL, token_url=LMS_URL, keys_url=LMS_URL
        )
        self.platform_id = self.lms.platforms.save_platform(ADMIN, platform).id
        self._launch(LmsUserProfile("prof", "staff"))
        self.lms_student = self._launch(LmsUserProfile("ann", "student"))
        self.lms_course_id = self.lms_student.course

    @property
    def lms(self):
        return self.services.lms

    def submit_as_lms_student(self, **answers):
        token = self.services.accounts.start_session(self.lms_student).token
        submissions = self.services.submissions
        return submissions.submit_answers(token, self.lms_course_id, "quiz", answers).result(60)

    def claim_deliveries(self, lease_id="worker-1", after_seconds=0):
        """Advance the clock by `after_seconds`, then claim the due deliveries."""
        self.now += timedelta(seconds=after_seconds)
        jobs = self.lms.deliveries.claim_jobs(self.platform_id, 9, lease_id)
        return [job.delivery for job in jobs]

    def get_link_status(self):
        (link,) = self.lms.sync_status.get_status(ADMIN, self.lms_course_id).links
        return link

    def _launch(self, profile):
        link = ResourceLink("7", "Quiz", "quiz", "shared", scopes=[], line_item=f"{LMS_URL}/1")
        launch = Launch(
            platform=self.platform_id,
            deployment="1",
            family="moodle",
            user=profile,
            context="2",
            title="",
            label="",
            timezone="",
            roster_url=None,
            resource_link=link,
        )
        return self.lms.launches.process_launch(launch).principal
