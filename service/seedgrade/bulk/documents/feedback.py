"""Writes one feedback page for each student, zipped for an LMS's bulk upload.

A page is built from a `Report` alone, which has no field that could hold the answer key.
"""

import io
import json
import re
import textwrap
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import batched, count
from pathlib import PurePosixPath
from typing import BinaryIO

lazy from matplotlib.backends.backend_pdf import PdfPages
lazy from matplotlib.figure import Figure

from seedgrade.bulk.importers.students.lms_downloads import CANVAS_FILE_NAME, MOODLE_SUBMISSION_NAME
from seedgrade.bulk.rendering import load_template
from seedgrade.formatting import format_points
from seedgrade.grading.report import Report

_STATUS_NAMES = {
    "correct": "Correct",
    "partial": "Partly correct",
    "incorrect": "Incorrect",
    "invalid": "Could not be read",
    "missing": "No answer",
    "pending": "Awaits marking",
    "locked": "No attempts left",
}
_UNSAFE_NAME_CHARACTERS = re.compile(r"[^\w@.,' -]+")
_PDF_LINES_PER_PAGE, _PDF_LINE_WIDTH = 52, 88


@dataclass(frozen=True, slots=True)
class StudentFeedback:
    """One student's report.

    Attributes:
        upload_path: The path of the student's file in the LMS's zip, which names the page.
        comments: A marker's comment by part id.
    """

    student_id: str
    student_name: str
    report: Report
    upload_path: str = ""
    comments: Mapping[str, str] = field(default_factory=dict)


def write_feedback_zip(stream: BinaryIO, title: str, feedback: Iterable[StudentFeedback]) -> None:
    """Write a zip with one page for each student to `stream`.

    Canvas shows a returned file under the name of the student's upload, so there the page has
    that upload's format: HTML, a notebook, a PDF or plain text.
    """
    used_names: set[str] = set()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for student_feedback in feedback:
            path = build_member_path(student_feedback)
            alternatives = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
            while str(path).casefold() in used_names:
                path = next(alternatives)
            used_names.add(str(path).casefold())
            archive.writestr(
                str(path), _render_member(path.suffix.lower(), title, student_feedback)
            )


def build_member_path(feedback: StudentFeedback) -> PurePosixPath:
    """Return the path under which Canvas or Moodle matches a page to its student."""
    upload = PurePosixPath(feedback.upload_path)
    for name in upload.parts:
        if moodle := MOODLE_SUBMISSION_NAME.fullmatch(name):
            # Moodle takes the participant number from between the first two underscores.
            student_name = _sanitize_name(moodle["name"]).replace("_", " ")
            directory = f"{student_name}_{moodle['participant']}_assignsubmission_file_"
            return PurePosixPath(directory, "feedback.html")
    if CANVAS_FILE_NAME.fullmatch(upload.name):
        return PurePosixPath(upload.name.replace("\\", "_"))
    return PurePosixPath(f"{_sanitize_name(feedback.student_id)}.html")


def render_feedback_page(title: str, feedback: StudentFeedback) -> str:
    """Return a self-contained HTML page with the student's scores, feedback and causes."""
    return load_template("feedback.html").render(
        title=title, feedback=feedback, status_names=_STATUS_NAMES
    )


def _sanitize_name(name: str) -> str:
    return _UNSAFE_NAME_CHARACTERS.sub("-", name)[:100].strip(". ") or "student"


def _render_member(suffix: str, title: str, feedback: StudentFeedback) -> bytes:
    if suffix in (".html", ".htm"):
        return render_feedback_page(title, feedback).encode()
    lines = _list_text_lines(title, feedback)
    if suffix == ".pdf":
        return _render_pdf(lines)
    text = "\n".join(lines) + "\n"
    if suffix == ".ipynb":
        cell = {"cell_type": "raw", "metadata": {}, "source": text}
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        return json.dumps(notebook).encode()
    return text.encode()


def _list_text_lines(title: str, feedback: StudentFeedback) -> list[str]:
    report = feedback.report
    paragraphs = [
        f"{title}: feedback for {feedback.student_name or feedback.student_id}",
        f"Score: {format_points(report.score)} of {format_points(report.max_score)}",
        *report.notes,
    ]
    for part_id, part in report.parts.items():
        score = f"{format_points(part.score)} of {format_points(part.max_score)}"
        paragraphs += ["", f"Part {part_id}: {_STATUS_NAMES[part.status]}, {score}", part.feedback]
        paragraphs += [f"- {cause.message}" for cause in part.causes]
        if comment := feedback.comments.get(part_id):
            paragraphs += f"Marker's comment: {comment}".splitlines()
    return [line for text in paragraphs for line in textwrap.wrap(text, _PDF_LINE_WIDTH) or [""]]


def _render_pdf(lines: list[str]) -> bytes:
    stream = io.BytesIO()
    with PdfPages(stream) as pages:
        for page_lines in batched(lines, _PDF_LINES_PER_PAGE, strict=False):
            figure = Figure(figsize=(8.27, 11.69))
            text = "\n".join(page_lines)
            figure.text(0.09, 0.94, text, va="top", size=10, linespacing=1.35, parse_math=False)
            pages.savefig(figure)
    return stream.getvalue()
