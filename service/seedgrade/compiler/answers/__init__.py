"""Infers the answer type of each part from its values, and encodes them."""
