"""Describes a Python solution's values and functions as JSON."""

import contextlib
import inspect
import math
import numbers
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

MAX_CELLS = 2000
MAX_FIELDS = 200


def encode_value(value: Any) -> dict[str, Any]:
    """Encode an answer as columns of cells, with their labels."""
    encoded: dict[str, Any] = {"is_frequency": isinstance(value, Counter)}
    if getattr(value, "ndim", 0) > 2 or _get_size(value) > MAX_CELLS:
        return {
            "unsupported": f"a {getattr(value, 'ndim', 1)}-D array of {_get_size(value)} values"
        }
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if hasattr(value, "iloc"):
        axes = value.axes
        encoded["titles"] = [str(axis.name or "") for axis in axes]
        encoded["row_labels"] = _get_labels(axes[0])
        if len(axes) == 2:
            encoded["column_labels"] = _get_labels(axes[1])
            columns = [value.iloc[:, index].tolist() for index in range(len(axes[1]))]
        else:
            columns = [value.tolist()]
        dimensions = len(axes)
        is_named = all(axis.name is not None for axis in axes)
        encoded["is_frequency"] = is_named and (dimensions == 2 or value.name == "count")
    elif isinstance(value, Mapping):
        encoded["row_labels"] = [str(label) for label in value]
        columns, dimensions = [list(value.values())], 1
    else:
        items = _to_builtin(value)
        rows = [_to_builtin(row) for row in items] if isinstance(items, list) else [items]
        is_matrix = bool(rows) and all(isinstance(r, list) and len(r) == len(rows[0]) for r in rows)
        columns = [list(column) for column in zip(*rows, strict=True)] if is_matrix else [rows]
        dimensions = 2 if is_matrix else 1
    try:
        cells = [[_encode_cell(cell) for cell in column] for column in columns]
    except TypeError as error:
        return {"unsupported": str(error)}
    return {**encoded, "columns": cells, "dimensions": dimensions}


def describe_value(value: Any) -> dict[str, Any]:
    """Return the type, the shape and the fields by which like values are recognized."""
    fields: dict[str, str] = {}
    with contextlib.suppress(Exception):
        if hasattr(value, "keys") and not isinstance(value, type):
            names = list(value.keys())[:MAX_FIELDS]
            fields = {name: _get_type(value[name]) for name in names if isinstance(name, str)}
        elif not callable(value) and not inspect.ismodule(value):
            names = getattr(value, "_fields", None) or list(vars(value))[:MAX_FIELDS]
            fields = {n: _get_type(getattr(value, n)) for n in names if not n.startswith("_")}
    shape = getattr(value, "shape", ())
    sizes = [int(size) for size in shape] if isinstance(shape, tuple) else []
    return {"type": _get_type(value), "shape": sizes, "fields": fields}


def describe_parameters(function: Callable[..., Any]) -> list[dict[str, Any]]:
    """Return the parameters of `function`, with the choices that its docstring lists in braces."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    docstring = inspect.getdoc(function) or ""
    descriptions = []
    for parameter in parameters:
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        listed = re.search(rf"^\s*{parameter.name} ?:[^\n{{]*\{{([^}}]*)\}}", docstring, re.M)
        documented = listed[1] if listed else ""
        if "Literal[" in str(parameter.annotation):
            documented += str(parameter.annotation)
        descriptions.append(
            {
                "name": "..." if is_variadic else parameter.name,
                "default": "" if parameter.default is parameter.empty else repr(parameter.default),
                "choices": list(dict.fromkeys(re.findall(r"""["']([\w+.-]+)["']""", documented))),
            }
        )
    return descriptions


def _get_size(value: Any) -> int:
    shape = getattr(value, "shape", None)
    if isinstance(shape, tuple):
        return int(math.prod(shape))
    return len(value) if isinstance(value, (list, tuple, dict)) else 1


def _get_labels(axis: Any) -> list[str] | None:
    if type(axis).__name__ == "RangeIndex" and axis.name is None:
        return None
    return [" ".join(map(str, item)) if isinstance(item, tuple) else str(item) for item in axis]


def _to_builtin(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _encode_cell(cell: Any) -> bool | int | float | str | None:
    value = _to_builtin(cell)
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, (bool, str)):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    raise TypeError("None" if cell is None else f"an object of type {type(cell).__name__}")


def _get_type(value: Any) -> str:
    if inspect.ismodule(value):
        return "module"
    if callable(value):
        return "function"
    if isinstance(value, (bool, str)):
        return "scalar"
    if isinstance(value, numbers.Real):
        return "number"
    if type(value).__name__ in ("Generator", "RandomState", "Random"):
        return "generator"
    if hasattr(type(value), "predict"):
        return "model"
    dimensions = getattr(value, "ndim", 1 if isinstance(value, (list, range)) else 0)
    if dimensions == 1:
        kind = getattr(getattr(value, "dtype", None), "kind", "f")
        return {"b": "mask", "O": "labels", "U": "labels"}.get(kind, "vector")
    return "table" if dimensions == 2 else type(value).__name__
