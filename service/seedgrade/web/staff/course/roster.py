"""Endpoints that list a course's students, and preview and apply a class list."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched

from fastapi import APIRouter, Response
from pydantic import TypeAdapter, ValidationError

from seedgrade.bulk.import_errors import ImportIssue
from seedgrade.courses import InvalidValueError
from seedgrade.courses.membership.roster_plan import MemberDetails, RosterOptions, RosterRow
from seedgrade.http.request_body import allow_uploads
from seedgrade.http.session_dependencies import FormDep
from seedgrade.web.staff.course.members import render_sign_in_links
from seedgrade.web.staff.forms import FormState, InvalidFieldError
from seedgrade.web.staff.page_context import COURSE_PATH, CourseContextDep, CoursePageContext
from seedgrade.web.staff.pagination import paginate_rows, search_rows

router = APIRouter(prefix=COURSE_PATH + "/roster")

_PEOPLE_ADAPTER = TypeAdapter(list[MemberDetails])
_PEOPLE_PER_FIELD = 200  # Keeps each hidden field under the form parser's limit of 1 MB.


@router.get("")
def show_roster(context: CourseContextDep, q: str = "", page: int = 1) -> Response:
    """Show one page of the students who match the search query `q`."""
    students = context.list_students()
    matches = search_rows(
        context.filter_by_section(students, lambda student: student.id),
        lambda student: f"{student.id} {student.name} {student.email}",
        q,
    )
    return context.render_page(
        "course/roster.html",
        table_page=paginate_rows(matches, page),
        student_count=len(students),
        query=q,
    )


@router.post("")
@allow_uploads
def preview_roster(context: CourseContextDep, form_data: FormDep) -> Response:
    """Show what an uploaded file or a pasted list would change, and store nothing."""
    with context.bind_form("roster", form_data) as form:
        people, issues = context.course_files.read_people(_read_roster_input(form))
        return _render_preview(context, people, issues)
    return show_roster(context)


@router.post("/apply")
@allow_uploads
def apply_roster(context: CourseContextDep, form_data: FormDep) -> Response:
    """Apply a previewed list, and show the new sign-in links. A stale preview is shown again."""
    form = context.bind_form("apply", form_data)
    people = _parse_people(form)
    with form:
        options = RosterOptions(
            drop_missing=form.is_checked("drop_missing", "1"),
            merge_duplicates=form.is_checked("merge_duplicates", "1"),
            accept=set(form.get_texts("accept")),
            skip=set(form.get_texts("skip")),
        )
        update = context.services.roster.update_roster(
            context.principal, context.course_id, people, options, form.parse_version()
        )
        return render_sign_in_links(context, "roster", update.students, update)
    return _render_preview(context, people, issues=[])


@router.post("/links")
def reissue_student_links(context: CourseContextDep, form_data: FormDep) -> Response:
    """Replace every student's token, and show the new sign-in links."""
    with context.bind_form("links", form_data) as form:
        students = context.services.roster.reissue_student_tokens(
            context.principal, context.course_id, form.parse_version()
        )
        return render_sign_in_links(context, "roster", students)
    return show_roster(context)


def _read_roster_input(form: FormState) -> tuple[str, bytes]:
    """Return the name and content of the uploaded file or the pasted list."""
    files, pasted_text = form.read_files("file"), form.get_text("pasted")
    if files and pasted_text.strip():
        raise InvalidFieldError("pasted", "Choose a file or paste a list, not both.")
    if files:
        return files[0]
    if not pasted_text.strip():
        raise InvalidFieldError("pasted", "Choose a file or paste a list.")
    return "The pasted list", pasted_text.encode(errors="replace")


def _parse_people(form: FormState) -> list[MemberDetails]:
    """Parse the class list that the preview page carries in hidden fields."""
    try:
        batches = [_PEOPLE_ADAPTER.validate_json(text) for text in form.get_texts("people")]
    except ValidationError:
        batches = []
    people = [person for batch in batches for person in batch]
    if not people:
        raise InvalidValueError("The form has no class list. Upload the list again.")
    return people


def _render_preview(
    context: CoursePageContext, people: list[MemberDetails], issues: Sequence[ImportIssue]
) -> Response:
    update = context.services.roster.update_roster(
        context.principal, context.course_id, people, dry_run=True
    )
    rows_by_status: dict[str, list[RosterRow]] = defaultdict(list)
    for row in update.rows:
        rows_by_status[row.status].append(row)
    return context.render_page(
        "course/roster_preview.html",
        rows_by_status=rows_by_status,
        score_changes=update.score_changes,
        issues=issues,
        people_fields=[
            _PEOPLE_ADAPTER.dump_json(list(batch), exclude_defaults=True).decode()
            for batch in batched(people, _PEOPLE_PER_FIELD, strict=False)
        ],
    )
