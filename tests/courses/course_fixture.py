"""A course fixture, and a small assignment whose answer key a test can edit."""

from datetime import UTC, datetime
from functools import partialmethod
from operator import attrgetter

from seedgrade.catalog import Catalog
from seedgrade.courses import Policy, Principal
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings

ADMIN = Principal.system("admin")

QUIZ_SOURCE = '''
from reference import Assignment, Draws, Normal, Number

homework = Assignment("A quiz", seeds={"sample": 1})


@homework.data(seed="sample")
def sample(stream: Draws):
    (x,) = stream.in_any_order(x=Normal(20, mean=50))
    return x


@homework.part("a", Number(), points=POINTS)
def constant():
    """A constant."""
    return KEY


@homework.part("b", Number(), points=1)
def largest(sample):
    """The largest draw."""
    return sample.max()


homework.prose("c", "Why?", rubric=["Gives a reason."], points=4)
'''


def write_quiz(directory, key=111, points=2, extra_source=""):
    """Write the assignment `quiz` in `directory`, and return a catalog that contains it."""
    quiz = directory / "quiz"
    quiz.mkdir(parents=True, exist_ok=True)
    source = QUIZ_SOURCE.replace("KEY", str(key)).replace("POINTS", str(points))
    (quiz / "assignment.py").write_text(source + extra_source)
    (quiz / "handout.md").write_text("Set the seed to {{ seeds.sample }}.\n")
    (quiz / "solution.R").write_text("seed_sample <- 1\n")
    return Catalog(directory)


def parse_utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def parse_naive(text):
    return datetime.fromisoformat(text)


class CourseFixture:
    """The course `stats`, in New York time. Methods act on `assignment`, the last one published."""

    def __init__(self, database_url, catalog):
        self.settings = Settings(database_url=database_url, admin_token=None, public_url=None)
        self.now = parse_utc("2026-09-01 12:00")
        self.assignment = "hw1"
        self.tokens = {}
        self.services = self.create_replica(catalog)
        self.services.courses.save_course(ADMIN, "stats", "Statistics", "America/New_York")
        self.enrol("ann", "bob", "00429")
        self.enrol("prof", role="staff")
        self.staff = self.get_principal("prof")

    def create_replica(self, catalog):
        return CourseServices(self.settings, catalog, lambda: self.now)

    def restart(self, catalog):
        self.services.close()
        self.services = self.create_replica(catalog)

    def enrol(self, *ids, role="student"):
        people = [MemberDetails(member_id, member_id.title()) for member_id in ids]
        enrolled = self.services.roster.enrol_members(ADMIN, "stats", people, role)
        self.tokens |= {member.id: member.token for member in enrolled}

    def get_principal(self, member):
        return self.services.accounts.authenticate(self.tokens[member])

    def _call_as_staff(self, method_path, /, *arguments, **options):
        method = attrgetter(method_path)(self.services)
        return method(self.staff, "stats", self.assignment, *arguments, **options)

    publish_offering = partialmethod(_call_as_staff, "offerings.publish_offering")
    release_solution = partialmethod(_call_as_staff, "offerings.release_solution")
    withdraw_offering = partialmethod(_call_as_staff, "offerings.withdraw_offering")
    record_class_file = partialmethod(_call_as_staff, "submissions.record_class_file")
    get_grade = partialmethod(_call_as_staff, "grades.get_grade")
    get_gradebook = partialmethod(_call_as_staff, "grades.get_gradebook")
    list_manual_answers = partialmethod(_call_as_staff, "manual_grading.list_manual_answers")
    mark_answer = partialmethod(_call_as_staff, "manual_grading.mark_answer")
    set_override = partialmethod(_call_as_staff, "manual_grading.set_override")
    list_extensions = partialmethod(_call_as_staff, "extensions.list_extensions")
    grant_extension = partialmethod(_call_as_staff, "extensions.grant_extension")
    revoke_extension = partialmethod(_call_as_staff, "extensions.revoke_extension")
    preview_regrade = partialmethod(_call_as_staff, "regrading.preview_regrade")
    apply_regrade = partialmethod(_call_as_staff, "regrading.apply_regrade")
    get_dashboard = partialmethod(_call_as_staff, "dashboards.get_dashboard")
    list_copy_flags = partialmethod(_call_as_staff, "dashboards.list_copy_flags")

    def publish(self, assignment=None, seeds="shared", **policy):
        self.assignment = assignment or self.assignment
        offering, _ = self.publish_offering(Policy(seeds, **policy))
        return offering

    def submit_async(self, student, answers, idempotency_key=None, services=None):
        submissions = (services or self.services).submissions
        return submissions.submit_answers(
            self.tokens[student], "stats", self.assignment, answers, idempotency_key
        )

    def submit(self, student, **answers):
        return self.submit_async(student, answers).result(60)

    def get_student_assignment(self, student):
        return self.services.student_assignments.get_assignment(
            self.get_principal(student), "stats", self.assignment
        )

    def get_solution(self, member):
        return self.services.student_assignments.get_solution(
            self.get_principal(member), "stats", self.assignment
        )

    def list_submissions(self, student=None):
        return self._call_as_staff("submissions.list_submissions", student, limit=1000).items

    def list_audit_entries(self, action):
        entries = self.services.courses.list_audit_entries(self.staff, "stats").items
        return [entry for entry in entries if entry.action == action]
