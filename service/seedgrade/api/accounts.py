"""Endpoints that identify and reissue tokens."""

from dataclasses import dataclass
from typing import Literal

from seedgrade.api.dependencies import PublicUrlDep
from seedgrade.http.api_dependencies import COURSE_PATH, CourseId, PrincipalDep, create_api_router
from seedgrade.http.app_state import ServicesDep

router = create_api_router("Tokens")


@dataclass
class PrincipalSummary:
    """The owner of a token."""

    role: Literal["admin", "staff", "student"]
    id: str
    name: str
    course: str | None


@dataclass
class NewToken:
    """A new token and its sign-in link."""

    token: str
    link: str


@router.get("/me", name="who_am_i")
def get_principal(principal: PrincipalDep) -> PrincipalSummary:
    """Return the owner of the bearer token."""
    return PrincipalSummary(principal.role, principal.id, principal.name, principal.course)


@router.post("/admin/token")
def reissue_admin_token(
    principal: PrincipalDep, services: ServicesDep, url: PublicUrlDep
) -> NewToken:
    """Replace the admin token, which invalidates the old one. Admin only."""
    token = services.accounts.reissue_admin_token(principal)
    return NewToken(token, services.accounts.build_sign_in_link(token, url))


@router.post(COURSE_PATH + "/tokens/{member:path}")
def reissue_token(
    principal: PrincipalDep, course: CourseId, member: str, services: ServicesDep, url: PublicUrlDep
) -> NewToken:
    """Replace a member's token: your own, a student's (staff) or anybody's (admin)."""
    token = services.accounts.reissue_member_token(principal, course, member)
    return NewToken(token, services.accounts.build_sign_in_link(token, url))
