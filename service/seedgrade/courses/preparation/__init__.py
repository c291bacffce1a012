"""Work done in idle time and kept in the database, so that every process starts warm."""
