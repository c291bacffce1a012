"""Classification of a table's columns as answers, student identity or metadata."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from seedgrade.bulk.import_errors import ColumnMappingIssue, ImportIssue, InvalidFileError
from seedgrade.bulk.importers.answers.column_matching import (
    ColumnMatcher,
    ColumnRole,
    ColumnTarget,
    get_column_role,
    is_grading_column,
)
from seedgrade.bulk.importers.students.export_structure import Sample, find_quiz_attempt_indices
from seedgrade.bulk.importers.students.identity_columns import IdentityColumns, IdentityField
from seedgrade.bulk.importers.students.student_matching import normalize_text
from seedgrade.formatting import format_list, quote_value

_CANVAS_QUESTION_ID = re.compile(r"\d+: ")
_FORMS_GRADING_HEADING = re.compile(r"(?s)[^-–]{1,25} [-–] (.+)|(.+) \[[^\[\]]+\]")
_SIMPLE_HEADING = re.compile(r"[\w .:()/^?,-]{1,40}")
_MAPPED_FIELDS: dict[ColumnTarget | ColumnRole, IdentityField] = {
    "student": "id",
    "name": "name",
    "email": "email",
}


class AmbiguousColumnsError(InvalidFileError):
    """The columns are ambiguous, so nothing is graded until the instructor maps them."""


class ColumnLayout:
    """The meaning of each column of one table, by column index.

    Attributes:
        targets: The answer that each answer column holds.
        roles: The index of the column with each role, such as "timestamp".
        identity: The columns that identify the student.
        unmatched: The indices of the columns that have no known meaning.
    """

    def __init__(
        self,
        name: str,
        header: Sequence[str],
        matcher: ColumnMatcher,
        positional: bool = True,
        sample: Sample = (),
    ):
        """Classify the columns in `header`.

        Args:
            name: The table's location, for error messages.
            header: The column headings.
            matcher: The assignment's parts and the instructor's mapping.
            positional: False for the keys of a JSON record, which have no fixed positions.
            sample: The first rows, by which columns with unknown headings may be recognized.

        Raises:
            AmbiguousColumnsError: If two columns hold the same answer.
        """
        self.header = [" ".join(heading.split()) for heading in header]
        self.is_canvas_quiz = {"ncorrect", "nincorrect"} <= set(map(normalize_text, header))
        self.targets: dict[int, ColumnTarget] = {}
        self.roles: dict[ColumnRole, int] = {}
        self.unmatched: list[int] = []
        self._is_positional = positional
        self._heading_counts = Counter(map(str.casefold, self.header))

        grading_indices = self._find_quiz_grading_columns(matcher)
        attempt_indices = find_quiz_attempt_indices(self.header)
        self.is_moodle_quiz = attempt_indices is not None
        if attempt_indices is not None:
            self.roles["timestamp"] = attempt_indices[2]
            grading_indices.update(attempt_indices)
        mappable = [
            "" if index in grading_indices else heading for index, heading in enumerate(self.header)
        ]
        mapped = matcher.apply_mapping(mappable, positional=positional)
        identity_overrides = self._assign_mapped_columns(mapped)
        # A heading is blanked once its column is assigned, so that later stages skip it.
        unassigned = [
            "" if index in mapped else self._strip_question_id(heading)
            for index, heading in enumerate(mappable)
        ]
        for index, heading in enumerate(unassigned):
            if heading in matcher.parts:  # Before the roles: a part may be named "time" or "model".
                self.targets[index] = ColumnTarget(heading)
                unassigned[index] = ""
        role_indices = self._assign_roles(unassigned)
        self.identity = IdentityColumns(unassigned, identity_overrides, sample)
        assigned_indices = {
            *grading_indices,
            *mapped,
            *role_indices,
            *self.identity.indices,
            *self.targets,
        }
        self._assign_targets(unassigned, assigned_indices, matcher)
        self._reject_duplicate_targets(name)

    @property
    def is_long(self) -> bool:
        """Whether the table has one value per row, with a part column and a value column."""
        return "part" in self.roles and "value" in self.roles

    @property
    def has_answers(self) -> bool:
        """Whether any column holds answers."""
        return bool(self.targets) or self.is_long or "answers" in self.roles

    def describe_column(self, index: int) -> str:
        """Name a column for a message: by its heading, or by its position if it has none."""
        heading = self.header[index]
        return f"column {quote_value(heading)}" if heading else f"column {index + 1}"

    def get_answer_locations(self) -> dict[str, dict[str | None, str]]:
        """Describe the column of each answer, by part id and then label."""
        locations: dict[str, dict[str | None, str]] = defaultdict(dict)
        for index, target in self.targets.items():
            locations[target.part][target.label] = self.describe_column(index)
        return dict(locations)

    def get_mapping_keys(self, indices: Iterable[int]) -> dict[str, str]:
        """Return the headings at `indices`, by `--map` key.

        The key is the heading if that is short and unique, and otherwise a position such as "#3".
        """
        keys = {}
        for index in indices:
            heading = self.header[index]
            is_usable_key = (
                _SIMPLE_HEADING.fullmatch(heading) and self._heading_counts[heading.casefold()] == 1
            )
            key = heading if is_usable_key or not self._is_positional else f"#{index + 1}"
            keys[key] = heading or f"column {index + 1}"
        return keys

    def explain_missing_answers(self, location: str, matcher: ColumnMatcher) -> ImportIssue:
        """Build the issue for a table in which no column matches a part."""
        cause = f"No column matches a part ({', '.join(matcher.parts)})."
        if not self.unmatched:
            return ImportIssue(location, cause)
        cause += f" One is called {quote_value(self.header[self.unmatched[0]])}."
        return matcher.create_mapping_issue(location, cause, self.get_mapping_keys(self.unmatched))

    def _assign_mapped_columns(
        self, mapped: dict[int, ColumnTarget | ColumnRole]
    ) -> dict[IdentityField, int]:
        """Store the mapped targets and roles, and return the mapped identity columns."""
        identity_overrides: dict[IdentityField, int] = {}
        for index, meaning in mapped.items():
            if isinstance(meaning, ColumnTarget):
                self.targets[index] = meaning
            elif meaning in _MAPPED_FIELDS:
                identity_overrides[_MAPPED_FIELDS[meaning]] = index
            else:
                self.roles[meaning] = index
        return identity_overrides

    def _assign_targets(
        self, unassigned: list[str], assigned_indices: set[int], matcher: ColumnMatcher
    ) -> None:
        """Match the remaining headings to parts, and list the columns that match none."""
        for index, heading in enumerate(unassigned):
            if index in assigned_indices:
                continue
            holds_row_names = index == 0 and not heading
            if target := matcher.match_target(heading):
                self.targets[index] = target
            elif not holds_row_names and not is_grading_column(heading):
                self.unmatched.append(index)
        if not self.is_long:
            long_roles: tuple[ColumnRole, ...] = ("part", "label", "value")
            self.unmatched += [self.roles[role] for role in long_roles if role in self.roles]

    def _strip_question_id(self, heading: str) -> str:
        return _CANVAS_QUESTION_ID.sub("", heading, count=1) if self.is_canvas_quiz else heading

    def _find_quiz_grading_columns(self, matcher: ColumnMatcher) -> set[int]:
        """Find the points and feedback columns beside each quiz question, in any language."""
        grading_indices = set()
        all_headings = set(self.header)
        for index, heading in enumerate(self.header):
            if self.is_canvas_quiz and _CANVAS_QUESTION_ID.match(heading):
                grading_indices.add(index + 1)
            match = _FORMS_GRADING_HEADING.fullmatch(heading)
            if match and (match[1] or match[2]) in all_headings:
                target = matcher.match_target(heading)
                if not target or target == matcher.match_target(match[1] or match[2]):
                    grading_indices.add(index)
        return grading_indices

    def _assign_roles(self, unassigned: list[str]) -> set[int]:
        """Store the best-ranked column for each role, and return the indices that roles consume."""
        candidates = sorted(
            (ranked_role[1], index, ranked_role[0])
            for index, heading in enumerate(unassigned)
            if (ranked_role := get_column_role(heading))
        )
        for _, index, role in candidates:
            self.roles.setdefault(role, index)
        if "value" in self.roles and "part" not in self.roles and "name" in unassigned:
            # tidyr's pivot_longer() calls the column "name".
            self.roles["part"] = unassigned.index("name")
            unassigned[self.roles["part"]] = ""
        repeatable_roles = ("ignore", "timestamp")
        return {index for _, index, role in candidates if role in repeatable_roles} | set(
            self.roles.values()
        )

    def _reject_duplicate_targets(self, name: str) -> None:
        indices_by_part = defaultdict(list)
        for index, target in sorted(self.targets.items()):
            indices_by_part[target.part].append(index)
        for indices in indices_by_part.values():
            for index in indices:
                target = self.targets[index]
                duplicates = [
                    other for other in indices if target.label in (None, self.targets[other].label)
                ]
                if len(duplicates) > 1:
                    names = format_list(
                        f"#{other + 1} {quote_value(self.header[other])}" for other in duplicates
                    )
                    cause = f"Columns {names} could each be the answer to {target}."
                    keys = self.get_mapping_keys(duplicates)
                    advice = f'Map each one, or leave one out with --map "{[*keys][-1]}=ignore".'
                    raise AmbiguousColumnsError.from_issue(
                        ColumnMappingIssue(name, f"{cause} {advice}", cause, keys)
                    )
