"""The JSON of a score, with the comment that an LMS shows beside the grade."""

import re
from datetime import datetime
from typing import Any

lazy from selectolax.lexbor import LexborHTMLParser

from seedgrade.courses.lms.deliveries import DeliveryJob
from seedgrade.formatting import format_points

CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
_PENDING_SUFFIX = " so far. Some of your work awaits marking."
_FINAL_SUFFIX = ". Open the assignment for feedback on each part."
_OWN_COMMENT_PATTERN = re.compile(
    r"seedgrade: [\d.,]+ of [\d.,]+ points"
    f"({re.escape(_PENDING_SUFFIX)}|{re.escape(_FINAL_SUFFIX)})"
)


def build_score(job: DeliveryJob, current_comment: str, may_submit: bool = True) -> dict[str, Any]:
    """Return the JSON that sets the job's score, or clears the grade if it has none.

    A score is `FullyGraded` even while prose awaits a mark, because Moodle erases it otherwise.

    Args:
        job: The delivery to send.
        current_comment: The comment in the LMS, which every score replaces.
        may_submit: Whether Canvas may count the score as an attempt.
    """
    delivery = job.delivery
    score: dict[str, Any] = {
        "userId": delivery.subject,
        "timestamp": _format_timestamp(delivery.timestamp),
    }
    has_score = delivery.score is not None
    if has_score:
        score |= {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
        score |= {"scoreGiven": delivery.score, "scoreMaximum": delivery.max_score}
        if submitted_at := job.submitted_at:
            score["submission"] = {"submittedAt": _format_timestamp(submitted_at)}
    else:
        score |= {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
    if job.family == "canvas":  # It gets no comment, because it adds each to a thread and notifies.
        is_new_submission = may_submit and has_score and job.has_new_submission
        score[CANVAS_SUBMISSION] = {"new_submission": is_new_submission}
    elif comment := _build_comment(job, current_comment):
        score["comment"] = comment
    return score


def has_teacher_feedback(comment: str) -> bool:
    """Return whether `comment` has any text that this service did not write."""
    return bool(_extract_teacher_feedback(comment))


def _build_comment(job: DeliveryJob, current_comment: str) -> str:
    """Return a summary of the score, followed by any feedback that a teacher has written."""
    delivery, summary = job.delivery, ""
    if delivery.score is not None:
        points = f"{format_points(delivery.score)} of {format_points(delivery.max_score)} points"
        summary = f"seedgrade: {points}{_PENDING_SUFFIX if delivery.pending else _FINAL_SUFFIX}"
    return f"{summary}\n{_extract_teacher_feedback(current_comment)}".strip()


def _extract_teacher_feedback(comment: str) -> str:
    # Moodle returns its editor's HTML, but shows a score's comment as plain text.
    if comment.startswith(("<p", "<div")):
        with_line_breaks = re.sub(r"</(p|div|li)>|<br */?>", "\n", comment)
        comment = LexborHTMLParser(with_line_breaks).text()
    return _OWN_COMMENT_PATTERN.sub("", comment).strip()


def _format_timestamp(timestamp: datetime) -> str:
    return timestamp.isoformat(timespec="milliseconds")
