"""Files that keep students' uploads, with their arrival times, while the database is down."""

import logging
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, with_config

from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import UnauthenticatedError
from seedgrade.courses.membership.accounts import hash_token
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.student_files import NewFile, store_student_upload
from seedgrade.courses.submissions.spool import write_spool_file
from seedgrade.courses.submissions.submission_queue import MAX_HELD_BYTES, POLL_INTERVAL_SECONDS
from seedgrade.courses.validation import OWN_COURSE
from seedgrade.errors import UserError
from seedgrade.store import tokens
from seedgrade.store.database import UnavailableError

# No sender can be authenticated during an outage, so these limit all senders together.
MAX_SPOOLED_UPLOADS = 10_000
MAX_SPOOLED_BYTES = 4 * 1024**3

_UNSTORED_MESSAGE = "The database is unavailable, and this file was not kept. Try again shortly."

logger = logging.getLogger("service.submissions")


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass
class _SpooledUpload:
    course_id: str
    assignment_id: str
    token_digest: str
    received_at: datetime
    files: list[NewFile]


_ADAPTER = TypeAdapter(_SpooledUpload)


class FileSpool:
    """A directory with one file for each upload. Thread-safe; several processes may share it."""

    def __init__(self, context: ServiceContext, directory: Path) -> None:
        self._context = context
        self._directory = directory
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._closed = threading.Event()
        self._failed_paths: set[Path] = set()
        self._is_serving = False

    def require_capacity(self) -> None:
        """Raise UnavailableError if the spool is full, or the disk has room only for answers."""
        paths, byte_count = self._list_paths(), 0
        for path in paths:
            with suppress(FileNotFoundError):
                byte_count += path.stat().st_size
        is_full = len(paths) >= MAX_SPOOLED_UPLOADS or byte_count >= MAX_SPOOLED_BYTES
        if is_full or (paths and shutil.disk_usage(self._directory).free < MAX_HELD_BYTES):
            raise UnavailableError(_UNSTORED_MESSAGE)

    def save_files(
        self, token: str, course_id: str, assignment_id: str, files: Sequence[NewFile]
    ) -> None:
        """Write `files` durably. They are stored later if `token` could have stored them now.

        `course_id` may be OWN_COURSE. Call `require_capacity` before preparing the files.

        Raises:
            UnavailableError: The files can't be written.
        """
        upload = _SpooledUpload(
            course_id, assignment_id, hash_token(token), self._context.now(), list(files)
        )
        try:
            write_spool_file(self._directory, _ADAPTER.dump_json(upload))
        except OSError as error:
            logger.error("An upload could not be spooled: %s", error)
            raise UnavailableError(_UNSTORED_MESSAGE) from error
        self._start_draining()

    def start_serving(self) -> None:
        """Also store the uploads that other processes leave in the directory, as a server does."""
        self._is_serving = True
        self._start_draining()

    def _start_draining(self) -> None:
        """Move the spooled uploads to the database in a thread, which retries during an outage."""
        with self._lock:
            if self._thread is None and not self._closed.is_set():
                self._thread = threading.Thread(target=self._run_loop, name="uploads", daemon=True)
                self._thread.start()

    def close(self) -> None:
        """Stop draining. The remaining uploads stay in the directory."""
        with self._lock:
            self._closed.set()
            thread = self._thread
        if thread:
            thread.join()

    def _list_paths(self) -> list[Path]:
        return sorted({*self._directory.glob("*.json")} - self._failed_paths)

    def _run_loop(self) -> None:
        while not self._closed.wait(POLL_INTERVAL_SECONDS):
            with self._lock:
                paths = self._list_paths()
                if not paths and not self._is_serving:
                    self._thread = None
                    return
            with suppress(UnavailableError):
                if paths:
                    self._context.database.ping()  # Cheaper than reading an upload in vain.
                for path in paths:
                    if not self._closed.is_set():
                        self._move_upload(path)

    def _move_upload(self, path: Path) -> None:
        """Store or reject the upload at `path`, and delete it, or raise UnavailableError."""
        try:
            self._store_upload(_ADAPTER.validate_json(path.read_bytes()))
        except UnavailableError:
            raise
        except FileNotFoundError:
            return  # Another process has just stored it.
        except UserError as error:
            logger.warning("A spooled upload was rejected: %s", type(error).__name__)
        except Exception as error:
            logger.error("The spooled upload %s is left for the next start: %r", path, type(error))
            self._failed_paths.add(path)
            return
        path.unlink(missing_ok=True)

    def _store_upload(self, upload: _SpooledUpload) -> None:
        digest = upload.token_digest
        with self._context.database.read() as connection:
            owner = tokens.find_present_or_past_owners(connection, [digest]).get(digest)
        if not (
            owner and owner.course and owner.member and owner.is_student_at(upload.received_at)
        ):
            raise UnauthenticatedError("The token of a spooled upload is not a student's.")
        if upload.course_id not in (OWN_COURSE, owner.course):
            raise UnauthenticatedError("The token of a spooled upload is for another course.")
        with self._context.write_transaction(owner.course) as connection:
            config = get_offering_config(connection, owner.course, upload.assignment_id)
            store_student_upload(connection, config, owner.member, upload.files, upload.received_at)
