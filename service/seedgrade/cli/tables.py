"""Terminal tables for a grading report and an answer key."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from reference.matrix_types import MatrixType
from seedgrade.catalog import LoadedAssignment
from seedgrade.formatting import format_points
from seedgrade.grading.report import Report

_STYLES = {"correct": "green", "partial": "yellow", "incorrect": "red", "invalid": "magenta"}


def print_report(loaded_assignment: LoadedAssignment, report: Report) -> None:
    """Print each part's status, score, feedback and causes, followed by the total."""
    table = _create_table(
        loaded_assignment, "Part", "Status", Column("Score", justify="right"), "Feedback"
    )
    for part_id, part in report.parts.items():
        feedback = Text(part.feedback, "dim" if part.status == "missing" else "")
        for cause in part.causes:
            feedback.append(f"\n{cause.certainty.capitalize()}: ", "bold").append(cause.message)
        status = Text(part.status, _STYLES.get(part.status, "dim"))
        score = f"{format_points(part.score)}/{format_points(part.max_score)}"
        table.add_row(part_id, status, score, feedback)
    console = Console(markup=False, highlight=False)
    console.print(table)
    for note in report.notes:
        console.print(note, style="yellow")
    route = loaded_assignment.grader.get_route(report.route).description
    console.print(
        f"Score: {format_points(report.score)} of {format_points(report.max_score)}. "
        f"Graded as drawn with {route}."
    )


def print_answer_key(loaded_assignment: LoadedAssignment, answers: dict[str, Any]) -> None:
    """Print each part's prompt and its value in `answers`."""
    table = _create_table(loaded_assignment, "Part", "Question", Column("Answer", no_wrap=True))
    for part_id, answer in answers.items():
        values = answer.items() if isinstance(answer, dict) else [("", answer)]
        if isinstance(answer_type := loaded_assignment.assignment.parts[part_id].kind, MatrixType):
            cells = [cell for row in answer.values() for cell in row.values()]
            values = list(zip(answer_type.labels, cells, strict=True))
        lines = [
            f"{label} {format(value, '' if isinstance(value, str) else '.7g')}"
            for label, value in values
        ]
        table.add_row(
            part_id,
            loaded_assignment.assignment.parts[part_id].prompt,
            "\n".join(map(str.strip, lines)),
        )
    Console(markup=False, highlight=False).print(table)


def _create_table(loaded_assignment: LoadedAssignment, *columns: Column | str) -> Table:
    title = f"{loaded_assignment.id}: {loaded_assignment.assignment.title}"
    return Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
