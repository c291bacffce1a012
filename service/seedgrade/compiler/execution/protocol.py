"""The responses of a worker process. The R worker and the Python worker implement one protocol.

| Operation | Arguments | Effect |
| --- | --- | --- |
| `run` | statements, random_seed, figure_indexes | Runs a whole script from a clean state |
| `trace` | statements, random_seed | As `run`, and records reads, writes and snapshots |
| `execute` | index, code, dirty, timeout, random_seed, is_first | Replaces one traced statement |
| `inspect` | index, expressions | Describes expressions after a traced statement |
| `parse` | code | R only: returns the rows of `getParseData()` |

`random_seed` sets the state that the global generator has before any seed statement. `execute`
starts from the snapshot before statement `index`, except that the variables in `dirty` keep the
values that earlier requests gave them. It reports which variables then differ from the snapshot
after the statement. `is_first` marks the first request of a mutant.
"""

from pydantic import BaseModel

RESPONSE_PREFIX = b"SEEDGRADE_RESPONSE "
# Records its argument as the statement's answer, or as the piece at an optional 1-based position.
CAPTURE_FUNCTION = "SEEDGRADE_ANSWER"
RANDOM_STATE = ".Random.seed"  # The variable that stands for the global generator.

type Cell = bool | int | float | str | None


class RawValue(BaseModel):
    """An answer as columns of cells. A cell is None if it is missing or not finite."""

    unsupported: str = ""
    columns: list[list[Cell]] = []
    dimensions: int = 1
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    titles: list[str] = []
    levels: list[str] = []
    is_frequency: bool = False


class ParameterDescription(BaseModel):
    """A function's parameter. `default` is source text, and is empty if there is no default."""

    name: str
    default: str
    choices: list[str]


class ValueDescription(BaseModel):
    """A value's type, its shape, the types of its fields and, for a function, its parameters."""

    type: str
    shape: list[int]
    fields: dict[str, str]
    parameters: list[ParameterDescription] = []


class StatementResult(BaseModel):
    """The result of one statement. `error_line` is 1-based and relative to the statement."""

    error: str | None = None
    error_line: int = 1
    value: RawValue | None = None
    cpu_seconds: float = 0
    figure_path: str | None = None
    dirty: set[str] = set()
    reads: set[str] = set()
    writes: set[str] = set()
    variables: dict[str, ValueDescription] = {}


class ScriptResponse(BaseModel):
    """The results of `run` or `trace`, which end at the first statement that fails."""

    results: list[StatementResult]


class InspectResponse(BaseModel):
    """The result of `inspect`, with None for each expression that fails."""

    descriptions: list[ValueDescription | None]
