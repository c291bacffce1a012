"""Recognizes lines that name their values, such as `MSE for Linear Model: 9.29`.

A value takes its name from its own clause only. A clause in which more than one number could be
the value has no structure.
"""

import re
from itertools import pairwise

from seedgrade.grading.parsing.console_output.blocks import (
    ROW_NAME_COLUMN,
    VALUE_PATTERN,
    BlockMatch,
    build_mapping,
    contains_decimal,
    is_integer,
    is_value,
)
from seedgrade.grading.parsing.console_output.vectors import split_values

type _NamedValues = tuple[str, list[str]]

_MAX_LINE_LENGTH = 1_000
_NUMPY_SCALAR = re.compile(r"(?:np|numpy)\.\w+\(([^()]*)\)")
# A count's denominator or fraction, as in `28 out of 100` and `28 (28%)`.
_COUNT_SUFFIX = re.compile(
    r"(?<=[\ds]) +(?:\(?out of|of the) \d+\)?|(?<=[\ds]) +\([\d.]+ ?%\)|(?<=\d) of \d+(?= )"
)
_NAME_SETTINGS = re.compile(r"\([^()]*\)(?= ?[:=])")  # As in `Linear (sigma = 2): 19`.
_MISSING_NEWLINE = re.compile(r"(\d\.\d++)(?=[A-Z][A-Za-z])")  # R's `cat` adds none.
_CLAUSE_SEPARATOR = re.compile(r"[;|]|(?<!\d),(?![^()]*\))|,(?!\d)(?![^()]*\))| and |\. (?=[A-Z])")
_ASSIGNED_VALUE = re.compile(
    rf"(?:[:=≈→]|->|<-|\b(?:is|was|are|were)\b:?)\s*+({VALUE_PATTERN})(?![\w^*/]|-\w)"
)
_ROW_NAME_SEPARATOR = re.compile(r"\s*(?::|,| [-–—]+>? )\s*")
_CONNECTIVES = frozenset(["or", "to", "vs", "than", "±", "+", "-", "+/-"])
_INDEX_NOUN = re.compile(r"(?i)\W*(?:deg(?:ree)?|model|order|poly(?:nomial)?|fit|k|d)")


def match_sentences(lines: list[str], start: int) -> BlockMatch | None:
    """Match one line of named values, or consecutive lines that each name one value."""
    pairs = _parse_line(lines[start])
    if not pairs:
        return None
    if len(pairs) > 1:
        return BlockMatch(_build_record(pairs), start + 1)
    name, values = pairs[0]
    if len(values) > 1:
        return BlockMatch(values, start + 1, title=name)
    mapping = {name: values[0]}
    end = start + 1
    while end < len(lines) and len(pairs := _parse_line(lines[end])) == 1:
        name, values = pairs[0]
        if len(values) > 1 or name in mapping:
            break
        mapping[name] = values[0]
        end += 1
    return BlockMatch(mapping, end)


def _build_record(pairs: list[_NamedValues]) -> dict[str, object] | None:
    names = [name for name, _ in pairs]
    cells: list[object] = [values[0] if len(values) == 1 else values for _, values in pairs]
    # In `Linear: train = 11.3, test = 9.29`, the first word names the whole line.
    *prefix, first_name = _ROW_NAME_SEPARATOR.split(names[0])
    if prefix and not any(map(_ROW_NAME_SEPARATOR.search, names[1:])):
        names = [first_name, *names[1:], ROW_NAME_COLUMN]
        cells.append(" ".join(prefix))
    return build_mapping(names, cells)


def _parse_line(line: str) -> list[_NamedValues]:
    """Return each name with its values, or an empty list if any clause has no structure."""
    if len(line) > _MAX_LINE_LENGTH or line.endswith(":") or line.lstrip().startswith(("[", "$")):
        return []
    line = " ".join(_NUMPY_SCALAR.sub(r"\1", line).split()).removesuffix(".")
    line = _COUNT_SUFFIX.sub("", re.sub(r"(?<=\d) %", "%", line))
    line = _NAME_SETTINGS.sub(_join_settings, _MISSING_NEWLINE.sub(r"\1; ", line))
    pairs: list[_NamedValues] = []
    prefix = ""
    for clause in filter(None, map(str.strip, _CLAUSE_SEPARATOR.split(line))):
        if values := split_values(clause):
            if prefix:
                pairs.append((prefix.rstrip(", "), values))
            elif pairs:
                pairs[-1][1].extend(values)
            else:
                return []
        elif _has_value(clause):
            if not (clause_pairs := _parse_clause(prefix + clause)):
                return []
            pairs += clause_pairs
        else:
            prefix += clause + ", "
            continue
        prefix = ""
    if prefix:  # Words after the last value can belong only to a line's single name.
        return [(f"{pairs[0][0]} {prefix.rstrip(', ')}", pairs[0][1])] if len(pairs) == 1 else []
    return pairs


def _join_settings(match: re.Match[str]) -> str:
    """Rewrite `(n = 300)` as `(n_300)`, so that the setting is not read as a value."""
    return re.sub(r" ?= ?", "_", match[0])


def _has_value(clause: str) -> bool:
    if contains_decimal(clause) or _ASSIGNED_VALUE.search(clause):
        return True
    return any(map(is_value, clause.split()))


def _parse_clause(clause: str) -> list[_NamedValues]:
    assignments = list(_ASSIGNED_VALUE.finditer(clause))
    if not assignments:
        return _parse_words(clause.split())
    pairs: list[_NamedValues] = []
    position = 0
    for assignment in assignments:
        name = clause[position : assignment.start()].strip(" -*•:")
        if contains_decimal(name):
            return []
        pairs.append((name or "value", split_values(assignment[1]) or [assignment[1]]))
        position = assignment.end()
    tail = clause[position:].strip()
    if values := split_values(tail):
        pairs[-1][1].extend(values)
    elif contains_decimal(tail) or any(map(is_value, tail.split())):
        return []
    elif tail.strip(")"):
        return [(f"{pairs[0][0]} {tail}", pairs[0][1])] if len(pairs) == 1 else []
    return pairs


def _parse_words(tokens: list[str]) -> list[_NamedValues]:
    """Parse a clause that has no `:` or `=` before its value."""
    indices = [index for index, token in enumerate(tokens) if is_value(token)]
    if len(indices) == 2 and indices[0] > 0 and _is_label_number(tokens, indices[0]):
        del indices[0]
    words = [token for index, token in enumerate(tokens) if index not in indices]
    if not indices or contains_decimal(" ".join(words)):
        return []
    if len(indices) == 1 or indices[0] == len(words):
        return [(" ".join(words), [tokens[index] for index in indices])]
    # `linear 28 quadratic 65`: every value directly follows a name of the same length.
    name_lengths = {right - left - 1 for left, right in pairwise([-1, *indices])}
    if len(name_lengths) > 1 or indices[-1] < len(tokens) - 1 or _CONNECTIVES & set(words):
        return []
    return [(" ".join(tokens[index - indices[0] : index]), [tokens[index]]) for index in indices]


def _is_label_number(tokens: list[str], index: int) -> bool:
    """Return whether the token is the number in a label such as `degree 2`."""
    if not is_integer(tokens[index]) or not _INDEX_NOUN.fullmatch(tokens[index - 1]):
        return False
    # In `linear model 28 cubic model 7`, the noun precedes both numbers.
    return tokens[index - 1] not in tokens[index:]
