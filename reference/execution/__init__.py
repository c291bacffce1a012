"""Execution of an assignment's solution on given seeds and routes."""
