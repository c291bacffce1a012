"""Policy, deadline, attempt and scoring rules, with no database access."""
