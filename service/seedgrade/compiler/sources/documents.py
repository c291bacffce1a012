"""Splits a source file into its code and its prose."""

import ast
import bisect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from seedgrade.catalog.compiled.limits import MAX_TEMPLATE_LENGTH, MEGABYTE
from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.syntax.dialects import Language

MAX_SOURCE_BYTES = 50 * MEGABYTE  # A notebook holds its output, including images.

_FENCE = re.compile(r"([\s>]*)(`{3,}|~{3,})\s*(.*)")
_CHUNK_HEADER = re.compile(r"\{\s*([A-Za-z]\w*)(.*)\}\s*")
_RAW_PYTHON_PROSE = re.compile(r"""^\s*r?(\"\"\"|''')|(\"\"\"|''')\s*$""")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_MAGIC = re.compile(r"^(\s*)(?:%{1,2}[a-z]|![a-z]).*", re.MULTILINE)
_PYTHON_CELL_MAGICS = ("%%time", "%%capture")


@dataclass
class Document:
    """A source's code and prose, with one entry in each list for each line of the file.

    A line is in at most one of the lists: it is empty in `code_lines` or None in `prose_lines`.
    A notebook's lines are those of its cells, and `cell_starts` holds the first line of each.
    `optional_lines` are in chunks that are allowed to fail.
    """

    path: Path
    language: Language
    code_lines: list[str] = field(default_factory=list)
    prose_lines: list[str | None] = field(default_factory=list)
    cell_starts: list[int] = field(default_factory=list)
    optional_lines: set[int] = field(default_factory=set)
    title: str = ""

    @property
    def code(self) -> str:
        """The code, with the line numbers of the file."""
        return "\n".join(self.code_lines) + "\n"

    def format_location(self, line: int) -> str:
        """Return the file name and the 1-based `line`, as an error message shows them."""
        if not self.cell_starts:
            return f"{self.path}:{line}"
        cell = bisect.bisect_right(self.cell_starts, line)
        return f"{self.path}, cell {cell}, line {line - self.cell_starts[cell - 1] + 1}"

    def append_line(self, code: str = "", prose: str | None = None) -> None:
        """Add a line of `code`, a line of `prose`, or a line that is neither."""
        self.code_lines.append(code)
        self.prose_lines.append(prose)


def read_document(path: Path) -> Document:
    """Read an `.R`, `.Rmd`, `.qmd`, `.py` or `.ipynb` file.

    Raises:
        BuildError: The file is missing, is of another type, or is malformed.
    """
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise BuildError(str(path), "a source must be an .R, .Rmd, .qmd, .py or .ipynb file")
    if not path.is_file():
        raise BuildError(str(path), "the file does not exist")
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise BuildError(
            str(path), f"the file exceeds the limit of {MAX_SOURCE_BYTES // MEGABYTE} MB"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BuildError(f"{path}:{line}", "the file is not UTF-8; save it as UTF-8") from error
    if "\0" in text:
        raise BuildError(str(path), "the file is not UTF-8; save it as UTF-8")
    document = reader(path, text)
    for name, lines in ("prose", document.prose_lines), ("code", document.code_lines):
        if sum(len(line) + 1 for line in lines if line) > MAX_TEMPLATE_LENGTH:
            cause = f"its {name} exceeds the limit of {MAX_TEMPLATE_LENGTH:,} characters"
            raise BuildError(str(path), cause)
    _extract_front_matter(document)
    return document


def _read_r_script(path: Path, text: str) -> Document:
    document = Document(path, "r")
    for line in text.split("\n"):
        if prose := re.match(r"#+' ?(.*)", line):
            document.append_line(prose=prose[1])
        else:
            document.append_line(line)
    return document


def _read_python_script(path: Path, text: str) -> Document:
    document = Document(path, "python")
    is_markdown = is_in_string = is_solution = False
    for line in text.split("\n"):
        if re.match(r"#\s*%%", line):
            is_markdown = bool(re.search(r"\[(markdown|md)\]", line))
            is_solution = bool(re.search(r"tags\s*=.*(solution|remove.cell)", line))
            is_in_string = False
            document.append_line()
            continue
        quote_count = len(_RAW_PYTHON_PROSE.findall(line)) if is_markdown else 0
        if is_markdown and (is_in_string or quote_count):
            prose = _RAW_PYTHON_PROSE.sub("", line)
            is_in_string ^= quote_count == 1
        elif is_markdown and line.startswith("#"):
            prose = line[1:].removeprefix(" ")
        else:
            # Only the first run of comments is prose. Later ones can describe the solution.
            is_markdown = is_markdown and document.prose_lines[-1] is None and not line.strip()
            document.append_line(line)
            continue
        document.append_line(prose=None if is_solution else prose)
    return document


@dataclass
class _Chunk:
    engine: str
    options: str
    start: int  # The index of the first line of code.
    end: int = 0

    def has_option(self, lines: list[str], name: str, value: str) -> bool:
        comments = [line for line in lines[self.start : self.end] if line.lstrip()[:2] == "#|"]
        pattern = rf"\b{name}\s*[=:]\s*({value}|{value[0]})\b"
        return bool(re.search(pattern, " ".join([self.options, *comments]), re.IGNORECASE))


def _read_markdown(path: Path, text: str) -> Document:
    lines = text.split("\n")
    document = Document(path, "r", [""] * len(lines), list(lines))
    chunks = _find_chunks(path, lines)
    evaluated = [chunk for chunk in chunks if not chunk.has_option(lines, "eval", "false")]
    engines = {chunk.engine for chunk in evaluated} & {"r", "python"}
    marked_engines = engines & {
        chunk.engine
        for chunk in evaluated
        if re.search(r"#\W*answer\s*:", "\n".join(lines[chunk.start : chunk.end]))
    }
    if len(marked_engines) > 1:
        raise BuildError(str(path), "both R and Python chunks mark answers; use a file for each")
    if (marked_engines or engines) == {"python"}:
        document.language = "python"
    for chunk in chunks:
        document.prose_lines[chunk.start - 1 : chunk.end + 1] = [None] * (
            chunk.end - chunk.start + 2
        )
        if chunk in evaluated and chunk.engine == document.language:
            indent = len(lines[chunk.end]) - len(lines[chunk.end].lstrip(" \t>"))
            prefix = re.compile(rf"^[ \t>]{{0,{indent}}}")
            code = "\n".join(prefix.sub("", line) for line in lines[chunk.start : chunk.end])
            if document.language == "python":
                code = _remove_magics(code)
            for index, line in enumerate(code.split("\n"), chunk.start):
                document.code_lines[index] = line
            if chunk.has_option(lines, "error", "true"):
                document.optional_lines.update(range(chunk.start + 1, chunk.end + 1))
    return document


def _find_chunks(path: Path, lines: list[str]) -> list[_Chunk]:
    chunks = []
    opening_fence = ""
    chunk: _Chunk | None = None
    for index, line in enumerate(lines):
        fence = _FENCE.match(line)
        if fence is None:
            continue
        if not opening_fence and "`" not in fence[3].partition("{")[0]:
            opening_fence = fence[2]
            if header := _CHUNK_HEADER.fullmatch(fence[3]):
                chunk = _Chunk(header[1].lower(), header[2], index + 1)
        elif opening_fence and fence[2].startswith(opening_fence) and not fence[3].strip():
            if chunk is not None:
                chunk.end = index
                chunks.append(chunk)
            opening_fence, chunk = "", None
    if chunk is not None:
        raise BuildError(f"{path}:{chunk.start}", "this code chunk has no closing fence")
    return chunks


class _NotebookCell(BaseModel):
    cell_type: str
    source: str | list[str]
    metadata: dict[str, Any] = {}

    @property
    def is_solution(self) -> bool:
        tags = str(self.metadata.get("tags", ""))
        nbgrader = self.metadata.get("nbgrader")
        is_nbgrader_solution = isinstance(nbgrader, dict) and bool(nbgrader.get("solution"))
        return is_nbgrader_solution or bool(re.search("solution|answer|(remove|hide).cell", tags))


class _Notebook(BaseModel):
    cells: list[_NotebookCell]
    metadata: dict[str, Any] = {}


def _read_notebook(path: Path, text: str) -> Document:
    try:
        notebook = _Notebook.model_validate_json(text)
    except ValidationError as error:
        cause = f"the file is not a Jupyter notebook: {error.errors()[0]['msg']}"
        raise BuildError(str(path), cause) from error
    is_r = re.search(r"'(language|name)': '(R|ir)'", str(notebook.metadata))
    document = Document(path, "r" if is_r else "python")
    for cell in notebook.cells:
        document.cell_starts.append(len(document.code_lines) + 1)
        source = "".join(cell.source).replace("\r\n", "\n")
        if cell.cell_type == "code":
            for line in (source if is_r else _remove_magics(source)).split("\n"):
                document.append_line(line)
        else:
            # Quarto keeps its header in a raw cell, and Otter its solution delimiters.
            is_prose = cell.cell_type == "markdown" or re.match(r"---|.*SOLUTION", source)
            for line in source.split("\n"):
                document.append_line(prose=line if is_prose and not cell.is_solution else None)
        document.append_line()
    return document


def _remove_magics(code: str) -> str:
    """Blank IPython's magics and shell commands, keeping the line numbers."""
    if code.startswith("%%") and not code.startswith(_PYTHON_CELL_MAGICS):
        return "\n" * code.count("\n")
    try:
        ast.parse(code)
    except SyntaxError:
        timed = re.sub(r"^(\s*)%time +", r"\1", code, flags=re.MULTILINE)
        return _MAGIC.sub(r"\1pass", timed)
    return code


def _extract_front_matter(document: Document) -> None:
    """Remove the YAML header from the prose, and apply its `title` and its `params`."""
    header = _FRONT_MATTER.match("\n".join(line or "" for line in document.prose_lines))
    if header is None:
        return
    line_count = header[0].rstrip("\n").count("\n") + 1
    document.prose_lines[:line_count] = [None] * line_count
    try:
        fields = yaml.load(re.sub(r"!(r|expr)\b", "", header[1]), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", "it is nested too deeply")
        raise BuildError(document.format_location(1), f"invalid YAML header: {problem}") from error
    if not isinstance(fields, dict):
        return
    if isinstance(fields.get("title"), str):
        document.title = fields["title"]
    if isinstance(fields.get("params"), dict) and document.language == "r":
        items = [f"`{name}` = {_format_parameter(v)}" for name, v in fields["params"].items()]
        document.code_lines[line_count - 1] = f"params <- list({', '.join(items)})"


def _format_parameter(value: object) -> str:
    """Return R code for the value of an R Markdown parameter."""
    if isinstance(value, dict):
        return _format_parameter(value.get("value", ""))
    if isinstance(value, list):
        return f"c({', '.join(map(_format_parameter, value))})"
    text = str(value)
    if text.lower() in ("true", "false", "yes", "no"):
        return "TRUE" if text.lower() in ("true", "yes") else "FALSE"
    return text if re.fullmatch(r"-?\d+\.?\d*(e[+-]?\d+)?", text) else repr(text)


_READERS: dict[str, Callable[[Path, str], Document]] = {
    ".r": _read_r_script,
    ".rmd": _read_markdown,
    ".qmd": _read_markdown,
    ".py": _read_python_script,
    ".ipynb": _read_notebook,
}
