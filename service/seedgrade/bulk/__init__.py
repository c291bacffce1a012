"""Bulk grading: imports class files, and exports reports and gradebooks."""
