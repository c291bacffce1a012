"""Staff endpoints for a whole course: administration, home page, members and audit trail."""
