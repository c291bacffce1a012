"""The JSON documents of a compiled assignment: one manifest, and one file for each variant."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Final, Literal, Self

from pydantic import Field, model_validator

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.answer_specs import (
    AnswerSpec,
    ChoiceSpec,
    ComputedSpec,
    ManualSpec,
)
from seedgrade.catalog.compiled.fields import (
    FileName,
    FormatModel,
    Identifier,
    Label,
    Message,
    Points,
    SeedValue,
    ValuesByPart,
)

FORMAT_NAME: Final = "seedgrade-assignment"
FORMAT_VERSION: Final = 1
ASSIGNMENT_ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"


class SeedReference(FormatModel):
    """The position in a text at which the value of the seed named `seed` is inserted."""

    seed: Identifier


type Identifiers = Annotated[tuple[Identifier, ...], Field(fail_fast=True)]
type SlipResults = Annotated[tuple[SlipResult, ...], Field(fail_fast=True)]
type SeededText = Annotated[
    tuple[Annotated[str, Field(max_length=limits.MAX_TEMPLATE_LENGTH)] | SeedReference, ...],
    Field(max_length=10_000, fail_fast=True),
]


def render_text(text: SeededText, seeds: Mapping[str, int]) -> str:
    """Concatenate the segments of `text`, with each reference replaced by its value in `seeds`."""
    return "".join(
        segment if isinstance(segment, str) else str(seeds[segment.seed]) for segment in text
    )


class CompiledPart(FormatModel):
    """One part. `handout` is its Markdown section, which begins with a heading.

    `seeded` is whether the answer key depends on the seeds. `depends_on` lists the earlier parts
    whose statements contribute to this one. `reuses_draws` is whether those parts make every random
    draw on which this one depends.
    """

    id: Identifier
    prompt: Message
    points: Points
    answer: AnswerSpec
    handout: SeededText
    seeded: bool = False
    depends_on: Identifiers = ()
    reuses_draws: bool = False


class CompiledSource(FormatModel):
    """One solution. `code` is its code, for release to students after the deadline."""

    name: Label
    file_name: FileName
    language: Literal["r", "python"]
    seed_names: Identifiers
    code: SeededText


class CompiledRoute(FormatModel):
    """A source as written (`name` equals `source`), or with independent draws reordered.

    `prior` is the route's frequency relative to the default route.
    """

    name: Label
    source: Label
    description: Message
    prior: Annotated[float, Field(gt=0, le=1)]


class CompiledSlip(FormatModel):
    """A mistake. `summary` completes "... gives exactly these values".

    `prior` is its relative frequency, where 1 is an ordinary slip.
    """

    id: Label
    summary: Message
    advice: Message
    prior: Annotated[float, Field(gt=0, le=1000)]


class SlipResult(FormatModel):
    """What one mutant gives for the parts that it changes.

    A slip has one result for each set of sites at which it was applied.
    """

    slip: Label
    values: ValuesByPart


class CompiledVariant(FormatModel):
    """The answer keys and slip results for one set of seeds, both by route name.

    The default route always has a key. Any other route can be absent from either mapping.
    """

    answer_keys: Annotated[dict[Label, ValuesByPart], Field(fail_fast=True)]
    slip_results: Annotated[dict[Label, SlipResults], Field(fail_fast=True)]


class Manifest(FormatModel):
    """Everything in a compiled assignment that is common to its variants.

    `seed_sets[i]` holds the seeds of variant `i`. Variant 0 has the sources' own seeds, and the
    others are the pool of personal seeds. `routes[0]` is the default route. `samples` holds the
    default route's answer keys on unrelated seeds.
    """

    format: Literal["seedgrade-assignment"] = FORMAT_NAME
    format_version: Literal[1] = FORMAT_VERSION
    id: Annotated[str, Field(pattern=ASSIGNMENT_ID_PATTERN)]
    title: Label
    follow_through: Annotated[float, Field(ge=0, le=1)] = 0.5
    introduction: SeededText
    parts: Annotated[
        tuple[CompiledPart, ...], Field(min_length=1, max_length=limits.MAX_PARTS, fail_fast=True)
    ]
    sources: Annotated[
        tuple[CompiledSource, ...],
        Field(min_length=1, max_length=limits.MAX_SOURCES, fail_fast=True),
    ]
    routes: Annotated[
        tuple[CompiledRoute, ...], Field(min_length=1, max_length=limits.MAX_ROUTES, fail_fast=True)
    ]
    seed_sets: Annotated[
        tuple[
            Annotated[
                dict[Identifier, SeedValue], Field(max_length=limits.MAX_SEEDS, fail_fast=True)
            ],
            ...,
        ],
        Field(min_length=1, max_length=limits.MAX_PERSONAL_VARIANTS + 1, fail_fast=True),
    ]
    slips: Annotated[tuple[CompiledSlip, ...], Field(max_length=limits.MAX_SLIPS, fail_fast=True)]
    samples: Annotated[
        tuple[ValuesByPart, ...], Field(min_length=8, max_length=limits.MAX_SAMPLES, fail_fast=True)
    ]
    data_files: Annotated[
        tuple[FileName, ...], Field(max_length=limits.MAX_DATA_FILES, fail_fast=True)
    ] = ()

    @cached_property
    def computed_specs(self) -> dict[str, ComputedSpec]:
        """The answer type of each part that has an answer key, by part id."""
        return {
            part.id: part.answer for part in self.parts if not isinstance(part.answer, ManualSpec)
        }

    def validate_variant(self, variant: CompiledVariant) -> None:
        """Raise `ValueError` unless `variant` agrees with the routes, slips and parts."""
        route_names = {route.name for route in self.routes}
        _require_known("route", variant.answer_keys, route_names)
        _require_known("route", variant.slip_results, variant.answer_keys)
        if self.routes[0].name not in variant.answer_keys:
            raise ValueError(f"the default route {self.routes[0].name!r} has no answer key")
        for answer_key in variant.answer_keys.values():
            self._validate_answer_key(answer_key)
        results = [result for results in variant.slip_results.values() for result in results]
        _require_known("slip", (r.slip for r in results), (slip.id for slip in self.slips))
        for result in results:
            self._validate_values(result.values)

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        _require_unique("part id", [part.id for part in self.parts])
        _require_unique("source name", [source.name for source in self.sources])
        _require_unique("route name", [route.name for route in self.routes])
        _require_unique("slip id", [slip.id for slip in self.slips])
        _require_unique("data file", [name.casefold() for name in self.data_files])
        _require_known("source", (r.source for r in self.routes), (s.name for s in self.sources))
        seed_names = self.seed_sets[0].keys()
        if any(seeds.keys() != seed_names for seeds in self.seed_sets):
            raise ValueError("every seed set must have the same seed names")
        _require_unique("seed set", [str(sorted(seeds.items())) for seeds in self.seed_sets])
        texts = [self.introduction]
        for source in self.sources:
            _require_known("seed", source.seed_names, seed_names)
            texts.append(source.code)
        for part in self.parts:
            _require_known("part", part.depends_on, self.computed_specs)
            texts.append(part.handout)
        references = (s.seed for text in texts for s in text if isinstance(s, SeedReference))
        _require_known("seed", references, seed_names)
        for sample in self.samples:
            self._validate_answer_key(sample)
        return self

    def _validate_answer_key(self, answer_key: ValuesByPart) -> None:
        if missing := self.computed_specs.keys() - answer_key.keys():
            raise ValueError(f"an answer key has no values for part {min(missing)!r}")
        self._validate_values(answer_key)

    def _validate_values(self, values_by_part: ValuesByPart) -> None:
        for part_id, values in values_by_part.items():
            spec = self.computed_specs.get(part_id)
            if spec is None:
                raise ValueError(f"unknown part {part_id!r}")
            if len(values) != spec.value_count:
                raise ValueError(
                    f"part {part_id!r} must have {spec.value_count} value(s), got {len(values)}"
                )
            if isinstance(spec, ChoiceSpec) and values[0] not in range(len(spec.options)):
                raise ValueError(f"part {part_id!r} has no option with index {values[0]}")


def _require_unique(description: str, names: list[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise ValueError(f"duplicate {description} {name!r}")
        seen.add(name)


def _require_known(description: str, names: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(names).difference(known):
        raise ValueError(f"unknown {description} {min(unknown)!r}")
