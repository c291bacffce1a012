"""Renders a student's assignment page, for the student or for a staff preview."""

import secrets
from collections.abc import Mapping

from fastapi import Request, Response

from seedgrade.courses import Principal
from seedgrade.courses.offerings.student_views import StudentAssignment
from seedgrade.grading.report import PartReport
from seedgrade.http.app_state import get_app_state
from seedgrade.http.urls import get_public_url
from seedgrade.web.answer_selection import TextFields, describe_skipped_parts, read_edited_values
from seedgrade.web.fields import (
    to_field_values,
)
from seedgrade.web.part_forms import FormNotice, PartForm
from seedgrade.web.rendering import renderer
from seedgrade.web.snippets import build_client_snippets


def render_student_assignment(
    request: Request,
    principal: Principal,
    student_assignment: StudentAssignment,
    *,
    form: TextFields,
    new_reports: Mapping[str, PartReport] | None = None,
    notice: FormNotice | None = None,
    status_code: int = 200,
    preview: Mapping[str, object] | None = None,
) -> Response:
    """Render the assignment page.

    Args:
        request: The request being answered.
        principal: The student or, for a preview, the staff member.
        student_assignment: The student's handout and progress.
        form: The submitted fields, whose edits are kept.
        new_reports: The report on each part that was just submitted.
        notice: A message beside the clicked button.
        status_code: The response's HTTP status.
        preview: The variables of the preview's banner and hidden fields.
    """
    services, offering = get_app_state(request).services, student_assignment.offering
    course_id, assignment_id = offering.course, offering.id
    loaded_assignment = services.assignments.get_assignment(course_id, assignment_id)
    accepts_submissions = offering.state in ("open", "late")
    if preview and offering.state == "upcoming":
        accepts_submissions = True
    if (
        new_reports
        and notice
        and (text := describe_skipped_parts(form, loaded_assignment.assignment.parts))
    ):
        notice = FormNotice(notice.part_id, f"{notice.text} {text}", "warning")
    part_forms = []
    for part_id, part in loaded_assignment.assignment.parts.items():
        view = student_assignment.parts.get(part_id)
        if view is None:
            part_forms.append(PartForm.from_ungraded_part(part, student_assignment.handout))
            continue
        submitted_values = to_field_values(loaded_assignment.grader, part, view.answer)
        report, edited_values = view.report, read_edited_values(form, part)
        if new_reports and part_id in new_reports:
            # A rejected answer stays in the fields, with the report that explains the rejection.
            if new_reports[part_id].status in ("invalid", "locked"):
                report = new_reports[part_id]
            else:
                edited_values = None
        part_forms.append(
            PartForm(
                part=part,
                handout=student_assignment.handout,
                points=view.points,
                values=edited_values or submitted_values,
                submitted_values=submitted_values,
                report=report,
                is_editable=view.can_resubmit,
                view=view,
            )
        )
    context = {
        "course": services.courses.get_course(principal, course_id),
        "student_assignment": student_assignment,
        "offering": offering,
        "handout": student_assignment.handout,
        "part_forms": part_forms,
        "accepts_submissions": accepts_submissions,
        "notice": notice,
        "preview": preview,
        "form": form,
        "form_nonce": secrets.token_hex(16),
        "snippets": build_client_snippets(
            get_public_url(request),
            "submit",
            assignment_id,
            offering.points,
            student_assignment.seed_names if offering.policy.seeds == "student" else (),
        ),
    }
    return renderer.render_page(request, "assignment.html", context, status=status_code)
