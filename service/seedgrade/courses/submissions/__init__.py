"""Acceptance, grading and storage of submissions."""
