"""Grade records, manual grading, extensions, regrading and class statistics."""
