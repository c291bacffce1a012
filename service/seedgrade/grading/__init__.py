"""Grading core: parsing, route selection, comparison, diagnosis and scoring, with no I/O."""
