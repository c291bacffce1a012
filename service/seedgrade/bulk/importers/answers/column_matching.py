"""Matching of column headings to assignment parts, labels and metadata roles."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, cast, get_args

from seedgrade.bulk.import_errors import ColumnMappingIssue
from seedgrade.bulk.importers.students.identity_columns import is_identity_heading
from seedgrade.bulk.importers.students.student_matching import normalize_text
from seedgrade.catalog import LoadedAssignment
from seedgrade.errors import UserError
from seedgrade.formatting import format_list, quote_value
from seedgrade.grading.parsing.labels import match_label


class ColumnTarget(NamedTuple):
    """The answer that a column holds: a whole part, or one labelled value of it."""

    part: str
    label: str | None = None

    def __str__(self) -> str:
        return f"{self.part}.{self.label}" if self.label else self.part


ColumnRole = Literal[
    "student",
    "name",
    "email",
    "timestamp",
    "attempt",
    "part",
    "label",
    "value",
    "answers",
    "ignore",
]

# Earlier headings are preferred.
_HEADINGS_BY_ROLE: dict[ColumnRole, str] = {
    "timestamp": "submitted submittedat submissiontime submissiondate timesubmitted completiontime "
    "completed timestamp zeitstempel fertigstellungszeit horodateur heuredefin marcatemporal "
    "horadefinalizacion datetime createdat time date",
    "attempt": "attempt attemptnumber",
    "part": "part partid question variable item field key",
    "label": "label model component",
    "value": "value answer response",
    "answers": "answers submission",
    "ignore": "section sectionid sectionsisid group ncorrect nincorrect score totalscore "
    "totalpoints quizfeedback starttime startzeit heurededebut horadeinicio lastmodifiedtime "
    "gradepostedtime x unnamed0 1 index row assignment course institution department",
}
_ROLES_BY_HEADING = {
    heading: (role, rank)
    for role, headings in _HEADINGS_BY_ROLE.items()
    for rank, heading in enumerate(headings.split())
}
_SEPARATOR = re.compile(r"[\s_.:,$/()\[\]–—-]+")
# In a question, the part id needs a delimiter; otherwise "I agree" and "A note" would match.
_QUESTION_PREFIX = re.compile(
    r"(?i)(?:\d+[.:]?\s*)?(?:(?:part|question)\s+\(?([\w-]+)\b[\s.:)–—-]*"
    r"|[(\[]([\w-]+)[)\]][.:]?\s+|([\w-]+)(?:[.:)]|\s[–—-])\s+)"
)
_GRADING_SUFFIX = re.compile(r"(?i)[\W_](score|points|status|feedback|comments?|causes?)\W*$")


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """Parse the `COLUMN=TARGET` values of `--map`.

    Raises:
        UserError: If a pair lacks its column or its target.
    """
    mapping = {}
    for pair in pairs:
        heading, _, target = pair.rpartition("=")
        if not heading.strip() or not target.strip():
            raise UserError(f"Write {quote_value(pair)} as COLUMN=TARGET, such as MSE=e.")
        mapping[heading.strip()] = target.strip()
    return mapping


def get_column_role(heading: str) -> tuple[ColumnRole, int] | None:
    """Return the heading's role and its rank within that role (lower is preferred), or None."""
    return _ROLES_BY_HEADING.get(normalize_text(heading))


class ColumnMatcher:
    """Matches headings to one assignment's parts. The instructor's mapping takes precedence.

    `unused_keys` holds the keys of the mapping that have matched no column so far.
    """

    def __init__(self, loaded_assignment: LoadedAssignment, mapping: Mapping[str, str]) -> None:
        self.parts = loaded_assignment.assignment.parts
        self.resolve_part_id = loaded_assignment.grader.find_part_id
        self._target_cache: dict[str, ColumnTarget | None] = {}
        self._part_ids_by_prompt = {
            normalize_text(part.prompt): part.id for part in self.parts.values()
        }
        self._mapping = {key: self._parse_mapping_target(target) for key, target in mapping.items()}
        self.unused_keys = set(mapping)

    def _parse_mapping_target(self, text: str) -> ColumnTarget | ColumnRole:
        if text not in self.parts and text.lower() in get_args(ColumnRole):
            return cast(ColumnRole, text.lower())
        if target := self.match_target(text):
            return target
        raise UserError(
            f"A column can't be mapped to {quote_value(text)}. Use student, name, email, "
            f"timestamp, ignore, or one of {', '.join(map(str, self.list_targets()))}."
        )

    def list_targets(self) -> list[ColumnTarget]:
        """List every part, and every labelled value of each part."""
        return [
            ColumnTarget(part.id, label)
            for part in self.parts.values()
            for label in (None, *part.kind.labels)
        ]

    def create_mapping_issue(
        self,
        location: str,
        cause: str,
        columns: dict[str, str],
        suggestion: ColumnTarget | None = None,
    ) -> ColumnMappingIssue:
        """Build an issue from `cause`, with `--map` advice for the first of `columns`."""
        key = next(iter(columns))
        if suggestion:
            advice = f'If so, add --map "{key}={suggestion}"; if not, --map "{key}=ignore".'
        else:
            labelled = [target for target in self.list_targets() if target.label]
            examples = format_list(
                map(str, [*labelled[-1:], self.list_targets()[0], "ignore"]), "or"
            )
            advice = f'Add --map "{key}=PART", with a PART such as {examples}.'
        return ColumnMappingIssue(location, f"{cause} {advice}", cause, columns)

    def is_known(self, heading: str) -> bool:
        """Return whether `heading` is mapped, or names an identity field, a role or an answer."""
        if len(heading) > 2000 or re.fullmatch(r"[\d.,eE+-]{2,}|\d", heading):
            return False
        is_mapped = any(_is_same_heading(key, heading) for key in self._mapping)
        return bool(
            is_mapped
            or is_identity_heading(heading)
            or get_column_role(heading)
            or self.match_target(heading)
        )

    def apply_mapping(
        self, header: Sequence[str], positional: bool = True
    ) -> dict[int, ColumnTarget | ColumnRole]:
        """Return the mapped meaning of each column in `header`, by index.

        A key matches a whole heading. If `positional` is true, it can also match a heading's first
        words, or a position such as "#3".

        Raises:
            UserError: If a key matches the first words of several headings.
        """
        meanings = {}
        for key, meaning in self._mapping.items():
            indices = [
                index for index, heading in enumerate(header) if _is_same_heading(key, heading)
            ]
            if positional and not indices:
                if re.fullmatch(r"#\d{1,4}", key):
                    indices = [int(key[1:]) - 1] if 0 < int(key[1:]) <= len(header) else []
                else:
                    prefix_pattern = re.compile(rf"{re.escape(key)}(?!\w)", re.IGNORECASE)
                    indices = [
                        index for index, text in enumerate(header) if prefix_pattern.match(text)
                    ]
                    if len(indices) > 1 and meaning != "ignore":
                        names = format_list(quote_value(header[index]) for index in indices)
                        raise UserError(
                            f"The mapped column {quote_value(key)} could be any of {names}."
                        )
            for index in indices:
                meanings[index] = meaning
                self.unused_keys.discard(key)
        return meanings

    def match_target(self, heading: str) -> ColumnTarget | None:
        """Return the answer that `heading` names, or None. The mapping is not applied."""
        if heading not in self._target_cache:
            self._target_cache[heading] = self._find_target(
                heading.strip().removeprefix("answers.")
            )
        return self._target_cache[heading]

    def split_part_prefix(self, heading: str) -> tuple[str, str] | None:
        """Split `heading` into a leading part id and the remainder, or return None."""
        for separator in reversed(list(_SEPARATOR.finditer(heading[:80]))):
            if part := self.resolve_part_id(heading[: separator.start()]):
                return part, heading[separator.end() :].strip(" )]")
        return None

    def _find_target(self, heading: str) -> ColumnTarget | None:
        if not heading:
            return None
        if part := self.resolve_part_id(heading) or self._part_ids_by_prompt.get(
            normalize_text(heading)
        ):
            return ColumnTarget(part)
        if prefix_match := _QUESTION_PREFIX.match(heading):
            part = self.resolve_part_id(prefix_match[1] or prefix_match[2] or prefix_match[3])
            if part and not re.search(r"(?i)[(\[](score|points|feedback)[)\]]$", heading):
                return ColumnTarget(part, self._find_label(heading[prefix_match.end() :], part))
        split = self.split_part_prefix(heading)
        if split and not _GRADING_SUFFIX.search(heading):
            part, rest = split
            labels = self.parts[part].kind.labels
            if not rest or normalize_text(rest) in ("answer", "value", "response"):
                return ColumnTarget(part)
            if labels and len(rest.split()) <= 3 and (label := match_label(rest, labels)):
                return ColumnTarget(part, label)
        label_matches = [
            target
            for target in self.list_targets()
            if target.label and normalize_text(target.label) == normalize_text(heading)
        ]
        return label_matches[0] if len(label_matches) == 1 else None

    def _find_label(self, question: str, part: str) -> str | None:
        """Return the label of `part` that `question` mentions, if it mentions exactly one."""
        labels = self.parts[part].kind.labels
        if grid_row := re.search(r"\[([^\[\]]+)\]$", question):
            question = grid_row[1]
        if labels and len(question.split()) == 1:
            return match_label(question, labels)
        words = f" {' '.join(map(normalize_text, _SEPARATOR.split(question)))} ".replace(
            " of ", " "
        )
        mentioned_labels = [
            label
            for label in labels
            if f" {' '.join(map(normalize_text, _SEPARATOR.split(label)))} " in words
        ]
        return mentioned_labels[0] if len(mentioned_labels) == 1 else None


def is_grading_column(heading: str) -> bool:
    """Return whether `heading` names a score or feedback, as "d_score" does."""
    return bool(_GRADING_SUFFIX.search(heading))


def _is_same_heading(key: str, heading: str) -> bool:
    return key.casefold().split() == heading.casefold().split()
