"""Accounts, tokens and rosters."""
