"""A submission between its arrival and its commit to the database."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from pydantic import TypeAdapter

from seedgrade.courses.access import Principal
from seedgrade.courses.membership.accounts import hash_token
from seedgrade.courses.submissions.results import Submission


@dataclass(frozen=True)
class SubmissionOptions:
    """What accompanies the answers. Stored as JSON, so each field needs a default.

    Attributes:
        seeds: The seeds that the student reports.
        document_id: The id of the previewed document from which the answers were read.
    """

    seeds: dict[str, int] | None = None
    document_id: str | None = None


SUBMISSION_OPTIONS_ADAPTER = TypeAdapter(SubmissionOptions)


@dataclass(frozen=True)
class TokenDigest:
    """The hash of a token that is not yet authenticated. The spool stores no token."""

    digest: str


@dataclass(eq=False)
class SubmissionJob:
    """A submission that this process has received.

    Attributes:
        sender: The student's principal or token or, with `recorded_by`, the student's id.
        answers_json: The raw answers.
        sent_at: The time to which deadlines apply. None means on time.
        idempotency_key: The sender's key, or a generated one.
        recorded_by: The id of the staff member who recorded it from a class file.
        queued_at: The monotonic time at which the sender began to wait.
        future: Completes when the submission is graded or rejected.
    """

    course_id: str
    assignment_id: str
    sender: Principal | TokenDigest | str = field(repr=False)
    answers_json: str
    received_at: datetime
    sent_at: datetime | None
    idempotency_key: str
    recorded_by: str | None = None
    options: SubmissionOptions = SubmissionOptions()
    queued_at: float = field(default_factory=time.monotonic)
    future: Future[Submission] = field(default_factory=Future)

    @property
    def token(self) -> str | None:
        """The sender's token, if `sender` is one."""
        return self.sender if isinstance(self.sender, str) and not self.recorded_by else None

    @cached_property
    def token_digest(self) -> str:
        """The hash of the sender's token, or "" if they have none."""
        if isinstance(self.sender, Principal):
            return self.sender.token_digest or ""
        if isinstance(self.sender, TokenDigest):
            return self.sender.digest
        return "" if self.recorded_by else hash_token(self.sender)

    def resolve(self, result: Submission | Exception) -> None:
        """Complete `future` with `result`, unless the sender already has a response."""
        if self.future.done():
            return
        if isinstance(result, Exception):
            self.future.set_exception(result)
        else:
            self.future.set_result(result)
