"""Derives the handout from the prose of the sources."""
