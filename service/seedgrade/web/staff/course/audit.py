"""The audit trail page of a course."""

from fastapi import APIRouter, Response

from seedgrade.web.staff.page_context import COURSE_PATH, CourseContextDep
from seedgrade.web.staff.pagination import PAGE_SIZE

router = APIRouter(prefix=COURSE_PATH)


@router.get("/audit")
def show_audit_trail(
    context: CourseContextDep, assignment: str = "", student: str = "", cursor: str = ""
) -> Response:
    """Show one page of audit entries, optionally filtered by assignment and student."""
    audit_page = None
    with context.forms["filter"]:
        audit_page = context.services.courses.list_audit_entries(
            context.principal,
            context.course_id,
            assignment_id=assignment or None,
            student_id=student.strip() or None,
            cursor=cursor,
            limit=PAGE_SIZE,
            section=context.section,
        )
    return context.render_page(
        "course/audit.html",
        audit_page=audit_page,
        assignment_id=assignment,
        student_id=student,
        cursor=cursor,
        offerings=context.list_offerings(),
        names=context.member_names,
    )
