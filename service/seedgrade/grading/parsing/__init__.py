"""Parsing of raw answers, independent of the answer key."""
