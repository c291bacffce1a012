"""Grade passback through Assignment and Grade Services."""

from typing import Any

from seedgrade.courses import InvalidValueError
from seedgrade.courses.lms import LmsServices
from seedgrade.courses.lms.deliveries import DeliveryJob
from seedgrade.courses.lms.platforms import Platform
from seedgrade.formatting import format_points
from seedgrade.lti.constants import (
    RESULT_READ_SCOPE,
    SCORE_SCOPE,
)
from seedgrade.lti.messages import LineItemResult
from seedgrade.lti.outbound.http_client import (
    LmsNotFoundError,
    LmsResponse,
    PermanentLmsError,
    TransientLmsError,
)
from seedgrade.lti.outbound.line_items import LineItemClient, build_subresource_url, is_own_score
from seedgrade.lti.outbound.score_messages import build_score
from seedgrade.lti.outbound.service_client import LtiServiceClient

SCORE_MEDIA_TYPE = "application/vnd.ims.lis.v1.score+json"
_HINTS_BY_STATUS = {
    400: "In Moodle this means that they are not a student there, or have only switched role.",
    401: "Check that the tool's grade service is turned on there.",
    404: "The activity or its column may have been deleted or unpublished.",
    422: "They may not be a student there, or the assignment or the course may not be open.",
}


class _GradeConflictError(Exception):
    """Sending the score would overwrite or clear a grade in the LMS, so staff must decide."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem)
        self.remedy = remedy


class _RetryError(Exception):
    """The score must be sent again, although the LMS is healthy."""


class ScorePublisher:
    """Sends scores to one platform, finding or creating line items as needed."""

    def __init__(self, lms: LmsServices, client: LtiServiceClient, platform: Platform) -> None:
        self._deliveries = lms.deliveries
        self._client = client
        self._platform = platform
        self._line_items = LineItemClient(client, platform)

    def publish_score(self, job: DeliveryJob) -> TransientLmsError | None:
        """Send the job's score, then mark its delivery as delivered, due for retry or parked.

        Returns:
            The error if the LMS failed transiently, so that the caller can back off, else None.
        """
        delivery = job.delivery
        try:
            was_sent = self._send_score(job)
        except TransientLmsError as error:
            self._deliveries.schedule_retry(delivery, str(error), error.retry_after)
            return error
        except _RetryError as error:
            self._deliveries.schedule_retry(delivery, str(error))
        except _GradeConflictError as error:
            self._deliveries.park_delivery(delivery, str(error), error.remedy)
        except InvalidValueError as error:
            self._deliveries.park_delivery(delivery, str(error))
        else:
            self._deliveries.mark_delivered(delivery, was_sent)
        return None

    def _send_score(self, job: DeliveryJob) -> bool:
        """Make the LMS's grade equal the job's score, and return whether that took a request."""
        delivery, link = job.delivery, job.link
        if delivery.score is None and not delivery.offered:
            return False
        if delivery.score is None and not delivery.forced:
            raise _GradeConflictError(
                "There is no grade here now, but the LMS still has one.", remedy="clear"
            )
        if SCORE_SCOPE not in link.scopes:
            raise PermanentLmsError(
                "The LMS accepts no grades for this link. Turn on the tool's Assignment and Grade "
                "Services there, and open the link again."
            )
        if delivery.max_score == 0:
            raise PermanentLmsError(
                "The assignment is worth no points, so the LMS can't scale a grade."
            )
        line_item_url = link.line_item or self._resolve_line_item(job)
        result = self._read_result(job, line_item_url)
        if result and not delivery.forced and self._is_manual_change(job, line_item_url, result):
            if is_own_score(result, delivery.score_fractions):
                return False  # The grade stays the teacher's, so a later score is withheld.
            raise _GradeConflictError(_describe_manual_change(result), remedy="overwrite")
        comment = result.comment if result else ""
        response = self._post_score(line_item_url, build_score(job, comment))
        if response.status == 422 and b"allowed attempts" in response.body:
            # Canvas's own attempt limit is reached. It still accepts the grade.
            response = self._post_score(line_item_url, build_score(job, comment, may_submit=False))
        self._check_score_response(job, line_item_url, response)
        if result and job.family == "moodle":
            self._require_score_applied(job, line_item_url)
        return True

    def _post_score(self, line_item_url: str, score: dict[str, Any]) -> LmsResponse:
        url = build_subresource_url(line_item_url, "scores")
        return self._client.post(self._platform, SCORE_SCOPE, url, SCORE_MEDIA_TYPE, score)

    def _check_score_response(
        self, job: DeliveryJob, line_item_url: str, response: LmsResponse
    ) -> None:
        status = response.status
        if status == 409 or (status == 400 and b"before last updated" in response.body):
            raise _RetryError(f"The LMS has a later timestamp, and returned {response}.")
        if status == 404:
            self._require_line_item(job, line_item_url)
        try:
            response.raise_for_status()
        except PermanentLmsError as error:
            raise PermanentLmsError(f"{error} {_HINTS_BY_STATUS.get(status, '')}".strip()) from None
        except TransientLmsError as error:
            if job.family == "moodle" and status == 500:
                message = f"{error} Moodle does that while a grade is locked."
                raise TransientLmsError(message) from None
            raise

    def _require_line_item(self, job: DeliveryJob, line_item_url: str) -> None:
        """After a 404, discard the line item and raise `_RetryError` if it was deleted."""
        if self._line_items.is_deleted(job.link, line_item_url):
            self._deliveries.clear_line_item(job.link, line_item_url)
            raise _RetryError("Its column was deleted from the LMS's gradebook.")

    def _read_result(self, job: DeliveryJob, line_item_url: str) -> LineItemResult | None:
        """Return the student's current grade in the LMS, or None if it has none.

        Raises:
            _GradeConflictError: It cannot be read, and staff have not allowed sending regardless.
        """
        subject = job.delivery.subject
        if RESULT_READ_SCOPE in job.link.scopes:
            try:
                results = self._line_items.list_results(line_item_url, user_id=subject)
                return next((result for result in results if result.user_id == subject), None)
            except InvalidValueError as error:
                if isinstance(error, LmsNotFoundError):
                    self._require_line_item(job, line_item_url)
                reason = str(error)
        else:
            reason = "The LMS does not grant this tool the result.readonly scope."
        if job.delivery.forced or job.link.allows_unchecked:
            return None
        raise _GradeConflictError(
            f"The current grade in the LMS could not be read. {reason}", remedy="allow"
        )

    def _is_manual_change(
        self, job: DeliveryJob, line_item_url: str, result: LineItemResult
    ) -> bool:
        """Return whether somebody entered, cleared or excused the grade that `result` reports.

        Canvas's `prioritize_non_tool_grade` flag is no substitute: it would also prevent updates
        to this tool's own first score.
        """
        delivery = job.delivery
        if result.score is None:
            if delivery.delivered_at is None:
                # These list no result for a student whose grade nobody has edited. Others may.
                return job.family in ("canvas", "moodle")
            return delivery.delivered_score is not None
        if is_own_score(result, delivery.offered):
            return False
        if job.family == "moodle" and delivery.offered:
            # When an activity's maximum changes, Moodle rescales `score` but not `maximum`.
            maximum = self._line_items.find_maximum(job.link, line_item_url) or result.maximum
            rescaled_result = result.model_copy(update={"maximum": maximum})
            return not is_own_score(rescaled_result, delivery.offered)
        return True

    def _require_score_applied(self, job: DeliveryJob, line_item_url: str) -> None:
        """Read the grade again, because Moodle returns 200 for a score that an override hides."""
        result = self._read_result(job, line_item_url)
        if result is None or (result.score is None and job.delivery.score is None):
            return
        if not is_own_score(result, job.delivery.score_fractions):
            shown = "no grade" if result.score is None else _format_result(result)
            raise PermanentLmsError(
                f"Moodle received this but still shows {shown}, because a teacher's grade or "
                "feedback overrides it. Turn off its Override in Grades › Single view, and resend."
            )

    def _resolve_line_item(self, job: DeliveryJob) -> str:
        """Return the link's line item URL. A lock prevents workers from creating duplicates."""
        link, has_lock = self._deliveries.begin_line_item_lookup(job.link)
        if link.line_item:
            return link.line_item
        if not has_lock:
            raise _RetryError("The column in the LMS's gradebook is being looked up.")
        line_item_url = None
        try:
            line_item_url = self._line_items.find_or_create(
                link, job.family, job.delivery.max_score or 1
            )
        finally:
            self._deliveries.end_line_item_lookup(link, line_item_url)
        return line_item_url


def _describe_manual_change(result: LineItemResult) -> str:
    if result.score is None:
        return "Somebody cleared this grade in the LMS, gave only feedback, or excused the student."
    return f"Somebody changed this in the LMS, to {_format_result(result)}."


def _format_result(result: LineItemResult) -> str:
    return f"{format_points(result.score)} of {format_points(result.maximum)}"
