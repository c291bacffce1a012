"""The composition root of the course services."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from seedgrade.catalog import Catalog
from seedgrade.courses.access import Principal, require_admin
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.course_service import CourseService
from seedgrade.courses.grades.ambiguous_answers import AmbiguousAnswerService
from seedgrade.courses.grades.dashboard import DashboardService
from seedgrade.courses.grades.extensions import ExtensionService
from seedgrade.courses.grades.final_reports import FinalReportService
from seedgrade.courses.grades.grade_service import GradeService
from seedgrade.courses.grades.manual_grading import ManualGradingService
from seedgrade.courses.grades.regrading import RegradeService
from seedgrade.courses.grades.rubrics import RubricService
from seedgrade.courses.grades.wrong_answers import WrongAnswerService
from seedgrade.courses.jobs.job_runner import JobRunner
from seedgrade.courses.jobs.job_service import JobService
from seedgrade.courses.lms import LmsServices
from seedgrade.courses.membership.accounts import AccountService
from seedgrade.courses.membership.roster import RosterService
from seedgrade.courses.offerings.compiled_uploads import CompiledUploadService
from seedgrade.courses.offerings.course_catalog import CourseCatalog
from seedgrade.courses.offerings.data_files import DataFileService
from seedgrade.courses.offerings.practice import PracticeService
from seedgrade.courses.offerings.publishing import OfferingService
from seedgrade.courses.offerings.seeds import ensure_seed_secret
from seedgrade.courses.offerings.student_assignments import StudentAssignmentService
from seedgrade.courses.preparation.preparer import Preparer
from seedgrade.courses.student_files import StudentFileService
from seedgrade.courses.submissions.file_spool import FileSpool
from seedgrade.courses.submissions.submission_queue import SubmissionQueue
from seedgrade.courses.submissions.submission_service import SubmissionService
from seedgrade.courses.worker_client import WorkerClient
from seedgrade.settings import Settings
from seedgrade.store import backup
from seedgrade.store.database import Database, UnavailableError
from seedgrade.store.migrations import migrate_database

DATABASE_FILE = "seedgrade.db"
SPOOL_DIRECTORY = "spool"


class CourseServices:
    """Opens and migrates the database, and exposes each course service as an attribute.

    Every service method that takes a principal checks its authorization. An instance is
    thread-safe, and several processes or replicas may share one database.

    Args:
        settings: The database location and the admin token.
        catalog: The assignments that courses can publish.
        clock: Returns the current time, with a time zone.
    """

    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.catalog = catalog
        self.database = _open_database(settings)
        self.assignments = CourseCatalog(self.database, catalog)
        self.workers = WorkerClient(settings, self.database, clock)
        context = ServiceContext(self.database, catalog, self.assignments, self.workers, clock)
        self.accounts = AccountService(context, settings)
        spool_directory = settings.data_dir / SPOOL_DIRECTORY
        self._submission_queue = SubmissionQueue(context, self.accounts, spool_directory)
        self.file_spool = FileSpool(context, spool_directory / "files")
        self.courses = CourseService(context)
        self.roster = RosterService(context)
        self.offerings = OfferingService(context)
        self.student_assignments = StudentAssignmentService(context)
        self.submissions = SubmissionService(context, self._submission_queue)
        self.compiled_uploads = CompiledUploadService(context)
        self.data_files = DataFileService(context, self.student_assignments)
        self.grades = GradeService(context)
        self.manual_grading = ManualGradingService(context)
        self.rubrics = RubricService(context)
        self.ambiguous_answers = AmbiguousAnswerService(context, self.submissions)
        self.student_files = StudentFileService(context)
        self.final_reports = FinalReportService(context)
        self.extensions = ExtensionService(context)
        self.regrading = RegradeService(context)
        self.dashboards = DashboardService(context)
        self.wrong_answers = WrongAnswerService(context)
        self.practice = PracticeService(context)
        self.lms = LmsServices(context)
        self.preparer = Preparer(context)
        self._job_runner = JobRunner(self, self.database)
        self.jobs = JobService(context, self._job_runner)

    def start_serving(self) -> None:
        """Take a share of the work that any process has queued, as a server does."""
        self._submission_queue.start_serving()
        self.file_spool.start_serving()
        self._job_runner.start_serving()

    def ping(self) -> None:
        """Raise UnavailableError unless the database responds to a query."""
        self.database.ping()

    def create_backup(self, principal: Principal, path: Path) -> None:
        """Write a consistent snapshot of the database to the new file `path`. Admin only."""
        require_admin(principal)
        backup.create_backup(self.database, path)

    def restore_backup(self, principal: Principal, path: Path) -> None:
        """Load the backup at `path` into a database that has no courses. Admin only."""
        require_admin(principal)
        backup.restore_backup(self.database, path)

    def close(self) -> None:
        """Store every submission that has arrived, then close the database connections."""
        self.preparer.stop()
        self._job_runner.close()
        self._submission_queue.close()
        self.file_spool.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def has_database(settings: Settings) -> bool:
    """Return False if `CourseServices` would create a new database in the data directory."""
    return bool(settings.database_url) or (settings.data_dir / DATABASE_FILE).exists()


def _open_database(settings: Settings) -> Database:
    if settings.database_url:
        database = Database(settings.database_url.get_secret_value())
    else:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = Database.from_path(settings.data_dir / DATABASE_FILE)
    try:
        migrate_database(database)
        ensure_seed_secret(database)
    except BaseException as error:
        database.close()
        if isinstance(error, UnavailableError):
            # The operator sees the driver's message at start-up. Requests never expose it.
            reason = str(getattr(error.__cause__, "orig", error)).splitlines()[0]
            raise UnavailableError(f"The database can't be opened: {reason}") from None
        raise
    return database
