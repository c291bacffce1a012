"""Statistical methods that assignments call."""
