"""Compiles an R or Python solution into an assignment: `seedgrade build`."""
