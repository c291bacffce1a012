"""Carries a student's grade state from one Gradescope upload to the next.

Gradescope gives an autograder the `results` of only the latest earlier upload. Each result
therefore holds the whole state in `extra_data`, which students can't see.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

_EXTRA_DATA_KEY = "seedgrade_history"
_EPOCH = "1970-01-01T00:00:00Z"
# An upload that has no results after this long has failed, and is not still running.
_MAX_RUN_TIME = timedelta(hours=1)


@dataclass
class UploadHistory:
    """What is known of a student's earlier uploads.

    Attributes:
        upload_count: The number of uploads, including the current one.
        state_json: The attempts and credit, as a stored `GradeState`, or None if there are none.
        lost_attempts: The reduction of the attempt limit, for uploads whose state was lost.
        min_score: The best score among those uploads.
        previous_results: The results that the history came from, if any.
    """

    upload_count: int
    state_json: str | None = None
    lost_attempts: int = 0
    min_score: float = 0.0
    previous_results: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_metadata(cls, metadata: dict[str, Any], max_attempts: int) -> UploadHistory:
        """Restore the history from Gradescope's submission metadata.

        The state is lost if Gradescope failed to run the latest upload or is still running it, or
        if release 0.1.0 graded it. Each earlier upload that ran is then taken off `max_attempts`,
        or concurrent uploads would evade the limit. Unless the latest upload is still running, the
        loss is not the student's doing, and leaves at least one attempt.
        """
        uploads = metadata.get("previous_submissions") or []
        upload_count = len(uploads) + 1
        if not uploads:
            return cls(upload_count)
        all_results = [upload.get("results") or {} for upload in uploads]
        # The order of the list is not documented, and only one entry should have a record.
        results = max(all_results, key=lambda each: _get_record(each).get("upload_count", 0))
        if record := _get_record(results):
            state_json, lost_attempts = record["state"], record["lost_attempts"]
            return cls(upload_count, state_json, lost_attempts, record["min_score"], results)
        completed = [upload for upload in uploads if not upload.get("autograder_error")]
        lost_attempts = len(completed)
        if not _may_be_running(max(reversed(uploads), key=_get_submission_time), metadata):
            lost_attempts = min(lost_attempts, max_attempts - 1)
        scores = [float(upload.get("score") or 0) for upload in completed]
        return cls(upload_count, None, lost_attempts, max(scores, default=0.0))

    def build_extra_data(self) -> dict[str, Any]:
        """Return the `extra_data` of the current upload's results."""
        record = {
            "upload_count": self.upload_count,
            "state": self.state_json,
            "lost_attempts": self.lost_attempts,
            "min_score": self.min_score,
        }
        return {_EXTRA_DATA_KEY: record}


def _get_record(results: dict[str, Any]) -> dict[str, Any]:
    return (results.get("extra_data") or {}).get(_EXTRA_DATA_KEY) or {}


def _may_be_running(upload: dict[str, Any], metadata: dict[str, Any]) -> bool:
    if upload.get("autograder_error") or upload.get("results"):
        return False
    created_at = datetime.fromisoformat(metadata.get("created_at") or _EPOCH)
    return created_at - _get_submission_time(upload) < _MAX_RUN_TIME


def _get_submission_time(upload: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(upload.get("submission_time") or _EPOCH)
