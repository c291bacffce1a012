"""Staff endpoints for one assignment in a course, with one module for each tab."""
