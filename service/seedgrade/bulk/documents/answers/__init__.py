"""Chooses a part's answer from what was printed under its heading, without the answer key."""
