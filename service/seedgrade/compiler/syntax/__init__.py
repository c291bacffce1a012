"""A language-neutral syntax tree, with one front end for R and one for Python."""
