"""The layouts of the zips in which LMSs download a class's submissions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

lazy import yaml

from seedgrade.bulk.import_errors import InvalidFileError
from seedgrade.bulk.importers.sources import SourceFile, decode_text
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.importers.timestamps import DateOrderDetector, RawTimestamp

CANVAS_FILE_NAME = re.compile(
    r"(?P<name>[^\d_][^_]*)(?P<late>_LATE|_late)?_(?P<user>\d+)_"
    r"(?:(?P<attachment>\d{3,18})_.+|text\.html|link\.html)"
)
MOODLE_SUBMISSION_NAME = re.compile(r"(?P<name>.+)_(?P<participant>\d+)_assignsubmission_.*")
# The word before the time is "attempt" in the course's language.
_BLACKBOARD_FILE_NAME = re.compile(
    r"(?P<attempt>(?P<prefix>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5}))(?P<upload>_.+|\.txt)"
)
_BLACKBOARD_RECEIPT_NAME = re.compile(r"[^:\n]+: (?P<name>.*) \((?P<username>\S+)\)")
_BRIGHTSPACE_NAME = re.compile(
    r"(?P<user>\d+)-\d+ - (?:(?P<id>\S+) - (?=\D+?- ))?(?P<name>.+?) ?- "
    r"(?P<time>.*?\d{4}.*?)(?: - .+)?"
)
_BRIGHTSPACE_CLOCK = re.compile(r" (\d\d?)[_.h]?(\d\d)(?=(?: [AP]M)?$)")
_CANVAS_QUIZ_FILE_NAME = re.compile(
    r"(?P<name>\D+)(?P<user>\d+)_question_\d+_(?P<attachment>\d{1,18})_.+"
)
_GRADESCOPE_METADATA_NAME = "submission_metadata.yml"


@dataclass(frozen=True)
class LmsUpload:
    """A file that an LMS attributes to `student`. A later upload has a larger `sequence`."""

    source: SourceFile
    student: StudentIdentity
    sequence: float = 0


def split_lms_uploads(sources: list[SourceFile]) -> tuple[list[LmsUpload], list[SourceFile]]:
    """Return the students' uploads, and the files that no LMS named. An LMS's own are dropped.

    Raises:
        InvalidFileError: If a Gradescope export's metadata is unreadable.
    """
    submitters = _read_gradescope_submitters(sources)
    uploads: list[LmsUpload] = []
    other_sources = []
    blackboard_sources = []
    for source in sources:
        if source.path.name == _GRADESCOPE_METADATA_NAME and submitters:
            continue
        # The outermost component comes first, because the student controls the inner ones.
        students = next((submitters[part] for part in source.path.parts if part in submitters), [])
        if students:
            uploads += [LmsUpload(source, student) for student in students]
        elif upload := _parse_path(source):
            uploads.append(upload)
        elif _BLACKBOARD_FILE_NAME.fullmatch(source.path.name):
            blackboard_sources.append(source)
        else:
            other_sources.append(source)
    uploads += _iter_blackboard_uploads(blackboard_sources)
    if any(upload.student.lms_id.startswith("brightspace:") for upload in uploads):
        other_sources = [source for source in other_sources if source.path.name != "index.html"]
    return sorted(uploads, key=lambda upload: upload.sequence), other_sources


def _parse_path(source: SourceFile) -> LmsUpload | None:
    """Identify the student from a Canvas, Moodle or Brightspace path, outermost part first."""
    for part in source.path.parts:
        if match := _BRIGHTSPACE_NAME.fullmatch(part):
            name = match["name"]
            student = StudentIdentity(
                match["id"] or name, name, lms_id=f"brightspace:{match['user']}"
            )
            return LmsUpload(source, student, _parse_brightspace_time(match["time"]))
        if match := CANVAS_FILE_NAME.fullmatch(part) or _CANVAS_QUIZ_FILE_NAME.fullmatch(part):
            if part == source.path.name:
                user = match["user"]
                student = StudentIdentity(user, match["name"], lms_id=f"canvas:{user}")
                return LmsUpload(source, student, int(match["attachment"] or 0))
        elif match := MOODLE_SUBMISSION_NAME.fullmatch(part):
            name = match["name"]
            student = StudentIdentity(name, name, lms_id=f"moodle:{match['participant']}")
            return LmsUpload(source, student)
    return None


def _parse_brightspace_time(text: str) -> float:
    """Return seconds since year 1, or 0. The time has no colon, as in "Feb 1, 2027 811 PM"."""
    time = RawTimestamp(_BRIGHTSPACE_CLOCK.sub(r" \1:\2", text), DateOrderDetector()).time
    return (time.replace(tzinfo=None) - datetime.min).total_seconds() if time else 0


def _iter_blackboard_uploads(sources: list[SourceFile]) -> Iterator[LmsUpload]:
    """Attribute files named `TITLE_USERNAME_attempt_TIME_FILE`.

    A title or a username can contain underscores, so each attempt's receipt decides where there
    is one. A receipt is an upload only if the student typed JSON into the text box.
    """
    matches = [
        (source, match)
        for source in sources
        if (match := _BLACKBOARD_FILE_NAME.fullmatch(source.path.name))
    ]
    receipts = {
        match["attempt"]: decode_text(source.name, source.read()).content
        for source, match in matches
        if match["upload"] == ".txt"
    }
    for source, match in matches:
        receipt = receipts.get(match["attempt"], "")
        named = _BLACKBOARD_RECEIPT_NAME.match(receipt)
        if named and match["prefix"].endswith(f"_{named['username']}"):
            student = StudentIdentity(named["username"], named["name"])
        else:
            student = StudentIdentity(match["prefix"].rpartition("_")[2])
        sequence = int(match["time"].replace("-", ""))
        if match["upload"] != ".txt":
            yield LmsUpload(source, student, sequence)
        elif "{" in receipt:
            typed_json = receipt[receipt.index("{") : receipt.rfind("}") + 1]
            yield LmsUpload(replace(source, load=typed_json.encode), student, sequence)


def _read_gradescope_submitters(sources: list[SourceFile]) -> dict[str, list[StudentIdentity]]:
    """Return the students of each submission in a Gradescope export, by directory or file name."""
    candidates = [source for source in sources if source.path.name == _GRADESCOPE_METADATA_NAME]
    # Another LMS's download could hold a student's file of that name.
    candidates = [source for source in candidates if not _parse_path(source)]
    if not candidates:
        return {}
    source = min(candidates, key=lambda candidate: len(candidate.path.parts))
    try:
        # The base loader builds only strings, lists and mappings, so ids keep their zeros.
        submissions = yaml.load(source.read(), yaml.CBaseLoader)
        return {
            name: list(map(_build_gradescope_student, submission[":submitters"]))
            for name, submission in submissions.items()
        }
    except yaml.YAMLError, RecursionError, AttributeError, KeyError, TypeError:
        raise InvalidFileError(
            source.name, "This does not list Gradescope's submitters. Export the submissions again."
        ) from None


def _build_gradescope_student(submitter: dict[str, str]) -> StudentIdentity:
    student_id, name, email = (
        submitter.get(key, "").strip() for key in (":sid", ":name", ":email")
    )
    return StudentIdentity(student_id or email or name, name, email)
