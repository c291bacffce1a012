"""`seedgrade grades`: the marking queue, rubrics, ambiguous answers, files and feedback."""

from pathlib import Path
from typing import Annotated

import typer

from seedgrade.cli.context import (
    AsJson,
    AssignmentId,
    CourseId,
    StudentId,
    format_cell,
    open_services,
    print_grades,
    print_json,
    print_lines,
    print_table,
)
from seedgrade.errors import UserError
lazy from seedgrade.bulk.course_documents import CourseDocuments
lazy from seedgrade.bulk.exporters.output import validate_output_path, write_atomically
lazy from seedgrade.courses.domain.rubric import RubricLineInput
lazy from seedgrade.courses.grades.rubrics import RubricView

group = typer.Typer()


@group.command("queue")
def show_marking_queue(course: CourseId, assignment: AssignmentId, as_json: AsJson = False) -> None:
    """Print the unmarked prose, plots and files, with each part's rubric."""
    with open_services() as (services, principal):
        answers = services.manual_grading.list_manual_answers(principal, course, assignment)
    if as_json:
        print_json(answers)
        return
    current_part_id = None
    for answer in answers:
        if answer.part != current_part_id:
            current_part_id = answer.part
            max_points = format_cell(answer.max_points)
            print_lines(f"Part {current_part_id}, out of {max_points}: {answer.prompt}")
            print_lines(*(f"  {line.id}. {line.text}" for line in answer.rubric_lines), "")
        print_lines(f"{answer.student} (answer {answer.number})")
        lines = [f"{file.name} (file {file.id})" for file in answer.files]
        print_lines(*(f"  | {line}" for line in lines or answer.answer.splitlines()), "")
    print_lines(f"To mark: {len(answers):,}")


@group.command("mark")
def mark_answer(
    course: CourseId,
    assignment: AssignmentId,
    student: StudentId,
    part: str,
    points: Annotated[float | None, typer.Argument(show_default="from the ticks")] = None,
    tick: Annotated[
        list[int] | None, typer.Option(help="A rubric line that applies. Repeatable.")
    ] = None,
    comment: Annotated[str, typer.Option(help="The student sees it.")] = "",
    answer: Annotated[
        int | None, typer.Option(help="The queue's number for it; refused if since rewritten.")
    ] = None,
    earlier: Annotated[
        bool, typer.Option("--earlier", help="Change the mark of a rewritten --answer.")
    ] = False,
) -> None:
    """Mark prose, a plot or a file."""
    with open_services() as (services, principal):
        grade = services.manual_grading.mark_answer(
            principal,
            course,
            assignment,
            student,
            part,
            points,
            comment,
            answer,
            ticks=tick,
            earlier=earlier,
        )
    print_grades([grade])


@group.command("rubric")
def edit_rubric(
    course: CourseId,
    assignment: AssignmentId,
    part: str,
    line: Annotated[int | None, typer.Option(help="The line to change or delete.")] = None,
    text: Annotated[str | None, typer.Option(help="Without --line, this adds a line.")] = None,
    points: Annotated[float | None, typer.Option(help="Negative points deduct.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the line.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a part's rubric, or edit one line and update the marks made with it."""
    with open_services() as (services, principal):
        rubric = services.rubrics.get_rubric(principal, course, assignment, part)
        if delete or (line, text, points) != (None, None, None):
            lines = _edit_line(rubric, line, text, points, delete)
            rubric = services.rubrics.save_rubric(principal, course, assignment, part, lines)
    if as_json:
        return print_json(rubric)
    rows = [(each.id, each.points, each.text) for each in rubric.lines]
    return print_table(["line", "points", "text"], rows, "The rubric has no lines.")


@group.command("ambiguous")
def list_ambiguous_answers(
    course: CourseId, assignment: AssignmentId, as_json: AsJson = False
) -> None:
    """Print the parts of recorded documents whose answer you must choose."""
    with open_services() as (services, principal):
        answers = services.ambiguous_answers.list_answers(principal, course, assignment)
    if as_json:
        print_json(answers)
        return
    for answer in answers:
        print_lines(f"{answer.student}, part {answer.part}: {answer.reason}")
        print_lines(*(f"  | {line}" for line in answer.output.splitlines()))
        for number, option in enumerate(answer.options, start=1):
            print_lines(f"  {number}. {option.description}")
        print_lines("")
    print_lines(f"To settle: {len(answers):,}")


@group.command("settle")
def settle_ambiguous_answer(
    course: CourseId,
    assignment: AssignmentId,
    student: StudentId,
    part: str,
    choice: Annotated[int | None, typer.Argument(help="An option's number; 0 for none.")] = None,
    answer: Annotated[str | None, typer.Option(help="The answer, if no option has it.")] = None,
) -> None:
    """Choose what a student's document means as its answer to a part, and grade it."""
    with open_services() as (services, principal):
        grade = services.ambiguous_answers.settle_answer(
            principal, course, assignment, student, part, choice, answer
        )
    print_grades([grade])


@group.command("files")
def export_files(
    course: CourseId,
    assignment: AssignmentId,
    student: StudentId,
    output_directory: Annotated[
        Path | None, typer.Option("--output", "-o", help="A directory to save them in.")
    ] = None,
) -> None:
    """List a student's stored documents, plots and files, and save them with -o."""
    with open_services() as (services, principal):
        files = services.student_files.list_files(principal, course, assignment, student)
        if output_directory:
            output_directory.mkdir(parents=True, exist_ok=True)
            for file in (file for file in files if file.size):
                content = services.student_files.get_file_content(
                    principal, course, assignment, student, file.id
                )
                (output_directory / f"{file.id[:8]}-{file.name[-60:]}").write_bytes(content.data)
    rows = [(file.id[:8], file.role, file.name) for file in files]
    print_table(["file", "role", "name"], rows, "This student has no stored files.")


@group.command("feedback")
def export_feedback(
    course: CourseId,
    assignment: AssignmentId,
    output: Annotated[Path, typer.Option("--output", "-o", help="The zip to write.")],
) -> None:
    """Write each student's feedback page, zipped for Canvas's or Moodle's bulk upload."""
    validate_output_path(output, [])
    with open_services() as (services, principal), write_atomically(output) as stream:
        CourseDocuments(services, principal, course, assignment).write_feedback(stream)
    print_lines(f"Wrote {output}")


def _edit_line(
    rubric: RubricView, line_id: int | None, text: str | None, points: float | None, delete: bool
) -> list[RubricLineInput]:
    inputs = {
        line.id: RubricLineInput(line.text, line.points if line.has_own_points else None, line.id)
        for line in rubric.lines
    }
    if line_id is None and text is not None and not delete:
        return [*inputs.values(), RubricLineInput(text, points)]
    if line_id not in inputs:
        raise UserError(f"--line must be one of {', '.join(map(str, inputs))}, got {line_id}.")
    old_line = inputs[line_id]
    new_points = old_line.points if points is None else points
    inputs[line_id] = RubricLineInput(text or old_line.text, new_points, line_id)
    if delete:
        del inputs[line_id]
    return list(inputs.values())
