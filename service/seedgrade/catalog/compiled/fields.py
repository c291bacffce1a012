"""Constrained field types and the base class of the compiled format's models."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from seedgrade.catalog.compiled import limits

IDENTIFIER_PATTERN = r"^[a-z0-9][a-z0-9_]{0,39}$"

type Identifier = Annotated[str, Field(pattern=IDENTIFIER_PATTERN)]
type Label = Annotated[str, Field(min_length=1, max_length=limits.MAX_LABEL_LENGTH)]
type Message = Annotated[str, Field(max_length=limits.MAX_MESSAGE_LENGTH)]
type Points = Annotated[float, Field(ge=0, le=limits.MAX_POINTS)]
type FileName = Annotated[str, Field(pattern=r'^[^./\\:"\x00-\x1f][^/\\:"\x00-\x1f]{0,199}$')]
type SeedValue = Annotated[int, Field(ge=0, le=limits.MAX_SEED_VALUE)]
type Value = Annotated[float, Field(gt=-limits.MAX_MAGNITUDE, lt=limits.MAX_MAGNITUDE)]
# Without `fail_fast`, each invalid item gets an error, and a million of them exhaust the memory.
type Values = Annotated[
    tuple[Value, ...], Field(max_length=limits.MAX_VALUES_PER_PART, fail_fast=True)
]
type ValuesByPart = Annotated[dict[Identifier, Values], Field(fail_fast=True)]


class FormatModel(BaseModel):
    """An immutable model that rejects unknown fields and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
