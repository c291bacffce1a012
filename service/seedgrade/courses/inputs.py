"""Input models for policies and extensions, shared by the API, the staff pages and the CLI.

They check field names and types, and parse times. The services check ranges and consistency.
"""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationError,
)

from seedgrade.catalog.variant import Variant
from seedgrade.courses.domain.datetimes import parse_datetime
from seedgrade.courses.domain.deadlines import Extension
from seedgrade.courses.domain.policy import Policy, SeedsMode
from seedgrade.courses.errors import InvalidValueError


def _convert_datetime_to_text(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else value


_TimeText = Annotated[str | None, BeforeValidator(_convert_datetime_to_text)]
_PolicyTime = Annotated[
    _TimeText, Field(description="ISO 8601. With no offset, it is in the course's time zone.")
]


class _InputModel(BaseModel):
    # Ignoring a misspelt field could leave a deadline unset.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def from_fields(cls, **fields: object) -> Self:
        """Validate field values from a form or a command line. Times may be text or datetimes.

        Raises:
            InvalidValueError: A field is unknown, missing or of the wrong type.
        """
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            messages = [
                f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}."
                for detail in error.errors()
            ]
            raise InvalidValueError(" ".join(messages)) from None


class PolicyInput(_InputModel):
    """The complete policy of an assignment in a course."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"seeds": "personal", "max_attempts": 10}]}
    )

    seeds: SeedsMode
    max_attempts: StrictInt | None = Field(
        Policy.max_attempts,
        description="For each part, and at most half a choice's options. null means no limit.",
    )
    part_attempts: dict[str, StrictInt] = Field({}, description="Replaces that, by part.")
    opens: _PolicyTime = None
    due: _PolicyTime = None
    closes: _PolicyTime = None
    late_penalty: StrictFloat = Field(0, description="The share lost for each day, or part of one.")
    points: dict[str, StrictFloat] = Field({}, description="Replaces the author's, by part.")
    parts: tuple[str, ...] | None = Field(None, description="Leaves the other parts out.")
    follow_through: StrictFloat | None = Field(
        None, description="The share earned by right work after a confirmed slip."
    )
    section_due: dict[str, _PolicyTime] = Field({}, description="Replaces `due`, by section.")
    requires_launch: StrictBool | None = Field(
        None,
        description="Hides it from each student until they open it from the LMS. "
        "Omit it to keep the current setting.",
    )
    base: str | None = Field(
        None,
        description="Publishes a variant of this assignment. Omit it to keep a variant's values.",
    )
    title: str | None = Field(None, description="A variant's title.")
    seed_values: dict[str, StrictInt] = Field({}, description="A variant's seeds, by name.")
    settings: dict[str, Any] = Field({}, description="A variant's settings, by name.")
    part_settings: dict[str, dict[str, Any]] = Field(
        {}, description="A variant's settings for single parts, by part and name."
    )

    def to_variant(self) -> Variant | None:
        """Return the variant, which is not yet validated, or None if there is no `base`."""
        if self.base is not None:
            return Variant(
                self.base, self.title, self.seed_values, self.settings, self.part_settings
            )
        if self.title or self.seed_values or self.settings or self.part_settings:
            raise InvalidValueError(
                "title, seed_values, settings and part_settings define a variant. Publish it "
                "under its own id, with base."
            )
        return None

    def to_policy(self) -> Policy:
        """Convert to a `Policy`, or raise InvalidValueError if a time cannot be parsed."""
        return Policy(
            seeds=self.seeds,
            max_attempts=self.max_attempts,
            opens=_parse_optional_datetime(self.opens, is_deadline=False),
            due=_parse_optional_datetime(self.due),
            closes=_parse_optional_datetime(self.closes),
            late_penalty=float(self.late_penalty),
            points=self.points,
            parts=self.parts,
            follow_through=self.follow_through,
            part_attempts=self.part_attempts,
            section_due={
                section: parse_datetime(text)
                for section, text in self.section_due.items()
                if text is not None
            },
            requires_launch=bool(self.requires_launch),
        )


class ExtensionInput(_InputModel):
    """Extra time or extra attempts for one student."""

    days: StrictInt = Field(0, examples=[2])
    due: _TimeText = Field(None, description="A new due time, instead of days.", examples=[None])
    attempts: StrictInt = Field(0, description="Extra attempts at each part.")
    reason: str = ""

    def to_extension(self) -> Extension:
        """Convert to an `Extension`, or raise InvalidValueError if `due` cannot be parsed."""
        return Extension(
            days=self.days,
            due=_parse_optional_datetime(self.due),
            attempts=self.attempts,
            reason=self.reason,
        )


def _parse_optional_datetime(text: str | None, is_deadline: bool = True) -> datetime | None:
    return None if text is None else parse_datetime(text, is_deadline)
