"""The payloads of LTI's one-time tokens.

These models define stored JSON. A class or field can be renamed freely if its `kind` or alias
keeps the stored name. Any other change to the format requires a new `version`.
"""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from seedgrade.courses import Principal
from seedgrade.courses.lms.one_time_tokens import PayloadModel, TokenPayload


class LoginState(TokenPayload):
    """The state of an OpenID Connect login, from its initiation until the launch.

    Attributes:
        cookie_digest: The hash of the cookie that binds the login to one browser.
        retry_url: The URL that repeats the login in a new tab.
        storage_target: The LMS's frame that holds the secret, if no cookie could.
    """

    kind = "Login"
    lifetime = timedelta(minutes=10)
    invalid_message = (
        "This launch has expired, or was already used. Open it again from your course."
    )

    issuer: str
    client_id: str
    nonce: str
    cookie_digest: Annotated[str, Field(alias="browser")]
    retry_url: Annotated[str, Field(alias="again")]
    storage_target: str | None = None


class StoredPrincipal(PayloadModel):
    """The stored form of a `Principal`, which is independent of changes to that class."""

    role: Literal["admin", "staff", "student"]
    id: str
    course: str | None
    name: str
    token_digest: str | None

    @classmethod
    def from_principal(cls, principal: Principal) -> Self:
        """Convert `principal` to its stored form."""
        return cls(
            role=principal.role,
            id=principal.id,
            course=principal.course,
            name=principal.name,
            token_digest=principal.token_digest,
        )

    def to_principal(self) -> Principal:
        """Convert the stored form back to a `Principal`."""
        return Principal(self.role, self.id, self.course, self.name, self.token_digest)


class DeepLinkState(PayloadModel):
    """The values from a deep linking request that its response requires.

    `data` is opaque, and is returned to the LMS unchanged.
    """

    issuer: str
    client_id: str
    deployment: str
    family: str
    return_url: str
    data: Any
    accepts_line_item: bool = True


class PickerState(TokenPayload):
    """The state of an open assignment picker. It replaces a session, so no cookie is required.

    Attributes:
        user: The staff member, or None for a deep linking request outside a course.
        lms_urls: The URLs whose origins may embed the picker and receive its form.
        link_id: The resource link that needs an assignment, unless `deep_link` is set.
        requested_assignment: The assignment id in the link's parameters, if any.
        has_cookies: Whether the picker's frame can keep a session cookie.
    """

    kind = "Choice"
    lifetime = timedelta(hours=1)
    invalid_message = (
        "This choice has expired, or was already made. Open it again from your course."
    )

    user: Annotated[StoredPrincipal | None, Field(alias="who")]
    lms_urls: Annotated[list[str], Field(alias="frames")]
    link_id: Annotated[str | None, Field(alias="link")] = None
    requested_assignment: Annotated[str | None, Field(alias="named")] = None
    deep_link: DeepLinkState | None = None
    has_cookies: bool = True

    @property
    def principal(self) -> Principal | None:
        """`user` as a `Principal`."""
        return self.user.to_principal() if self.user else None


class PendingSignIn(TokenPayload):
    """A verified launch whose session starts in a new tab, because its frame keeps no cookies."""

    kind = "PendingSignIn"
    lifetime = timedelta(hours=1)
    invalid_message = "This button has expired, or was already used. Reload your course's page."

    user: StoredPrincipal
    assignment: str
    lms_urls: list[str]


class RegistrationInvitation(TokenPayload):
    """Permission for one LMS to register itself by dynamic registration.

    Attributes:
        tool_url: This tool's public URL.
        name: The platform's display name, or "" to use its host.
        origin: The origin of the only LMS that may use the invitation, or None for any LMS.
    """

    kind = "Invitation"
    lifetime = timedelta(days=7)
    invalid_message = (
        "Registration requires an unused invitation. "
        "The admin of this service can create one with `seedgrade lti invite`."
    )

    tool_url: Annotated[str, Field(alias="url")]
    name: str
    origin: str | None
