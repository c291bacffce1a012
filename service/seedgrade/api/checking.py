"""Endpoints for assignments and practice checks, which need no account."""

from dataclasses import dataclass

from fastapi import Request, Response

from reference import Choice
from reference.matrix_types import MatrixType
from seedgrade.api.openapi import SUBMISSION_REQUEST
from seedgrade.catalog import Handout, LoadedAssignment
from seedgrade.grading.report import Report
from seedgrade.http.api_dependencies import create_api_router
from seedgrade.http.app_state import AppStateDep, get_app_state
from seedgrade.http.request_body import bypass_dependencies
from seedgrade.http.responses import create_json_response

router = create_api_router("Checking", "/assignments")


@dataclass
class PartDescription:
    """A part. `labels` name the values of `numbers` and `counts`; `options` are a `choice`'s.

    A `matrix` has `rows` and `columns`, and its `labels` name the cells.
    """

    id: str
    prompt: str
    kind: str
    points: float
    labels: list[str]
    options: list[str]
    rows: list[str]
    columns: list[str]


@dataclass
class AssignmentSummary:
    """An assignment's id, title and maximum score."""

    id: str
    title: str
    max_score: float


@dataclass
class AssignmentDetail(AssignmentSummary):
    """An assignment in full. `example` is a well-formed submission, not the answer key."""

    seeds: dict[str, int]
    parts: list[PartDescription]
    handout: Handout
    example: dict[str, object]


def _summarize_assignment(loaded_assignment: LoadedAssignment) -> AssignmentSummary:
    points = sum(part.points for part in loaded_assignment.assignment.parts.values())
    return AssignmentSummary(loaded_assignment.id, loaded_assignment.assignment.title, points)


@router.post(
    "/{assignment}/check", response_model=Report, openapi_extra=SUBMISSION_REQUEST, name="check"
)
@bypass_dependencies
async def check_answers(assignment: str, request: Request) -> Response:
    """Grade any of the parts, and store nothing. 403 while a course grades on shared seeds."""
    return create_json_response(
        await get_app_state(request).check_practice_answers(
            request, assignment, await request.body()
        )
    )


@router.get("")
def list_assignments(app_state: AppStateDep) -> list[AssignmentSummary]:
    """List the installed assignments."""
    return [
        _summarize_assignment(loaded_assignment)
        for loaded_assignment in app_state.catalog.list_assignments()
    ]


@router.get("/{assignment}")
def get_assignment(assignment: str, app_state: AppStateDep) -> AssignmentDetail:
    """Return the handout on the shared seeds, and the answer type of each part."""
    loaded_assignment = app_state.catalog.get(assignment)
    parts = [
        PartDescription(
            id=part.id,
            prompt=part.prompt,
            kind=part.kind.name,
            points=part.points,
            labels=list(part.kind.labels),
            options=list(part.kind.options) if isinstance(part.kind, Choice) else [],
            rows=list(part.kind.rows) if isinstance(part.kind, MatrixType) else [],
            columns=list(part.kind.columns) if isinstance(part.kind, MatrixType) else [],
        )
        for part in loaded_assignment.assignment.parts.values()
    ]
    return AssignmentDetail(
        **vars(_summarize_assignment(loaded_assignment)),
        seeds=dict(loaded_assignment.assignment.seeds),
        parts=parts,
        handout=loaded_assignment.render_handout(),
        example={"answers": loaded_assignment.build_example_answers()},
    )
