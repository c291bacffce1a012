"""Models of the messages that an LMS sends, with only the fields that this tool uses."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from pydantic import (
    AfterValidator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from seedgrade.courses import InvalidValueError, SeedsMode
from seedgrade.courses.domain.datetimes import SUPPORTED_YEARS
from seedgrade.courses.lms.launches import Launch, ResourceLink
from seedgrade.courses.lms.users import LmsUserProfile
from seedgrade.courses.validation import MAX_NAME_LENGTH, is_valid_name
from seedgrade.lti.constants import (
    AGS_CLAIM,
    CLAIM_PREFIX,
    DEEP_LINKING_PREFIX,
    NRPS_CLAIM,
    parse_context_roles,
    resolve_role,
)

SEEDS_MODES: dict[str, SeedsMode] = {
    "shared": "shared",
    "personal": "personal",
    "student": "student",
}
_BLANK_PATTERN = re.compile(r"(\$[A-Za-z]+(\.[A-Za-z]\w*)+)?")


def sanitize_text(value: object, max_length: int = MAX_NAME_LENGTH) -> str:
    """Return `value` as one printable line of at most `max_length` characters.

    This never raises, because a malformed name or title must not fail a launch.
    """
    text = str(value) if isinstance(value, str | int) else ""
    return " ".join(
        "".join(
            character for character in text if character.isprintable() or character.isspace()
        ).split()
    )[:max_length]


def _validate_identifier(text: str) -> str:
    if not is_valid_name(text):
        raise ValueError(f"an identifier must be 1 to {MAX_NAME_LENGTH} visible characters")
    return text


Identifier = Annotated[str, AfterValidator(_validate_identifier)]
SanitizedText = Annotated[str, BeforeValidator(lambda value: sanitize_text(value))]
UrlString = Annotated[str, Field(pattern="^[!-~]{1,2000}$")]


def _field_at(*path: str, **options: Any) -> Any:
    return Field(validation_alias=AliasPath(*path), **options)


class LtiMessage(BaseModel):
    """The base of inbound messages, which ignore unknown fields and accept numbers as ids."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blank_fields(cls, data: Any) -> Any:
        """Treat null, "" and unsubstituted variables such as `$Person.name` as absent."""
        return _remove_blanks(data, depth=2)


def _remove_blanks(value: Any, depth: int) -> Any:
    if not (depth and isinstance(value, dict)):
        return value
    return {
        key: _remove_blanks(item, depth - 1) for key, item in value.items() if not _is_blank(item)
    }


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and bool(_BLANK_PATTERN.fullmatch(value)))


def parse_message[M: BaseModel](model: type[M], data: object, label: str) -> M:
    """Validate `data` as `model`.

    Raises `InvalidValueError` with a message that starts with `label` and names the first missing
    or invalid field.
    """
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first_error = error.errors()[0]
        name = (
            ".".join(str(step).rpartition("/")[2][:40] for step in first_error["loc"]) or "content"
        )
        qualifier = "no" if first_error["type"] == "missing" else "an invalid"
        raise InvalidValueError(f"{label} has {qualifier} {name}.") from None


class UserClaims(LtiMessage):
    """The name and email claims that launches and roster entries have in common."""

    name: SanitizedText = ""
    given_name: SanitizedText = ""
    family_name: SanitizedText = ""
    email: SanitizedText = ""

    def to_profile(
        self, subject: str, roles: list[str], student_number: str, active: bool = True
    ) -> LmsUserProfile:
        """Combine these claims with the given identity and LTI roles into a profile."""
        name = self.name or sanitize_text(f"{self.given_name} {self.family_name}")
        return LmsUserProfile(
            subject, resolve_role(roles), name, self.email, student_number, active
        )


class NrpsMember(UserClaims):
    """One member in a Names and Role Provisioning Services (NRPS) response."""

    user_id: Identifier
    roles: list[str] = []
    status: SanitizedText = "Active"
    lis_person_sourcedid: SanitizedText = ""

    @property
    def profile(self) -> LmsUserProfile:
        """The member as a user profile."""
        active = self.status.lower() == "active"
        return self.to_profile(self.user_id, self.roles, self.lis_person_sourcedid, active)


class NrpsPage(LtiMessage):
    """One page of a course's roster."""

    members: list[NrpsMember]


class LineItem(LtiMessage):
    """A column of the LMS's gradebook. `id` is its URL."""

    id: UrlString
    resource_link_id: SanitizedText = _field_at("resourceLinkId", default="")
    tag: SanitizedText = ""
    maximum: float | None = _field_at("scoreMaximum", default=None)


class LineItemResult(LtiMessage):
    """One user's current grade in a line item."""

    user_id: SanitizedText = _field_at("userId", default="")
    score: float | None = _field_at("resultScore", default=None)
    maximum: float = _field_at("resultMaximum", default=1)
    comment: str = ""


class AccessToken(LtiMessage):
    """An OAuth 2 access token response."""

    access_token: str = Field(pattern="^[!-~]+$", repr=False)
    expires_in: float = 3600


class LaunchClaims(UserClaims):
    """The claims common to all launches, from an ID token that has been verified."""

    type: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = _field_at(
        CLAIM_PREFIX + "message_type"
    )
    version: Literal["1.3.0"] = _field_at(CLAIM_PREFIX + "version")
    deployment: Identifier = _field_at(CLAIM_PREFIX + "deployment_id")
    sub: Identifier
    roles: list[str] = _field_at(CLAIM_PREFIX + "roles")
    student_number: SanitizedText = _field_at(CLAIM_PREFIX + "lis", "person_sourcedid", default="")
    context: Identifier | None = _field_at(CLAIM_PREFIX + "context", "id", default=None)
    title: SanitizedText = _field_at(CLAIM_PREFIX + "context", "title", default="")
    label: SanitizedText = _field_at(CLAIM_PREFIX + "context", "label", default="")
    family: SanitizedText = _field_at(
        CLAIM_PREFIX + "tool_platform", "product_family_code", default=""
    )
    return_url: SanitizedText = _field_at(
        CLAIM_PREFIX + "launch_presentation", "return_url", default=""
    )
    timezone: SanitizedText = _field_at(CLAIM_PREFIX + "custom", "timezone", default="")
    roster_url: UrlString | None = _field_at(NRPS_CLAIM, "context_memberships_url", default=None)

    @property
    def profile(self) -> LmsUserProfile:
        """The launching user's profile."""
        return self.to_profile(self.sub, self.roles, self.student_number)

    @property
    def is_non_member(self) -> bool:
        """Whether the user is an observer or an administrator, with no role in the course."""
        if self.profile.role is not None:
            return False
        is_administrator = any(
            role.endswith(("#Administrator", "#SysAdmin")) for role in self.roles
        )
        return is_administrator or "Mentor" in parse_context_roles(self.roles)

    def to_launch(self, platform_id: int, resource_link: ResourceLink | None = None) -> Launch:
        """Convert the claims to the `Launch` that the course services process."""
        return Launch(
            platform=platform_id,
            deployment=self.deployment,
            family=self.family.lower(),
            user=self.profile,
            context=self.context,
            title=self.title,
            label=self.label,
            timezone=self.timezone,
            roster_url=self.roster_url,
            resource_link=resource_link,
        )


class ResourceLinkRequest(LtiMessage):
    """The claims specific to an `LtiResourceLinkRequest` launch."""

    id: Identifier = _field_at(CLAIM_PREFIX + "resource_link", "id")
    title: SanitizedText = _field_at(CLAIM_PREFIX + "resource_link", "title", default="")
    target_url: str = _field_at(CLAIM_PREFIX + "target_link_uri")
    assignment: SanitizedText = _field_at(CLAIM_PREFIX + "custom", "assignment", default="")
    seeds: SanitizedText = _field_at(CLAIM_PREFIX + "custom", "seeds", default="")
    due: SanitizedText = _field_at(CLAIM_PREFIX + "custom", "due_at", default="")
    scopes: list[UrlString] | None = _field_at(AGS_CLAIM, "scope", default=None)
    line_items: UrlString | None = _field_at(AGS_CLAIM, "lineitems", default=None)
    line_item: UrlString | None = _field_at(AGS_CLAIM, "lineitem", default=None)

    @property
    def resource_link(self) -> ResourceLink:
        """The link, with `assignment` and `seeds` from custom parameters or the target URL.

        Canvas has no field for a single link's custom parameters, so the URL's query may supply
        them.
        """
        query = dict(parse_qsl(self.target_url.partition("?")[2]))
        return ResourceLink(
            id=self.id,
            title=self.title,
            assignment=self.assignment or sanitize_text(query.get("assignment")) or None,
            seeds=SEEDS_MODES.get((self.seeds or query.get("seeds", "")).lower()),
            scopes=self.scopes,
            line_items=self.line_items,
            line_item=self.line_item,
            due=_parse_due_time(self.due),
        )


def _parse_due_time(text: str) -> datetime | None:
    """Parse an ISO 8601 time with an offset. A malformed one must not fail the launch."""
    try:
        due = datetime.fromisoformat(text)
    except ValueError:
        return None
    return due if due.tzinfo and due.year in SUPPORTED_YEARS else None


class DeepLinkRequest(LtiMessage):
    """The claims specific to an `LtiDeepLinkingRequest` launch."""

    return_url: UrlString = _field_at(
        DEEP_LINKING_PREFIX + "deep_linking_settings", "deep_link_return_url"
    )
    data: Any = _field_at(DEEP_LINKING_PREFIX + "deep_linking_settings", "data", default=None)
    accepted_types: list[str] = _field_at(
        DEEP_LINKING_PREFIX + "deep_linking_settings", "accept_types", default=["ltiResourceLink"]
    )
    accepts_line_item: bool = _field_at(
        DEEP_LINKING_PREFIX + "deep_linking_settings", "accept_lineitem", default=True
    )


class OpenIdConfiguration(LtiMessage):
    """The platform configuration that an LMS serves for dynamic registration."""

    issuer: Identifier
    authorization_endpoint: UrlString
    token_endpoint: UrlString
    jwks_uri: UrlString
    registration_endpoint: UrlString
    authorization_server: Identifier | None = None
    family: SanitizedText = _field_at(
        "https://purl.imsglobal.org/spec/lti-platform-configuration",
        "product_family_code",
        default="",
    )


class RegistrationResponse(LtiMessage):
    """This tool's registration, as the LMS returns it for dynamic registration."""

    client_id: Identifier
    initiate_login_uri: SanitizedText = ""
    redirect_uris: list[str] = []
    jwks_uri: SanitizedText = ""
    scope: str = ""
