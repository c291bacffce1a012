"""The versioned JSON formats of the database's JSON columns.

Each document has a `format_version`. Release 0.1.0 wrote version 1 without that field. Loading
rejects unknown versions, and unknown fields at any depth: if a renamed field were ignored, its
default would silently replace stored data, such as a student's attempts.

Renaming or removing a field of these models, or of a model nested in them, requires a new version
and a conversion from the previous one.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from seedgrade.catalog.variant import Variant
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import AssignmentSnapshot
from seedgrade.courses.domain.policy import Policy
from seedgrade.courses.domain.submission_result import SubmissionResult


class StoredFormatError(RuntimeError):
    """A stored JSON document does not match its format."""


@dataclass(frozen=True)
class StoredPolicy(Policy):
    """The document in the column `offerings.policy`."""

    format_version: Literal[1] = 1


@dataclass(frozen=True)
class StoredAssignmentSnapshot(AssignmentSnapshot):
    """The document in the column `offerings.outline`."""

    format_version: Literal[1] = 1


@dataclass(frozen=True)
class StoredVariant(Variant):
    """The document in the column `offerings.variant`."""

    format_version: Literal[1] = 1


@dataclass
class StoredGradeState(GradeState):
    """The document in the column `standings.work`."""

    format_version: Literal[1] = 1


@dataclass
class StoredSubmissionResult(SubmissionResult):
    """The document in the column `submissions.outcome`."""

    format_version: Literal[1] = 1


class JsonFormat[Model]:
    """Converts between a dataclass and its stored JSON.

    Args:
        model: The dataclass that the application uses.
        stored_model: Its subclass that adds `format_version`.
    """

    def __init__(self, model: type[Model], stored_model: type[Model]) -> None:
        self._model = model
        self._stored_model = stored_model
        self._adapter = TypeAdapter(stored_model)

    def dump(self, value: Model) -> str:
        """Serialize `value` in the current version. NaN and infinity become `null`."""
        return self._adapter.dump_json(self._stored_model(**vars(value))).decode()

    def load(self, text: str) -> Model:
        """Parse a stored document.

        Raises:
            StoredFormatError: The version is unsupported, or a field is unknown, missing or of
                the wrong type. The message names the fields and omits their values, which can
                be a student's answers.
        """
        try:
            fields = vars(self._adapter.validate_json(text, extra="forbid"))
        except ValidationError as error:
            details = "; ".join(
                f"{'.'.join(map(str, detail['loc'])) or 'document'}: {detail['msg']}"
                for detail in error.errors()
            )
            raise StoredFormatError(
                f"stored JSON does not match {self._stored_model.__name__}: {details}"
            ) from None
        del fields["format_version"]
        return self._model(**fields)


POLICY_FORMAT = JsonFormat(Policy, StoredPolicy)
ASSIGNMENT_SNAPSHOT_FORMAT = JsonFormat(AssignmentSnapshot, StoredAssignmentSnapshot)
VARIANT_FORMAT = JsonFormat(Variant, StoredVariant)
GRADE_STATE_FORMAT = JsonFormat(GradeState, StoredGradeState)
SUBMISSION_RESULT_FORMAT = JsonFormat(SubmissionResult, StoredSubmissionResult)
