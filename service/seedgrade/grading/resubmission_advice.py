"""Removal of the advice to resubmit from feedback, for a reader who can't follow it."""

import re
from dataclasses import replace

from seedgrade.grading.report import PartReport

# Feedback is stored as text, so this also covers the wording of release 0.1.0.
_ADVICE_SENTENCE = re.compile(
    r"(?:^|(?<=\. ))"
    r"(?:(?:Fix|Mend|To settle) the cause,|Send it (?:again|together)|Sending parts? "
    r"|Give at least three significant digits)"
    r".*?\.(?: |$)"
)


def remove_resubmission_advice(report: PartReport) -> PartReport:
    """Return `report` without the grader's sentences that ask for another submission."""
    if report.status not in ("incorrect", "partial"):
        return report
    # The grader writes one line. A comment from staff may follow it, and is kept as written.
    feedback, newline, comment = report.feedback.partition("\n")
    feedback = _ADVICE_SENTENCE.sub("", feedback).replace("Still to send:", "No value for")
    return replace(report, feedback=feedback.strip() + newline + comment)
