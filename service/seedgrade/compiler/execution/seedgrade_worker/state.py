"""Snapshots of a Python solution's variables, for running one statement at a time."""

import ast
import builtins
import contextlib
import copy
import functools
import hashlib
import io
import pickle
import random
import re
import types
from collections.abc import Callable
from typing import Any, NamedTuple

RANDOM_STATE = ".Random.seed"  # The global generators, tracked as if they were one variable.
_SHARED_TYPES = (types.ModuleType, types.FunctionType, type)

numpy: Any = None
with contextlib.suppress(ImportError):
    import numpy


def set_random_state(seed: int) -> None:
    """Seed the global generators of `random` and NumPy."""
    random.seed(seed)
    if numpy is not None:
        numpy.random.seed(seed)


class _Stored(NamedTuple):
    value: Any
    fingerprint: bytes


class _FingerprintPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _SHARED_TYPES) and value is not int:
            return int, (id(value),)
        return NotImplemented


def _compute_fingerprint(value: Any) -> bytes:
    buffer = io.BytesIO()
    pickler = _FingerprintPickler(buffer, protocol=4)
    pickler.fast = True  # With no memo, equal values give equal bytes.
    try:
        pickler.dump(value)
    except Exception:
        return b""  # A value that cannot be pickled counts as changed whenever it is used.
    return hashlib.sha1(buffer.getbuffer(), usedforsecurity=False).digest()


def _copy_value(value: Any, memo: dict[int, Any]) -> Any:
    try:
        return copy.deepcopy(value, memo)
    except Exception:
        return value  # A module, an open file or a generator.


def _store_random_state() -> _Stored:
    state = random.getstate(), numpy.random.get_state() if numpy is not None else None
    return _Stored(state, hashlib.sha1(pickle.dumps(state), usedforsecurity=False).digest())


@functools.lru_cache(maxsize=1024)
def _find_static_reads(code: str) -> frozenset[str]:
    """Find the names that `code` can read without a lookup that `__missing__` sees."""
    names = set()
    with contextlib.suppress(SyntaxError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
                names.add(node.id)
            elif isinstance(node, ast.Constant) and re.search("[@~]", str(node.value)):
                names.update(re.findall(r"\w+", str(node.value)))  # A query or a formula.
    return frozenset(names)


class _Namespace(dict[str, Any]):
    """Globals that start empty for each statement, and load each name when it is first read."""

    def __init__(self, load: Callable[[str], Any]) -> None:
        super().__init__()
        self._load = load

    def __missing__(self, name: str) -> Any:
        self[name] = value = self._load(name)
        return value


class Workspace:
    """The solution's current variables, and a snapshot of them before each traced statement."""

    def __init__(self) -> None:
        self.variables: dict[str, Any] = {}
        self.namespace = _Namespace(self._load_variable)
        self._fingerprints: dict[str, bytes] = {}
        self._snapshots = [{RANDOM_STATE: _store_random_state()}]
        self._writes: list[set[str]] = []
        self._index = 0
        self._keep: set[str] = set()
        self._reads: set[str] = set()
        self._copy_memo: dict[int, Any] = {}

    def discard_variables(self) -> None:
        """Forget the current variables, so that each is next loaded from a snapshot."""
        self.variables.clear()
        self._fingerprints.clear()

    def begin_statement(self, index: int, code: str, keep: set[str]) -> None:
        """Make the namespace read the snapshot before statement `index`, except for `keep`."""
        self._index, self._keep, self._reads, self._copy_memo = index, keep, set(), {}
        self.namespace.clear()
        self.namespace.update(__name__="__main__", __builtins__=builtins)
        if RANDOM_STATE not in keep:
            python_state, numpy_state = self._snapshots[index][RANDOM_STATE].value
            random.setstate(python_state)
            if numpy is not None:
                numpy.random.set_state(numpy_state)
        for name in _find_static_reads(code):
            with contextlib.suppress(KeyError):
                self.namespace[name]

    def record_statement(self) -> tuple[list[str], list[str]]:
        """Take a snapshot after a traced statement, and return its reads and its writes."""
        assigned = self._collect_variables() - self._reads
        before = self._snapshots[-1]
        after = {RANDOM_STATE: _store_random_state()}
        memo: dict[int, Any] = {}
        for name, value in self.variables.items():
            # An unread variable can change through an alias, as a step does in a pipeline.
            fingerprint = _compute_fingerprint(value)
            is_unchanged = name in before and before[name].fingerprint == fingerprint
            if not fingerprint:
                is_unchanged = name not in self.namespace
            if is_unchanged and name not in assigned:
                after[name] = before[name]
            else:
                after[name] = _Stored(_copy_value(value, memo), fingerprint)
        writes = {name for name in {*before, *after} if before.get(name) is not after.get(name)}
        if before[RANDOM_STATE].fingerprint == after[RANDOM_STATE].fingerprint:
            writes.remove(RANDOM_STATE)
        # A variable that was copied as part of another must stay its alias in the snapshot.
        for name, value in self.variables.items():
            if id(value) in memo:
                after[name] = after[name]._replace(value=memo[id(value)])
        self._snapshots.append(after)
        self._writes.append(writes)
        modified = {name for name in writes - assigned if name in before}
        return sorted(self._reads | modified), sorted(writes)

    def find_differences(self, index: int, dirty: set[str]) -> list[str]:
        """Return the names whose values differ from the snapshot after statement `index`."""
        used = self._collect_variables() | self._reads
        for name in self._writes[index] - used - {RANDOM_STATE}:
            with contextlib.suppress(KeyError):
                self._load_variable(name)
        after = self._snapshots[index + 1]
        differences = dirty - {RANDOM_STATE}
        for name in (used | self._writes[index]) - {RANDOM_STATE}:
            fingerprint = None
            if name in self.variables:
                fingerprint = self._fingerprints[name] = _compute_fingerprint(self.variables[name])
            expected = after[name].fingerprint if name in after else None
            if fingerprint == expected and fingerprint != b"":
                differences.discard(name)
            else:
                differences.add(name)
        if _store_random_state().fingerprint != after[RANDOM_STATE].fingerprint:
            differences.add(RANDOM_STATE)
        return sorted(differences)

    def _load_variable(self, name: str) -> Any:
        if name not in self._keep:
            stored = self._snapshots[self._index].get(name)
            if stored is None:
                self.variables.pop(name, None)
            elif name not in self.variables or self._fingerprints.get(name) != stored.fingerprint:
                self.variables[name] = _copy_value(stored.value, self._copy_memo)
                self._fingerprints[name] = stored.fingerprint
        if name not in self.variables:
            return vars(builtins)[name]
        self._reads.add(name)
        return self.variables[name]

    def _collect_variables(self) -> set[str]:
        """Move the namespace's bindings to `variables`, and return their names."""
        for name in self._reads - self.namespace.keys():
            del self.variables[name]
        bindings = {
            name: value
            for name, value in self.namespace.items()
            if not name.startswith("__") and value is not vars(builtins).get(name, self)
        }
        self.variables.update(bindings)
        return set(bindings)
