"""Mutation operators, each described once on the language-neutral syntax tree."""
