"""Loads assignments in worker processes."""

from cachetools import LRUCache, cached

from seedgrade.catalog.loaded_assignment import AssignmentLocator, LoadedAssignment

_MAX_LOADED_ASSIGNMENTS = 32


@cached(LRUCache(_MAX_LOADED_ASSIGNMENTS))
def load_located(locator: AssignmentLocator) -> LoadedAssignment:
    """Return the assignment that `locator` identifies, loading it once in each process."""
    return locator.load()
