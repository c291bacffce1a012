"""Identification of the student behind a row or a file."""
