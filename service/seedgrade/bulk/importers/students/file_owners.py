"""Identification of a file's student from an LMS's download or a hand-made path."""

from collections import Counter, defaultdict
from dataclasses import replace

from seedgrade.bulk.importers.import_state import FileOwner
from seedgrade.bulk.importers.sources import SourceFile
from seedgrade.bulk.importers.students.lms_downloads import CANVAS_FILE_NAME, split_lms_uploads
from seedgrade.bulk.importers.students.student_matching import StudentIdentity, normalize_text

_GENERIC_STEMS = {"answers", "answer", "myanswers", "submission", "solution", "homework"}


def assign_owners(
    sources: list[SourceFile], assignment_id: str
) -> list[tuple[SourceFile, FileOwner]]:
    """Pair each file with its owner. A student's uploads to an LMS are ordered oldest first."""
    stem_counts = Counter(source.path.stem for source in sources)
    generic_stems = _GENERIC_STEMS | {normalize_text(assignment_id)}
    is_single_file = len(sources) == 1 and sources[0].member is None
    uploads, other_sources = split_lms_uploads(sources)
    owned_sources = [
        (upload.source, FileOwner(upload.student, is_authoritative=not is_single_file))
        for upload in uploads
    ]
    directory_counts = Counter(path.name for path in {each.path.parent for each in other_sources})
    student_ids = []
    for source in other_sources:
        path = source.path
        is_generic_member = source.member is not None and normalize_text(path.stem) in generic_stems
        if path.parent.name and (stem_counts[path.stem] > 1 or is_generic_member):
            # A directory that every student has, as in `Lee, Ann/attachments/`, names nobody.
            is_shared = directory_counts[path.parent.name] > 1 and path.parent.parent.name
            student_ids.append(path.parent.parent.name if is_shared else path.parent.name)
        else:
            student_ids.append(path.stem)
    for source, student_id in zip(other_sources, _strip_shared_title(student_ids), strict=True):
        is_name = " " in student_id and not any(map(str.isdigit, student_id))
        student = StudentIdentity(student_id, student_id if is_name else "")
        owned_sources.append((source, FileOwner(student)))
    return _disambiguate_owners(owned_sources)


def _strip_shared_title(stems: list[str]) -> list[str]:
    """Remove the title from names such as "Ann Lee - hw1" or "hw1 - Ann Lee", if all have it."""
    halves = [stem.split(" - ") for stem in stems]
    if any(len(each) != 2 for each in halves) or len(set(stems)) < 2:
        return stems
    first_halves, second_halves = map(list, zip(*halves, strict=True))
    if len(set(first_halves)) == 1:
        return second_halves
    return first_halves if len(set(second_halves)) == 1 else stems


def is_late(source: SourceFile) -> bool:
    """Return whether the file's name has Canvas's late marker."""
    canvas_match = CANVAS_FILE_NAME.fullmatch(source.path.name)
    return bool(canvas_match and canvas_match["late"])


def _disambiguate_owners(
    owned_sources: list[tuple[SourceFile, FileOwner]],
) -> list[tuple[SourceFile, FileOwner]]:
    """Add the LMS's number to the ids of students with one name, where a zip has only names."""
    lms_ids_by_student = defaultdict(set)
    for _, owner in owned_sources:
        if owner.student.lms_id:
            lms_ids_by_student[owner.student.id.casefold()].add(owner.student.lms_id)

    def disambiguate_owner(owner: FileOwner) -> FileOwner:
        student = owner.student
        if len(lms_ids_by_student[student.id.casefold()]) < 2:
            return owner
        number = student.lms_id.partition(":")[2]
        return replace(owner, student=replace(student, id=f"{student.name}, participant {number}"))

    return [(source, disambiguate_owner(owner)) for source, owner in owned_sources]
