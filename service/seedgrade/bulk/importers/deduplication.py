"""Deduplication of students who appear more than once in a class's files."""

from collections import defaultdict
from dataclasses import replace

from seedgrade.bulk.importers.import_state import ImportState
from seedgrade.bulk.submissions import ImportedSubmission, resolve_precedence, serialize_answers
from seedgrade.courses.domain.student_ids import normalize_id
from seedgrade.grading.parsing.shapes import is_blank


def deduplicate_submissions(
    submissions: list[ImportedSubmission], state: ImportState
) -> list[ImportedSubmission]:
    """Return one submission per student, and report each superseded one to `state`.

    Of the submissions that share a file or a part, the latest counts. The rest are merged.
    Of a student's documents the latest counts, and answers given as data take precedence over it.
    """
    by_student = defaultdict(list)
    for submission in submissions:
        by_student[submission.student.id.casefold()].append(submission)
    deduplicated = []
    for duplicates in by_student.values():
        if len(duplicates) == 1:
            deduplicated.append(duplicates[0])
        else:
            documents = [submission for submission in duplicates if submission.document]
            others = [submission for submission in duplicates if not submission.document]
            groups = filter(None, [documents, *_group_overlapping(others, state)])
            latest = [_select_latest(group, state) for group in groups]
            deduplicated.append(_merge_submissions(latest, state))
    return deduplicated


def _group_overlapping(
    submissions: list[ImportedSubmission], state: ImportState
) -> list[list[ImportedSubmission]]:
    """Group submissions that share a file or a part, transitively. Groups keep the input order."""
    key_sets = [
        {
            f"file {submission.file}",
            *submission.answer_locations,
            *map(state.column_matcher.resolve_part_id, submission.answers),
        }
        - {None}
        for submission in submissions
    ]
    groups: list[set[str | None]] = []
    for keys in key_sets:
        disjoint = [group for group in groups if group.isdisjoint(keys)]
        overlapping = [group for group in groups if not group.isdisjoint(keys)]
        groups = [*disjoint, keys.union(*overlapping)]
    return [
        [
            submission
            for submission, keys in zip(submissions, key_sets, strict=True)
            if keys <= group
        ]
        for group in groups
    ]


def _select_latest(candidates: list[ImportedSubmission], state: ImportState) -> ImportedSubmission:
    kept, timestamp = candidates[0], candidates[0].timestamp
    for candidate in candidates[1:]:
        is_later, reason = resolve_precedence(
            candidate.timestamp, timestamp, (candidate.attempt, kept.attempt)
        )
        kept, superseded = (candidate, kept) if is_later else (kept, candidate)
        # Keep the last known timestamp, so that an undated row cannot let an older one win.
        timestamp = kept.timestamp or timestamp
        kept_location = kept.position if kept.file == superseded.file else kept.location
        if kept.student.name not in ("", superseded.student.name):
            kept_location += f" ({kept.student.name})"
        message = (
            f"{superseded.student} appears more than once. "
            f"This is superseded by {kept_location}: {reason}."
        )
        state.report_issue(superseded.location, message)
    return kept


def _merge_submissions(
    submissions: list[ImportedSubmission], state: ImportState
) -> ImportedSubmission:
    """Merge submissions, of which only the first can be a document; later answers replace its."""
    if len(submissions) == 1:
        return submissions[0]
    resolve_part_id = state.column_matcher.resolve_part_id
    answers = {
        resolve_part_id(name) or name: raw
        for submission in submissions
        for name, raw in submission.answers.items()
        if not (submissions[0].document and is_blank(raw))
    }
    merged = submissions[-1]
    if document := submissions[0].document:
        ambiguous = {key: part for key, part in document.ambiguous.items() if key not in answers}
        merged = replace(submissions[0], document=replace(document, ambiguous=ambiguous))
    return replace(
        merged,
        file=" and ".join(submission.location for submission in submissions),
        position="",
        serialized_answers=serialize_answers(answers),
        answer_locations={},
    )


def report_similar_ids(submissions: list[ImportedSubmission], state: ImportState) -> None:
    """Report ids that differ only by leading zeros or share an email. Both are still graded."""
    ids_by_number: dict[str, str] = {}
    ids_by_email: dict[str, str] = {}
    for submission in submissions:
        student_id, email = submission.student.id, submission.student.email.casefold()
        if (
            student_id.isdecimal()
            and (other_id := ids_by_number.setdefault(normalize_id(student_id), student_id))
            != student_id
        ):
            warning = f"{student_id} may be {other_id} with different zeros"
        elif email and (other_id := ids_by_email.setdefault(email, student_id)) != student_id:
            warning = f"{student_id} may be {other_id}, who has the same email"
        else:
            continue
        state.report_issue(submission.location, f"{warning}. Both were graded.")
