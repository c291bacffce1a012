"""The thread that prepares slip samples, seeds and answer keys while the workers are idle."""

import logging
import random
import threading
from concurrent.futures import Future, wait

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.courses.offerings.outlines import save_outline
from seedgrade.courses.offerings.queries import get_offering_config, list_active_offering_configs
from seedgrade.courses.offerings.seeds import get_seed_secret
from seedgrade.courses.offerings.versions import find_grading_assignment
from seedgrade.courses.preparation.sample_tasks import export_samples, import_samples
from seedgrade.courses.preparation.student_keys import (
    compute_student_keys,
    get_preparation_version,
)
from seedgrade.store import assignment_data, prepared_keys
from seedgrade.store.database import UnavailableError
from seedgrade.workers.pool import Priority

POLL_INTERVAL_SECONDS = 3.0
_IDLE_POLL_SECONDS = 0.1
_STUDENTS_PER_COMMIT = 20
_LOCK_NAME = "preparation"
_SAMPLES_NAME = "slip samples"

logger = logging.getLogger("service.preparation")


class _StoppedError(Exception):
    """The service is closing."""


class Preparer:
    """Prepares each open offering with personal seeds, on one worker at a time."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name="preparation", daemon=True)
        self._offering_keys: list[tuple[str, str]] = []
        self._failed_versions: set[str] = set()
        self._sampled_versions: set[str] = set()
        self._outlined_versions: set[str] = set()

    def start(self) -> None:
        """Start the thread."""
        self._thread.start()

    def stop(self) -> None:
        """Stop the thread, without waiting for a worker."""
        self._stop_event.set()
        if self._thread.is_alive():
            self._thread.join()

    def prepare_offerings(self) -> None:
        """Compute and store whatever is missing, and delete what is no longer needed."""
        with self._context.database.read() as connection:
            offering_keys = prepared_keys.list_personal_offerings(connection)
            configs = list_active_offering_configs(connection)
        for config in configs:
            self._save_outline(config)
        if set(self._offering_keys) - set(offering_keys):
            with self._context.database.write(_LOCK_NAME) as connection:
                prepared_keys.delete_inactive_keys(connection)
        self._offering_keys = offering_keys
        for course_id, assignment_id in offering_keys:
            with self._context.database.read() as connection:
                config = get_offering_config(connection, course_id, assignment_id)
                loaded_assignment = find_grading_assignment(connection, self._context, config)
            if loaded_assignment and self._is_worth_preparing(config, loaded_assignment):
                self._prepare_offering(config, loaded_assignment)

    def _run_loop(self) -> None:
        while not self._stop_event.is_set():
            try:
                self.prepare_offerings()
            except UnavailableError, _StoppedError:
                pass
            except Exception:
                logger.exception("Preparing answer keys failed.")
            self._stop_event.wait(POLL_INTERVAL_SECONDS)

    def _save_outline(self, config: OfferingConfig) -> None:
        """Store the outline of a version that a regrade or an earlier release made current."""
        if config.upload or config.version in self._outlined_versions:
            return
        with self._context.database.read() as connection:
            loaded = find_grading_assignment(connection, self._context, config)
        if loaded and loaded.version == config.version:
            with self._context.database.write(_LOCK_NAME) as connection:
                save_outline(connection, loaded)
            self._outlined_versions.add(config.version)

    def _is_worth_preparing(self, config: OfferingConfig, loaded: LoadedAssignment) -> bool:
        return (
            loaded.grader.source.seed_pool is None  # A compiled assignment has its keys already.
            and loaded.version == config.version  # Replicas would overwrite each other's keys.
            and loaded.version not in self._failed_versions
            and not config.default_window.is_closed(self._context.now().timestamp())
        )

    def _prepare_offering(self, config: OfferingConfig, loaded: LoadedAssignment) -> None:
        try:
            self._prepare_samples(loaded)
            self._prepare_students(config, loaded)
        except UnavailableError, _StoppedError:
            raise
        except Exception:
            # Grading computes the keys itself, and shows staff any failure.
            logger.exception("The answer keys of %s could not be prepared.", loaded.id)
            self._failed_versions.add(loaded.version)

    def _prepare_samples(self, loaded: LoadedAssignment) -> None:
        """Give every worker the slip samples, computing and storing them if necessary."""
        if loaded.version in self._sampled_versions:
            return
        database, workers = self._context.database, self._context.workers
        version = get_preparation_version(loaded)
        with database.read() as connection:
            data = assignment_data.find_content(connection, version, _SAMPLES_NAME)
        if data is None:
            self._wait_until_idle()
            future = workers.submit(loaded, export_samples, priority=Priority.PREPARATION)
            data = self._wait_for_result(future)
            with database.write(_LOCK_NAME) as connection:
                assignment_data.insert_content(connection, version, _SAMPLES_NAME, data)
        workers.set_setup_call(loaded, import_samples, data)
        self._sampled_versions.add(loaded.version)

    def _prepare_students(self, config: OfferingConfig, loaded: LoadedAssignment) -> None:
        database, offering = self._context.database, (config.course, config.assignment)
        version = get_preparation_version(loaded)
        while True:
            with database.read() as connection:
                student_ids = prepared_keys.list_unprepared_students(connection, *offering, version)
                if not student_ids:
                    return
                # A random choice keeps replicas from repeating each other's work.
                random.shuffle(student_ids)
                secret = get_seed_secret(connection)
                stored_seeds = {
                    student_id: get_grade_record(connection, config, student_id).state.seeds
                    for student_id in student_ids[:_STUDENTS_PER_COMMIT]
                }
            contents = {}
            for student_id, seeds in stored_seeds.items():
                self._wait_until_idle()
                future = self._context.workers.submit(
                    loaded, compute_student_keys, secret, config.course, student_id, seeds
                )
                contents[student_id] = self._wait_for_result(future)
            with database.write(_LOCK_NAME) as connection:
                prepared_keys.save_contents(connection, *offering, version, contents)

    def _wait_until_idle(self) -> None:
        while not self._context.workers.is_idle:
            if self._stop_event.wait(_IDLE_POLL_SECONDS):
                raise _StoppedError

    def _wait_for_result[Result](self, future: Future[Result]) -> Result:
        while not self._stop_event.is_set():
            if wait([future], _IDLE_POLL_SECONDS).done:
                return future.result()
        future.cancel()
        raise _StoppedError
