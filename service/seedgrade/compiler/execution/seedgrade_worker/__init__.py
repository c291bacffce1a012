"""The Python worker of `seedgrade build`.

The instructor's interpreter (`--python`) imports this directory as a top-level package, so it uses
only relative imports, the standard library and the syntax of Python 3.10.
"""
