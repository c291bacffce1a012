"""Search for the slips that explain wrong answers."""
