"""Per-request context of a staff page: the principal, the course and the submitted forms."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from seedgrade.bulk.course_files import CourseFileService
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses import Offering, Principal
from seedgrade.courses.grades.dashboard import Dashboard
from seedgrade.courses.services import CourseServices
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.rendering import TemplateRenderer
from seedgrade.http.session_dependencies import AdminSessionDep, StaffSessionDep
from seedgrade.store.courses import Course
from seedgrade.store.members import Member
from seedgrade.web.staff.filters import FILTERS
from seedgrade.web.staff.forms import FormState

COURSE_PATH = "/courses/{course}/staff"
ASSIGNMENT_PATH = COURSE_PATH + "/assignments/{assignment}"

# The `done` query parameter holds a key, not the text, so that a link cannot inject a message.
_FLASH_MESSAGES = {
    "created": "The course is ready.",
    "saved": "Saved.",
    "removed": "Removed from the course. Their work is kept.",
    "uploaded": "The assignment is uploaded.",
    "deleted": "Deleted.",
    "published": "Published.",
    "released": "Students can now see the solution.",
    "hidden": "The solution is hidden again.",
    "withdrawn": "Withdrawn. Students no longer see it, and their work is kept.",
    "extended": "The extension is saved.",
    "unextended": "The extension is revoked.",
    "overridden": "The override is saved.",
    "override-removed": "The override is removed.",
    "settled": "The answer is recorded.",
    "rubric": "The rubric is saved, and the marks made with it are updated.",
    "marked": "The mark is saved.",
}

_renderer = TemplateRenderer("seedgrade.web.staff", FILTERS)


class PageContext:
    """Context of an admin page. Templates receive it as `context`.

    FastAPI constructs this class and its subclasses as dependencies, so the annotation of
    `principal` in each constructor enforces the required role.

    Attributes:
        base_url: The path that `build_url` is relative to.
        forms: The state of each form by name. A form that was not submitted is unbound.
        version: The course's version before the page read anything. Every form carries it.
        section: The section that the page's lists are restricted to, or None for all.
    """

    base_url = "/admin"
    version = 0
    section: str | None = None

    def __init__(self, request: Request, principal: AdminSessionDep, services: ServicesDep) -> None:
        self.request = request
        self.principal: Principal = principal
        self.services: CourseServices = services
        self.forms: dict[str, FormState] = defaultdict(FormState)

    def bind_form(self, name: str, form_data: FormData) -> FormState:
        """Record `form_data` as the submission of the form `name`, and return its state."""
        self.forms[name] = FormState(form_data)
        return self.forms[name]

    def build_url(self, subpath: str = "", /, **query: object) -> str:
        """Return the URL of `subpath` under `base_url`, omitting empty query parameters.

        The URL keeps the section filter, unless `query` has a `section`.
        """
        query = {"section": self.section} | query
        parameters = {name: value for name, value in query.items() if value not in (None, "")}
        path = f"{self.base_url}/{subpath}" if subpath else self.base_url
        return f"{path}?{urlencode(parameters)}" if parameters else path

    def redirect_to(self, subpath: str, /, *, flash_key: str, **query: object) -> Response:
        """Redirect to `subpath`, which then shows the flash message named by `flash_key`."""
        return RedirectResponse(self.build_url(subpath, **query, done=flash_key), 303)

    def render_page(self, template: str, **variables: Any) -> Response:
        """Render `template`, with the HTTP status of the form that failed, if any."""
        status_code = max((form.status_code for form in self.forms.values()), default=200)
        flash_message = _FLASH_MESSAGES.get(self.request.query_params.get("done", ""))
        variables |= {"context": self, "forms": self.forms, "flash_message": flash_message}
        return _renderer.render_page(self.request, template, variables, status=status_code)


class CoursePageContext(PageContext):
    """Context of a page about one course, for that course's staff."""

    def __init__(
        self, request: Request, principal: StaffSessionDep, services: ServicesDep, course: str
    ) -> None:
        super().__init__(request, principal, services)
        self.course_id = course
        self.version = services.courses.get_version(principal, course)
        self.course: Course = services.courses.get_course(principal, course)
        self.course_url = self.base_url = COURSE_PATH.format(course=course)
        self.lms_url = f"/courses/{course}/lms"
        self.course_files = CourseFileService(services, principal, course)
        self.sections = services.roster.list_sections(principal, course)
        requested_section = request.query_params.get("section")
        self.section = requested_section if requested_section in self.sections else None

    @cached_property
    def member_names(self) -> dict[str, str]:
        """The name of every member by id, including removed members."""
        members = self.services.roster.list_members(
            self.principal, self.course_id, include_removed=True
        )
        return {member.id: member.name for member in members}

    @cached_property
    def student_ids(self) -> set[str]:
        """The ids of the active students."""
        return {student.id for student in self.list_students()}

    @cached_property
    def has_lms(self) -> bool:
        """Whether the course is linked to an LMS."""
        return self.services.lms.is_linked(self.principal, self.course_id)

    def build_assignment_url(self, assignment_id: str) -> str:
        """Return the URL of an assignment's dashboard."""
        return f"{self.course_url}/assignments/{quote(assignment_id, safe='')}"

    def build_handout_url(self, loaded_assignment: LoadedAssignment) -> str:
        """Return the URL of the general handout, which for an upload only staff can open."""
        assignment_segment = quote(loaded_assignment.id, safe="")
        if loaded_assignment.path is None:
            return f"{self.course_url}/compiled/{assignment_segment}"
        return f"/assignments/{assignment_segment}"

    def build_student_url(self, assignment_id: str, student_id: str) -> str:
        """Return the URL of a student's work on an assignment."""
        # `student_id` may contain a slash or be "..", so it cannot be a path segment.
        return f"{self.build_assignment_url(assignment_id)}/student?id={quote(student_id, safe='')}"

    def build_section_url(self, section: str | None, url: str | None = None) -> str:
        """Return the URL of this list's first page, restricted to `section`.

        Pass the list's `url` if the page can also be the response to a POST.
        """
        url_parts = urlsplit(url or quote(self.request.scope["path"]))
        parameters = {**self.request.query_params, **dict(parse_qsl(url_parts.query))}
        query = {
            name: value
            for name, value in parameters.items()
            if name not in ("section", "page", "cursor", "done")
        }
        if section:
            query["section"] = section
        return f"{url_parts.path}?{urlencode(query)}" if query else url_parts.path

    def list_offerings(self) -> list[Offering]:
        """Return the course's offerings."""
        return self.services.offerings.list_offerings(self.principal, self.course_id)

    def list_students(self) -> list[Member]:
        """Return the course's active students."""
        return self.services.roster.list_members(self.principal, self.course_id, role="student")

    def filter_by_section[Row](
        self, rows: Iterable[Row], get_student_id: Callable[[Row], str]
    ) -> list[Row]:
        """Return the rows about students in the selected section, or all if none is selected."""
        if self.section is None:
            return list(rows)
        ids = {student.id for student in self.list_students() if student.section == self.section}
        return [row for row in rows if get_student_id(row) in ids]

    def get_student_names(self) -> dict[str, str]:
        """Return each active student's name by id."""
        return {student.id: student.name for student in self.list_students()}


class AssignmentPageContext(CoursePageContext):
    """Context of a page about one assignment in a course, for that course's staff."""

    def __init__(
        self,
        request: Request,
        principal: StaffSessionDep,
        services: ServicesDep,
        course: str,
        assignment: str,
    ) -> None:
        super().__init__(request, principal, services, course)
        self.assignment_id = assignment
        self.base_url = self.build_assignment_url(assignment)

    @cached_property
    def offering(self) -> Offering:
        """The assignment as published in the course."""
        return self.services.offerings.get_offering(
            self.principal, self.course_id, self.assignment_id
        )

    def get_loaded_assignment(self) -> LoadedAssignment:
        """Return the assignment that the course has under this id, or its outline if broken."""
        return self.services.assignments.get_assignment_or_outline(
            self.course_id, self.assignment_id
        )

    def get_dashboard(self) -> Dashboard:
        """Return the grades and statistics of the class, or of the selected section."""
        return self.services.dashboards.get_dashboard(
            self.principal, self.course_id, self.assignment_id, self.section
        )

    def build_solution_url(self, student_id: str = "") -> str:
        """Return the URL of the worked solution, on the seeds of `student_id` if given."""
        assignment_segment = quote(self.assignment_id, safe="")
        path = f"/courses/{self.course_id}/assignments/{assignment_segment}/solution"
        return f"{path}?{urlencode({'student': student_id})}" if student_id else path


AdminContextDep = Annotated[PageContext, Depends()]
CourseContextDep = Annotated[CoursePageContext, Depends()]
AssignmentContextDep = Annotated[AssignmentPageContext, Depends()]
