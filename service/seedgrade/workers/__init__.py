"""The worker processes that run authors' code, with limits on time and memory."""
