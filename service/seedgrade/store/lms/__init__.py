"""Tables and queries for LTI."""
