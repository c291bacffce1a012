"""Lists everything among a section's printed objects that has the shape of a part's answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from seedgrade.bulk.documents.answers.naming import describe_block
from seedgrade.grading.parsing.console_output import (
    ROW_NAME_COLUMN,
    OutputBlock,
    concatenate_rows,
    label_vector,
)
from seedgrade.grading.parsing.labels import are_similar_words, match_labels, split_words
from seedgrade.grading.parsing.numbers import AnswerParseError, is_number

type _Record = dict[str, Any]
type _NamedCell = tuple[str, str]

_MAX_SUMMARY_ROWS = 30  # A longer table holds data, not results.
_MAX_VECTOR_LENGTH = 6
_DECIMAL = re.compile(r"(?<![\w.])[-−]?\d*\.\d+(?:e[-+]?\d+)?(?![\w%]|\.\d)")
_INDEX_COLUMN = re.compile(r"(?i).*(?:deg|order|poly|model).*|[kd]")


@dataclass(frozen=True, slots=True)
class ShapedValue:
    """A printed value that has the shape of an answer.

    Attributes:
        is_positional: Whether its labels were assigned by order alone.
        is_certain: False if its structure is a conjecture, which only a person may confirm.
    """

    name: str
    answer: Any
    is_positional: bool = False
    is_certain: bool = True


def list_numbers(blocks: list[OutputBlock]) -> Iterator[ShapedValue]:
    """Yield each number that stands alone, or that has a name in a vector or small table."""
    for block in blocks:
        name, value = describe_block(block), block.value
        if value is None:
            for number in find_decimals(block.text):
                yield ShapedValue("", number, is_certain=False)
        elif isinstance(value, list) and not _is_table(value):
            cells = _flatten_cells(value)
            if len(cells) <= _MAX_VECTOR_LENGTH:
                yield from (ShapedValue(name, cell) for cell in cells)
        else:
            yield from (ShapedValue(*named) for named in _list_named_cells(name, value))


def list_labelled_values(blocks: list[OutputBlock], labels: tuple[str, ...]) -> list[ShapedValue]:
    """Return each set of values, one for each label, in a block or spread over several."""
    values: list[ShapedValue] = []
    loose_cells: list[_NamedCell] = []
    has_printed_names = False
    for block in concatenate_rows([each for each in blocks if each.value is not None], labels):
        name = describe_block(block)
        try:
            value = label_vector(block, labels)
        except AnswerParseError:
            values.append(_assign_by_position(name, block.value, labels, is_certain=False))
            continue
        if isinstance(block.value, list) and isinstance(value, dict):
            name = block.title  # The expression listed the labels, and says nothing more.
        if isinstance(value, str):
            loose_cells.append((name, value))
            has_printed_names |= bool(block.title)
        elif isinstance(value, dict) and _count_labels(value, labels) < min(2, len(value)):
            loose_cells += _list_named_cells(name, value)
            values += _list_nested_values(name, value, labels)
            has_printed_names = True
        elif isinstance(value, dict) and len(value) == 1:
            loose_cells += _list_named_cells(name if block.title else "", value)
            has_printed_names = True
        else:
            values += _read_container(name, value, labels)
    grouped = _group_by_quantity("", loose_cells, labels)
    if any(len(value.answer) == len(labels) for value in grouped):
        return values + grouped
    with_decimals = [named for named in loose_cells if "." in named[1]]
    if len(with_decimals) == len(labels):  # The others are sizes, such as a row count.
        loose_cells = with_decimals
    by_position = _assign_loose_cells(loose_cells, labels)
    if len(by_position) == 1 and grouped:
        # The names that match some labels must agree with the order.
        is_certain = all(each.answer.items() <= by_position[0].answer.items() for each in grouped)
    else:
        has_distinct_names = has_printed_names and len({name for name, _ in loose_cells}) > 1
        is_certain = len(by_position) == 1 and not has_distinct_names
    return values + grouped + [replace(each, is_certain=is_certain) for each in by_position]


def list_whole_tables(blocks: list[OutputBlock], row_counts: set[int]) -> Iterator[ShapedValue]:
    """Yield each table with one of `row_counts` rows, whose column means could be the answer."""
    for block in blocks:
        is_matrix = isinstance(block.value, list) and not isinstance(block.value[0], str)
        if is_matrix and len(block.value) in row_counts:
            yield ShapedValue(block.title, block.value)


def find_decimals(text: str) -> list[str]:
    """Return the numbers with a fractional part in free text."""
    return _DECIMAL.findall(text)


def _read_container(name: str, value: Any, labels: tuple[str, ...]) -> list[ShapedValue]:
    if isinstance(value, dict):
        row_name = value.get(ROW_NAME_COLUMN, "")
        if all(isinstance(cell, str) for cell in value.values()):
            cells = [
                (key, cell)
                for key, cell in value.items()
                if key != ROW_NAME_COLUMN and is_number(cell)
            ]
            return _group_by_quantity(f"{name} {row_name}".strip(), cells, labels)
        return _group_by_quantity(name, _list_named_cells("", value), labels)
    if _is_table(value):
        return _read_table(name, value, labels) if len(value) <= _MAX_SUMMARY_ROWS else []
    is_vector = len(value) == 1 or all(len(_flatten_cells(cell)) == 1 for cell in value)
    cells_in_order = _flatten_cells(value)
    if is_vector and len(cells_in_order) == len(labels):
        return [_assign_by_position(name, cells_in_order, labels)]
    return []


def _list_nested_values(name: str, mapping: _Record, labels: tuple[str, ...]) -> list[ShapedValue]:
    return [
        value
        for key, cell in mapping.items()
        if isinstance(cell, list | dict) and cell
        for value in _read_container(f"{name} {key}".strip(), cell, labels)
    ]


def _read_table(name: str, records: list[_Record], labels: tuple[str, ...]) -> list[ShapedValue]:
    columns = {key: [record.get(key) for record in records] for key in records[0]}
    if _count_labels(columns, labels) > 1:  # A column for each label.
        row_names = list(map(_get_row_name, records))
        if len(set(row_names)) < len(records):
            return []
        return [
            value
            for row_name, record in zip(row_names, records, strict=True)
            for value in _read_container(name, record | {ROW_NAME_COLUMN: row_name}, labels)
        ]
    label_columns = _find_label_columns(columns, labels)
    if not label_columns:
        return [
            _assign_by_position(
                f"{name} {key}".strip(), cells, labels, is_certain=len(columns) == 1
            )
            for key, cells in columns.items()
            if len(cells) == len(labels) and all(map(is_number, cells))
        ]
    row_labels = next(iter(label_columns.values()))
    if any(other != row_labels for other in label_columns.values()):
        return []
    has_repeats = len(set(filter(None, row_labels))) < sum(map(bool, row_labels))
    rows = [{k: cell for k, cell in each.items() if k not in label_columns} for each in records]
    # Other text either tells a label's rows apart, or says what the whole table holds.
    is_qualified = has_repeats or len(set(map(_get_row_name, rows))) == 1
    groups: dict[str, dict[str, str]] = {}
    for label, others in zip(row_labels, rows, strict=True):
        qualifier = _get_row_name(others) if is_qualified else ""
        for key, cell in others.items():
            if label and key != ROW_NAME_COLUMN and is_number(cell):
                group = groups.setdefault(" ".join(filter(None, (name, qualifier, key))), {})
                if label in group:
                    return []  # Several rows for one label are data, such as replications.
                group[label] = cell
    return [ShapedValue(group_name, answer) for group_name, answer in groups.items()]


def _find_label_columns(
    columns: dict[str, list[Any]], labels: tuple[str, ...]
) -> dict[str, list[str | None]]:
    """Return the columns that say which label each row has; text is preferred to numbers."""
    textual, numeric = {}, {}
    for key, cells in columns.items():
        matches = match_labels(list(map(str, cells)), labels)
        if not all(map(is_number, cells)):
            if any(matches):
                textual[key] = matches
        elif all(matches) or (_INDEX_COLUMN.fullmatch(key) and set(labels) <= set(matches)):
            numeric[key] = matches
    named = {key: matches for key, matches in numeric.items() if _INDEX_COLUMN.fullmatch(key)}
    if textual:
        return textual | {key: each for key, each in named.items() if each in textual.values()}
    return named or numeric


def _group_by_quantity(
    name: str, cells: list[_NamedCell], labels: tuple[str, ...]
) -> list[ShapedValue]:
    """Group cells by what their names say besides the label, such as "train" and "test"."""
    matches = match_labels([cell_name for cell_name, _ in cells], labels)
    groups: dict[str, list[dict[str, str]]] = {}
    for (cell_name, cell), label in zip(cells, matches, strict=True):
        if label is None:
            continue
        answers = groups.setdefault(_remove_label(cell_name, label), [{}])
        if label in answers[-1]:
            answers.append({})
        answers[-1][label] = cell
    values = [
        ShapedValue(f"{name} {quantity}".strip(), answer)
        for quantity, answers in groups.items()
        for answer in answers
    ]
    matched = list(filter(None, matches))
    if len(values) > 1 and len(matched) == len(set(matched)):  # One set, worded inconsistently.
        merged = {label: cell for value in values for label, cell in value.answer.items()}
        words = dict.fromkeys(word for value in values for word in value.name.split())
        return [ShapedValue(" ".join(words), merged)]
    return values


def _remove_label(name: str, label: str) -> str:
    label_words = split_words(label)
    return " ".join(
        word
        for word in split_words(name)
        if not word[0].isdigit() and not any(are_similar_words(word, each) for each in label_words)
    )


def _assign_loose_cells(cells: list[_NamedCell], labels: tuple[str, ...]) -> list[ShapedValue]:
    """Assign separately printed numbers by order: consecutive runs, or every n-th one."""
    run_count, remainder = divmod(len(cells), len(labels))
    size = len(labels)
    if remainder and cells:
        runs = [cells[:size], cells[-size:]] if run_count else []
    else:
        runs = [cells[index * size : (index + 1) * size] for index in range(run_count)]
        if run_count > 1:
            runs += [cells[offset::run_count] for offset in range(run_count)]
    return [
        _assign_by_position(
            ", ".join(dict.fromkeys(name for name, _ in run if name))[:150],
            [cell for _, cell in run],
            labels,
        )
        for run in runs
    ]


def _assign_by_position(
    name: str, cells: list[Any], labels: tuple[str, ...], *, is_certain: bool = True
) -> ShapedValue:
    answer = dict(zip(labels, cells, strict=True))
    return ShapedValue(name, answer, is_positional=True, is_certain=is_certain)


def _list_named_cells(name: str, value: Any) -> list[_NamedCell]:
    """Flatten `value`; each number is named by its keys and by the text in its row."""
    if isinstance(value, dict):
        prefix = f"{name} {_get_row_name(value)}".strip()
        return [
            named
            for key, cell in value.items()
            if key != ROW_NAME_COLUMN
            for named in _list_named_cells(f"{prefix} {key}".strip(), cell)
        ]
    if _is_table(value):
        records = value if len(value) <= _MAX_SUMMARY_ROWS else []
        named_records = [record for record in records if len(value) == 1 or _get_row_name(record)]
        return [named for record in named_records for named in _list_named_cells(name, record)]
    cells = _flatten_cells(value)
    return [(name, cells[0])] if len(cells) == 1 and is_number(cells[0]) else []


def _get_row_name(record: _Record) -> str:
    texts = [
        cell
        for key, cell in record.items()
        if isinstance(cell, str)
        and not (cell.isdecimal() if key == ROW_NAME_COLUMN else is_number(cell))
    ]
    return " ".join(text for text in texts if text not in ("NA", "NaN"))


def _count_labels(mapping: _Record, labels: tuple[str, ...]) -> int:
    return len(set(match_labels(list(mapping), labels)) - {None})


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _flatten_cells(value: Any) -> list[Any]:
    return (
        [cell for item in value for cell in _flatten_cells(item)]
        if isinstance(value, list)
        else [value]
    )
