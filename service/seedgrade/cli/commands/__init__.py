"""Command groups. Each module defines a Typer named `commands`, which `create_cli` registers."""
