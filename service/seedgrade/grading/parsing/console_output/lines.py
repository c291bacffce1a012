"""Separates printed output from prompts, echoed code, comment prefixes and warnings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from seedgrade.grading.parsing.console_output.blocks import VALUE_PATTERN, is_value

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\u200b\ufeff]")
_SPACES = str.maketrans("\u00a0\u2007\u2009", "   ")
_OUTPUT_PREFIX = re.compile(r"[ \t]*+(?:##|#>)(?: |$|(?=[^#]))")
_PROMPT = re.compile(r"(?:>|>>>|In \[\d*\]:)(?: |$)")
_CONTINUATION = re.compile(r"(?:\+|\.\.\.| ++\.\.\.:)(?: |$)")
_RESULT_PROMPT = re.compile(r"Out ?\[\d+\]: ?")
_IGNORED_LINE = re.compile(r"\s*+(?:```\w*|List of \d+|Levels: .*|(?:Key|Index|Indices): <.*>)\s*$")
_WARNING = re.compile(
    r"Warning(?: messages?:|:| in )|\d+: In |ℹ |`\w+\(\)` |`\.groups` |Joining(?:,| with)"
)
_PYTHON_WARNING = re.compile(r"\S++(?<=\d:) \w*Warning: ")
_VECTOR_INDEX = re.compile(r" *+\[(\d{1,9})\] +(?=\S)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_QUOTED_VALUE = re.compile(rf'(?<!\S)"({VALUE_PATTERN})"(?!\S)')
_PADDED_EXPONENT = re.compile(r"(?<=\de[-+]) (?=\d)")
_SPACED_OPERATOR = re.compile(r"(?<=\d) ?([*×x]) ?(?=10(?:\^|\*\*))|(?<=\d) (/) (?=\d)")
_STR_TYPE = re.compile(r"^ \$ ([^:]+): (?:Named )?(?:num|int) ")


@dataclass(slots=True)
class OutputSegment:
    """The output lines that follow one echoed expression, or that precede any."""

    expression: str = ""
    lines: list[str] = field(default_factory=list)


def split_segments(text: str) -> list[OutputSegment]:
    """Split `text` at each echoed expression, and normalize the output lines.

    Column positions are preserved, since the table recognizers depend on them.
    """
    lines = _INVISIBLE.sub("", text).translate(_SPACES).splitlines()
    lines = [line for line in lines if not _IGNORED_LINE.match(line)]
    if all(line.startswith("#") for line in lines if line):
        lines = [re.sub(r"^#(?: |$)", "", line) for line in lines]  # knitr's comment = "#".
    # Where some lines carry knitr's or reprex's prefix, the others are code.
    has_prefixes = any(map(_OUTPUT_PREFIX.match, lines))
    segments = [OutputSegment()]
    for line in lines:
        current = segments[-1]
        if prefix := _OUTPUT_PREFIX.match(line):
            current.lines.append(line[prefix.end() :])
        elif prompt := _PROMPT.match(line):
            segments.append(OutputSegment(line[prompt.end() :]))
        elif current.expression and not current.lines and (prompt := _CONTINUATION.match(line)):
            current.expression += " " + line[prompt.end() :].strip()
        elif has_prefixes and line.strip() and not _starts_with_value(line):
            segments.append(OutputSegment(line.strip()))
        elif line.strip() or current.lines:
            current.lines.append(_RESULT_PROMPT.sub("", line, count=1))
    for segment in segments:
        unwrapped = _unwrap_vectors(list(_drop_warnings(segment.lines)))
        segment.lines = [_normalize_cells(line) for line in unwrapped]
    return [segment for segment in segments if any(segment.lines)]


def _starts_with_value(line: str) -> bool:
    return bool(_VECTOR_INDEX.match(line)) or is_value(line.split()[0])


def _drop_warnings(lines: list[str]) -> Iterator[str]:
    continues = False
    for line in lines:
        if continues or _WARNING.match(line):
            continues = line.rstrip().endswith(":")
        elif _PYTHON_WARNING.match(line):
            continues = True  # Python prints the offending source line next.
        else:
            yield line


def _unwrap_vectors(lines: list[str]) -> Iterator[str]:
    """Join each R vector's `[1]`, `[7]`, ... lines, and unquote character vectors."""
    index = 0
    while index < len(lines):
        marker = _VECTOR_INDEX.match(lines[index])
        if not marker or marker[1] != "1":
            yield lines[index]
            index += 1
            continue
        elements: list[str] = []
        is_quoted = lines[index][marker.end()] == '"'
        while marker and int(marker[1]) == len(elements) + 1:
            remainder = lines[index][marker.end() :]
            elements += (is_quoted and _QUOTED.findall(remainder)) or remainder.split()
            index += 1
            marker = _VECTOR_INDEX.match(lines[index]) if index < len(lines) else None
        if all(is_value(element.strip()) for element in elements):
            yield "[1] " + " ".join(elements)
        elif is_quoted and any(" " in element for element in elements):
            for element in elements:
                yield from element.replace("\\t", " ").split("\\n")
        else:
            yield " ".join(elements)


def _normalize_cells(line: str) -> str:
    line = _QUOTED_VALUE.sub(r"  \1", line)
    line = _PADDED_EXPONENT.sub("0", line)  # A tibble prints 1e-09 as `1e- 9`.
    line = _SPACED_OPERATOR.sub(r"\1\2", line)
    line = _STR_TYPE.sub(r"\1: ", line)
    return line.rstrip(" ") if line.strip() else ""
