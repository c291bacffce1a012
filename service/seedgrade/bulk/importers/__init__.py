"""Importers for class files and rosters."""
