"""Memoization of per-student results, so that a class's page parses only the changed states."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from cachetools import LRUCache

from seedgrade.courses.grades.grade_records import GradeRecord
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.store.members import Member

MAX_CACHED_RESULTS = 20_000


class _ClassResults(NamedTuple):
    """The `results` for `inputs`, by member and by the hash of their stored grade state."""

    inputs: tuple[object, ...]
    results: dict[tuple[Member, int], Any]


_cache = LRUCache[Hashable, _ClassResults](MAX_CACHED_RESULTS, lambda entry: len(entry.results) + 1)
_cache_lock = threading.Lock()


def map_students[Result](
    records: CourseGradeRecords,
    function: Callable[..., Result],
    *arguments: object,
) -> list[Result]:
    """Return `function(config, student, state, *arguments)` for each student in `records`.

    `function` must be pure. A result is reused while all of its inputs are unchanged, so callers
    must not mutate it. Nothing needs invalidation, even when another process writes.
    """
    config = records.config
    sections = frozenset(student.section for student in records.members.values())
    cache_key, inputs = (function, config.course, config.assignment, sections), (config, *arguments)
    with _cache_lock:
        entry = _cache.get(cache_key)
    old_results = entry.results if entry and entry.inputs == inputs else {}
    results = {}
    for student in records.members.values():
        row = records.rows.get(student.id)
        key = student, hash(row.work if row else "")
        if key in old_results:
            results[key] = old_results[key]
        else:
            state = GradeRecord.from_row(student.id, row).state
            results[key] = function(config, student, state, *arguments)
    if len(results) < MAX_CACHED_RESULTS:
        with _cache_lock:
            _cache[cache_key] = _ClassResults(inputs, results)
    return list(results.values())
