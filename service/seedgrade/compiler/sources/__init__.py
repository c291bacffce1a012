"""Reads source files: their code, their answer comments and their prose."""
