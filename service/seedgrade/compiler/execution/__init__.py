"""Runs solutions and their mutants in long-lived worker processes."""
