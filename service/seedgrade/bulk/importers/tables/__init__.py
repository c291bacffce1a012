"""Readers for delimited text and workbooks."""
