"""Exporters for reports and gradebooks."""
