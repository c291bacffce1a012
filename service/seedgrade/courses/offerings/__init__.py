"""Assignments as published in a course."""
