"""Selects a numeric part's answer by its name and its plausibility, or leaves it to a person."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from reference.answer_types import Counts, Numbers
from reference.matrix_types import MatrixType
from seedgrade.bulk.documents.answers.candidates import (
    ShapedValue,
    find_decimals,
    list_labelled_values,
    list_numbers,
    list_whole_tables,
)
from seedgrade.bulk.documents.answers.matrices import list_matrices
from seedgrade.bulk.documents.answers.naming import (
    build_vocabulary,
    find_shared_words,
    has_unaveraged_rows,
    names_other_quantity,
)
from seedgrade.bulk.documents.answers.profile import PartPlausibility
from seedgrade.bulk.documents.content import AnswerCandidate, PartContent
from seedgrade.grading.parsing.answers import ParsedAnswer, describe_count_mismatch, parse_answer
from seedgrade.grading.parsing.console_output import OutputBlock
from seedgrade.grading.parsing.labels import are_position_labels
from seedgrade.grading.parsing.numbers import AnswerParseError

MAX_CANDIDATES = 9
_MAX_COMPARED_VALUES = 200


@dataclass(frozen=True, slots=True)
class Selection:
    """A part's answer, or the reason why a person must choose it; neither if it is missing."""

    answer: Any = None
    ambiguity: str = ""
    candidates: tuple[AnswerCandidate, ...] = ()


@dataclass(frozen=True, slots=True)
class _Option:
    """A printed value that parses as the part's answer, with the evidence for and against it."""

    value: ShapedValue
    parsed: ParsedAnswer
    shared_words: frozenset[str]
    is_other_quantity: bool
    is_plausible: bool
    is_repeat: bool

    def agrees_with(self, other: _Option) -> bool:
        """Return whether the two are the same values, at the digits of the shorter."""
        return _contains_values(self.parsed, other.parsed) or _contains_values(
            other.parsed, self.parsed
        )


class AnswerSelector:
    """Selects the answers of one document, in order, and remembers the values already used."""

    def __init__(self) -> None:
        self._earlier_values: list[float] = []
        self._earlier_counts: list[ParsedAnswer] = []
        self._earlier_words: set[str] = set()

    def select_answer(
        self,
        profile: PartPlausibility,
        content: PartContent,
        outputs: list[OutputBlock],
        read_prose: Callable[[], list[OutputBlock]],
    ) -> Selection:
        """Select from `outputs`, or from the prose if nothing printed has the answer's shape."""
        quantity = profile.answer_type.of if isinstance(profile.answer_type, Numbers) else ""
        vocabulary = build_vocabulary(
            profile.prompt, quantity, *profile.answer_type.labels, content.heading
        )
        options, errors = self._list_options(profile, vocabulary, outputs)
        chosen = _choose_option(profile, options)
        if not options or (chosen and not chosen.is_plausible):
            prose = read_prose()
            typed, _ = self._list_options(profile, vocabulary, prose)
            typed = _filter_prose_options(profile, typed)
            if not options and not typed:
                return _explain_absence(profile, outputs, prose, errors)
            if not options:
                chosen = _choose_option(profile, typed)
            elif chosen and not chosen.shared_words and typed:
                chosen = None
            options += typed
        elif not chosen:
            typed, _ = self._list_options(profile, vocabulary, read_prose())
            chosen = _find_restated(profile, options, _filter_prose_options(profile, typed))
        if chosen and self._quotes_earlier_part(profile, chosen):
            chosen = None
        if chosen and _is_one_replication(profile, content, chosen):
            chosen = None
        for option in [chosen] if chosen else options:
            self._earlier_values += [v for v in option.parsed.values if isinstance(v, float)]
        if chosen:
            self._earlier_words |= vocabulary
            if isinstance(profile.answer_type, Counts):
                self._earlier_counts.append(chosen.parsed)
            return Selection(chosen.value.answer)
        return _defer_to_person(options)

    def _quotes_earlier_part(self, profile: PartPlausibility, option: _Option) -> bool:
        """Return whether `option` repeats an earlier answer, under a name that also fits that."""
        if not option.is_repeat:
            return False
        if isinstance(profile.answer_type, Counts):
            return profile.is_optional  # Counts do recur, as when one model always wins.
        if not find_decimals(str(option.value.answer)):  # An integer equals many values, rounded.
            return not option.shared_words
        return option.shared_words <= self._earlier_words

    def _list_options(
        self, profile: PartPlausibility, vocabulary: frozenset[str], blocks: list[OutputBlock]
    ) -> tuple[list[_Option], list[str]]:
        is_counts = isinstance(profile.answer_type, Counts)
        options, errors = [], []
        for value in _list_shaped_values(profile, blocks)[:_MAX_COMPARED_VALUES]:
            try:
                parsed = parse_answer(profile.answer_type, value.answer, profile.count_total)
            except AnswerParseError as error:
                errors.append(str(error).partition(" Send ")[0])
                continue
            if profile.count_total and (
                mismatch := describe_count_mismatch(parsed, profile.count_total)
            ):
                errors.append(mismatch)
                continue
            if None in parsed.values:
                value = replace(value, is_certain=False)
            options.append(
                _Option(
                    value,
                    parsed,
                    find_shared_words(value.name, vocabulary),
                    # Counts that have the right total need no other evidence.
                    is_other_quantity=not is_counts
                    and names_other_quantity(value.name, vocabulary),
                    is_plausible=profile.is_plausible(parsed),
                    is_repeat=self._repeats_earlier_part(parsed, is_counts=is_counts),
                )
            )
        return options, errors

    def _repeats_earlier_part(self, answer: ParsedAnswer, *, is_counts: bool) -> bool:
        if is_counts:
            return any(answer.values == earlier.values for earlier in self._earlier_counts)
        return all(
            any(abs(value - earlier) <= unit / 2 for earlier in self._earlier_values)
            for value, unit in zip(answer.values, answer.units, strict=True)
            if isinstance(value, float)
        )


def _list_shaped_values(profile: PartPlausibility, blocks: list[OutputBlock]) -> list[ShapedValue]:
    answer_type = profile.answer_type
    blocks = [block for block in blocks if not block.is_truncated and block.value not in ([], {})]
    if not answer_type.labels:
        return list(list_numbers(blocks))
    if isinstance(answer_type, MatrixType):
        return list(list_matrices(blocks, answer_type))
    values = list_labelled_values(blocks, answer_type.labels)
    if isinstance(answer_type, Counts) and not are_position_labels(answer_type.labels):
        return [each for value in values for each in _list_count_orders(value)]
    if isinstance(answer_type, Numbers) and answer_type.mean_of_rows:
        values += list_whole_tables(blocks, profile.list_table_lengths())
    return values


def _list_count_orders(value: ShapedValue) -> list[ShapedValue]:
    """Return both readings of unlabelled counts, since R's `table()` sorts by name."""
    if not value.is_positional:
        return [value]
    by_name = dict(zip(sorted(value.answer), value.answer.values(), strict=True))
    alphabetical = {label: by_name[label] for label in value.answer}
    return [
        ShapedValue("in the handout's order", value.answer, is_certain=False),
        ShapedValue("in alphabetical order", alphabetical, is_certain=False),
    ]


def _filter_prose_options(profile: PartPlausibility, options: list[_Option]) -> list[_Option]:
    """Keep what could be an answer in running text, which also holds the question's numbers."""
    if isinstance(profile.answer_type, Counts):
        return options
    kept = []
    for option in options:
        if option.is_plausible and find_decimals(str(option.value.answer)):
            is_named = bool(option.shared_words or profile.answer_type.labels)
            is_certain = option.value.is_certain and is_named and bool(profile.ranges)
            kept.append(replace(option, value=replace(option.value, is_certain=is_certain)))
    return kept


def _choose_option(profile: PartPlausibility, options: list[_Option]) -> _Option | None:
    """Return the one option that the evidence leaves, or None."""
    relevant = [option for option in options if not option.is_other_quantity]
    if len(options) == 1 and options[0].is_plausible and not profile.answer_type.labels:
        relevant = options  # The only number, such as var(y), is the answer even if it is a slip.
    if profile.answer_type.labels:  # A conjecture can't compete with values that are labelled.
        relevant = [option for option in relevant if option.value.is_certain] or relevant
    plausible = [option for option in relevant if option.is_plausible]
    best_named = _find_best_named([option for option in relevant if not option.is_repeat])
    if plausible and best_named and not best_named.is_plausible:
        return None
    remaining = plausible or relevant
    remaining = _merge_duplicates([each for each in remaining if not each.is_repeat] or remaining)
    chosen = remaining[0] if len(remaining) == 1 else _find_best_named(remaining)
    if chosen is None or not chosen.value.is_certain:
        return None
    if chosen.is_plausible:
        return chosen
    # A wrong answer may be far from plausible, but then nothing may suggest another reading.
    is_identified = bool(chosen.shared_words) or len(_merge_duplicates(relevant)) == 1
    return chosen if is_identified and not profile.is_optional else None


def _find_restated(
    profile: PartPlausibility, printed: list[_Option], typed: list[_Option]
) -> _Option | None:
    """Return the printed option that the student's prose states as the answer, or None."""
    stated = _choose_option(profile, typed)
    matches = _merge_duplicates(each for each in printed if stated and each.agrees_with(stated))
    return matches[0] if len(matches) == 1 and not matches[0].is_other_quantity else None


def _is_one_replication(profile: PartPlausibility, content: PartContent, option: _Option) -> bool:
    """Return whether the part asks for means over replications, and its code takes none."""
    asks_for_means = isinstance(profile.answer_type, Numbers) and profile.answer_type.mean_of_rows
    if not asks_for_means or isinstance(option.value.answer, list):
        return False
    return has_unaveraged_rows(content.code, option.value.name)


def _find_best_named(options: list[_Option]) -> _Option | None:
    """Return the option whose name has all of the part's words that any other has, and more."""
    options = _merge_duplicates(options)
    for option in options:
        rivals = (other for other in options if other is not option)
        if option.shared_words and all(
            other.shared_words < option.shared_words for other in rivals
        ):
            return option
    return None


def _merge_duplicates(options: Iterable[_Option]) -> list[_Option]:
    """Keep the most precise printing of each answer, with the evidence for all of them."""
    merged: list[_Option] = []
    for option in options:
        index = next((i for i, other in enumerate(merged) if other.agrees_with(option)), None)
        if index is None:
            merged.append(option)
            continue
        pair = (merged[index], option)
        kept = min(pair, key=lambda each: (not each.value.is_certain, sum(each.parsed.units)))
        merged[index] = replace(kept, shared_words=pair[0].shared_words | pair[1].shared_words)
    return merged


def _contains_values(rounded: ParsedAnswer, precise: ParsedAnswer) -> bool:
    values = tuple(value for value in precise.values if isinstance(value, float))
    return len(values) == len(rounded.ranges) and all(rounded.compare_values(values))


def _defer_to_person(options: list[_Option]) -> Selection:
    distinct = _merge_duplicates(options)
    likeliest = sorted(distinct, key=lambda each: (not each.is_plausible, each.is_other_quantity))
    shown = [option for option in distinct if option in likeliest[:MAX_CANDIDATES]]
    if len(distinct) > 1:
        reason = "More than one printed value could be the answer."
    else:
        reason = "It isn't clear that the printed value is the answer to this part."
    candidates = tuple(AnswerCandidate(each.value.name, each.value.answer) for each in shown)
    return Selection(ambiguity=reason, candidates=candidates)


def _explain_absence(
    profile: PartPlausibility,
    outputs: list[OutputBlock],
    prose: list[OutputBlock],
    errors: list[str],
) -> Selection:
    """Defer to a person if the section has numbers that could be an answer in an unknown form."""
    if errors:
        return Selection(ambiguity=errors[0])
    if any(block.is_truncated for block in outputs):
        return Selection(ambiguity="The printout was cut short, or is too long to read.")
    has_printed_numbers = any(
        block.value is not None or re.search(r"\b\d+\b", block.text) for block in outputs
    )
    numbers = [float(n.replace("−", "-")) for block in prose for n in find_decimals(block.text)]
    has_typed_numbers = any(low <= n <= high for n in numbers for low, high in profile.ranges)
    if isinstance(profile.answer_type, Counts):
        has_typed_numbers = any(_could_state_counts(block.text, profile) for block in prose)
    if has_printed_numbers or has_typed_numbers:
        return Selection(ambiguity="The numbers under this part don't have the answer's form.")
    return Selection()


def _could_state_counts(text: str, profile: PartPlausibility) -> bool:
    mentions_label = any(
        label.casefold() in text.casefold() for label in profile.answer_type.labels
    )
    return mentions_label and any(character.isdigit() for character in text)
