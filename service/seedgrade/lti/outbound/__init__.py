"""Requests from this service to an LMS."""
