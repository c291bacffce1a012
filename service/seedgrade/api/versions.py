"""Conditional requests: the `ETag` and `If-Match` headers, on `courses.versions`."""

from typing import Annotated

from fastapi import Depends, Header, Response

from seedgrade.courses import Principal
from seedgrade.courses.services import CourseServices
from seedgrade.courses.versions import parse_version
from seedgrade.store.audit import AuditScope

_IF_MATCH_HEADER = Header(description="An ETag. If the resource has changed since, 412.")


async def _parse_if_match(if_match: Annotated[str | None, _IF_MATCH_HEADER] = None) -> int | None:
    """Return the newest version in the header, or None if it is absent or `*`."""
    if if_match is None or if_match.strip() == "*":
        return None
    # A proxy that compresses a response marks its ETag as weak, and the version is still exact.
    tags = [tag.strip().removeprefix("W/").strip('"') for tag in if_match.split(",")]
    return max(map(parse_version, tags))


IfMatchDep = Annotated[int | None, Depends(_parse_if_match)]


def format_etag(version: int) -> str:
    """Format `version` as an entity tag."""
    return f'"{version}"'


def set_etag(
    response: Response, services: CourseServices, principal: Principal, scope: AuditScope
) -> None:
    """Send staff the current version of `scope`. Call it before reading the resource."""
    if principal.is_staff_of(scope.course):
        version = services.courses.get_version(principal, scope.course, scope)
        response.headers["ETag"] = format_etag(version)
