"""Background jobs, which survive a restart and report their progress."""
