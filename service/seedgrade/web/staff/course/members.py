"""Endpoints for a course's staff, and for one member's details and sign-in link."""

from collections.abc import Sequence

from fastapi import APIRouter, Response

from seedgrade.courses.membership.roster import EnrolledMember, RosterUpdate
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.http.session_dependencies import FormDep
from seedgrade.http.urls import get_public_url
from seedgrade.web.staff.page_context import COURSE_PATH, CourseContextDep, CoursePageContext

router = APIRouter(prefix=COURSE_PATH)

_LIST_SUBPATH_BY_ROLE = {"student": "roster", "staff": "team"}


@router.get("/team")
def show_staff(context: CourseContextDep) -> Response:
    """Show the course's staff and the form that adds a member."""
    staff = context.services.roster.list_members(context.principal, context.course_id, role="staff")
    return context.render_page("course/staff_list.html", staff=staff)


@router.post("/team")
def add_staff(context: CourseContextDep, form_data: FormDep) -> Response:
    """Enrol one member of staff, and show their sign-in link."""
    with context.bind_form("staff", form_data) as form:
        details = MemberDetails(form.get_text("id"), form.get_text("name"), form.get_text("email"))
        enrolled = context.services.roster.enrol_members(
            context.principal, context.course_id, [details], "staff", form.parse_version()
        )
        return render_sign_in_links(context, "team", enrolled)
    return show_staff(context)


@router.get("/member")
def show_member(context: CourseContextDep, id: str) -> Response:
    """Show a member's details and access controls and, for a student, their grades."""
    member = context.services.roster.get_member(context.principal, context.course_id, id)
    offerings = context.list_offerings() if member.role == "student" else []
    grade_service = context.services.grades
    grades = [
        (
            offering,
            grade_service.get_grade(
                context.principal, context.course_id, offering.id, student_id=id
            ),
        )
        for offering in offerings
    ]
    return context.render_page("course/member.html", member=member, grades=grades)


@router.post("/member")
def edit_member(context: CourseContextDep, form_data: FormDep, id: str) -> Response:
    """Save a member's name, email address and section."""
    with context.bind_form("member", form_data) as form:
        context.services.roster.edit_member(
            context.principal,
            context.course_id,
            member_id=id,
            name=form.get_text("name"),
            email=form.get_text("email"),
            section=form.get_text("section"),
            expected_version=form.parse_version(),
        )
        return context.redirect_to("member", flash_key="saved", id=id)
    return show_member(context, id)


@router.post("/member/link")
def reissue_member_link(context: CourseContextDep, form_data: FormDep, id: str) -> Response:
    """Replace one member's token, and show the new sign-in link."""
    member = context.services.roster.get_member(context.principal, context.course_id, id)
    with context.bind_form("access", form_data) as form:
        token = context.services.accounts.reissue_member_token(
            context.principal, context.course_id, id, form.parse_version()
        )
        enrolled = EnrolledMember(id, member.name, member.email, token)
        return render_sign_in_links(context, _LIST_SUBPATH_BY_ROLE[member.role], [enrolled])
    return show_member(context, id)


@router.post("/member/remove")
def remove_member(context: CourseContextDep, form_data: FormDep, id: str) -> Response:
    """Remove a member from the course."""
    member = context.services.roster.get_member(context.principal, context.course_id, id)
    with context.bind_form("access", form_data) as form:
        context.services.roster.remove_member(
            context.principal, context.course_id, id, form.parse_version()
        )
        return context.redirect_to(_LIST_SUBPATH_BY_ROLE[member.role], flash_key="removed")
    return show_member(context, id)


def render_sign_in_links(
    context: CoursePageContext,
    return_subpath: str,
    members: Sequence[EnrolledMember],
    roster_update: RosterUpdate | None = None,
) -> Response:
    """Render the newly issued tokens. They are stored hashed, so no later page can show them."""
    public_url = get_public_url(context.request)
    issued = [member for member in members if member.token]
    return context.render_page(
        "course/sign_in_links.html",
        return_subpath=return_subpath,
        issued=issued,
        unchanged_count=len(members) - len(issued),
        roster_update=roster_update,
        build_link=lambda token: context.services.accounts.build_sign_in_link(token, public_url),
        csv=context.course_files.export_tokens(issued, "csv", public_url),
        xlsx=context.course_files.export_tokens(issued, "xlsx", public_url),
    )
