"""The router factory, authentication and request body base class of the JSON API."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict

from seedgrade.courses import Principal, UnauthenticatedError
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.problems import MEDIA_TYPE
from seedgrade.http.request_body import JsonRoute

COURSE_PATH = "/courses/{course}"

_PROBLEM_CONTENT = {
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
}
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused. `detail` names the cause.", **_PROBLEM_CONTENT},
    "503": {
        "description": "Busy, or the database or the LMS is down. Try again.",
        **_PROBLEM_CONTENT,
    },
}

bearer_scheme = HTTPBearer(auto_error=False, scheme_name="token")


def create_api_router(tag: str, prefix: str = "") -> APIRouter:
    """Create a router under `/api/v1` whose errors are documented as problem documents."""
    return APIRouter(
        prefix=f"/api/v1{prefix}", tags=[tag], route_class=JsonRoute, responses=PROBLEM_RESPONSES
    )


class RequestBody(BaseModel):
    """A body that rejects unknown fields, since a misspelt one could leave a deadline unset."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


def extract_token(credentials: HTTPAuthorizationCredentials | None) -> str:
    """Return the bearer token, or raise UnauthenticatedError if there is none."""
    if credentials is None:
        raise UnauthenticatedError("This needs a token, in the header Authorization: Bearer TOKEN.")
    return credentials.credentials.strip()


def _authenticate_bearer(
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer_scheme)],
    services: ServicesDep,
) -> Principal:
    return services.accounts.authenticate(extract_token(credentials))


PrincipalDep = Annotated[Principal, Depends(_authenticate_bearer)]
CourseId = Annotated[str, Path(openapi_examples={"stat101": {"value": "stat101"}})]
