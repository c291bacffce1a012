"""Middleware, dependencies and sessions shared by the API, the pages and LTI."""
