"""Extraction of answers from tables and JSON."""
