"""Grades one Gradescope submission. It runs in the unpacked zip, `/autograder/source`.

The attempt rules are those of a course on shared seeds, with no deadline.
"""

import sys
from pathlib import Path
from typing import Any

from seedgrade.catalog import Catalog, LoadedAssignment
from seedgrade.courses.domain.attempts import apply_submission
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.policy import Policy
from seedgrade.courses.domain.scoring import compute_score
from seedgrade.courses.domain.stored_formats import GRADE_STATE_FORMAT
from seedgrade.courses.domain.submission_result import SubmissionResult
from seedgrade.formatting import format_count
from seedgrade.gradescope.history import UploadHistory
from seedgrade.gradescope.supervisor import read_metadata, read_settings, write_results
from seedgrade.grading.grader import ScoringOptions
from seedgrade.grading.parsing.submission_json import (
    MAX_BYTES,
    InvalidSubmissionError,
    decode_submission,
)


def get_autograded_parts(loaded: LoadedAssignment) -> frozenset[str]:
    """Return the ids of the parts that have an answer key; Gradescope's staff mark the others."""
    return frozenset(part.id for part in loaded.assignment.computed_parts)


def grade_submission(
    loaded: LoadedAssignment,
    submission_directory: Path,
    metadata: dict[str, Any],
    max_attempts: int,
) -> dict[str, Any]:
    """Grade the JSON file in `submission_directory`, and return the results.

    Each part scores its best attempt in this or any earlier upload.

    Args:
        loaded: The assignment.
        submission_directory: The student's uploaded files.
        metadata: Gradescope's submission metadata.
        max_attempts: The general limit on the distinct answers to each part.
    """
    history = UploadHistory.from_metadata(metadata, max_attempts)
    state = GRADE_STATE_FORMAT.load(history.state_json) if history.state_json else GradeState()
    part_ids = get_autograded_parts(loaded)
    try:
        answers, notes = _read_answers(submission_directory), []
    except InvalidSubmissionError as error:
        answers, notes = {}, [f"{error} No attempt was used."]
    manual_parts = [part for part in loaded.assignment.parts.values() if part.id not in part_ids]
    manual_ids = {part.id for part in manual_parts}
    answers = {
        name: raw
        for name, raw in answers.items()
        if loaded.grader.find_part_id(name) not in manual_ids
    }
    attempt_limit = max(0, max_attempts - history.lost_attempts)
    policy = Policy("shared", attempt_limit, parts=tuple(sorted(part_ids)))
    config = OfferingConfig.from_assignment(loaded, policy)
    attempt = apply_submission(loaded, config, state, answers, sent_at=None)
    summary = compute_score(config, state)
    result = SubmissionResult.from_attempt(config, state, attempt, summary, sent_at=None)
    history.state_json = GRADE_STATE_FORMAT.dump(state)

    notes += loaded.grader.list_diagnosis_notes(result)
    if scored_ids := [part.id for part in manual_parts if part.points]:
        notes.append(f"Graded manually, and not in this score: part {', '.join(scored_ids)}.")
    if history.lost_attempts:
        notes.append(
            "Gradescope could not supply the result of an earlier upload, so send every part "
            f"again. The limit of attempts is lower by {history.lost_attempts}, and your best "
            "earlier total still counts."
        )
    correct_count = sum(1 for part in result.parts.values() if part.status == "correct")
    headline = f"{correct_count} of {len(part_ids)} parts are correct."
    return {
        "score": max(summary.score or 0.0, history.min_score),
        "output": "\n".join([headline, *notes, *result.notes]),
        "tests": [
            _build_test_result(loaded, result, part_id, score)
            for part_id, score in summary.parts.items()
        ],
        "extra_data": history.build_extra_data(),
    }


def _build_test_result(
    loaded: LoadedAssignment, result: SubmissionResult, part_id: str, score: float
) -> dict[str, Any]:
    report = result.parts[part_id]
    lines = [report.feedback, *(cause.message for cause in report.causes)]
    if report.status not in ("correct", "locked"):
        if score > report.score:
            lines.append(f"Your best attempt counts: {format_count(score, 'point')}.")
        lines.append(f"Attempts left: {result.attempts_left[part_id]}.")
    has_full_marks = score == report.max_score and (score or report.status == "correct")
    return {
        "name": f"({part_id}) {loaded.assignment.parts[part_id].prompt}",
        "score": score,
        "max_score": report.max_score,
        "status": "passed" if has_full_marks else "failed",
        "output": "\n".join(lines),
        "output_format": "text",
        "visibility": "visible",
    }


def _read_answers(directory: Path) -> dict[str, Any]:
    """Decode `answers.json`, or the only JSON file, ignoring hidden files and outside symlinks."""
    paths = [
        path
        for path in sorted(directory.rglob("*"))
        if path.name.lower().endswith((".json", ".json.txt"))
        and path.is_file()
        and path.resolve().is_relative_to(directory.resolve())
        and not any(
            name.startswith((".", "__MACOSX")) for name in path.relative_to(directory).parts
        )
    ]
    paths = [path for path in paths if path.name.lower() == "answers.json"] or paths
    if len(paths) != 1:
        names = ", ".join(str(path.relative_to(directory)) for path in paths) or "none"
        raise InvalidSubmissionError(
            f"Upload one JSON file, called answers.json. This upload has {names}."
        )
    with paths[0].open("rb") as file:
        return decode_submission(file.read(MAX_BYTES + 1), allow_bare=True)


def main() -> None:
    """Write `results.json`, or with `--self-test` check that the answer key earns full marks."""
    root = Path.cwd().parent
    settings = read_settings(root)
    loaded = Catalog(root / "source" / "assignments").get(settings["assignment"])
    if "--self-test" in sys.argv:
        options = ScoringOptions(parts=get_autograded_parts(loaded))
        report = loaded.grader.grade(loaded.grader.compute_answer_key(), None, options)
        sys.exit(0 if report.score == report.max_score else "The key doesn't earn full marks.")
    if "--no-diagnosis" in sys.argv:
        loaded.grader = loaded.grader.without_diagnosis()
    metadata, max_attempts = read_metadata(root), settings["max_attempts"]
    write_results(root, grade_submission(loaded, root / "submission", metadata, max_attempts))


if __name__ == "__main__":
    main()
